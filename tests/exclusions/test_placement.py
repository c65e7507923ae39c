"""Where a new entry goes in a list and which comment it gets. git judges the merges."""

import random
import subprocess
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import list_exclusions
from bot.sandbox import sample
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions import list_samples, samples
from tests.exclusions.long_lists import CMAKE, JSON, PYTHON, SHELL, SYNTAXES, TEXT, names
from tests.exclusions.plans import disabled, enabled
from tests.judges import git
from tests.properties import examples

every_syntax = pytest.mark.parametrize("syntax", SYNTAXES, ids=str)
ISSUE = "https://github.com/acme/widgets/issues/12"


def off(syntax, files, tests, **more):
    return disabled(files, tests, syntax.on, files=(syntax.path,), **more)


def on(syntax, files, tests):
    return enabled(files, tests, "all", files=(syntax.path,))


def notes(files, path):
    """Each entry's reason and tracker, in the order of the file."""
    return {own.test: (own.reason, own.tracker) for own in list_exclusions(MemoryTree(files), files=[path])}


def with_comments(entries, every):
    groups = ([f"# old fault ACME-{at + 10}", *entries[at : at + every]] for at in range(0, len(entries), every))
    return [line for group in groups for line in group]


def merged(root, base, versions):
    """For each pair of versions of a file, the text that git merges them to, or None for a conflict."""
    for name, text in {"base": base, **{f"v{at}": text for at, text in enumerate(versions)}}.items():
        (root / name).write_bytes(text.encode())
    for left, right in combinations(range(len(versions)), 2):
        command = ["git", "merge-file", "-p", f"v{left}", "base", f"v{right}"]
        done = subprocess.run(command, cwd=root, capture_output=True, check=False)
        assert not done.stderr
        yield (left, right), None if done.returncode else done.stdout.decode()


@pytest.mark.parametrize("shape", ["plain", "commented", "sorted"])
@every_syntax
def test_at_most_one_pair_of_disables_in_five_conflicts(syntax, shape, tmp_path):
    """The list has 24 entries. Appending made every pair conflict."""
    every = names(f"{syntax} {shape}", 34)
    old, new = every[:24], every[24:]
    lines = {"plain": old, "commented": with_comments(old, 2), "sorted": sorted(old)}[shape]
    files = syntax.files(lines)
    trackers = [f"NEW-{at + 10}" for at in range(len(new))]
    versions = [off(syntax, files, test, tracker=own)[syntax.path] for test, own in zip(new, trackers, strict=True)]
    results = dict(merged(tmp_path, files[syntax.path], versions))
    assert [*results.values()].count(None) <= len(results) / 5
    for pair, text in [item for item in results.items() if item[1]][::4]:
        added = {new[at]: ("", trackers[at]) for at in pair}
        assert notes(files | {syntax.path: text}, syntax.path) == notes(files, syntax.path) | added


def test_branches_that_each_add_the_same_guard_merge_and_ctest_obeys_them_all(tmp_path):
    blocks = "".join(f'if(NOT ACME_PART_{at})\n  leave_out("Part{at}.*")\nendif()\n' for at in range(8))
    text = CMAKE.frame.replace("if(ACME_TEST_GFX94X)\n  @\nendif()\n", blocks)
    files = samples.GTEST_FILTER | {CMAKE.path: text}
    tests = ["Widget.Spins", "Widget.Old", "Full/Gadget.Folds/0"]
    git(tmp_path, "init", "-qb", "main")
    for branch, state in [("main", files), *((f"b{at}", off(CMAKE, files, own)) for at, own in enumerate(tests))]:
        git(tmp_path, "checkout", "-qB", branch, *(["main"] if branch != "main" else []))
        git(judges.write(tmp_path, state), "add", ".")
        git(tmp_path, "commit", "-qm", branch)
    git(tmp_path, "merge", "-q", "--no-edit", "b0")
    git(tmp_path, "merge", "-q", "--no-edit", "b1")
    program = f"-DPROGRAM={judges.gtest_program(samples.CASES)}"
    ran = judges.gtest_cases(judges.ctest_output(tmp_path, "-DACME_TEST_GFX94X=ON", program))
    assert ran == {"Widget.SpinsTwice", "Full/Gadget.Folds/1"}


def test_five_disables_on_a_list_of_one_entry_need_at_most_half_the_force_pushes(tmp_path):
    """Each is planned again when a merge makes it conflict. Appending needed ten."""
    tests, pushes = sample.TESTS[:5], 0

    def pull(base, test):
        files = {"CMakeLists.txt": base, "widget_test.cpp": sample.SOURCE}
        return base, disabled(files, test, "gfx942", tracker=f"NEW-1{tests.index(test)}")["CMakeLists.txt"]

    def onto(main, base, head):
        return next(merged(tmp_path, base, [main, head]))[1]

    main, pulls = sample.CMAKE, {test: pull(sample.CMAKE, test) for test in tests}
    for test in tests:
        main = onto(main, *pulls.pop(test))
        conflicting = [other for other, own in pulls.items() if onto(main, *own) is None]
        pulls |= {other: pull(main, other) for other in conflicting}
        pushes += len(conflicting)
    assert pushes <= 5
    assert {*tests} < {*notes({"CMakeLists.txt": main}, "CMakeLists.txt")}


def test_two_branches_that_add_one_key_conflict_because_a_merge_would_lose_an_entry(tmp_path):
    path = "tests/skipped_tests.yaml"
    versions = [disabled(list_samples.REASONS, test, "gfx942")[path] for test in ("Widget.Spins", "Gadget.Folds")]
    assert [text for _, text in merged(tmp_path, list_samples.REASONS[path], versions)] == [None]


def test_skips_that_need_the_same_import_merge(tmp_path):
    base = "import torch\n" + "".join(f"\n\ndef test_{name}():\n    assert torch\n" for name in "abc")
    versions = [disabled({"test_a.py": base}, f"test_{name}", "gfx942")["test_a.py"] for name in "abc"]
    assert [text.count("import pytest") for _, text in merged(tmp_path, base, versions)] == [1, 1, 1]


@pytest.mark.parametrize("tracker", ["", ISSUE])
@every_syntax
def test_a_sorted_list_stays_sorted(syntax, tracker):
    every = names(syntax.label, 12)
    now = off(syntax, syntax.files(sorted(every[:8])), every[8:], tracker=tracker)
    assert [*notes(now, syntax.path)] == sorted(every)


def test_a_list_that_must_be_sorted_gets_no_line_that_a_sorter_would_move():
    files = PYTHON.files(["# keep-sorted start", "B.B", "D.D", "# keep-sorted end"])
    now = off(PYTHON, files, ["A.A", "C.C"], tracker="ACME-12")
    assert now == {
        PYTHON.path: PYTHON.files(["# keep-sorted start", "A.A", "B.B", "C.C", "D.D", "# keep-sorted end"])[PYTHON.path]
        .replace('A",', 'A",  # ACME-12')
        .replace('C",', 'C",  # ACME-12')
    }


@every_syntax
def test_an_instance_goes_beside_its_kin(syntax):
    entries = [*names(1, 10), "Full/Lstm.Back/1", *names(2, 10)]
    order = [*notes(off(syntax, syntax.files(entries), "Full/Lstm.Back/2"), syntax.path)]
    assert abs(order.index("Full/Lstm.Back/1") - order.index("Full/Lstm.Back/2")) == 1


@pytest.mark.parametrize(
    ("syntax", "lines", "last"),
    [
        (SHELL, ["A.C", "A.A", "A.B", "$MORE"], "$MORE"),
        (TEXT, ["A.C", "A.A", "A.B", "!A.D"], "!A.D"),
        (SYNTAXES[-1], ["A.C", "A.A", "A.B", "*.*x"], "*.*x"),
    ],
    ids=str,
)
def test_an_entry_goes_last_where_order_may_matter(syntax, lines, last):
    for test in names(3, 6):
        text = off(syntax, syntax.files(lines), f"{test}x", force=True)[syntax.path]
        assert text.index(f"{test}x") > text.index(last)


@pytest.mark.parametrize("lines", [names(4, 9), with_comments(names(4, 9), 3), ["A.B"]], ids=["plain", "groups", "one"])
@every_syntax
def test_entries_added_together_or_one_after_the_other_share_a_comment(syntax, lines):
    files, tests = syntax.files(lines), [f"New{at}.Case" for at in range(6)]
    now = off(
        syntax,
        off(syntax, files, tests[:4], reason="wrong sums", tracker=ISSUE),
        tests[4:],
        reason="wrong sums",
        tracker=ISSUE,
    )
    said = ("wrong sums " + ISSUE if syntax is JSON else "wrong sums", ISSUE)
    for at, test in enumerate(random.Random(0).sample(tests, len(tests))):
        assert now[syntax.path].count(ISSUE) == 1
        found = notes(now, syntax.path)
        assert [own for name, own in found.items() if name in tests] == [said] * (len(tests) - at)
        assert {name: own for name, own in found.items() if name not in tests} == notes(files, syntax.path)
        now = on(syntax, now, test)
    assert now == files


def test_names_in_one_string_share_a_comment():
    files, tests = samples.FILTER_STRING, ["Widget.Spins", "Full/Gadget.Folds/0", "Full/Gadget.Folds/1"]
    path, now = "tests/scripts/tests.exclude", disabled(files, tests, "gfx942", reason="hangs", tracker=ISSUE)
    for at in (1, 0, 2):
        assert now[path].count(ISSUE) == 1
        assert notes(now, path)[tests[at]] == ("hangs", ISSUE)
        now = enabled(now, tests[at], "gfx942")
    assert now == files


def test_tests_added_together_share_a_record():
    files, tests = list_samples.GROUPS, ["Widget.Spins", "Full/Gadget.Folds/0"]
    now = disabled(files, tests, "gfx942", reason="hangs", tracker=ISSUE)
    assert now["tests/skip-list.yaml"].count(ISSUE) == 1
    assert [notes(now, "tests/skip-list.yaml")[test] for test in tests] == [("hangs", ISSUE)] * 2
    assert enabled(now, tests, "gfx942") == files


@pytest.mark.parametrize(
    ("trackers", "more"),
    [
        ([10, 11, 12], {"tools/check_skips.py": "# Rejects a line of run.sh that has no ticket.\n"}),
        ([10, 10, 12], {}),
    ],
)
def test_each_entry_keeps_its_own_tracker_where_the_repository_wants_that(trackers, more):
    lines = "\n    ".join(f'"{name}"  # ACME-{own}' for name, own in zip(["C.C", "A.A", "B.B"], trackers, strict=True))
    files = {SHELL.path: SHELL.frame.replace("@", lines)} | more
    text = off(SHELL, files, ["New.One", "New.Two"], tracker="ACME-99")[SHELL.path]
    assert ['"New.One"  # ACME-99' in text, '"New.Two"  # ACME-99' in text] == [True, True]


def test_the_comments_in_a_python_list_pass_the_formatter(tmp_path):
    for seed in range(4):
        now = off(PYTHON, PYTHON.files(names(seed, 9)), [f"New.A{seed}", "New.B"], reason="wrong sums", tracker=ISSUE)
        judges.write(tmp_path / str(seed), now)
    judges.run("ruff", "format", "--isolated", "--no-cache", "--check", ".", cwd=tmp_path)


def test_a_text_file_without_blank_lines_gets_none():
    files = TEXT.files(names(5, 9))
    assert all(
        off(TEXT, files, test, reason="hangs")[TEXT.path].count("\n\n") == 1
        for test in names(6, 5)
        if test not in names(5, 9)
    )


@every_syntax
@examples(15)
@given(
    layout=st.lists(st.sampled_from(["entry", "entry", "entry", "comment", "blank"]), max_size=10),
    seed=st.integers(0, 999),
    is_sorted=st.booleans(),
    reasons=st.lists(
        st.sampled_from(["", "ACME-98", "ACME-99", "ACME-97 " + "long " * 20 + "end"]), min_size=1, max_size=3
    ),
)
def test_no_entry_gains_or_loses_a_note_and_each_disable_is_undone(syntax, layout, seed, is_sorted, reasons):
    every = names(seed, 14)
    old = iter(sorted(every[:11]) if is_sorted else every[:11])
    kinds = [kind for kind in layout if kind != "blank" or syntax is not JSON] + ["entry"]
    lines = [
        next(old) if kind == "entry" else f"# old {at}" if kind == "comment" else "" for at, kind in enumerate(kinds)
    ]
    states = [syntax.files(lines)]
    for test, reason in zip(every[11:], reasons, strict=False):
        states.append(off(syntax, states[-1], test, reason=reason))
        found = notes(states[-1], syntax.path)
        own = found.pop(test)
        assert (own[0] or own[1], found) == (reason, notes(states[-2], syntax.path))
        assert on(syntax, states[-1], test) == states[-2]
    now = states[-1]
    for test in random.Random(seed).sample([*notes(now, syntax.path)], 2):
        kept = {name: own for name, own in notes(now, syntax.path).items() if name != test}
        now = on(syntax, now, test)
        assert notes(now, syntax.path) == kept
