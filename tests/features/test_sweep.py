"""`/sweep` tries people's old entries again."""

import pytest

from bot.sandbox.sample import CMAKE, gtest_log
from tests import judges
from tests.features.project import NO_GPU

TIMED_OUT = "##[error]The action 'Test' has timed out after 60 minutes.\n"
OLD = [f"Old.Case{number:02}" for number in range(20)]
SOURCE = "#include <gtest/gtest.h>\n\n" + "".join(
    f"TEST({test.replace('.', ', ')}) {{}}\n" for test in ["New.Works", *OLD]
)


def cmake(*lines):
    entries = "\n".join(f"    {line}" if line.startswith("#") else f'    skip_case("{line}")' for line in lines)
    return CMAKE.replace(
        'if(WIDGETS_TEST_GFX90A)\n    skip_case("Legacy.Tiles")', f"if(WIDGETS_TEST_GFX950)\n{entries}"
    )


@pytest.fixture
def old(project):
    def make(*lines, config="reenable: {max_runs: 2}"):
        return project({"CMakeLists.txt": cmake(*lines), "widget_test.cpp": SOURCE}, config)

    return make


def enabled(project, pull, among=OLD):
    text = project.repo.read("CMakeLists.txt", pull.head_sha)
    return [test for test in among if f'"{test}"' not in text]


def play(project, pull, among=OLD, *, failing=(), hanging=(), absent=(), most=30):
    """Run the job on whatever the PR enables, for as long as the bot asks for runs. Returns how many there were."""
    run, head = None, None
    for count in range(most):
        project.stage.settle()
        is_rerun = run and run.status != "completed"
        if pull.state != "open" or (head == pull.head_sha and not is_rerun):
            return count
        if not is_rerun:
            run, head = project.repo.start_run(pull=pull), pull.head_sha
            run.add_job("test (gfx950)", ["linux"])
        tests = ["New.Works", *(test for test in enabled(project, pull, among) if test not in absent)]
        log = gtest_log(*(test for test in tests if test in failing), tests=tests)
        if hangs := any(test in hanging for test in tests):  # its output is lost with it
            log = TIMED_OUT
        project.stage.clock.advance(minutes=10)
        run.jobs[-1].finish("failure" if hangs or "FAILED" in log else "success", log)
        run.finish()
    return most


@pytest.mark.slow
def test_of_twenty_entries_just_the_passing_ones_come_back(old, tmp_path):
    widgets = old(*OLD)
    reply = widgets.say(widgets.repo.open_issue("Old skips"), "/sweep gfx950")
    [pull] = widgets.opened
    assert pull.url in reply and "20 tests" in reply and pull.draft and enabled(widgets, pull) == OLD

    failing, hanging, absent = OLD[2:5], [OLD[13]], [OLD[7]]
    runs = play(widgets, pull, failing=failing, hanging=hanging, absent=absent)
    passing = [test for test in OLD if test not in (*failing, *hanging, *absent)]
    assert not pull.draft and runs <= 13 and not widgets.summary(pull)
    output = judges.ctest_output_of_build(pull.checkout(tmp_path / "head"), "-DWIDGETS_TEST_GFX950=ON")
    assert judges.gtest_cases(output) == {"New.Works", *passing}
    assert all(words in pull.body for words in ("3 failed", "1 took its job down", "1 did not run", "at least 2 times"))

    pull.merge()
    again = widgets.say(widgets.repo.issues[0], "/sweep gfx950")
    assert "found no entry" in again and "5 tried by an earlier sweep" in again
    assert f"({pull.url}) tried `{OLD[2]}` on `gfx950`: failed" in widgets.say(pull, f"/status {OLD[2]}")


def test_it_leaves_alone_what_is_meant_to_stay_pinned_or_its_own(old):
    widgets = old(OLD[0], OLD[1], OLD[2], "# needs two GPUs", OLD[3])
    thread = widgets.pull()
    widgets.say(thread, "/disable gfx950 New.Works")
    widgets.opened[0].merge()
    assert "no sweep will try it" in widgets.say(thread, f"/keep {OLD[0]}")
    assert "`maintainer` pinned" in widgets.say(thread, f"/status {OLD[0]}")
    reply = widgets.say(thread, "/sweep")
    pull = widgets.opened[1]
    assert enabled(widgets, pull, [*OLD[:4], "New.Works"]) == OLD[1:3]
    assert all(words in reply for words in ("1 meant to stay", "1 pinned", "1 my own"))
    assert "is still going" in widgets.say(thread, "/sweep")

    widgets.say(pull, f"/keep {OLD[1]}")
    assert enabled(widgets, pull, OLD[:4]) == [OLD[2]]
    pull.close()
    widgets.say(thread, f"/unkeep {OLD[0]}")
    widgets.say(thread, "/sweep")
    assert enabled(widgets, widgets.opened[2], OLD[:4]) == [OLD[0]]


def test_closed_trackers_and_the_oldest_come_first(old):
    widgets = old(OLD[1])
    fixed = widgets.repo.open_issue("Fixed long ago")
    fixed.close()
    for lines in ((OLD[0], OLD[1]), (OLD[0], OLD[1], f"# {fixed.url}", OLD[2])):
        widgets.stage.clock.advance(days=1)
        widgets.repo.commit({"CMakeLists.txt": cmake(*lines)})
    assert "1 more entry waits" in widgets.say(widgets.pull(), "/sweep 2")
    assert enabled(widgets, widgets.opened[0], OLD[:3]) == OLD[1:3]


def test_dead_and_duplicate_entries_get_a_pull_of_their_own(old):
    widgets = old("Removed.LongAgo", OLD[0], OLD[1], OLD[0])
    reply = widgets.say(thread := widgets.pull(), "/sweep")
    clean_up, trial = widgets.opened
    assert widgets.repo.read("CMakeLists.txt", clean_up.head_sha) in (cmake(OLD[0], OLD[1]), cmake(OLD[1], OLD[0]))
    assert clean_up.url in reply and not clean_up.draft and "Removed.LongAgo" not in trial.body

    widgets.repo.commit({"CMakeLists.txt": cmake("Removed.LongAgo", OLD[5], OLD[0], OLD[1], OLD[0])})
    widgets.wait(hours=1)
    assert clean_up.mergeable is not False and trial.mergeable is not False and OLD[5] not in enabled(widgets, trial)
    for pull in (clean_up, trial):
        pull.close()
    widgets.say(thread, "/sweep")
    assert [pull.title for pull in widgets.opened[2:]] == [f"Enable {OLD[5]} on gfx950"]


@pytest.mark.slow
def test_an_entry_that_cannot_be_narrowed_goes_whole_and_only_where_ci_runs(project):
    lists = {f"skip_{name}.txt": f"{test}\n" for name, test in (("rocm_linux", OLD[0]), ("rocm_windows", OLD[1]))}
    script = "".join(f"./t --gtest_filter=-$(paste -sd: {path})\n" for path in lists)
    widgets = project({"CMakeLists.txt": None, "widget_test.cpp": SOURCE, "ci.sh": script, **lists})
    widgets.land(gfx1100=gtest_log())
    reply = widgets.say(widgets.pull(), "/sweep gfx1100")
    [pull] = widgets.opened
    assert "their tests on `linux+rocm`" in reply and "no job lately" in reply and OLD[1] not in pull.patch()
    widgets.ci(pull, gfx1100=gtest_log(tests=OLD[:1]), gfx90a=gtest_log(OLD[0]))
    assert pull.state == "closed"


def test_it_shares_the_days_runs(old):
    widgets = old(*OLD[:2], config="reenable: {max_runs: 3, runs_per_day: 2}")
    widgets.say(widgets.pull(), "/sweep")
    [pull] = widgets.opened
    assert play(widgets, pull, OLD[:2]) == 2 and pull.draft and "More runs follow" in pull.body
    widgets.wait(days=1, hours=1)
    widgets.finish_rerun(widgets.repo.runs[-1], gtest_log(tests=OLD[:2]))
    assert not pull.draft


def test_a_late_failure_takes_its_test_out_of_an_offered_pull(old):
    widgets = old(*OLD[:2])
    widgets.say(widgets.pull(), "/sweep")
    [pull] = widgets.opened
    play(widgets, pull, OLD[:2])
    widgets.ci(pull, gfx950=gtest_log(OLD[0], tests=OLD[:2]))
    assert enabled(widgets, pull, OLD[:2]) == [OLD[1]]


@pytest.mark.slow
@pytest.mark.parametrize(("ci", "said"), [("fails", "None of these tests"), ("absent", "No job that runs tests")])
def test_a_sweep_that_brings_nothing_back_is_closed(old, ci, said):
    widgets = old(OLD[0])
    widgets.say(widgets.pull(), "/sweep")
    [pull] = widgets.opened
    if ci == "fails":
        play(widgets, pull, OLD[:1], failing=OLD)
    widgets.wait(days=3)
    assert pull.state == "closed" and said in pull.comments[-1].body
    assert ("I opened" in widgets.say(widgets.pull(), "/sweep")) == (ci == "absent")


@pytest.mark.slow
def test_an_outage_is_blamed_on_no_entry(old):
    widgets = old(*OLD[:2])
    widgets.repo.run_job("test (gfx950)", "hipErrorNoDevice: no ROCm-capable device is detected\n", "failure")
    widgets.say(widgets.pull(), "/sweep")
    [pull] = widgets.opened
    play(widgets, pull, OLD[:2], hanging=OLD)
    assert pull.state == "closed" and "once CI works" in pull.comments[-1].body and "took its job" not in pull.body


def sweep_of(project):
    project.say(project.pull(), "/sweep")
    return project.opened[0]


@pytest.mark.slow
def test_one_bad_machine_blames_no_entry_and_a_build_job_decides_nothing(old):
    pull = sweep_of(widgets := old(OLD[0]))
    pull.run_job("build (gfx950)", "Built target widget_test\n", "success")
    widgets.stage.settle()
    run = widgets.ci(pull, gfx950=NO_GPU)
    for log in (NO_GPU, gtest_log(tests=OLD[:1]), gtest_log(tests=OLD[:1])):
        widgets.finish_rerun(run, log)
    assert not pull.draft and "Ready" in pull.body


def test_a_crash_before_the_swept_tests_does_not_use_up_the_days_runs(old):
    pull = sweep_of(widgets := old(OLD[0]))
    crash = "[ RUN      ] New.Works\nSegmentation fault (core dumped)\n[  FAILED  ] New.Works\n"
    run = widgets.ci(pull, gfx950=crash)
    while run.status != "completed":
        widgets.finish_rerun(run, crash)
    assert run.attempt == 3 and pull.state == "closed" and "told me nothing" in pull.comments[-1].body


def test_a_log_that_only_counts_passes_is_not_taken_for_an_absence(old):
    pull = sweep_of(widgets := old(OLD[0]))
    pull.run_job("test (gfx950)", "tests/test_x.py ...\n=== 3 passed in 0.01s ===\n", "success")
    widgets.stage.settle()
    assert "not shown in any log" in pull.body and "did not run" not in pull.body


def test_a_hang_on_another_gpu_is_found_before_the_pull_is_offered(project):
    files = {"ci.sh": "./t --gtest_filter=-$(paste -sd: skip.txt)\n", "skip.txt": f"{OLD[0]}\n{OLD[1]}\n"}
    widgets = project({"CMakeLists.txt": None, "widget_test.cpp": SOURCE, **files}, "reenable: {max_runs: 1}")
    widgets.say(widgets.pull(), "/sweep gfx950")
    [pull], run, head = widgets.opened, None, None
    while pull.draft and pull.state == "open":
        running = [test for test in OLD[:2] if test not in widgets.repo.read("skip.txt", pull.head_sha)]
        if head != pull.head_sha:
            run, head = widgets.repo.start_run(pull=pull), pull.head_sha
            for gpu in ("gfx950", "gfx90a"):
                run.add_job(f"test ({gpu})")
        for job in [job for job in run.jobs if job.status != "completed"]:
            hangs = "gfx90a" in job.name and OLD[1] in running
            job.finish(*("failure", TIMED_OUT) if hangs else ("success", gtest_log(tests=running)))
        run.finish()
        widgets.stage.settle()
    assert widgets.repo.read("skip.txt", pull.head_sha) == f"{OLD[1]}\n" and pull.state == "open"


@pytest.mark.slow
def test_each_of_many_gpus_gets_its_passes(project):
    files = {"ci.sh": "./t --gtest_filter=-$(paste -sd: skip.txt)\n", "skip.txt": f"{OLD[0]}\n"}
    widgets = project({"CMakeLists.txt": None, "widget_test.cpp": SOURCE, **files}, "reenable: {max_runs: 2}")
    pull, log = sweep_of(widgets), gtest_log(tests=OLD[:1])
    run = widgets.repo.start_run(pull=pull)
    for gpu in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"):
        run.add_job(f"test ({gpu})").start()
    widgets.stage.clock.advance(minutes=1)  # a job that a re-run carries over is known by its earlier start
    for job in run.jobs:
        job.finish("success", log)
    run.finish()
    widgets.stage.settle()
    while run.status != "completed":
        widgets.finish_rerun(run, log)
    assert (run.attempt, pull.draft, pull.state) == (6, False, "open")


def test_lit_results_are_matched_from_the_suites_folder(project):
    files = {f"test/api/{name}.c": "// UNSUPPORTED: cuda\n// RUN: true\n" for name in "ab"}
    pull = sweep_of(
        widgets := project({"CMakeLists.txt": None, "test/lit.cfg.py": "", **files}, "reenable: {max_runs: 1}")
    )
    for log in ("PASS: Off :: api/a.c (1 of 2)\nFAIL: Off :: api/b.c (2 of 2)\n", "PASS: Off :: api/a.c (1 of 2)\n"):
        pull.run_job("test (cuda)", log, "failure" if "FAIL" in log else "success")
        widgets.stage.settle()
    assert not pull.draft and "api/a.c" in pull.patch() and "api/b.c" not in pull.patch()


def test_a_persons_push_ends_it(old):
    widgets = old(*OLD[:2])
    widgets.say(widgets.pull(), "/sweep")
    [pull] = widgets.opened
    theirs = pull.push({"NOTES": "mine\n"})
    widgets.ci(pull, gfx950=gtest_log(OLD[0]))
    assert pull.head_sha == theirs and "I leave it to you" in pull.comments[-1].body


def test_the_weekly_sweep_is_off_by_default_and_opens_one_a_week(old):
    widgets = old(*OLD[:3])
    widgets.pull()
    widgets.wait(days=8)
    assert not widgets.opened
    widgets.repo.commit({".github/disablebot.yml": "sweep: {weekly: true, batch: 1}"})
    widgets.wait(hours=1)
    widgets.opened[0].close()
    widgets.wait(days=6)
    assert len(widgets.opened) == 1
    widgets.wait(days=2)
    assert [enabled(widgets, pull, OLD[:3]) for pull in widgets.opened] == [OLD[:1], OLD[1:2]]


@pytest.mark.parametrize(
    ("command", "answer"),
    [("/sweep 0", "a count from 1 to 100"), ("/sweep Old.Case00", "use `/enable`"), ("/sweep in a.txt", "has no file")],
)
def test_a_mistake_opens_nothing(old, command, answer):
    widgets = old(OLD[0])
    assert answer in widgets.say(widgets.pull(), command) and not widgets.opened


def test_a_dry_run_shows_the_diff(old):
    widgets = old(OLD[0], "Removed.LongAgo", config="dry_run: true")
    reply = widgets.say(widgets.pull(), "/sweep")
    assert f'-    skip_case("{OLD[0]}")' in reply and "would remove 1 entry" in reply and not widgets.opened
