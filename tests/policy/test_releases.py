import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.policy import releases

TOPICS = [
    "main",
    "someone/lib-v9.0.0",
    "fix-hang-lib-v9.0.0",
    "retry-lib-v9.0.0",
    "lib-v0.11.1-alpha2",
    "issue-1234",
    "bump-cmake-3.30",
]


@pytest.mark.parametrize(
    "series",
    [
        ["lib-v0.9.2", "lib-v0.10.0", "lib-v0.11.1"],
        ["lib-v0.11.1"],
        ["release/rocm-rel-6.4", "release/rocm-rel-6.4.1", "release/rocm-rel-7.0"],
        ["rocm-5.7.x", "rocm-6.2.x", "release/rocm-rel-6.3"],
        ["release/9.x", "release/18.x"],
        ["sycl-rel-6_2", "sycl-rel-6_10"],
    ],
)
def test_release_branches_in_version_order(series):
    topics = TOPICS if series[0].startswith("lib") else [name for name in TOPICS if "retry" not in name]
    assert releases.release_branches([*reversed(series), *topics]) == series


def test_with_none_or_two_alike_nothing_is_guessed():
    assert releases.release_branches(["main", "docs-2.0", "user/release-1.0"]) == []
    assert releases.release_branches(["release/a-1.0", "release/b-2.0"]) == []
    assert releases.release_branches(["release/a-1.0", "release/b-2.0"], "release/a-1.0") == ["release/a-1.0"]


def test_a_glob_passes_over_drafts():
    assert releases.matching(["lib-v*", "stable"], ["lib-v0.10.0", "lib-v0.9.2", *TOPICS]) == [
        "stable",
        "lib-v0.9.2",
        "lib-v0.10.0",
    ]


@given(st.sets(st.tuples(st.integers(0, 120), st.integers(0, 120)), min_size=1))
def test_the_order_is_that_of_the_numbers(versions):
    names = [f"release/{major}.{minor}" for major, minor in sorted(versions)]
    assert releases.release_branches(sorted(names)) == names
