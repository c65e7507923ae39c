"""Lists whose new entry must have its neighbours' form: expectation files, YAML maps, runner options and tables."""

import random

import pytest
import yaml

from bot.exclusions import Plan, Refusal, RefusalKind, Test, list_exclusions
from bot.exclusions.lists.records import read_records
from bot.exclusions.model import Evidence, Job
from bot.exclusions.syntax.text import SourceText
from bot.platforms import parse
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions import list_samples as samples
from tests.exclusions.plans import after, beyond, disable, disabled, enable, enabled, listed

CI = ".github/workflows/ci.yaml"
BRUSH = "TEST_P(Brush, Dries) {}\nTEST_P(Brush, Smears) {}\n"
FORMS = {
    "7 NVIDIA : A.B = SKIP": "41 NVIDIA : C.D = SKIP",
    "crbug.com/7 [ nvidia ] A.B [ Skip ]": "crbug.com/41 [ nvidia ] C.D [ Skip ]",
    "full:nvidia/A.B SKIP (slow)": "full:nvidia/C.D SKIP (41)",
    "A.B,Skip": "# 41\nC.D,Skip",
    "skip: A.B": "# 41\nskip: C.D",
    "--drop A.B now\n--drop A.C now": "# 41\n--drop C.D now",
}


@pytest.mark.parametrize(("old", "new"), FORMS.items())
def test_a_new_line_has_the_fixed_text_of_its_neighbours(old, new):
    path = "tests/expectations.txt"
    text = disabled({path: f"{old}\n"}, "C.D", "nvidia", files=(path,), tracker="41")[path]
    assert f"\n{new}\n" in f"\n{text}"
    assert text.replace(f"{new}\n", "").replace("#\n", "") == f"{old}\n"


@pytest.mark.parametrize("line", FORMS)
def test_a_rewritten_line_reads_back_as_its_values_or_is_refused(line):
    record, dice = read_records(SourceText("", line))[0], random.Random(14)
    names = ["a" + "".join(dice.choices("ab./:, #=[]()", k=dice.randint(1, 6))) for _ in range(200)]
    written = {name: new for name in names if (new := record.rewritten({"name": name}))}
    assert 20 < len(written) < len(names)
    assert all(record.form.pattern.fullmatch(new)["name"] == name for name, new in written.items())


def test_a_bare_name_is_never_added_to_lines_with_unknown_fields():
    files = {"tests/off.txt": "a.demo|3|slow\nb.demo|1|hangs\n"}
    assert "reads like the others" in str(disable(files, "c.demo", "all", files=("tests/off.txt",)).message)


def test_an_instance_is_written_as_the_file_writes_instances():
    text = "7 NVIDIA OPENGL : Brush.Dries/* = SKIP\n8 AMD VULKAN : Brush.Dries/* = SKIP\n"
    files = {"tests/brush_test.cpp": BRUSH, "tests/expectations.txt": text}
    plan = disable(files, "Brush.Smears/ES3_Vulkan", "nvidia")
    off = after(files, plan)
    assert off["tests/expectations.txt"] == text + "0 NVIDIA VULKAN : Brush.Smears/* = SKIP\n"
    assert "other instances" in beyond(plan) and "`0` stands in" in str(plan.changes[0].how)
    assert listed(off, "Brush.Smears/ES3_OpenGL") == []
    assert enabled(off, "Brush.Smears/ES3_Vulkan", "nvidia") == files


def test_a_file_that_forbids_conflicts_gets_no_second_line_for_one_machine():
    files = {"tests/expectations.txt": "# tags: [ win linux ]\n[ win ] a/b [ Failure ]\n[ win ] a/c [ Skip ]\n"}
    assert isinstance(disable(files, "a/b", "windows", files=(*files,)), Refusal)
    assert isinstance(disable(files, "a/b", "linux", files=(*files,)), Plan)


def test_expected_failures_are_never_said_to_be_skipped():
    path = "tests/expected-failures.txt"
    files = {path: "tests/a.demo\n", "tests/a.demo": "", "tests/b.demo": "", "ci/run.sh": f"run --xfails {path}\n"}
    how = str(disable(files, "tests/b.demo", "all").changes[0].how)
    assert "still runs" in how and "skip" not in how
    assert listed(files) == [("tests/a.demo", "all")]
    assert list_exclusions(MemoryTree(files), expected_failures=False) == []


def test_a_list_for_an_outside_suite_takes_a_test_of_the_same_file():
    files = {"ci/skips.txt": "spec/test_a.py::test_b[x]\n", "ci/run.sh": "pytest --skips-file ci/skips.txt spec\n"}
    assert "spec/test_a.py::test_b[y]\n" in disabled(files, "spec/test_a.py::test_b[y]", "all")["ci/skips.txt"]


def test_a_nested_skip_section_has_platforms_and_other_conditions():
    text = (
        "slack:\n  - heron\nskip:\n  all:\n    - otter\n    - mole\n  device:\n    cuda: []\n  training:\n    - vole\n"
    )
    files = {"bench/zoo.yaml": text, "bench/run.py": 'load("zoo.yaml")\n'}
    files |= {f"bench/models/{name}/__init__.py": "" for name in ("heron", "otter", "mole")}
    assert listed(files) == [("mole", "all"), ("otter", "all"), ("vole", "if training")]
    assert yaml.safe_load(disabled(files, "heron", "cuda")["bench/zoo.yaml"])["skip"]["device"] == {"cuda": ["heron"]}
    assert disable(files, "herron", "cuda").why is RefusalKind.NOT_FOUND


def test_an_emptied_map_stays_a_map():
    text = enabled(samples.REASONS, "Widget.Old", "all")["tests/skipped_tests.yaml"]
    assert yaml.safe_load(text)["all"] == {}


def test_an_option_goes_with_its_last_name(tmp_path):
    files = enabled(samples.CTEST, "old", "gfx90a")
    assert samples.run_job(judges.write(tmp_path, files), "gfx90a") == {"spins", "spins_twice", "old", "slow"}
    assert listed(files) == [("old", "linux+gfx942"), ("slow", "linux+gfx942")]


@pytest.mark.parametrize(
    ("step", "names"),
    [
        ('pytest -k "fast and not test_a and not (test_b or test_c)"', ["test_a", "test_b", "test_c"]),
        ('pytest -k "not test_a or test_b"', []),
        ("timeout -k 5 60 pytest --deselect 'a.py::test_a[1]' --ignore=build", ["a.py::test_a[1]"]),
        ("sudo -E ctest -E '^(a|b)$' | grep -E 'c|d'", ["a", "b"]),
        ('ctest -E "$EXCLUDED|a"', ["a"]),
        ("ctest -E a && ctest -R a", []),
        ("./widget --gtest_filter=W*-W.A:W.B", ["W.A", "W.B"]),
        ("llvm-lit --filter-out 'a/b.cpp|c' test", ["a/b.cpp", "c"]),
        ("echo pytest -k 'not a'", []),
    ],
)
def test_only_the_names_that_a_runner_leaves_out_are_listed(step, names):
    assert [name for name, _ in listed({CI: samples.workflow(step, "make")})] == names


def test_a_job_obeys_only_the_option_in_its_own_steps():
    files = samples.CTEST | {CI: samples.CTEST[CI].replace("gfx90a", "gfx942")}
    [platform] = parse("gfx942")
    plan = disable(files, Test("spins", jobs=(Job("second", platform, CI),)), "gfx942")
    assert plan.changes[0].evidence is Evidence.TRACED
    assert "-E 'old|^spins$'" in after(files, plan)[CI]
    files[CI] = files[CI].replace(" -E old", "")
    other = disable(files, Test("spins", jobs=(Job("second", platform, CI),)), "gfx942")
    assert isinstance(other, Refusal) or CI not in [edit.path for edit in other.edits]


def test_the_only_statement_of_a_block_is_not_commented_out():
    script = "tests/rocm/run.sh"
    files = samples.SCRIPT | {script: samples.SCRIPT[script].replace("SLOW=1", "if true; then\n") + "fi\n"}
    assert enable(files, "tests/test_b.py", "rocm").edits
    assert "by hand" in str(disable(files, "tests/test_c.py", "rocm").message)


def test_a_yaml_table_gets_the_field_that_a_neighbour_has():
    files = {"tests/cases.yaml": "- name: night\n  skip: true\n- name: day\n  size: 2\n"}
    off = disabled(files, "day", "all")
    assert yaml.safe_load(off["tests/cases.yaml"])[1] == {"name": "day", "size": 2, "skip": True}
    assert enabled(off, "day", "all") == files
    assert listed({"tests/cases.py": 'A = [Op("a", skip_gradcheck=True), Op("b")]\n'}) == []


def test_a_parameter_matrix_is_refused_with_a_pointer_to_its_blocks():
    text = "Tests:\n- name: graft\n  size: [1, 2]\n- name: graft\n  size: [3]\n  not_on: gfx1100\n"
    words = str(disable({"tests/graft.yaml": text}, "quick/graft.run/f32_2", "gfx942").message)
    assert "lines 2 and 4" in words and "`not_on`" in words


def test_a_command_after_another_is_under_the_conditions_around_both():
    script = 'if [ "$GPU" = gfx942 ]; then\n  cd build && ctest -E old\nfi\n'
    assert listed({"ci/test.sh": script}) == [("old", "gfx942")]


def test_a_script_in_a_folder_of_its_own_is_for_some_machines_only():
    files = {path.replace("rocm", "quartz"): text for path, text in samples.SCRIPT.items()} | {"tests/run.sh": ""}
    assert listed(files) == [("tests/test_b.py", "if quartz")]


def test_a_line_that_is_commented_out_runs_nothing_and_comes_back(tmp_path):
    off = disabled(samples.SCRIPT, "tests/test_c.py", "rocm", reason="hangs\nexit 1")
    assert samples.files_run(judges.write(tmp_path, off)) == {"tests/test_a.py"}
    assert disable(off, "tests/test_c.py", "rocm", force=True).why is RefusalKind.ALREADY
    assert enabled(off, "tests/test_c.py", "rocm") == samples.SCRIPT


def test_an_array_that_another_script_deselects_is_a_list():
    config = "DESELECTED_TESTS=(\n{}  test/test_a.py::test_a\n)\n".format
    run = 'source "ci/config_$1.sh"\nfor t in "${DESELECTED_TESTS[@]}"; do ARGS+=(--deselect="$t"); done\n'
    files = {"ci/config_cuda.sh": config(""), "ci/run.sh": run + 'pytest "${ARGS[@]}"\n'}
    assert listed(files) == [("test/test_a.py::test_a", "cuda")]
    off = disabled(files, "test/test_a.py::test_b", "cuda")
    assert off["ci/config_cuda.sh"] == config("  test/test_a.py::test_b\n")


def test_a_record_may_give_its_name_after_a_description():
    table = (
        'CASES = [\n    Case([], "Rows of 8", "rows"{}),\n    Case([], "Big tiles", "tiles", skip_rocm_test=True),\n]\n'
    )
    off = disabled({"tests/h100.py": table.format("")}, "rows", "rocm")
    assert off == {"tests/h100.py": table.format(", skip_rocm_test=True")}


@pytest.mark.parametrize(("value", "filter_"), [("1", "A.Old A.New"), ("0", "A.Old A.Wave")])
def test_a_guard_for_the_other_jobs_is_turned_round(value, filter_):
    script = (
        "EXCLUDED_TESTS=(\n  A.Old\n)\nif [[ $USE_ROCM == 0 ]]; then\n  EXCLUDED_TESTS+=(\n    A.Wave\n  )\nfi\n"
        'printf %s --gtest_filter="-${EXCLUDED_TESTS[*]}"\n'
    )
    files = {"ci/test.sh": script, "a_test.cc": "TEST(A, New) {}\n"}
    off = disabled(files, "A.New", "rocm")
    assert judges.run("bash", stdin=off["ci/test.sh"], USE_ROCM=value) == f"--gtest_filter=-{filter_}"
    assert enabled(off, "A.New", "rocm") == files
