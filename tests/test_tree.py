from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from bot.tree import MemoryTree, Paths

PATHS = st.sets(st.text("ab./", min_size=1, max_size=6), max_size=12).map(sorted)
GLOBS = st.lists(st.sampled_from(["a", "b", ".", "/", "*", "?", "[ab]", "[!a]"]), min_size=1, max_size=4).map("".join)


def matches(path, glob):
    return fnmatchcase(path, glob) or ("/" not in glob and fnmatchcase(path, f"*/{glob}"))


@given(PATHS, st.lists(GLOBS, max_size=3))
def test_the_shortcuts_select_what_fnmatch_does(paths, globs):
    assert Paths(paths).select(*globs) == [path for path in paths if any(matches(path, glob) for glob in globs)]


@given(PATHS, st.text("ab./", max_size=3))
def test_a_path_is_found_by_bisection(paths, other):
    assert all(path in Paths(paths) for path in paths)
    assert (other in Paths(paths)) == (other in paths)


def test_a_caller_cannot_spoil_the_next_selection():
    paths = Paths(["a.sh", "b.sh"])
    paths.select("*.sh").clear()
    assert paths.select("*.sh") == ["a.sh", "b.sh"]


def test_files_laid_over_a_tree_are_listed_with_it():
    below = MemoryTree({"b": "old"})
    above = MemoryTree({"b": "new", "a": ""}, below)
    assert (above.paths(), above.read("b"), below.paths()) == (("a", "b"), b"new", ("b",))
