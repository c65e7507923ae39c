import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lit.BooleanExpression import BooleanExpression

from bot import platforms
from bot.exclusions import RefusalKind, Request, Test, features, list_exclusions, plan_disable
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.infix import Malformed
from bot.exclusions.conditions.lit import LIT as DIALECT
from bot.exclusions.formats.lit.features import Features
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.marked_samples import LIT, lit_runs
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed
from tests.properties import examples
from tests.tools import require

PATH = "e2e/Basic/spins.cpp"
ISSUE = "https://github.com/acme/widgets/issues/12"
RUN = "// RUN: true\n"
LINT_PATH = "checks/no-unsupported-without-info.cpp"
LINT = """\
// RUN: grep -rI "UNSUPPORTED:" %S/../e2e -A 1 --include=*.cpp --no-group-separator | \\
// RUN: grep -v "UNSUPPORTED:" | grep -v "UNSUPPORTED-TRACKER:" > %t
// NUMBER-OF-UNSUPPORTED-WITHOUT-INFO: 2
// CHECK: Basic/old.cpp
// CHECK-NEXT: Basic/spins.cpp
"""
LINTED = LIT | {LINT_PATH: LINT, PATH: "// UNSUPPORTED: windows\n" + RUN}


def edited(text, planner, on, **more):
    return planner(LIT | {PATH: text}, "Basic/spins.cpp", on, **more)[PATH]


def test_a_disable_is_a_paragraph_like_the_one_before_it():
    head = RUN + "\n// Checks the widget.\n\n// Wrong times on HIP.\n// UNSUPPORTED: hip\n\n"
    files = LIT | {PATH: head + "int main() {}\n"}
    off = disabled(files, Test("SYCL :: Basic/spins.cpp", literal=True), "cuda", reason="Flaky on CUDA", tracker=ISSUE)
    assert off[PATH] == f"{head}// Flaky on CUDA\n// {ISSUE}\n// UNSUPPORTED: cuda\n\nint main() {{}}\n"
    assert enabled(off, PATH, "cuda") == files


@pytest.mark.parametrize(
    ("on", "expression"),
    [
        ("rocm", "hip"),
        ("all", "true"),
        ("windows+level_zero", "level_zero && windows"),
        ("cuda,linux+rocm", "cuda || (hip && linux)"),
        ("mi300", "arch-amd_gpu_gfx942"),
        ("pvc", "arch-intel_gpu_pvc"),
    ],
)
def test_platforms_get_the_suites_own_names(on, expression):
    assert edited(RUN, disabled, on) == f"// UNSUPPORTED: {expression}\n{RUN}"


def test_an_architecture_with_no_feature_becomes_its_vendor_and_says_so():
    files = LIT | {"e2e/Basic/old.cpp": RUN}
    plan = disable(files, PATH, "gfx942")
    assert "UNSUPPORTED: hip\n" in after(files, plan)[PATH]
    assert "all of ROCm" in beyond(plan)
    assert enabled(after(files, plan), PATH, "gfx942") == files


def test_a_platform_with_no_feature_is_refused():
    refusal = disable(LIT, PATH, "vulkan")
    assert refusal.why is RefusalKind.UNSUPPORTED
    assert "`hip`" in str(refusal.message)


def test_the_suites_other_features_can_be_asked_for(tmp_path):
    tree = MemoryTree(LIT)
    plan = plan_disable(tree, Request((Test(PATH),), platforms.parse("clang", features(tree))))
    judges.write(tmp_path, after(LIT, plan))
    assert lit_runs(tmp_path, "cuda") - lit_runs(tmp_path, "Clang") == {"Basic/spins.cpp"}


@pytest.mark.parametrize("prefix", ["; ", "# ", "! ", ""])
def test_the_files_comment_prefix_is_kept(prefix):
    assert edited(f"{prefix}RUN: true\n", disabled, "cuda") == f"{prefix}UNSUPPORTED: cuda\n{prefix}RUN: true\n"


def test_a_reason_is_never_a_directive(tmp_path):
    off = disabled(LIT, PATH, "cuda", reason="END. RUN: false UNSUPPORTED: true CHECK: x */ expected-error END.")
    assert "Basic/spins.cpp" in lit_runs(judges.write(tmp_path, off), "gfx90a") - lit_runs(tmp_path, "cuda")
    assert not re.search(r"CHECK:|\*/|expected-", off[PATH])


@pytest.mark.parametrize(
    ("before", "on", "now"),
    [
        ("// UNSUPPORTED: cuda, hip\n", "cuda", "// UNSUPPORTED: hip\n"),
        (
            "// Hangs.\n// UNSUPPORTED: hip || (cuda && linux) || cpu\n",
            "cuda",
            "// Hangs.\n// UNSUPPORTED: hip || cpu\n",
        ),
        (f"// Hangs.\n// XFAIL: cuda\n// XFAIL-TRACKER: {ISSUE}\n", "cuda", ""),
        ("// UNSUPPORTED: cuda\n// No images in CUDA.\n//\n", "cuda", ""),
        ("// UNSUPPORTED: cuda\n// nvbug123: wrong sums\n\n", "cuda", ""),
        ("// This test checks sums.\n// UNSUPPORTED: cuda\n", "cuda", "// This test checks sums.\n"),
        ("// REQUIRES: gpu, TEMPORARY_DISBLED\n// XFAIL: *\n", "all", "// REQUIRES: gpu\n"),
        ("// UNSUPPORTED: cuda || \\\n// UNSUPPORTED: hip\n", "all", ""),
    ],
)
def test_enabling_takes_peoples_terms_and_what_they_leave_empty(before, on, now):
    assert edited(before + RUN, enabled, on) == now + RUN


@pytest.mark.parametrize("expression", ["true", "linux && (cuda || hip)", "!hip"])
def test_a_platform_inside_a_wider_term_is_not_guessed_out(expression):
    assert enable(LIT | {PATH: f"// UNSUPPORTED: {expression}\n{RUN}"}, PATH, "cuda").why is RefusalKind.ONLY_WIDER


def test_what_a_test_needs_counts_as_disabled_and_is_never_listed():
    files = LIT | {PATH: f"// REQUIRES: linux\n// XFAIL: cuda\n{RUN}// END.\n// UNSUPPORTED: hip\n"}
    assert disable(files, PATH, "windows").why is RefusalKind.ALREADY
    assert listed(files, PATH) == [(PATH, "cuda")]
    assert "UNSUPPORTED: cuda" in disabled(files, PATH, "cuda")[PATH]


def test_a_bad_expression_is_named_by_its_line():
    refusal = disable(LIT | {PATH: RUN + "// UNSUPPORTED: hip # hangs\n"}, PATH, "cuda")
    assert refusal.why is RefusalKind.UNREADABLE
    assert "line 2" in str(refusal.message)


def test_two_suites_are_told_apart_by_name():
    files = LIT | {"unit/lit.cfg": "config.name = 'Unit'", "unit/Basic/spins.cpp": RUN}
    assert disable(files, "Basic/spins.cpp", "all").why is RefusalKind.AMBIGUOUS
    assert [edit.path for edit in disable(files, "SYCL :: Basic/spins.cpp", "all").edits] == [PATH]


def test_a_wildcard_marks_each_test():
    assert len(disable(LIT, "SYCL :: Basic/*", "cuda").edits) == 2


@pytest.mark.parametrize("tracker", ["", "https://github.com/acme/widgets/pull/12"])
def test_a_lint_demands_a_tracker(tracker):
    assert disable(LINTED, PATH, "cuda", tracker=tracker).why is RefusalKind.NEEDS_TRACKER


def test_the_lints_count_and_list_stay_true(tmp_path):
    def untracked(files):
        argv = [require("grep"), "-r", "-A1", "--no-group-separator", "UNSUPPORTED:", "Basic"]
        out = subprocess.run(argv, cwd=judges.write(tmp_path, files) / "e2e", capture_output=True, text=True).stdout
        return sorted(line.partition("-")[0] for line in out.splitlines() if "UNSUPPORTED" not in line)

    off = disabled(LINTED, PATH, "cuda", tracker=ISSUE, tracker_in_files=False)
    assert f"// UNSUPPORTED: cuda\n// UNSUPPORTED-TRACKER: {ISSUE}\n" in off[PATH]
    assert enabled(off, PATH, "cuda") == LINTED
    for files in (off, enabled(off, "Basic/old.cpp", "all"), enabled(off, PATH, "all")):
        assert re.findall(r"CHECK\S*: (\S+)", files[LINT_PATH]) == untracked(files)
        assert f"INFO: {len(untracked(files))}\n// CHECK: " in files[LINT_PATH]


LINES = ["", "//", "// Sums.", "// REQUIRES: gpu", "// UNSUPPORTED: hip", "// XFAIL: cpu", "// RUN: true", "int a;"]


@examples(150)
@given(st.lists(st.sampled_from(LINES), max_size=6), st.lists(st.sampled_from(LINES), max_size=6), st.text(max_size=9))
def test_enabling_restores_any_layout(above, below, reason):
    files = LIT | {PATH: "\n".join([*above, "// RUN: true", *below, ""])}
    assert enabled(disabled(files, PATH, "cuda", reason=reason), PATH, "cuda") == files


NAMES = ["cuda", "linux", "true", "a-1.+="]
TOKENS = [*NAMES, "{{x.*}}", "!", "(", ")", "&&", "||", "&", "#", "}}"]


@examples(500)
@given(st.lists(st.sampled_from(TOKENS), max_size=7).map(" ".join))
def test_an_expression_parses_when_lit_parses_it(text):
    try:
        BooleanExpression.evaluate(text, [])
    except ValueError:
        with pytest.raises(Malformed):
            DIALECT.parse_strictly(text)
    else:
        assert DIALECT.parse_strictly(text).span == (0, len(text))


@given(
    st.recursive(
        st.sampled_from(["cuda", "hip", "linux", "windows", "true"]),
        lambda inner: (
            st.builds("!{}".format, inner) | st.builds("({} {} {})".format, inner, st.sampled_from(["&&", "||"]), inner)
        ),
        max_leaves=6,
    ),
    st.sampled_from(["cuda", "hip"]),
    st.sampled_from(["linux", "windows"]),
)
def test_an_expression_holds_where_lit_says(text, gpu, system):
    (machine,) = platforms.parse(f"{gpu}+{system}")
    assert evaluate(DIALECT.parse_strictly(text), Features()).certain.covers(machine) == BooleanExpression.evaluate(
        text, [gpu, system]
    )


@given(st.text(max_size=200))
def test_any_text_parses_or_is_malformed(text):
    try:
        assert DIALECT.parse_strictly(text).span[1] == len(text.rstrip())
    except Malformed as problem:
        assert str(problem)


@pytest.mark.parametrize(
    ("theirs", "on"), [("XFAIL: cuda", "cuda"), ("XFAIL: *", "cuda"), ("XFAIL: *", "all"), ("UNSUPPORTED: hip", "all")]
)
def test_taking_back_a_disable_leaves_what_people_wrote(theirs, on):
    files = LIT | {PATH: f"// {theirs}\n{RUN}"}
    assert enabled(disabled(files, PATH, on), PATH, on, undoing=True) == files


@pytest.mark.parametrize("theirs", ["XFAIL: cuda", "UNSUPPORTED: cuda && windows"])
def test_peoples_entries_alone_leave_nothing_to_take_back(theirs):
    assert enable(LIT | {PATH: f"// {theirs}\n{RUN}"}, PATH, "cuda", undoing=True).why is RefusalKind.ALREADY


def test_expected_failures_can_be_left_out_of_a_listing():
    tree = MemoryTree(LIT | {PATH: f"// XFAIL: cuda\n// UNSUPPORTED: hip\n{RUN}"})
    assert [exclusion.mechanism for exclusion in list_exclusions(tree, [PATH], expected_failures=False)] == [
        "lit-unsupported"
    ]


def test_a_wider_expected_failure_does_not_disable_a_test():
    files = LIT | {PATH: f"// XFAIL: *\n{RUN}"}
    off = disabled(files, PATH, "cuda")
    plan = enable(off, PATH, "cuda")
    assert after(off, plan) == files
    assert "still expected to fail" in str(plan.notes[0])


def test_a_system_is_called_what_the_config_calls_it():
    files = LIT | {f"e2e/Basic/{name}.cpp": "// UNSUPPORTED: system-linux\n" + RUN for name in "abc"}
    assert "UNSUPPORTED: linux\n" in disabled(files | {PATH: RUN}, PATH, "linux")[PATH]


@pytest.mark.parametrize("head", ["", "//===---===//\n// SPDX-License-Identifier: MIT\n//===---===//\n\n"])
def test_a_suite_in_the_format_of_libcxx_needs_no_script(head):
    path, body = "e2e/sums.pass.cpp", "#include <sums>\n\nint main() {}\n"
    files = {"e2e/lit.cfg": "config.suffixes = ['.pass.cpp']", path: head + body}
    off = disabled(files, path, "all", reason="Hangs")
    assert off[path] == f"{head}// Hangs\n// UNSUPPORTED: true\n\n{body}"
    assert enabled(off, path, "all") == files
    assert disable(files | {"e2e/lit.cfg": ""}, path, "all").why is RefusalKind.NOT_FOUND
