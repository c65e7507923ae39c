"""An audit finds entries that do nothing, and never one that keeps a test from running."""

import json
import random
import re
from dataclasses import replace

import pytest

from bot.exclusions import FlawKind, Plan, RefusalKind, audit, list_exclusions, plan_removal
from bot.exclusions.planner import mentions
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions import list_samples, marked_samples, samples
from tests.exclusions.plans import after
from tests.exclusions.samples import CASES, CATCH, FUNCTIONS
from tests.exclusions.test_laws import SAMPLES


def found(files):
    return [(flaw.kind.value, flaw.entry.test) for flaw in audit(MemoryTree(files))]


def cleaned(files):
    tree = MemoryTree(files)
    plan = plan_removal(tree, audit(tree))
    assert isinstance(plan, Plan) and not plan.notes
    return after(files, plan)


def changed(files, old, new):
    """The sample with a text replaced in its one file that is not a source and has that text."""
    [path] = [
        path for path, text in files.items() if old in text and "TEST" + "(" not in text and "def test" not in text
    ]
    return files | {path: files[path].replace(old, new, 1)}


def array(*names, sources=None):
    entries = "".join(f'    "{name}"\n' for name in ("Widget.Old", "Widget.Spins", *names))
    script = f'EXCLUDED_TESTS=(\n{entries})\n"$PROGRAM" --gtest_filter=-$(IFS=:; echo "${{EXCLUDED_TESTS[*]}}")\n'
    return {"test/widget_test.cc": CASES, "ci/run.sh": script} | (sources or {})


def hip(*names, sources=None):
    config = json.dumps({"DisabledTests": ["Unit_Old", "Unit_Spins", *names]}, indent=4)
    return {"catch/unit/widget.cc": CATCH, "catch/config/config_amd_windows.json": config} | (sources or {})


def deselect(*nodes, sources=None):
    options = "".join(f" \\\n    --deselect={node}" for node in ("tests/test_widget.py::test_old", *nodes))
    return {"tests/test_widget.py": FUNCTIONS, "ci/pytest_rocm.sh": f"pytest -v tests{options}\n"} | (sources or {})


def ctest(name, registration):
    files = changed(samples.SKIP_LIST, "SKIP_TESTS test_old", f"SKIP_TESTS test_old test_spins {name}")
    return files | {"test/CMakeLists.txt": files["test/CMakeLists.txt"] + registration}


# A sample, its judge, the text of an entry, that text with a place for more, and a live and a dead name.
FORMATS = {
    "shell-array": (samples.SHELL_ARRAY, samples._script, '    "Widget.Old"  # hangs\n', '    "{}"\n', "Widget.Old"),
    "text-list": (samples.TEXT, samples._script, "Widget.Old\n", "{}\n", "Widget.Old"),
    "filter-string": (samples.FILTER_STRING, samples._sourced, '"-Widget.Gone:"\\\n', '"{}:"\\\n', "Widget.Old"),
    "hip-json-cpp": (samples.JSON_CPP, samples._json, '        "Unit_Old",\n', '        "{}",\n', "Unit_Old"),
    "cmake-list": (samples.SKIP_LIST, samples._ctest, "SKIP_TESTS test_old", " {}", "test_old"),
    "cmake-filter": (
        *(samples.GTEST_FILTER, samples._ctest_cases),
        *('        leave_out("Widget.Old")\n', '        leave_out("{}")\n', "Widget.Old"),
    ),
    "python-dict": (samples.PYTHON, samples._python, '            "test_old",\n', '            "{}",\n', "test_old"),
    "deselect": (
        *(samples.DESELECT, samples._deselect, "--deselect=tests/test_widget.py::test_old"),
        *(" \\\n    --deselect={}", "tests/test_widget.py::test_old"),
    ),
    "expectations": (
        *(list_samples.TAGGED, list_samples._filter_from, "12 AMD GFX90A : Widget.Old = SKIP\n"),
        *("14 AMD GFX90A : {} = SKIP\n", "Widget.Old"),
    ),
    "yaml-groups": (list_samples.GROUPS, list_samples._filter_from, '  - "Widget.Old"\n', '  - "{}"\n', "Widget.Old"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_real_runner_runs_the_same_tests_without_dead_and_duplicate_entries(name, tmp_path):
    files, judge, entry, more, live = FORMATS[name]
    dead = re.sub("(?i)old", lambda word: "Vanished" if word[0] == "Old" else "vanished", live)
    littered = changed(files, entry, entry + more.format(dead) + more.format(live))
    assert {("gone", dead), ("duplicate", live)} <= {*found(littered)}

    clean = cleaned(littered)
    assert found(clean) == []
    assert live in [entry.test for entry in list_exclusions(MemoryTree(clean))]
    gpu = "gfx110X" if name in ("cmake-list", "python-dict") else "gfx90a"
    assert judge(judges.write(tmp_path, clean), gpu) == judge(judges.write(tmp_path, littered), gpu)


@pytest.mark.parametrize("sample", {id(sample.files): sample for sample in SAMPLES}.values(), ids=str)
def test_no_sample_loses_a_live_entry(sample):
    assert {*found(sample.files)} <= {("gone", "Widget.Gone"), ("gone", "test_slow")}


GONE = {
    "a case": (array("Widget.Vanished"), "Widget.Vanished"),
    "a suite": (array("Vanished.*"), "Vanished.*"),
    "every instance": (array("*/Gadget.Vanished/*"), "*/Gadget.Vanished/*"),
    "a case that only another suite has": (
        array("Widget.Opens", sources={"test/door_test.cc": "TEST(Door, Opens) {}\n"}),
        "Widget.Opens",
    ),
    "a case that only the changelog names": (
        array("Widget.Vanished", sources={"CHANGELOG.md": "Removed Widget.Vanished\n"}),
        "Widget.Vanished",
    ),
    "a case of our suite, beside a submodule": (
        array("Widget.Vanished", sources={".gitmodules": '[submodule "a"]\npath = libs/a\nurl = ../a\n'}),
        "Widget.Vanished",
    ),
    "a template": (hip("Unit_Vanished - float"), "Unit_Vanished - float"),
    "what a macro no longer makes": (
        hip("Unit_Math_tan", sources={"catch/math.cc": '#define MATH(f) TEST_CASE("Unit_Math_" #f) {}\nMATH(sin)\n'}),
        "Unit_Math_tan",
    ),
    "a function": (deselect("tests/test_widget.py::test_vanished"), "tests/test_widget.py::test_vanished"),
    "a file": (deselect("tests/test_vanished.py::test_old"), "tests/test_vanished.py::test_old"),
    "a target": (
        changed(samples.TARGET_PATTERNS, "-//gpu:old_test", "-//gpu:old_test -//gpu:vanished_test"),
        "//gpu:vanished_test",
    ),
    "a package": (
        changed(samples.TARGET_PATTERNS, "-//gpu:old_test", "-//gpu:old_test -//gpu/vanished:a_test"),
        "//gpu/vanished:a_test",
    ),
    "a name in ctest's option": (changed(list_samples.CTEST, "'old|slow'", "'old|spins|vanished'"), "vanished"),
    "a name in pytest's expression": (list_samples.KEYWORD, "test_slow"),
    "a key of a YAML map": (
        changed(list_samples.REASONS, "all:\n", "all:\n  Widget.Vanished: slow\n"),
        "Widget.Vanished",
    ),
    "a pattern of a category": (
        {
            path: text.replace("Old", "New") if "gtest.h" in text else text
            for path, text in marked_samples.CATEGORIES.items()
        },
        "Widget.Old",
    ),
    "a key without its case": (
        marked_samples.HIP
        | {
            path: text.replace("Unit_Old", "Unit_New")
            for path, text in marked_samples.HIP.items()
            if path.endswith(".cc")
        },
        "Unit_Old",
    ),
}


@pytest.mark.parametrize("case", GONE)
def test_what_is_gone(case):
    files, name = GONE[case]
    assert ("gone", name) in found(files)
    assert name not in [entry.test for entry in list_exclusions(MemoryTree(cleaned(files)))]


def gtest(name, path, text, **more):
    return array(name, sources={path: text, **more})


SUBMODULE = '[submodule "blas"]\npath = libs/blas\nurl = ../blas\n'
MAY_BE_LIVE = {
    "pasted": gtest("Widget.AddHalf", "test/a.cc", "#define T(op, t) TEST(Widget, op##t) {}\nT(Add, Half)\n"),
    "pasted suite": gtest("WidgetHalf.Spins", "test/a.cc", "#define T(t) TEST(Widget##t, Spins) {}\nT(Half)\n"),
    "pasted by a header outside the tests": array(
        "Widget.AddHalf",
        sources={
            "include/types.h": "#define EACH_TYPE(X) X(Half) X(Float)\n",
            "include/make.h": "#define GLUE(a, b) a##b\n#define CASE(t) TEST(Widget, GLUE(Add, t)) {}\n",
            "test/a.cc": "EACH_TYPE(CASE)\n",
        },
    ),
    "pasted from a table": array(
        "Widget.AddHalf",
        sources={
            "src/types.def": "TYPE(Half)\n",
            "test/a.cc": '#define TYPE(t) TEST(Widget, Add##t) {}\n#include "types.def"\n',
        },
    ),
    "pasted from the build": array(
        "Widget.AddHalf",
        sources={
            "test/CMakeLists.txt": "foreach(kind Half Float)\n  add_definitions(-DKIND=${kind})\nendforeach()\n",
            "test/a.cc": "TEST(Widget, GLUE(Add, KIND)) {}\n",
        },
    ),
    "suite from a macro": gtest("Widget.Opens", "test/a.cc", "WIDGET_TEST(Opens) {}\n"),
    "case in a header": gtest("Widget.Opens", "test/cases.h", "TEST(SUITE, Opens) {}\n"),
    "stringified": hip(
        "Unit_Math_sin - float", sources={"catch/a.cc": '#define M(f) TEST_CASE("Unit_Math_" #f) {}\nM(sin)\n'}
    ),
    "joined strings": hip(
        "Unit_Wait_Mask",
        sources={"catch/a.cc": '#define W(s) TEST_CASE("Unit_Wait_" + std::string(s)) {}\nW("Mask")\n'},
    ),
    "registered at run time": gtest(
        "Widget.Blue", "test/a.cc", 'void f() { RegisterTest("Widget", Color().c_str()); }\n'
    ),
    "generated by a script": array(
        "Shapes.DrawCircle",
        sources={
            "tools/gen.py": 'for s in open("shapes.txt"):\n    print(f"TEST(Shapes, Draw{s}) {{}}")\n',
            "shapes.txt": "Circle\n",
        },
    ),
    "configured from a template": gtest("Conv_Half.Runs", "test/a.cc.in", "TEST(Conv_@KIND@, Runs) {}\n"),
    "parameters": array("Full/Gadget.Folds/7", "Other/Gadget.Folds/fp16", "Widget/0.Old"),
    "disabled in its source too": gtest("Widget.Sleeps", "test/a.cc", "TEST(Widget, DISABLED_Sleeps) {}\n"),
    "commented out": gtest("Widget.Sleeps", "test/a.cc", "// TEST(Widget, Sleeps) {}\n"),
    "outside the test folders": gtest("Kernel.Adds", "src/kernel.cu", "TEST(Kernel, Adds) {}\n"),
    "in UTF-16": gtest("Kernel.Adds", "test/a.cc", "TEST(Kernel, Adds) {}\n".encode("utf-16")),
    "patterns": array("*Vanished*", "Widget.Van*", "Widget.Ol?"),
    "a regex": hip("Unit_(Vanished|Shared)", "Unit_Share[d]", "Unit_Sh.red"),
    "a substring": changed(samples.PYTHON, '"test_old",', '"test_old", "test_spins", "fold",'),
    "a prefix of a node": deselect("tests/test_widget.py::test_sp"),
    "a decorator's instance": deselect(
        "tests/test_ops.py::TestOpsCUDA::test_add_cuda_float32",
        sources={"tests/test_ops.py": "class TestOps:\n    @dtypes(f32)\n    def test_add(self): ...\n"},
    ),
    "an inherited method": deselect(
        "tests/test_widget.py::test_shared", sources={"lib/mixins.py": "def test_shared(): ...\n"}
    ),
    "set as an attribute": deselect(
        "tests/test_ops.py::Ops::test_matmul",
        sources={"tests/test_ops.py": 'class Ops: ...\nfor op in ["matmul"]:\n    setattr(Ops, f"test_{op}", run)\n'},
    ),
    "a loop in CMake": ctest("test_conv", "foreach(op conv pool)\n  add_acme_test(test_${op})\nendforeach()\n"),
    "a glob in CMake": ctest("test_conv", "file(GLOB all *.cpp)\n") | {"test/conv.cpp": ""},
    "a value from outside": ctest("smoke_navi", "add_test(NAME smoke_${BOARD} COMMAND true)\n"),
    "a Bazel macro's target": changed(
        samples.TARGET_PATTERNS, "-//gpu:old_test", "-//gpu:old_test -//gpu:new_test_h100"
    ),
    "in a submodule": gtest("Blas.Gemm", ".gitmodules", SUBMODULE),
    "in a fetched project": gtest("Blas.Gemm", "CMakeLists.txt", "FetchContent_Declare(blas GIT_TAG main)\n"),
    "in a second checkout": gtest("Blas.Gemm", ".github/workflows/a.yml", "x:\n  with:\n    repository: acme/blas\n"),
    "a list for another project": array("Blas.Gemm", "Blas.Axpy", "Blas.Dot"),
    "a file that is kept elsewhere": gtest(
        "Widget.Vanished", "test/big.cc", "version https://git-lfs.github.com/spec/v1\n"
    ),
}


@pytest.mark.parametrize("case", MAY_BE_LIVE)
def test_a_test_that_cannot_be_found_is_not_gone(case):
    files = MAY_BE_LIVE[case]
    assert len(list_exclusions(MemoryTree(files))) > 1
    assert [name for kind, name in found(files) if kind == "gone"] == []


def test_nothing_is_gone_while_a_source_cannot_be_read():
    class Lacking(MemoryTree):
        def read(self, path):
            return None if path == "test/large.cc" else super().read(path)

    skipped = []
    flaws = audit(
        Lacking(gtest("Widget.Vanished", "test/large.cc", "") | array("Widget.Vanished", "Widget.Old")), skipped=skipped
    )
    assert [flaw.kind for flaw in flaws] == [FlawKind.DUPLICATE]
    assert "test/large.cc" in skipped[0]


def test_nothing_is_gone_where_there_is_too_much_to_read(monkeypatch):
    monkeypatch.setattr(mentions, "MAX_FILES", 0)
    skipped = []
    assert audit(MemoryTree(array("Widget.Vanished")), skipped=skipped) == []
    assert "more than 0 files" in skipped[0]


LIT = {path: text for path, text in marked_samples.LIT.items() if "lit." in path}
LIT_TEST = next(path for path in marked_samples.LIT if path.endswith("spins.cpp"))
SKIP = '@pytest.mark.skip(reason="hangs")\n'
REDUNDANT = {
    "a glob": (array("Widget.Sp*"), "covered", "Widget.Spins"),
    "a narrower glob": (array("Gadget.*", "Gadget.F*"), "covered", "Gadget.F*"),
    "a starred regex": (hip("Unit_Sp*"), "covered", "Unit_Spins"),
    "a file": (deselect("tests/test_widget.py"), "covered", "tests/test_widget.py::test_old"),
    "a package": (
        changed(samples.TARGET_PATTERNS, "-//gpu:old_test", "-//gpu:old_test -//gpu/..."),
        "covered",
        "//gpu:old_test",
    ),
    "a block of the preprocessor": (
        changed(samples.JSON_CPP, '"Unit_Shared",', '"Unit_Shared",\n"Unit_Old",'),
        "covered",
        "Unit_Old",
    ),
    "a branch of a script": (
        changed(samples.SHELL_ARRAY, "Widget.SpinsTwice", "Widget.SpinsTwice Widget.Old"),
        "covered",
        "Widget.Old",
    ),
    "on one line": (
        changed(samples.SKIP_LIST, "SKIP_TESTS test_old", "SKIP_TESTS test_old test_old"),
        "duplicate",
        "test_old",
    ),
    "a decorator": (
        {"test_a.py": f"import pytest\n\n\n{SKIP}{SKIP}def test_a():\n    pass\n"},
        "duplicate",
        "test_a.py::test_a",
    ),
    "a directive": (
        LIT | {LIT_TEST: "// UNSUPPORTED: windows\n// UNSUPPORTED: windows\n// RUN: true\n"},
        "duplicate",
        None,
    ),
}


@pytest.mark.parametrize("case", REDUNDANT)
def test_what_another_entry_makes_unnecessary(case):
    files, kind, name = REDUNDANT[case]
    [(found_kind, found_name)] = found(files)
    assert (found_kind, found_name) == (kind, name or found_name)
    clean = cleaned(files)
    assert found(clean) == [] and list_exclusions(MemoryTree(clean))


def script(text):
    return {"test/widget_test.cc": CASES, "ci/run.sh": text}


USE = '"$PROGRAM" --gtest_filter=-$(IFS=:; echo "${EXCLUDED_TESTS[*]}")\n'
BOTH_NEEDED = {
    "two files": array() | {"ci/nightly.sh": array()["ci/run.sh"]},
    "two variables": script(
        "EXCLUDED_TESTS=(Widget.Old)\nSKIPPED_TESTS=(Widget.Old)\n" + USE + USE.replace("EXCLUDED", "SKIPPED")
    ),
    "a variable that is set anew": script(f"EXCLUDED_TESTS=(Widget.Old)\n{USE}EXCLUDED_TESTS=(Widget.Old)\n{USE}"),
    "a use before the wider entry": script(f"EXCLUDED_TESTS=(Widget.Old)\n{USE}EXCLUDED_TESTS+=(Widget.*)\n{USE}"),
    "two branches": script(
        f'if [ "$A" ]; then\n  EXCLUDED_TESTS+=(Widget.Old)\nelse\n  EXCLUDED_TESTS+=(Widget.Old)\nfi\n{USE}'
    ),
    "two commands": {
        "tests/test_widget.py": FUNCTIONS,
        "ci/run.sh": "pytest --deselect=tests/test_widget.py::test_old\n" * 2,
    },
    "two jobs": list_samples.CTEST,
    "two keys": changed(samples.PYTHON, '"gfx110X-all": {', '"gfx110X-all": {\n"nightly": ["test_old"],'),
    "two filters": script("a --gtest_filter=-Widget.Old:Widget.Spins\nb --gtest_filter=-Widget.Old:Widget.Spins\n"),
    "two builds": changed(samples.GTEST_FILTER, 'leave_out("*Slow*")', 'leave_out("Widget.*")'),
    "a wider entry on fewer platforms": changed(samples.SHELL_ARRAY, "Widget.SpinsTwice", "Widget.*"),
    "a wildcard for one letter": array("Gadget.F?", "Gadget.F*x"),
    "a longer name": hip("Unit_Spins_Twice"),
    "a target that is put back between": changed(
        samples.TARGET_PATTERNS, "-//gpu:old_test", "-//gpu/... //gpu:all -//gpu:old_test"
    ),
    "a skip and an expected failure": {
        "test_a.py": f"import pytest\n\n\n{SKIP}@pytest.mark.xfail\ndef test_a():\n    pass\n"
    },
}


@pytest.mark.parametrize("case", BOTH_NEEDED)
def test_entries_that_different_jobs_may_need_are_both_kept(case):
    assert [flaw for flaw in found(BOTH_NEEDED[case]) if flaw[0] != "gone"] == []


def test_the_duplicate_with_a_tracker_stays():
    files = changed(samples.TEXT, "Widget.Old\n", "Widget.Old\nWidget.Spins\n# hangs ACME-12\nWidget.Old\n")
    [kept] = list_exclusions(MemoryTree(cleaned(files)), ["Widget.Old"])
    assert kept.tracker == "ACME-12"


def test_only_the_named_file_is_judged():
    files = array("Widget.Vanished") | {"ci/nightly.sh": array("Widget.Vanished")["ci/run.sh"]}
    assert [flaw.entry.file for flaw in audit(MemoryTree(files), files=["ci/nightly.sh"])] == ["ci/nightly.sh"]


def test_a_removal_takes_only_the_given_flaws():
    tree = MemoryTree(files := array("Widget.Vanished", "Widget.Old"))
    plan = plan_removal(tree, audit(tree)[:1])
    assert after(files, plan) == array("Widget.Old")
    assert [(change.test, change.line) for change in plan.changes] == [("Widget.Vanished", 4)]


def test_a_removal_is_refused_when_the_flaws_do_not_fit_the_tree():
    tree = MemoryTree(array("Widget.Old"))
    [flaw] = audit(tree)
    both = [flaw, replace(flaw, entry=replace(flaw.entry, line=2))]
    assert "no entry would be left" in str(plan_removal(tree, both).message)
    assert plan_removal(MemoryTree(array()), [flaw]).why is RefusalKind.NOT_FOUND
    assert plan_removal(tree, []).why is RefusalKind.ALREADY


@pytest.mark.parametrize("seed", range(25))
def test_the_preprocessor_gives_each_gpu_the_same_tests_after_any_removal(seed, tmp_path):
    chance = random.Random(seed)
    live = ["Unit_Spins", "Unit_Spins_Twice", "Unit_Old", "Unit_Shared"]
    words = [*live, *live, *live, "Unit_Sp*", "Unit_Vanished", "=== ACME-12 hangs ==="]

    def block(guard):
        entries = "".join(f'    "{word}",\n' for word in chance.choices(words, k=chance.randint(1, 6)))
        return f"#if {guard}\n{entries}#endif\n" if guard else entries

    guards = chance.choices(["", "defined gfx90a", "defined gfx942", "defined gfx90a || defined gfx942"], k=4)
    config = '{"DisabledTests": [\n' + "".join(map(block, [*guards, "defined gfx90a"])) + '    "End of json"\n]}\n'
    files = {"catch/unit/widget.cc": CATCH, "catch/config/config_amd_linux": config}
    clean = cleaned(files)
    assert found(clean) == []
    for gpu in ("gfx90a", "gfx942", "gfx1100"):
        assert samples._json(judges.write(tmp_path, clean), gpu) == samples._json(judges.write(tmp_path, files), gpu)
