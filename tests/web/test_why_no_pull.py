"""A test's page and the activity log say why a failing test has no PR, and stop saying so once it is not true."""

import random
from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote

import pytest

from bot.config.schema import Automatic
from bot.failures.evidence import UNEXPECTED_PASS
from bot.failures.model import Kind, Outcome, Result
from bot.features.auto_disable import holds
from bot.model.history import CiJob, Reading, TestRun
from bot.platforms import ALL, Platform
from bot.policy import automatic, reasons
from bot.sandbox.github import Gitlink
from bot.sandbox.sample import CMAKE, gtest_log
from bot.store import Activity, History
from tests.features.project import Project
from tests.features.test_auto_disable import BAZEL
from tests.web.conftest import HOSTILE
from tests.web.test_dashboard import root

CONFIG = ".github/disablebot.yml"


@pytest.fixture
def why(page, stage):
    """What the test's page gives as the reason."""

    def ask(project, test="Rope.Rotate"):
        stage.settle()
        page.goto(f"{stage.server.url}{root(project)}/test?name={quote(test)}")
        return page.locator(".why").inner_text()

    return ask


@pytest.fixture
def logged(page, stage):
    """The entries of the log that a search for the test finds, newest first."""

    def search(project, test="Rope.Rotate"):
        stage.settle()
        page.goto(f"{stage.server.url}{root(project)}/activity?q={quote(test)}")
        return [text for text in page.locator("ol.feed > li").all_inner_texts() if ", as of " in text]

    return search


def ran(project, marks, *tests, **fields):
    """Stores a run on gfx942 for each mark, which is much quicker than playing it. The hourly check then acts."""
    stage, history = project.stage, History(project.stage.server.runtime.database, project.repo.id)
    stage.settle()
    for mark in marks:
        stage.clock.advance(minutes=1)
        name, failed = f"{stage.clock().timestamp():.0f}", mark == "F"
        job = CiJob("check", name, "test", Platform("gfx942"), name.zfill(40), failed, stage.clock(), branch="main")
        outcome = Outcome.FAILED if failed else Outcome.PASSED
        results = [Result(test, outcome, signature=test * failed) for test in tests or ["Rope.Rotate"]]
        history.save(replace(job, reading=Reading.READ, **fields), results)


def configure(project, text):
    project.repo.commit({CONFIG: text})


def test_the_reason_follows_the_config_the_runs_and_the_pull(installed, why, logged):
    widgets = installed({CONFIG: "never_disable: 'Rope.*'"})
    assert "no failure under this name" in why(widgets) and "release_branches" in why(widgets)
    ran(widgets, "F.F")
    for config, words in (
        ("never_disable: 'Rope.*'", "The config protects it"),
        ("automatic: {enabled: false}", "Automatic PRs are turned off"),
        ("dry_run: true", "failed in 2 runs here in the last 14 days"),
    ):
        configure(widgets, f"{config}\n")
        assert words in why(widgets)
        widgets.wait(hours=1)
        assert words in logged(widgets)[0]
    assert "/disable gfx942 Rope.Rotate" in why(widgets)
    ran(widgets, ".F")
    widgets.wait(hours=1)
    assert "Dry run: it is flaky" in why(widgets)
    for config, words in (("enabled: false", "turns me off"), ("enabled: maybe", "is broken"), ("{}", "yet to act")):
        configure(widgets, config)
        assert words in why(widgets)

    widgets.wait(hours=1)
    [pull] = widgets.opened
    assert f"PR {pull.number} proposes to disable it" in why(widgets)
    pull.close()
    assert f"Someone closed PR {pull.number}" in why(widgets) and "30 days" in why(widgets)
    for _ in range(3):
        widgets.wait(hours=1)
    assert len(entries := logged(widgets)) == 6 and "Someone closed" in entries[0]
    configure(widgets, "automatic: {closed_days: 0}")
    assert "only later failures count" in why(widgets)
    pull.reopen()
    pull.merge()
    assert "has disabled it" in why(widgets)


def test_failures_that_do_not_count(installed, why, logged, page):
    widgets = installed()
    cases = {
        "In.Pull": ({"branch": "", "pull": 7}, "failed only in PRs"),
        "In.Fork": ({"branch": "", "pull": 8, "fork": True}, "A fork writes its own logs"),
        "On.Topic": ({"branch": "topic"}, "I don't watch this branch"),
        "No.Gpu": ({"kind": Kind.INFRA, "cause": "no device"}, "the machine or its set-up failed"),
        "No.Build": ({"kind": Kind.BUILD}, "the build failed"),
        "Long.Ago": ({"finished_at": widgets.stage.clock() - timedelta(days=20)}, "only the last 14 days"),
        HOSTILE: ({}, HOSTILE),
    }
    for test, (fields, words) in cases.items():
        ran(widgets, "F", test, **fields)
        assert words in why(widgets, test)
    history = History(widgets.stage.server.runtime.database, widgets.repo.id)
    job = CiJob("check", "fault", "test", Platform("gfx942"), "0" * 40, True, widgets.stage.clock(), branch="main")
    history.save(job, [Result("Next.One", Outcome.VICTIM, signature="Bad.Kernel")])
    history.save(replace(job, external_id="mark"), [Result("a.cpp", Outcome.FAILED, signature=UNEXPECTED_PASS)])
    assert "after a GPU fault in Bad.Kernel" in why(widgets, "Next.One") and "by passing" in why(widgets, "a.cpp")
    assert not logged(widgets, "In.Pull") and "failed only in PRs" in page.locator(".why").inner_text()
    ran(widgets, ".FFF.")
    assert "It has recovered: it has passed 1 time" in why(widgets)


def test_a_mass_failure_is_one_entry_that_each_of_its_tests_finds(installed, why, logged):
    widgets, many = installed(), [f"Many.Case{number}x" for number in range(300)]
    log = Activity(widgets.stage.server.runtime.database, widgets.repo.id)
    before = len(log.latest(1000))
    for _ in range(2):
        widgets.land(gfx942=gtest_log(*many, tests=many))
    widgets.wait(hours=1)
    assert len(log.latest(1000)) == before + 1
    [entry] = logged(widgets, "Many.Case150x")
    assert "300 tests failed" in entry and "Many.Case150x" not in entry  # the names are folded away
    assert "more than 20 failed tests" in why(widgets, "Many.Case150x")
    assert "only a sample" in why(widgets, "Many.Case299x")


def test_a_waiting_period_an_outage_and_each_cap(installed, why, logged):
    widgets = installed({CONFIG: "automatic: {max_per_day: 1}"})
    ran(widgets, "FFF", "Scan.Prefix")
    ran(widgets, "FFF", "Sort.Radix")
    ran(widgets, "F.F.F", "Pool.Trim", "Rope.Rotate", "Rope.Scale")
    widgets.wait(hours=1)
    frees_at = widgets.stage.server.runtime.disables(widgets.repo.id).all()[0].opened_at + timedelta(days=1)
    assert "am waiting 2 days" in why(widgets, "Scan.Prefix")
    assert "limit of 1 automatic issue or comment in 24 hours" in why(widgets, "Sort.Radix")
    for text in (why(widgets), *logged(widgets, "Rope.Scale"), widgets.say(widgets.pull(), "/status")):
        assert "limit of 1 automatic PR in 24 hours" in text and f"again at {frees_at:%Y-%m-%d %H:%M} UTC" in text
    assert len(logged(widgets)) == 1 and logged(widgets) == logged(widgets, "Rope.Scale")

    configure(widgets, "automatic: {max_open: 1}")
    assert "limit of 1 open automatic PR" in why(widgets)
    configure(widgets, "automatic: {max_open: 0}")
    assert "allows no automatic PRs" in why(widgets)
    configure(widgets, "{}")
    ran(widgets, "F", "Other.Case", kind=Kind.INFRA)
    assert "failing as a whole" in why(widgets)
    ran(widgets, ".", "Other.Case")
    widgets.wait(hours=1)
    assert "proposes to disable it" in why(widgets) and "proposes to disable it" in logged(widgets)[0]
    widgets.say(next(pull for pull in widgets.opened if "Rope.Scale" in pull.title), "/enable Rope.Scale")
    assert "Someone took it out of PR" in why(widgets, "Rope.Scale")


def test_a_relapse_that_waits_for_a_cap_is_not_called_below_the_threshold(installed, why):
    widgets = installed({CONFIG: "automatic: {max_open: 0}"})
    widgets.merged_disable()
    widgets.stage.clock.advance(hours=1)
    widgets.repo.commit({"CMakeLists.txt": CMAKE})
    widgets.land(gfx942=gtest_log("Rope.Rotate"))
    assert "allows no automatic PRs" in why(widgets)


def test_too_wide_an_edit_gets_its_pull_once_the_config_allows_it(installed, why, logged):
    widgets, test = installed(), "//:widget_test"
    widgets.repo.commit(BAZEL)
    ran(widgets, "F.F.F", test)
    widgets.wait(hours=1)
    [issue] = widgets.repo.issues
    assert "which is more than fails" in why(widgets, test) and "widen_to_vendor" in logged(widgets, test)[0]
    configure(widgets, "automatic: {max_open: 4}")
    assert "I plan it again within the hour" in why(widgets, test)
    widgets.wait(hours=1)
    assert "more than fails" in why(widgets, test) and len(logged(widgets, test)) == 1
    assert not issue.comments and not widgets.opened

    configure(widgets, "automatic: {widen_to_vendor: true}")
    widgets.wait(hours=1)
    assert issue.url in widgets.opened[0].body and "proposes to disable it" in why(widgets, test)


def test_an_unknown_gpu_a_refusal_and_an_entry_that_is_there(installed, why, logged):
    widgets = installed({"CMakeLists.txt": CMAKE.replace("add_executable", 'skip_case("Pool.Trim")\nadd_executable')})
    ran(widgets, "F.F.F", name="gpu tests", platform=ALL)
    ran(widgets, "F.F.F", "Pool.Trim")
    ran(widgets, "F.F.F", "Nowhere.Defined")
    widgets.wait(hours=1)
    assert "don't say on which GPU" in why(widgets) and '"gpu tests": PLATFORM' in logged(widgets)[0]
    assert "it had an entry already" in why(widgets, "Pool.Trim")
    assert "Nowhere.Defined" in why(widgets, "Nowhere.Defined") and "Its issue" in logged(widgets, "Nowhere.Defined")[0]
    configure(widgets, "job_platforms: {gpu tests: gfx942}")
    widgets.wait(hours=1)
    assert "proposes to disable it" in why(widgets)


def test_a_pull_that_github_refuses_is_not_passed_over_in_silence(installed, why, logged):
    widgets = installed()
    widgets.repo.add_ruleset("creation")
    ran(widgets, "F.F.F")
    widgets.wait(hours=1)
    assert not widgets.opened and "I met an error" in why(widgets) and "I met an error" in logged(widgets)[0]


def test_another_repository_must_consent_and_is_not_told_of_once_it_is_private(installed, stage, why, page):
    library = installed()
    library.repo.create_branch("develop")
    modules = '[submodule "library"]\n\tpath = library\n\turl = ../widgets.git\n\tbranch = develop\n'
    files = {".gitmodules": modules, "library": Gitlink(library.repo.head())}
    rock = Project(stage, stage.github.create_repo(library.repo.full_name.replace("widgets", "rock"), files))
    rock.flake("Rope.Rotate")
    assert "accept_from" in why(rock)
    configure(library, "other_repositories: {accept_from: '*/rock'}\nautomatic: {max_open: 0}")
    rock.wait(days=1, hours=1)
    assert "The repository with its skip list allows no automatic PRs" in why(rock)
    configure(library, "other_repositories: {accept_from: '*/rock'}")
    rock.wait(hours=1)
    [pull] = library.opened
    assert f"PR {pull.number} of another repository" in why(rock) and pull.url in page.content()
    library.repo.private = True
    library.wait(hours=1)
    assert "can't say more here" in why(rock) and library.repo.full_name not in page.content()


def test_a_failure_is_explained_away_exactly_when_the_rules_leave_it_out(stage):
    rng, rules = random.Random(1), Automatic()
    for _ in range(300):
        job = CiJob("check", "1", "test", Platform("gfx942"), "0", True, stage.clock(), fork=rng.random() < 0.2)
        job = replace(job, kind=rng.choice(list(Kind)), failures=rng.choice((1, 20, 21)))
        run = TestRun(job, "A.B", rng.choice((Outcome.FAILED, Outcome.FLAKY, Outcome.VICTIM)), signature="C.D")
        assert bool(reasons.discounted(run, rules)) != bool(automatic.trusted([run], rules))


def test_a_daily_cap_frees_up_exactly_when_it_says(stage):
    rng, now = random.Random(2), stage.clock()
    for _ in range(300):
        rules = Automatic(max_per_day=rng.randint(1, 4))
        times = [now - timedelta(minutes=rng.randrange(2000)) for _ in range(rng.randrange(8))]
        hold = holds.per_day("pulls", times, now, rules)
        assert bool(hold) == bool(automatic.limit_reached(0, times, now, rules))
        if hold:
            assert automatic.limit_reached(0, times, hold.frees_at - timedelta(seconds=1), rules)
            assert not automatic.limit_reached(0, times, hold.frees_at, rules)
