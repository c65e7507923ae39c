import pytest

from bot.sandbox.github import Gitlink
from bot.sandbox.sample import SOURCE, gtest_log

QUIET = "automatic: {enabled: false}"
RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()
TEST_FILE = "projects/rope/test/rope_test.cpp"


def merged(widgets, path, by, method="squash", content="// changed\n", title=None):
    pull = widgets.repo.open_pull({path: content}, title or f"Change {path}", by=by)
    if method != "squash":
        pull.push({f"{by}.txt": "more\n"})
    pull.merge(method)
    return pull


def reads(widgets):
    root = f"/repos/{widgets.repo.full_name}"
    return [it for it in widgets.github.requests if it.path.startswith((f"{root}/compare", f"{root}/commits"))]


def listed(text):
    return [line for line in text.splitlines() if line.startswith("- [")]


@pytest.mark.slow
def test_the_suspects_are_in_the_status_the_summary_and_the_issue(widgets):
    widgets.repo.commit({"widget_test.cpp": None, TEST_FILE: SOURCE, "vendor": Gitlink("1" * 40)})
    merged(widgets, "projects/rope/before.cpp", "early")
    widgets.land(gfx942=GREEN)
    docs = merged(widgets, "README.md", "ada", "rebase", title="Thank @everyone, fixes #1")
    # GitHub ties each rebased commit to its PR, while the stand-in ties only the last.
    docs.commits = widgets.repo.storage.commits(f"{docs.base_sha}..{docs.merge_commit_sha}")
    bump = merged(widgets, "vendor", "bob", content=Gitlink("2" * 40))
    near = merged(widgets, "projects/rope/src/table.cpp", "cy", "merge")
    own = merged(widgets, "projects/rope/src/rope.cpp", "di")
    pushed = widgets.repo.commit({"NEWS": "picked\n"}, message=f"Upstream's change (#{docs.number})", by="eve")
    widgets.ci(gfx942=RED)
    merged(widgets, TEST_FILE, "late", content=f"{SOURCE}\n")

    status = widgets.say(question := widgets.repo.open_issue("Is it broken?"), "/status Rope.Rotate")
    lines = listed(status)
    assert "**Failing on `main`**" in status and "may also be a flake" in status and len(lines) == 5
    assert all(f"({pull.url})" in line for pull, line in zip((own, near, bump, docs), lines, strict=False))
    assert "by `di` (touches `projects/rope/src/rope.cpp`)" in lines[0] and "(touches `projects/rope`)" in lines[1]
    assert "submodule `vendor` from `1111111` to `2222222`" in lines[2]
    assert pushed in lines[4] and "by `eve`" in lines[4] and "fixes #1" not in status
    assert "Failing" not in widgets.say(question, "/status gfx90a Rope.Rotate")

    before = len(reads(widgets))
    for _ in range(2):
        widgets.land(gfx942=RED)
    assert listed(widgets.repo.issues[-1].body) == lines and len(reads(widgets)) == before

    summary = widgets.summary(widgets.failing_pull()).body
    assert f"[PR {own.number}]({widgets.repo.url}/commit/{own.merge_commit_sha}) by `di`" in summary
    assert "and 3 more commits." in summary and own.url not in summary
    assert f"Known issue: [issue {widgets.repo.issues[-1].number}]" in summary


def test_a_summary_does_not_wait_for_the_range_and_gets_it_later(project):
    widgets = project(config=QUIET)
    widgets.land(gfx942=GREEN)
    culprit = merged(widgets, "widget.cpp", "ada")
    widgets.ci(gfx942=RED)
    widgets.github.fail("GET", "/compare/")
    pull = widgets.failing_pull()
    assert "It began within" in widgets.summary(pull).body and "could not read which" in widgets.summary(pull).body
    widgets.ci(pull, gfx942=RED)
    assert f"[PR {culprit.number}]" in widgets.summary(pull).body


def test_a_long_range_costs_few_requests_and_says_that_it_is_cut(project, monkeypatch):
    monkeypatch.setattr("bot.sandbox.github.api.repos.MAX_COMMITS", 14)
    widgets = project(config=QUIET)
    widgets.land(gfx942=GREEN)
    tip = widgets.repo.head()
    for number in range(16):
        files = {"widget_test.cpp": f"{SOURCE}\n"} if number == 14 else {"NEWS": f"{number}\n"}
        tip = widgets.repo.write_commit(tip, files, f"Step {number}", "ada")
    widgets.repo.move_branch("main", tip)
    widgets.ci(gfx942=RED)
    issue, before = widgets.repo.open_issue("Why?"), len(reads(widgets))
    status = widgets.say(issue, "/status Rope.Rotate")
    assert "`Step 14`" in listed(status)[0] and "over 4 more commits; the range is too long" in status
    assert len(reads(widgets)) - before == 12


def test_nobody_is_suspected_where_the_runs_show_no_range(project):
    widgets = project(config=QUIET)
    start, issue = widgets.repo.head(), widgets.repo.open_issue("Why?")
    widgets.land(gfx942=GREEN)
    widgets.repo.move_branch("main", widgets.repo.write_commit(start, {"other": "1\n"}, "Rewrite", "ada"))
    widgets.ci(gfx942=RED, gfx90a=gtest_log("Pool.Trim"))
    assert "as after a force push" in widgets.say(issue, "/status Rope.Rotate")
    assert "I saw no pass before it" in widgets.say(issue, "/status Pool.Trim")
    widgets.flake("Rope.Rotate", pattern=".F")
    status = widgets.say(issue, "/status Rope.Rotate")
    assert "has come and gone before" in status and not listed(status)
    widgets.land(gfx942=gtest_log(without=["Rope.Rotate"]))
    assert "Failing" not in widgets.say(issue, "/status Rope.Rotate")
