import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import RefusalKind, Request, Test, exclusions_changed, plan_disable
from bot.exclusions.rules import Rule
from bot.exclusions.syntax.text import SourceText, Unreadable
from bot.exclusions.syntax.yaml import read
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions.marked_samples import CATEGORIES, HIP, MARKS, SKIPS, categories_runs, marks_runs
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed
from tests.exclusions.samples import JSON_CPP

OLD, CASES, GROUPS = "Tests/gemm/old.yaml", "catch/config/configs/unit/widget.yaml", "test/test_categories.yaml"


def test_a_mark_joins_the_list_and_keeps_its_comment():
    off = disabled(MARKS, f"Tests/test_config.py::test_config[/src/{OLD}]", "gfx942,gfx950")
    assert "  marks: [quick, skip-gfx900, skip-gfx942, skip-gfx950] # too old\n" in off[OLD]
    assert "  marks: [quick, skip-gfx950] # too old\n" in enabled(off, "gemm/old.yaml", "gfx900,gfx942")[OLD]


def test_a_bare_skip_is_for_every_gpu_and_is_not_split(tmp_path):
    off = disabled(MARKS, OLD, "all")
    assert marks_runs(judges.write(tmp_path, off), "gfx90a") == {"Tests/gemm/spins.yaml"}
    assert enable(off, OLD, "gfx942").why is RefusalKind.ONLY_WIDER
    assert disable(MARKS, OLD, "windows").why is RefusalKind.UNSUPPORTED


def test_an_expected_failure_is_listed_and_removed_and_still_runs():
    files = MARKS | {OLD: "TestParameters:\n  marks:\n  - xfail-gfx942\n  - quick\nBenchmarkProblems: []\n"}
    assert listed(files) == [(OLD, "gfx942")]
    off = disabled(files, OLD, "gfx942", reason="hangs")
    assert yaml.safe_load(off[OLD])["TestParameters"]["marks"] == ["xfail-gfx942", "quick", "skip-gfx942"]
    assert enabled(off, OLD, "gfx942")[OLD] == "TestParameters:\n  marks:\n  - quick\nBenchmarkProblems: []\n"


def test_a_wildcard_marks_each_file():
    assert len(disable(MARKS, "gemm/*", "gfx942").edits) == 2


def test_a_short_entry_is_spelt_out():
    off = disabled(HIP, "Unit_Spins", "gfx942", reason="hangs")
    assert off[CASES].endswith("  Unit_Spins:\n    <<: *level_2\n    # hangs\n    disabled: [gfx942]\n")


@pytest.mark.parametrize(
    ("on", "words"),
    [
        ("rocm", "amd_linux, amd_windows, amd_wsl"),
        ("windows+gfx1151", "amd_windows"),
        ("linux+cuda", "nvidia_linux"),
        ("gfx120X", "gfx1200, gfx1201"),
        ("all", "amd_linux, amd_windows, amd_wsl, nvidia_linux, nvidia_windows"),
    ],
)
def test_platforms_become_the_words_that_the_build_compares(on, words):
    off = disabled(HIP, "Unit_Spins", on)
    assert f"disabled: [{words}]" in off[CASES]
    assert listed(off, "Unit_Spins", on=on)
    assert disable(off, "Unit_Spins", on).why is RefusalKind.ALREADY
    assert enabled(off, "Unit_Spins", on) == HIP


def test_one_instance_takes_its_template_and_says_so():
    plan = disable(HIP, Test("Unit_Sum - float", literal=True), "gfx942")
    assert "every instance of `Unit_Sum`" in beyond(plan)
    assert enabled(after(HIP, plan), "Unit_Sum", "gfx942") == HIP


def test_the_last_platform_takes_the_comment_and_the_long_form_with_it():
    assert "  Unit_Old: *level_2\n  Unit_Tagged:" in enabled(HIP, "Unit_Old", "all")[CASES]


def test_a_list_that_other_cases_share_is_left_alone():
    files = HIP | {CASES: "widget:\n  Unit_Old:\n    disabled: &off [gfx900]\n  Unit_Spins:\n    disabled: *off\n"}
    assert listed(files, "Unit_Spins") == [("Unit_Spins", "gfx900")]
    assert {disable(files, name, "gfx942").why for name in ("Unit_Old", "Unit_Spins")} == {RefusalKind.UNSUPPORTED}


@pytest.mark.parametrize("on", ["gfx942", "windows"])
def test_a_disable_can_be_redone_on_a_branch_with_json(on):
    off = disabled(HIP, "Unit_Spins", on, reason="hangs", tracker="ACME-99")
    (added,) = exclusions_changed(MemoryTree(HIP), MemoryTree(off), [CASES]).added
    assert (added.test, added.reason, added.tracker) == ("Unit_Spins", "hangs", "ACME-99")
    windows = {"catch/config/config_amd_windows.json": '{"DisabledTests": ["Unit_Old"]}'}
    plan = plan_disable(MemoryTree(JSON_CPP | windows), Request((Test(added.test),), added.platforms))
    assert listed(after(JSON_CPP | windows, plan), "Unit_Spins", on=on)


@pytest.mark.parametrize(
    ("files", "path", "test"), [(HIP, CASES, "Unit_Spins"), (MARKS, OLD, OLD), (CATEGORIES, GROUPS, "Widget.Spins")]
)
def test_a_file_that_does_not_parse_is_named_with_its_line(files, path, test):
    refusal = disable(files | {path: files[path] + "oops: a: b\n"}, test, "gfx942")
    assert refusal.why is RefusalKind.UNREADABLE
    assert f"line {files[path].count(chr(10)) + 1}" in str(refusal.message)


def test_everywhere_is_an_edit_to_each_category(tmp_path):
    off = disabled(CATEGORIES, "Widget.Spins", "all", reason="hangs")
    assert categories_runs(judges.write(tmp_path, off), "gfx942") == {
        f"Widget.{name}" for name in ("SpinsTwice", "Folds", "Old", "Slow")
    }
    assert enabled(off, "Widget.Spins", "all") == CATEGORIES


def test_enabling_on_one_gpu_keeps_the_others_of_a_shared_anchor_disabled(tmp_path):
    judges.write(tmp_path, enabled(CATEGORIES, "Widget.Old", "gfx110X"))
    assert categories_runs(tmp_path, "gfx110X") - categories_runs(tmp_path, "gfx120X") == {"Widget.Old"}


def test_the_first_gpu_block_brings_its_section():
    files = CATEGORIES | {GROUPS: CATEGORIES[GROUPS].partition("small_cards")[0] + "timeout: 9\n"}
    off = disabled(files, "Widget.Spins", "gfx942")
    assert yaml.safe_load(off[GROUPS])["exclude_gpu"]["exclude_gpu_gfx942"]["test_patterns"] == ["Widget.Spins"]
    assert enabled(off, "Widget.Spins", "gfx942") == files


def test_a_file_that_is_one_list_is_for_the_platform_in_its_name():
    files = {"tests/test_widget.py": SKIPS["tests/test_widget.py"], "tests/skip_rocm.yml": "- 'test_old'\n"}
    assert disabled(files, "test_spins", "rocm")["tests/skip_rocm.yml"] == "- 'test_spins'\n- 'test_old'\n"
    assert enabled(files, "test_old", "rocm")["tests/skip_rocm.yml"] == "[]\n"


@given(
    st.sampled_from(["no", "15", "a: b", "&a", "a #b", "[a]", 'a"b', "a'b", "-a", "é"]),
    st.sampled_from(["[a]", "\n  - 'a'"]),
)
def test_a_rule_describes_a_list_and_a_name_stays_a_string(name, items):
    rules = [Rule(file="ci/plan.conf", syntax="yaml", list="later", platforms="rocm", match="exact")]
    files = {"ci/plan.conf": f"first: [b]\nlater: {items}\n"}
    off = disabled(files, name, "rocm", rules=rules, force=True)
    assert yaml.safe_load(off["ci/plan.conf"]) in [{"first": ["b"], "later": own} for own in (["a", name], [name, "a"])]


@given(st.text(st.sampled_from([*"a:-[]{},&*#?|'\"! \n\r\t\0é😀"]), max_size=30))
def test_any_text_is_read_or_named_as_unreadable(text):
    try:
        document = read(SourceText("a.yaml", text))
    except Unreadable as problem:
        assert problem.line >= 1
    else:
        assert all(text[node.start : node.end] == f"*{node.text}" for node in document.walk() if node.kind == "alias")
