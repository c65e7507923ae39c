import json

import pytest

from bot.exclusions import list_exclusions
from bot.exclusions.syntax.counts import entries_named, one_fewer
from bot.exclusions.syntax.text import SourceText
from bot.sandbox.sample import CMAKE, FILES
from bot.tree import MemoryTree
from tests.exclusions.plans import disabled, enabled

NAMES = ["Rope.Rotate", "Rope.Scale", "Pool.Trim", "Scan.Prefix"]
HIP = "catch/hipTestMain/config/config_amd_linux.json"
LISTS = {
    "json": lambda said: {HIP: json.dumps({"DisabledTests": [said, *NAMES]}, indent=1)},
    "text": lambda said: {
        "ci/skip_tests.txt": "\n".join(["Old.Case", "", f"# {said}", *NAMES, ""]),
        "ci/run.sh": "./widget_test --gtest_filter=-$(grep -v '^#' ci/skip_tests.txt | paste -sd:)\n",
    },
    "python": lambda said: {
        "ci/run_tests.py": f"SKIP_TESTS = [\n    # {said}\n"
        + "".join(f'    "{name}",\n' for name in NAMES)
        + ']\nsubprocess.run(["./widget_test", "--gtest_filter=-" + ":".join(SKIP_TESTS)])\n'
    },
    "guard": lambda said: {
        "CMakeLists.txt": CMAKE.replace("if(WIDGETS_TEST_GFX90A)", f"# {said}\nif(WIDGETS_TEST_GFX90A)").replace(
            'skip_case("Legacy.Tiles")', "\n    ".join(f'skip_case("{name}")' for name in NAMES)
        )
    },
    "cmake": lambda said: {
        "CMakeLists.txt": CMAKE.replace(
            'skip_case("Legacy.Tiles")', "\n    ".join([f"# {said}", *(f'skip_case("{name}")' for name in NAMES)])
        )
    },
}


@pytest.mark.parametrize(
    ("comment", "count"),
    [
        ("NOTE: The following test is disabled due to defect - BUG-245", 1),
        ("NOTE: The following 4 tests are disabled", 4),
        ("Note: Following two tests disabled", 2),
        ("=== Below 2 tests are disable due to defect BUG-356 ===", 2),
        ("=== BUG-42:Below test fails randomly ===", 1),
        ("The next 3 flaky tests hang", 3),
        ("The 2 tests below time out", 2),
        ("This test case hangs", 1),
        ("Below tests failed in stress test on 11/10/23", None),
        ("The following test cases hang", None),
        ("This test suite is slow", None),
        ("Fails in 4 of 10 runs on the next test-runner", None),
    ],
)
def test_how_many_entries_a_comment_names(comment, count):
    assert entries_named(comment) == count


def trackers(files):
    found = list_exclusions(MemoryTree(FILES | files))
    return {entry.test: entry.tracker for entry in found if entry.test in NAMES}


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize(("said", "count"), [("The following test is", 1), ("Below 3 tests are", 3), ("These are", 4)])
def test_that_many_entries_get_its_tracker(kind, said, count):
    found = trackers(LISTS[kind](f"{said} disabled due to BUG-245"))
    assert [found[name] for name in NAMES] == ["BUG-245"] * count + [""] * (4 - count)


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize("said", ["The following test is", "Below 3 tests are"])
def test_removing_an_entry_gives_its_tracker_to_no_other(kind, said):
    files = FILES | LISTS[kind](f"{said} disabled due to BUG-245")
    expected = trackers(files)
    for name in (NAMES[1], NAMES[0], NAMES[2]):
        files = enabled(files, name, "all")
        del expected[name]
        assert trackers(files) == expected
    assert "BUG-245" not in "".join(files.values())


@pytest.mark.parametrize("kind", ["json", "python", "cmake"])
def test_an_earlier_comment_does_not_take_the_place_of_a_removed_one(kind):
    [(path, text)] = LISTS[kind]("Flaky due to BUG-11").items()
    [said] = [line for line in text.splitlines(keepends=True) if "BUG-11" in line]
    [row] = [line for line in text.splitlines(keepends=True) if NAMES[1] in line]
    text = text.replace(row, said.replace("Flaky due to BUG-11", "This test hangs due to BUG-22") + row)
    assert trackers(enabled(FILES | {path: text}, NAMES[1], "all")) == {NAMES[0]: "BUG-11", NAMES[2]: "", NAMES[3]: ""}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# The following 10 tests are off, in 10 runs", "# The following 9 tests are off, in 10 runs"),
        ("# These Two test cases are off", "# This One test case is off"),
        ("# The following\r\n  # 2 entries have hung", "# The following\r\n  # 1 entry has hung"),
        ("# The THREE tests below", "# The TWO tests below"),
    ],
)
def test_how_a_number_is_lowered(before, after):
    assert SourceText("list", before).spliced(*one_fewer(before, 0, len(before))) == after


@pytest.mark.parametrize(
    "files", [{}, {HIP: json.dumps({"DisabledTests": ["Old.Case"]}, indent=1)}], ids=["cmake", "json"]
)
def test_a_reason_that_speaks_of_one_test_is_written_beside_each(files):
    where = {"files": tuple(files)} if files else {}
    on = "linux+rocm" if files else "gfx90a"
    edited = disabled(FILES | files, NAMES[:3], on, reason="this test hangs", tracker="BUG-77", **where)
    assert trackers(edited) == dict.fromkeys(NAMES[:3], "BUG-77")


@pytest.mark.parametrize("space", ["\t", "\xa0"])
def test_any_kind_of_space_may_part_the_words(space):
    before, after = (text.replace(" ", space) for text in ("# These 2 tests are slow", "# This 1 test is slow"))
    assert entries_named(before) == 2
    assert SourceText("list", before).spliced(*one_fewer(before, 0, len(before))) == after
