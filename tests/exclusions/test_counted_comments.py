import json

import pytest

from bot.exclusions import list_exclusions
from bot.exclusions.syntax.counts import entries_named
from bot.sandbox.sample import CMAKE, FILES
from bot.tree import MemoryTree
from tests.exclusions.plans import disabled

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


@pytest.mark.parametrize(
    "files", [{}, {HIP: json.dumps({"DisabledTests": ["Old.Case"]}, indent=1)}], ids=["cmake", "json"]
)
def test_a_reason_that_speaks_of_one_test_is_written_beside_each(files):
    where = {"files": tuple(files)} if files else {}
    on = "linux+rocm" if files else "gfx90a"
    edited = disabled(FILES | files, NAMES[:3], on, reason="this test hangs", tracker="BUG-77", **where)
    assert trackers(edited) == dict.fromkeys(NAMES[:3], "BUG-77")
