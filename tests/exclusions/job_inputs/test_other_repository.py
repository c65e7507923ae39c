"""Plans for a job of another repository: a superproject, or one that fetches our files."""

import pytest

from bot.exclusions import CiRepository, Evidence, Job, Refusal, Request, Test, explain, plan_disable
from bot.exclusions.submodules import likely_homes
from bot.git import CommitTree, Git
from bot.platforms import parse
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.job_inputs.test_choice import CI, cases_run, edited, failed, gtest_script, workflow
from tests.exclusions.plans import after, disable
from tests.exclusions.samples import BAZEL, CASES

SOURCE = "test/widget_test.cpp"
LIBS = {
    SOURCE: CASES,
    CI: workflow(test="bash ci/own.sh"),
    "ci/own.sh": gtest_script("EXCLUDED_TESTS", "Widget.Old", "Widget.SpinsTwice"),
    "ci/nightly.sh": gtest_script("EXCLUDED_TESTS", "Widget.Old"),
}
READS = '"$PROGRAM" --gtest_filter=-$(paste -sd: {})\n'


def superproject(run, pinned=LIBS, mount="libs", **files):
    return CiRepository(MemoryTree({CI: workflow(test=run), **files}), "acme/super", mount, MemoryTree(pinned))


def plan(files, ci, **log):
    return disable(files, failed("Widget.Spins", "test", workflow=CI, **log), "all", ci=ci)


def evidence(files, ci, **log):
    request = Request((failed("Widget.Spins", "test", workflow=CI, **log),), parse("all"), ci=ci)
    return {row.file: row.evidence for row in explain(MemoryTree(files), request)}


def mounted(files, mount="libs"):
    return {f"{mount}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize("mount", ["libs", "third_party/libs"])
def test_the_trace_leads_into_the_submodule_past_its_own_job_of_the_same_name(tmp_path, mount):
    scripts = {"ci/test.sh": f"cd {mount}\nbash ci/nightly.sh\n", "ci/nightly.sh": "exit 1\n"}
    result = plan(LIBS, superproject("bash ci/test.sh", mount=mount, **scripts))

    assert edited(result) == ["ci/nightly.sh"]
    assert result.changes[0].evidence is Evidence.TRACED
    assert str(result.changes[0].chain) == (
        f"`acme/super:{CI}` runs `acme/super:ci/test.sh`, which runs `ci/nightly.sh`, which holds this list."
    )
    ran = cases_run(tmp_path, scripts | mounted(after(LIBS, result), mount), "ci/test.sh")
    assert "Widget.Spins" not in ran and "Widget.SpinsTwice" in ran


@pytest.mark.parametrize(
    ("run", "files", "expected"),
    [
        ("build/widget_test", {}, Evidence.RULED_OUT),
        ("bash ci/own.sh", {"ci/own.sh": "build/widget_test\n"}, Evidence.RULED_OUT),
        ("bash ci/own.sh", {}, Evidence.UNKNOWN),
        ("cd other && bash ci/own.sh", {}, Evidence.UNKNOWN),
        ("$COMMAND", {}, Evidence.UNKNOWN),
    ],
)
def test_a_list_that_only_the_submodules_own_ci_reads_is_not_taken(run, files, expected):
    ci = superproject(run, **files)
    assert evidence(LIBS, ci)["ci/own.sh"] is expected
    assert edited(plan(LIBS, ci)) == [SOURCE]


def test_an_option_in_the_submodules_workflow_is_ruled_out():
    files = {SOURCE: CASES, CI: workflow(test="build/widget_test --gtest_filter=-Widget.Old")}
    assert edited(plan(files, None)) == [CI]
    assert evidence(files, superproject("$COMMAND", files))[CI] is Evidence.RULED_OUT


def test_a_submodules_script_reads_its_own_list_and_not_the_superprojects(tmp_path):
    files = {SOURCE: CASES, "ci/run.sh": READS.format("test/skip_tests.txt"), "test/skip_tests.txt": "Widget.Old\n"}
    ci = superproject("cd libs && bash ci/run.sh", files, **{"test/skip_tests.txt": "Other.Test\n"})
    result = plan(files, ci, commands=("cd libs && bash ci/run.sh",))
    assert edited(result) == ["test/skip_tests.txt"]
    assert "Widget.Spins" not in cases_run(tmp_path, after(files, result), "ci/run.sh")


PLAIN = {SOURCE: CASES, "test/skip_tests.txt": "Widget.Old\n"}
GIVES_LIST = {"ci/test.sh": READS.format("libs/test/skip_tests.txt")}


def test_a_list_that_only_the_superproject_reads_is_found(tmp_path):
    result = plan(PLAIN, superproject("bash ci/test.sh", PLAIN, **GIVES_LIST))
    assert edited(result) == ["test/skip_tests.txt"]
    assert "Widget.Spins" not in cases_run(tmp_path, GIVES_LIST | mounted(after(PLAIN, result)), "ci/test.sh")


def test_entries_that_are_newer_than_the_pin_do_not_rule_a_list_out():
    head = PLAIN | {"test/skip_tests.txt": "Widget.Old\nWidget.SpinsTwice\nFull/Gadget.Folds/0\nFull/Gadget.Folds/1\n"}
    log = {"ran": ("Widget.SpinsTwice", "Full/Gadget.Folds/0"), "filters": ("--gtest_filter=-Widget.Old",)}

    def found(pinned):
        return evidence(head, superproject("bash ci/test.sh", pinned, **GIVES_LIST), **log)["test/skip_tests.txt"]

    assert (found(PLAIN), found(head)) == (Evidence.SEEN, Evidence.RULED_OUT)


def test_the_edit_goes_where_the_job_will_read_after_the_next_bump(tmp_path):
    pinned = PLAIN | {
        "ci/run.sh": READS.format("test/skip_tests.txt"),
        "ci/own.sh": READS.format("test/skip_tests.txt"),
    }
    head = pinned | {
        "ci/run.sh": READS.format("test/skip_gpu_tests.txt"),
        "test/skip_gpu_tests.txt": "Widget.SpinsTwice\n",
    }
    log = {"ran": ("Widget.SpinsTwice",), "filters": ("--gtest_filter=-Widget.Old",)}
    result = plan(head, superproject("cd libs && bash ci/run.sh", pinned), **log)
    assert edited(result) == ["test/skip_gpu_tests.txt"]
    assert str(result.changes[0].chain).endswith("reads this list. That holds from the next submodule bump on.")
    assert "Widget.Spins" not in cases_run(tmp_path, after(head, result), "ci/run.sh")


def test_a_list_that_moved_away_from_the_path_that_the_superproject_names_is_followed():
    head = {SOURCE: CASES, "test/lists/skip_tests.txt": "Widget.Old\n"}
    result = plan(head, superproject("bash ci/test.sh", PLAIN, **GIVES_LIST))
    assert edited(result) == ["test/lists/skip_tests.txt"]
    assert "`test/skip_tests.txt` is gone from this branch" in str(result.changes[0].chain)


@pytest.mark.parametrize(
    ("run", "expected"),
    [("cd libs && bazel test //...", Evidence.TRACED), ("bazel test @libs//...", Evidence.UNKNOWN)],
)
def test_a_submodules_bazelrc_counts_only_if_bazel_starts_in_it(run, expected):
    files = {path: text for path, text in BAZEL.items() if not path.startswith("ci/")}
    files[".bazelrc"] = "test --test_tag_filters=-no_rocm\n"
    request = Request((failed("//gpu:widget_test", "test", workflow=CI),), parse("rocm"), ci=superproject(run, files))
    assert [row.evidence for row in explain(MemoryTree(files), request) if "no_rocm" in row.place] == [expected]


def test_one_commit_has_another_trace_under_each_superproject_and_alone(tmp_path):
    def committed(name, files):
        root = judges.write(tmp_path / name, files)
        for command in ("init -q", "add .", "commit -qm a"):
            judges.git(root, *command.split())
        return CommitTree(Git(root), "HEAD")

    libs = committed("libs", LIBS)
    top = committed("top", {CI: workflow(test="bash libs/ci/nightly.sh")})

    def file(ci):
        request = Request((failed("Widget.Spins", "test", workflow=CI),), parse("all"), ci=ci)
        return edited(plan_disable(libs, request))

    assert file(None) == ["ci/own.sh"]
    assert file(CiRepository(top, "acme/top", "libs", libs)) == ["ci/nightly.sh"]
    assert file(CiRepository(top, "acme/top", "other", libs)) == [SOURCE]
    assert file(None) == ["ci/own.sh"]


RAW = "https://raw.githubusercontent.com/fork/widgets/refs/heads"
SCRIPTS_ONLY = {path: text for path, text in LIBS.items() if path != SOURCE}


def upstream(*steps):
    text = "jobs:\n  test:\n    env:\n" + f"      URL: {RAW}/${{{{ inputs.branch }}}}/ci/nightly.sh\n    steps:\n"
    files = {CI: text + "".join(f"      - {step}\n" for step in steps), "ci/nightly.sh": "build/widget_test\n"}
    return CiRepository(MemoryTree(files), "upstream/widgets")


@pytest.mark.parametrize(
    "steps",
    [
        ('run: wget -O ci/nightly.sh "${URL}"', "run: ci/nightly.sh --fast"),
        (f"run: curl -fsSL {RAW}/dev/infra/ci/nightly.sh > run.sh && bash run.sh",),
        ("run: curl -LO $URL", "run: bash nightly.sh"),
        ("{uses: actions/checkout@v4, with: {repository: fork/widgets, path: infra}}", "run: bash infra/ci/nightly.sh"),
        ("run: git clone -b infra https://github.com/fork/widgets.git w && cd w && bash ci/nightly.sh",),
    ],
)
def test_a_job_that_fetches_our_script_is_followed_into_it(steps):
    result = plan(SCRIPTS_ONLY, upstream(*steps))
    assert edited(result) == ["ci/nightly.sh"]
    assert str(result.changes[0].chain) == (
        f"`upstream/widgets:{CI}` runs `ci/nightly.sh`, which holds this list. The job fetches it from `fork/widgets`."
    )


def test_a_job_that_fetches_nothing_confirms_no_list_unless_its_log_shows_the_entries():
    ci = upstream("run: bash ci/nightly.sh")
    assert max(evidence(LIBS, ci)[script] for script in ("ci/own.sh", "ci/nightly.sh")) is Evidence.UNKNOWN
    assert isinstance(plan(SCRIPTS_ONLY, ci), Refusal)
    result = plan(SCRIPTS_ONLY, ci, filters=("--gtest_filter=-Widget.Old:Widget.SpinsTwice",))
    assert result.changes[0].evidence is Evidence.SEEN


MODULES = ("compiler/llvm", "third_party/fmt", "half", "gpu-libraries", "gpu-systems", "tools/prof")
STACK = {
    ".gitmodules": "".join(f'[submodule "{path}"]\npath = {path}\nurl = ../{path[-4:]}\n' for path in MODULES),
    "CMakeLists.txt": """\
add_project("${TOP_GPU_LIBRARIES_SOURCE_DIR}/projects/convolve")
add_project("${TOP_GPU_LIBRARIES_SOURCE_DIR}/projects/primitives")
add_project(gpu-systems/projects/hip-tests)
add_project(compiler/llvm/clang compiler/llvm/lld compiler/llvm/offload)
""",
    CI: workflow(profile="bash ci/profile.sh"),
    "ci/profile.sh": "git submodule update --init half\ncd tools/prof\nctest\n",
}


@pytest.mark.parametrize(
    ("name", "container", "job", "home"),
    [
        ("Full/Cat.Half/1", "", "Test convolve (shard 1/4) (gfx94X)", "gpu-libraries"),
        ("Unit_Memset", "", "Test hip-tests (gfx94X)", "gpu-systems"),
        ("Cat.Sums", "convolve_gtest_quick_suite", "Test", "gpu-libraries"),
        ("PrimitivesScan.Large", "", "Test", "gpu-libraries"),
        ("Counters.Read", "", "profile", "tools/prof"),
        ("half/test_round.py::test_even", "", "Test convolve", "half"),
        ("Clang :: Driver/a.c", "", "Test", "compiler/llvm"),
        ("Any.Test", "", "Test", "gpu-libraries"),
    ],
)
def test_the_likeliest_submodule_comes_first_and_the_compiler_only_when_named(name, container, job, home):
    order = [module.path for module in likely_homes(MemoryTree(STACK), Test(name, True, container, jobs=(Job(job),)))]
    assert (order[0], sorted(order)) == (home, sorted(MODULES))
    assert "compiler/llvm" not in order[1:4]


def test_a_job_that_downloads_only_a_script_gets_no_skip_in_our_source():
    files = LIBS | {SOURCE: "#include <hip/hip_runtime.h>\n" + CASES}
    ci = upstream('run: wget -O ci/nightly.sh "${URL}"', "run: ci/nightly.sh")
    assert edited(disable(files, failed("Widget.Spins", "test", workflow=CI), "gfx950", ci=ci)) == ["ci/nightly.sh"]
