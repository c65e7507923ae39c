import json

import pytest

from bot.cli import blame
from tests.exclusions.samples import TEXT
from tests.judges import git

LIST = "tests/skip_gfx942.txt"


@pytest.fixture
def root(checkout):
    root = checkout(TEXT)
    add(root, "Widget.Spins")
    git(root, "commit", "-qam", "Skip it (#7) (#12)", "--author=Alice <a@example.com>", "--date=2024-03-01T10:00:00Z")
    return root


def add(root, name):
    (root / LIST).write_text((root / LIST).read_text() + f"{name}\n")


def listed(bot, root, *words):
    return {entry["test"]: entry for entry in json.loads(bot(root, "list", "--json", *words)[1])}


@pytest.mark.parametrize(("folder", "words"), [("", []), ("ci", []), ("ci", ["--rev", "HEAD"])])
def test_json_has_the_date_author_and_pull_request(root, bot, folder, words):
    add(root, "Widget.SpinsTwice")
    found = listed(bot, root / folder, *words)
    facts = [found["Widget.Spins"][name] for name in ("since", "author", "pull", "commit")]
    assert facts == ["2024-03-01T10:00:00+00:00", "Alice", 12, git(root, "rev-parse", "HEAD").strip()]
    assert found["Widget.Old"]["pull"] is None
    assert "author" not in found.get("Widget.SpinsTwice", {})


def test_a_table_that_a_script_reads_stays_as_it_was(root, bot, monkeypatch):
    plain = bot(root, "list")[1]
    assert "Alice" not in plain
    assert "Widget.Spins  gfx942  [2024-03-01, Alice, #12]\n" in bot(root, "list", "--blame")[1]
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "Alice" in bot(root, "list")[1]
    assert bot(root, "list", "--no-blame")[1] == plain


def test_where_a_shallow_clone_is_cut_is_unknown(root, bot, tmp_path):
    add(root, "Widget.SpinsTwice")
    git(root, "commit", "-qam", "Another")
    git(tmp_path, "clone", "-q", "--depth=2", root.as_uri(), "shallow")
    assert [test for test, entry in listed(bot, tmp_path / "shallow").items() if "author" in entry] == [
        "Widget.SpinsTwice"
    ]


def test_a_blobless_clone_downloads_history_only_when_asked(root, bot, tmp_path):
    git(root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", root.as_uri(), "blobless")
    assert "author" not in listed(bot, tmp_path / "blobless")["Widget.Spins"]
    assert listed(bot, tmp_path / "blobless", "--blame")["Widget.Spins"]["author"] == "Alice"


def test_files_beyond_the_limit_are_counted(root, bot, monkeypatch):
    monkeypatch.setattr(blame, "MAX_FILES", 0)
    assert "add --blame for the authors in 1 more" in bot(root, "list", "--json")[2]
    assert listed(bot, root, "--blame")["Widget.Spins"]["author"] == "Alice"
