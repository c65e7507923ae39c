"""Files past a limit are named, and never crash or hang the bot. `benchmarks.limits` has the times."""

import pytest

from bot.exclusions import list_exclusions
from bot.tree import MemoryTree
from tests.exclusions.plans import listed

CMAKE = "list(APPEND SKIP_TESTS a)\n"


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("CMakeLists.txt", CMAKE + "#" * 2**21, "over 2 MiB"),
        ("CMakeLists.txt", "\n" * 1001 + CMAKE, "over 1,000 spaces"),
        ("CMakeLists.txt", "if(A)\n" * 101 + CMAKE + "endif()\n" * 101, "nested too deeply"),
        ("CMakeLists.txt", "if(A)\n" + "elseif(B)\n" * 500 + CMAKE + "endif()\n", "too many branches"),
        ("a.sh", "if a; then\n" * 101 + "SKIPPED_TESTS=(A.B)\n" + "fi\n" * 101, "nested too deeply"),
        ("ci/run_tests.py", f"if {'not ' * 900}a:\n    TESTS_TO_SKIP = ['a']\n", "nested too deeply"),
        ("t/a.cpp", f"// UNSUPPORTED: {'{' * 5001}\n// RUN: true\n", "over 5,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_past_a_limit_is_named(path, text, said):
    skipped = []
    assert not list_exclusions(MemoryTree({path: text, "t/lit.cfg.py": ""}), skipped=skipped)
    [problem] = skipped
    assert problem.startswith(f"{path}:") and said in problem


def test_an_expansion_in_a_filter_is_no_pattern():
    script = 'SKIPPED_TESTS=(A.B)\nIFS=:\nt --gtest_filter=-"${SKIPPED_TESTS[*]}"\n'
    assert listed({"ci/run.sh": script}) == [("A.B", "all")]
