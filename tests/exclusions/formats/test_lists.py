import pytest
from pydantic import ValidationError

from bot import platforms
from bot.exclusions import Choice, RefusalKind, Request, Test
from bot.exclusions.rules import Rule, base_branch
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed
from tests.exclusions.samples import CASES, FILTER_STRING, JSON, JSON_CPP, PYTHON, SHELL_ARRAY

WINDOWS = "catch/config/config_amd_windows.json"


def ctest_script(*names):
    return f'import os\n\nTESTS_TO_IGNORE = {list(names)}\ncommand = ["ctest", "-E", "|".join(TESTS_TO_IGNORE)]\n'


def test_with_no_reason_there_is_no_comment_and_a_tracker_can_be_kept_out():
    off = disabled(JSON, "Unit_Spins", "windows", tracker="ACME-1", tracker_in_files=False)
    assert off[WINDOWS] == '{\n    "DisabledTests": [\n        "Unit_Spins",\n        "Unit_Old"\n    ]\n}\n'


def test_a_system_means_the_main_vendors_list_and_all_means_each_list():
    files = JSON | {"catch/config/config_nvidia_windows.json": '{"DisabledTests": []}'}
    plan = disable(files, "Unit_Spins", "windows")
    assert [edit.path for edit in plan.edits] == [WINDOWS]
    assert "still runs on windows+cuda" in str(plan.notes[0])
    assert len(disable(files, "Unit_Spins", "all").edits) == 3


def test_enabling_one_architecture_of_a_shared_block_moves_the_entry():
    on = enabled(JSON_CPP, "Unit_Shared", "gfx942")
    assert listed(on, "Unit_Shared") == [("Unit_Shared", "linux+gfx90a")]
    assert enable(JSON_CPP, "Unit_Old", "gfx942").why is RefusalKind.ONLY_WIDER


def test_enabling_removes_every_copy():
    files = JSON | {WINDOWS: '{"DisabledTests": ["Unit_Old", "Unit_Spins", "Unit_Old"]}'}
    assert enabled(files, "Unit_Old", "all")[WINDOWS] == '{"DisabledTests": ["Unit_Spins"]}'


def test_a_wildcard_is_counted_and_explained():
    plan = disable(SHELL_ARRAY, "Widget.*", "all")
    assert "covers 3 known tests" in beyond(plan)
    refusal = enable(after(SHELL_ARRAY, plan), "Widget.Spins", "all")
    assert (refusal.why, refusal.choices) == (RefusalKind.ONLY_WIDER, (Choice("Widget.*", "ci/run.sh"),))


@pytest.mark.parametrize(
    "test", [Test("Widget.Spinz"), Test("Widget.*", literal=True), Test("Widget.Spins;rm", literal=True)]
)
def test_a_name_that_is_not_defined_is_not_written(test):
    assert disable(SHELL_ARRAY, test, "gfx942").why is RefusalKind.NOT_FOUND


def test_a_substring_list_names_what_else_it_catches():
    files = PYTHON | {"tests/test_widget.py": "def test_spins(): ...\ndef test_spins_twice(): ...\n"}
    plan = disable(files, "test_spins", "gfx110X")
    assert "such as `test_spins_twice`" in beyond(plan)
    assert plan.changes[0].takes_other_tests


def test_a_list_for_tests_that_live_elsewhere_is_found_by_its_entries():
    files = {"ci/test_prim.py": ctest_script("prim.scan_by_key"), "ci/test_blas.py": ctest_script("blas.a", "blas.b")}
    assert disabled(files, "prim.scan", "all") == files | {
        "ci/test_prim.py": ctest_script("prim.scan_by_key", "^prim.scan$")
    }
    assert disable(files, "fft.plan", "all").why is RefusalKind.NOT_FOUND


def test_a_list_is_not_used_for_another_programs_tests():
    files = {f"driver/{path}": text for path, text in FILTER_STRING.items()} | {"lib/test/a.cc": "TEST(Other, Runs) {}"}
    assert disable(files, "Other.Runs", "gfx942").why is RefusalKind.UNSUPPORTED


def test_a_tie_is_asked_about_unless_a_file_a_job_or_a_rule_settles_it():
    files = SHELL_ARRAY | {"ci/nightly.sh": SHELL_ARRAY["ci/run.sh"]}
    assert {choice.file for choice in disable(files, "Widget.Spins", "gfx942").choices} == {
        "ci/run.sh",
        "ci/nightly.sh",
    }
    for steer in (
        {"files": ("ci/nightly.sh",)},
        {"jobs": ("Nightly (gfx942)",)},
        {"rules": [Rule(paths="src/*", file="ci/nightly.sh")]},
    ):
        assert [edit.path for edit in disable(files, "Widget.Spins", "gfx942", **steer).edits] == ["ci/nightly.sh"]


@pytest.mark.parametrize(
    ("path", "text", "described"),
    [
        ("etc/later", "Widget.Old\n", {"syntax": "text"}),
        ("etc/a.json", '{"later": ["Widget.Old"]}', {"list": "later"}),
        ("etc/a.py", 'later = ["Widget.Old"]\n', {"list": "later"}),
        ("etc/a.sh", "later=(Widget.Old)\n", {"list": "later"}),
        ("etc/a.cmake", "set(later Widget.Old)\n", {"list": "later"}),
    ],
)
def test_a_rule_describes_any_list(path, text, described):
    files, rules = {"a_test.cc": CASES, path: text}, [Rule(file=path, match="glob", platforms="gfx942", **described)]
    assert listed(files) == []
    off = disabled(files, "Widget.Spins", "gfx942", rules=rules)
    assert listed(off, rules=rules) == [("Widget.Old", "gfx942"), ("Widget.Spins", "gfx942")]


@pytest.mark.parametrize(
    ("files", "test", "path", "text"),
    [
        (JSON, "Unit_Spins", WINDOWS, '{\n"DisabledTests": ["a" "b"]}'),
        (PYTHON, "test_spins", "ci/run_tests.py", "import os\nTESTS_TO_SKIP = [\n"),
        (SHELL_ARRAY, "Widget.Spins", "ci/run.sh", 'a=1\nEXCLUDED_TESTS=(\n"A.B\n'),
    ],
)
def test_a_broken_list_is_named_with_its_line(files, test, path, text):
    refusal = disable(files | {path: text}, test, "gfx942")
    assert refusal.why is RefusalKind.UNREADABLE
    assert f"`{path}` does not parse at line 2" in str(refusal.message)


def test_a_rule_names_the_base_branch_for_its_platforms():
    rules = [Rule(platforms="rocm", base="infra")]
    bases = [base_branch(rules, Request((Test("A.B"),), platforms.parse(on))) for on in ("gfx942", "h100")]
    assert bases == ["infra", None]


@pytest.mark.parametrize(
    "fields", [{}, {"list": "X"}, {"guard": "X"}, {"file": "a", "platforms": "gfx9999"}, {"fil": "a"}]
)
def test_a_rule_that_cannot_work_is_rejected(fields):
    with pytest.raises(ValidationError):
        Rule(**fields)


def test_each_named_list_takes_the_test():
    files = SHELL_ARRAY | {"ci/nightly.sh": SHELL_ARRAY["ci/run.sh"]}
    assert len(disable(files, "Widget.Spins", "gfx942", files=("ci/run.sh", "ci/nightly.sh")).edits) == 2


def test_a_script_for_a_newer_python_is_read():
    files = {"ci/test_prim.py": 'print(f"{"-".join(x)} é")\n' + ctest_script("prim.scan")}
    assert listed(files) == [("prim.scan", "all")]


def test_a_branch_that_only_keeps_the_list_takes_a_name_on_trust():
    files = {"ci/run.sh": SHELL_ARRAY["ci/run.sh"]}
    assert disable(files, "Other.Runs", "gfx942").why is RefusalKind.NOT_FOUND
    assert disable(files, "Other.Runs", "gfx942", rules=[Rule(base="infra")]).edits[0].path == "ci/run.sh"


def test_an_item_that_was_commented_out_is_no_reason_and_stays():
    script = 'import os\nTESTS_TO_IGNORE = [\n    # fixed?\n    # "old",\n{}]\nrun("-E", "|".join(TESTS_TO_IGNORE))\n'
    files = {"ci/test.py": script.format('    # hangs\n    "spins",\n')}
    assert enabled(files, "spins", "all") == {"ci/test.py": script.format("")}


def by_file(first, second='("test_old",)'):
    tests = "def test_old(): ...\ndef test_spins(): ...\n"
    return {
        "t/run_tests.py": 'from skips_common import SKIPPED_TESTS\nrun("-k", " and not ".join(SKIPPED_TESTS[file]))\n',
        "t/skips_common.py": f'SKIPPED_TESTS = {{\n    "test_a.py": {first},\n    "test_b.py": {second},\n}}\n',
        "t/test_a.py": tests,
        "t/test_b.py": tests,
    }


def test_a_name_under_a_files_key_is_for_that_file_alone():
    assert disabled(by_file("()"), "t/test_a.py::test_old", "all") == by_file('("test_old",)')
    assert enabled(by_file('("test_old",)'), "t/test_a.py::test_old", "all") == by_file("()")


@pytest.mark.parametrize("pair", ['("test_old", "test_spins")', '("test_spins", "test_old")'])
def test_a_tuple_of_one_keeps_its_comma(pair):
    assert enabled(by_file(pair), "t/test_a.py::test_spins", "all") == by_file('("test_old",)')


def test_a_list_beside_the_common_one_is_for_some_runs_only():
    files = by_file("()", "()") | {"t/skips_nightly.py": 'SKIPPED_TESTS = {"test_a.py": ["test_old"]}\n'}
    assert listed(files) == [("test_old", "if nightly")]


def test_a_list_of_files_takes_no_function():
    script = 'import os\nskip_files = ["test_b.py"]\nrun("-k", " and not ".join(others))\n'
    files = {"t/run_tests.py": script, "t/test_a.py": "def test_spins(): ...\n"}
    assert [edit.path for edit in disable(files, "t/test_a.py::test_spins", "all").edits] == ["t/test_a.py"]


def test_a_ticket_alone_is_a_remark():
    assert listed({WINDOWS: '{"DisabledTests": ["ACME-1234", "Unit_Old"]}'}) == [("Unit_Old", "windows+rocm")]


def test_an_array_in_a_platforms_function_is_for_that_platform():
    functions = "".join(
        f"set_up_{name}() {{\n  SKIPPED_TESTS=(\n    old_{name}\n  )\n}}\n" for name in ("cuda", "rocm", "lite")
    )
    files = {"ci/test.sh": functions + 'ctest -E "${SKIPPED_TESTS[*]}"\n'}
    assert listed(files) == [("old_cuda", "cuda"), ("old_lite", "if set_up_lite"), ("old_rocm", "rocm")]
    assert "    old_spins\n    old_rocm\n" in disabled(files, "old_spins", "rocm")["ci/test.sh"]


def test_a_folder_of_skip_lists_has_one_for_each_machine_and_suite():
    old, spins, path = "t/test_a.py::test_old", "t/test_a.py::test_spins", "scripts/skiplist/gfx942/unit.txt"
    files = {path: f"{old}\n", "scripts/skiplist/gfx942/slow.txt": "", "scripts/skiplist/lts/unit.txt": f"{old}\n"}
    files["t/test_a.py"] = "def test_old(): ...\ndef test_spins(): ...\n"
    files["scripts/test.sh"] = 'pytest --deselect-from-file="scripts/skiplist/$MACHINE/$SUITE.txt"\n'
    assert listed(files) == [(old, "gfx942+if unit"), (old, "if lts")]
    assert disable(files, spins, "gfx942").why is RefusalKind.UNSUPPORTED
    assert disabled(files, spins, "gfx942", files=(path,)) == files | {path: f"{spins}\n{old}\n"}
    lts = path.replace("gfx942", "lts")
    assert disabled(files, spins, "rocm", files=(lts,)) == files | {lts: f"{spins}\n{old}\n"}
    assert beyond(disable(files, spins, "rocm", files=(lts,))).startswith("This covers every platform in the jobs")


def test_a_star_in_a_pytest_node_does_not_make_a_googletest_list():
    files = {"t/skip_tests.txt": "t/test_a.py::test_old[a*b]\n", "t/test_a.py": "def test_spins(): ...\n"}
    files["run.sh"] = "run_tests --skip-list t/skip_tests.txt\n"
    assert disabled(files, "t/test_a.py::test_spins", "all")["t/skip_tests.txt"].endswith(
        "]\nt/test_a.py::test_spins\n"
    )


@pytest.mark.parametrize("value", ['"${SKIPPED[*]}"', "$SUITE.*", '"${SUITE}"*', '"$(cat ci/a.txt)"', '"$*"'])
def test_a_piece_of_an_expansion_is_no_pattern(value):
    assert listed({"ci/run.sh": f"./widgets --gtest_filter=-Widget.Old:{value}\n"}) == [("Widget.Old", "all")]


@pytest.mark.parametrize(("selected", "taken"), [("Widget.*", True), ("$ONLY", True), ("*rocm*", False)])
def test_a_filter_takes_only_a_test_that_its_run_selects(selected, taken):
    files = {"a_test.cc": CASES, "ci/run.sh": f"./widgets --gtest_filter={selected}:-*Pitch*\n"}
    assert [edit.path for edit in disable(files, "Widget.Spins", "all").edits] == [
        "ci/run.sh" if taken else "a_test.cc"
    ]


@pytest.mark.parametrize(
    "script",
    [
        'skip_list = ["test_old"]\nif fast and not slow:\n    show(skip_list)\n',
        'deps_to_ignore = ["core"]\nrun("-k", wanted)\n',
        'TESTS_TO_SKIP = {root / "a.py"}\nrun("-k", wanted)\n',
    ],
)
def test_a_list_that_no_runner_gets_takes_no_test(script):
    files = {"ci/select_tests.py": "import os\n" + script, "t/test_a.py": "def test_spins(): ...\n"}
    assert [edit.path for edit in disable(files, "t/test_a.py::test_spins", "all").edits] == ["t/test_a.py"]


def test_an_array_of_test_files_takes_their_neighbours():
    script = 'skip_tests=(\n{}    "t/test_old.py"\n)\n[[ " ${{skip_tests[@]}} " =~ " $file " ]] || python "$file"\n'
    files = {"ci/run.sh": script.format("")} | dict.fromkeys(["t/test_old.py", "t/test_a.py", "u/test_b.py"], "")
    off = disabled(files, "t/test_a.py", "all")
    assert off["ci/run.sh"] == script.format('    "t/test_a.py"\n')
    assert enabled(off, "t/test_a.py", "all") == files
    assert {disable(files, name, "all").why for name in ("t/test_typo.py", "u/test_b.py")} == {RefusalKind.NOT_FOUND}


def test_a_variable_may_bring_the_colon_before_a_pattern():
    assert listed({"ci/run.sh": './widgets --gtest_filter=-$SHARED"Widget.Old"\n'}) == [("Widget.Old", "all")]
