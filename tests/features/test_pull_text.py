"""What a reviewer and a policy check see of the bot's PR."""

import re
from collections import Counter

import pytest

from bot.context.repo import Repo
from bot.github.errors import Unavailable
from bot.github.pulls import Pulls
from bot.model.disable import ChangeRequest, Target
from bot.pulls.description import PullContext, describe
from bot.pulls.plan import applied_changes, plan_edits
from bot.pulls.sync import revised_text
from bot.sandbox.sample import gtest_log
from bot.store import Repositories
from tests.pulls.reading import names_a_tracker, shown, words

HEADINGS = ["Motivation", "Technical Details", "Test Plan", "Test Result"]
TEMPLATE = {
    ".github/pull_request_template.md": "## Motivation\n## Technical Details\n## JIRA ID\n<!-- as in ABC-1 -->\n"
    "## Test Plan\n## Test Result\n## Checklist\n- [ ] I have read the guide for contributors."
}
LONG_ERROR = "\n".join(f"The value at index {n} is further from its reference than allowed" for n in range(25))
SCOPED = ["fix(rope): stop a leak", "feat(pool): add trimming", "ci(docs): cache the build"]


def fifteen(suites):
    return [f"Suite{chr(65 + n % suites)}.Case{n}" for n in range(15)]


def defining(tests):
    return {"widget_test.cpp": "".join(f"TEST({test.replace('.', ', ')}) {{}}\n" for test in tests)}


def listings(widgets):
    return [
        it for it in widgets.github.requests if it.path.endswith(f"{widgets.repo.full_name}/pulls") and is_listing(it)
    ]


def is_listing(request):
    return request.method == "GET" and "head" not in request.query


def test_one_test_takes_120_words_with_every_warning_and_after_ci(project):
    widgets = project(TEMPLATE)
    pull = widgets.pull()
    widgets.ci(pull, gfx942=gtest_log("Rope.Rotate", why=LONG_ERROR), gfx90a=gtest_log(), gfx950=gtest_log())
    reason = "flaky since the driver update" + " and nobody knows why" * 10
    widgets.say(pull, f"/disable gfx942 ROCM-1234 {reason}")
    [opened] = widgets.opened
    widgets.ci(opened, gfx942=gtest_log(without=["Rope.Rotate"]), gfx90a=gtest_log(), gfx950=gtest_log())

    text = shown(opened.body)
    assert words(opened.body) <= 120 and all(heading in text for heading in HEADINGS)
    assert all(it in text for it in ("Wider than asked", "No earlier job confirms", "only on the asking PR", "✅"))
    assert reason in opened.body and "index 20" in opened.body
    assert names_a_tracker(opened.body) and "JIRA ID\nJIRA ID: ROCM-1234\n" in re.sub("\n+", "\n", text)


@pytest.mark.slow
@pytest.mark.parametrize("suites", [3, 15])
def test_fifteen_tests_on_three_gpus_take_250_words(project, suites):
    tests = fifteen(suites)
    widgets, red, green = project(TEMPLATE | defining(tests)), gtest_log(*tests), gtest_log()
    widgets.ci(pull := widgets.pull(), gfx942=red, gfx90a=red, gfx950=red)
    widgets.say(pull, "/disable gfx942,gfx90a,gfx950")
    [opened] = widgets.opened
    widgets.ci(opened, gfx942=green, gfx90a=green, gfx950=green)

    assert words(opened.body) <= 250 and "✅ Not run on" in shown(opened.body) and names_a_tracker(opened.body)
    assert all(f"`{test}`" in opened.body for test in tests)
    assert opened.body.count("Value of: matches_reference") == suites
    sentences = Counter(re.findall(r"[A-Z][^.|\n]{30,}\.", re.sub(r"\]\(\S+\)", "", opened.body)))
    assert max(sentences.values()) == 1
    if suites == 3:
        assert len(re.findall(r"Suite[ABC]\nlinux\+gfx\w+\n5\n0\n", shown(opened.body))) == 9


@pytest.mark.slow
@pytest.mark.parametrize(("tests", "limit"), [(["Rope.Rotate"], 120), (fifteen(1), 250)])
def test_an_automatic_pull_is_as_short(project, tests, limit):
    widgets = project(TEMPLATE | defining(tests))
    for failed in (tests, [], tests, [], tests):
        widgets.land(gfx942=gtest_log(*failed, tests=tests), gfx90a=gtest_log(tests=tests))
    [opened] = widgets.opened
    widgets.ci(opened, gfx942=gtest_log(without=tests), gfx90a=gtest_log(tests=tests))
    assert words(opened.body) <= limit and "fail intermittently" in shown(opened.body) and "✅" in opened.body


@pytest.mark.slow
@pytest.mark.parametrize("is_old", [False, True], ids=["mass failure", "old failure"])
def test_the_quoted_failure_is_in_the_table(project, is_old):
    widgets = project(config=None if is_old else "automatic: {mass_failure: 1}")
    pull = widgets.failing_pull("Rope.Rotate", "Pool.Trim")
    widgets.stage.clock.advance(days=20 if is_old else 0)
    widgets.say(pull, "/disable gfx942 Rope.Rotate")
    widgets.wait(hours=2)
    body = widgets.opened[0].body
    assert "matches_reference(rope)" in body and "| `linux+gfx942` | 1 | 0 |" in body and "I have" not in body


def test_the_plan_names_the_platform_that_the_table_shows(widgets):
    widgets.flake("Rope.Rotate", pattern="F")
    widgets.say(widgets.repo.open_issue("Rope.Rotate fails"), "/disable gfx942 Rope.Rotate")
    body = widgets.opened[0].body
    assert "| `linux+gfx90a` | 0 | 1 |" in body and "but not on [`linux+gfx90a`]" in body and "I have" not in body


def test_a_title_follows_the_recent_pulls_which_are_read_once_in_days(widgets):
    for title in SCOPED:
        widgets.pull(title=title)
    issue = widgets.repo.open_issue("Flaky tests")
    widgets.say(issue, "/disable gfx942 Rope.Rotate ROCM-7")
    widgets.say(issue, "/disable gfx950 Pool.Trim")
    assert [opened.title for opened in widgets.opened] == [
        "test(ci): disable Rope.Rotate on gfx942 (ROCM-7)",
        "test(ci): disable Pool.Trim on gfx950",
    ]
    assert len(listings(widgets)) == 1


def test_a_configured_title_wins_and_costs_no_request(project):
    widgets = project(config='pull_request: {title: "Skip {tests}"}')
    for title in SCOPED:
        widgets.pull(title=title)
    widgets.say(widgets.repo.open_issue("Flaky tests"), "/disable gfx942 Rope.Rotate")
    assert widgets.opened[0].title == "Skip Rope.Rotate" and not listings(widgets)


def test_a_pull_opens_although_the_recent_pulls_cannot_be_read(widgets, monkeypatch):
    def refuse(_pulls, _count):
        raise Unavailable("GitHub answered 502")

    for title in SCOPED:
        widgets.pull(title=title)
    issue = widgets.repo.open_issue("Flaky tests")
    with monkeypatch.context() as patch:  # the stand-in's faults go by path, which the search for an earlier PR shares
        patch.setattr(Pulls, "newest", refuse)
        widgets.say(issue, "/disable gfx942 Rope.Rotate")
    widgets.say(issue, "/disable gfx950 Pool.Trim")
    assert [opened.title.split()[0] for opened in widgets.opened] == ["Disable", "test(ci):"]


def repo_of(widgets):
    runtime = widgets.stage.server.runtime
    return Repo(runtime, Repositories(runtime.database).if_active(widgets.repo.id), lambda *_: None)


def described(repo, request, plan, **context):
    return describe(repo, request, plan, applied_changes(request, plan.changes), PullContext(**context))


def test_nothing_of_the_old_request_outlives_an_amendment(project):
    widgets = project(TEMPLATE, config='pull_request: {body: "About {tests}"}')
    widgets.ci(pull := widgets.pull(), gfx942=gtest_log("Rope.Rotate"), gfx950=gtest_log("Pool.Trim"))
    widgets.say(pull, "/disable gfx942 ROCM-1 too slow")
    [opened], repo = widgets.opened, repo_of(widgets)
    changed = {"targets": [Target(test="Pool.Trim", on=["gfx950"])], "reason": "it hangs", "tracker": "ROCM-2"}
    request = repo.disables.get(opened.number).request.model_copy(update=changed)

    wanted = described(repo, request, plan_edits(repo, request), requester="maintainer", origin=pull.number)
    title, body = revised_text(opened.title, opened.body, wanted)
    assert title == "[ROCM-2] Disable Pool.Trim on gfx950"
    assert not [old for old in ("Rope", "(rope)", "ROCM-1", "too slow", "gfx94X") if old in body]
    assert all(new in body for new in ("it hangs", "JIRA ID: ROCM-2", "(pool)", "`maintainer` asked in"))
    assert words(body) <= 120


def test_expected_failures_in_a_submodule_are_told_from_the_other_repositorys_ci(project):
    rock, libs = project(name="rock"), project(name="libs")
    libs.land(gfx942=gtest_log("Pool.Trim"))
    pull = rock.failing_pull()
    repo, main = repo_of(libs), repo_of(rock).branch("main")
    own = repo.branch("main")
    request = ChangeRequest(
        action="disable", observed=own, edited=own, targets=[Target(test="Rope.Rotate", on=["gfx942"])]
    )
    plan = plan_edits(repo, request)
    request = request.model_copy(update={"observed": main, "submodule": "libs", "xfail": True})

    text = described(repo, request, plan, requester="maintainer", origin=pull.number)
    seen, name = shown(text.body), rock.repo.full_name
    assert text.title == "Expect failure of Rope.Rotate on gfx942" and "It still runs." in seen
    assert f"takes effect in {name} at its next submodule bump" in seen and f"CI of {name} must run it" in seen
    assert f"]({pull.url})" in text.body and rock.repo.runs[0].jobs[0].url in text.body
    assert "skip it" not in seen and words(text.body) <= 120
