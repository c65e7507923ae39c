import json
import os

import pytest

from tests.exclusions.samples import TEXT
from tests.judges import git

LIST = "tests/skip_gfx942.txt"
LITTERED = TEXT | {
    LIST: "Widget.Old\nWidget.Vanished\nWidget.Old\nWidget.Spins  # hangs #1\nWidget.SpinsTwice  # ACME-12\n"
}


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("DISABLEBOT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DISABLEBOT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def app(github, monkeypatch):
    own = {"APP_ID": github.app.id, "PRIVATE_KEY": github.app.private_key, "WEBHOOK_SECRET": github.app.webhook_secret}
    for name, value in (own | {"GITHUB_API_URL": github.api_url}).items():
        monkeypatch.setenv(f"DISABLEBOT_{name}", str(value))
    return github


def test_findings_are_printed_and_no_file_changes(checkout, bot):
    root = checkout(LITTERED)
    status, out, err = bot(root, "audit")
    assert out.splitlines() == [
        LIST,
        "     2  gone       Widget.Vanished  Nothing in the repository defines or could generate `Vanished`.",
        "     3  duplicate  Widget.Old       Line 1 says the same.",
        "",
        "2 findings in 5 exclusions: 1 gone, 1 duplicate",
    ]
    assert "2 of 2 trackers could not be checked: that needs the App's settings" in err
    assert (status, git(root, "status", "--porcelain")) == (0, "")


def test_json_for_one_file_of_a_commit(checkout, bot):
    root = checkout(LITTERED)
    (root / LIST).write_text("Widget.Old\n")
    assert bot(root, "audit", "--json") == (0, "[]\n", "")
    found = json.loads(bot(root, "audit", "--json", "--rev", "HEAD", "--in", LIST)[1])
    assert [(own["kind"], own["test"], own["line"], own["platforms"]) for own in found] == [
        ("gone", "Widget.Vanished", 2, ["gfx942"]),
        ("duplicate", "Widget.Old", 3, ["gfx942"]),
    ]
    status, _, err = bot(root, "audit", "--in", "skips.txt")
    assert (status, "no file skips.txt" in err) == (1, True)


def test_trackers_are_looked_up_with_the_apps_settings(checkout, bot, app):
    root, repo = checkout(LITTERED), app.create_repo("acme/audited", LITTERED)
    repo.open_issue("It hangs").close()
    assert "Name the repository with --repo" in bot(root, "audit")[2]
    status, out, err = bot(root, "audit", "--repo", "acme/missing")
    assert (status, "gone" in out, "2 of 2 trackers" in err) == (0, True, True)

    git(root, "remote", "add", "origin", f"{repo.url}.git")
    _, out, err = bot(root, "audit", "--json")
    assert [own["test"] for own in json.loads(out) if own["kind"] == "closed"] == ["Widget.Spins"]
    assert "1 of 2 trackers could not be checked" in err
