"""Text files with one name on each line, and files of Bazel target patterns."""

import re
from dataclasses import replace
from functools import partial

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.lists.consumption import effect_of, matching_by, read_when, readers
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, matching_of, reach_of, says_failure, says_skip
from bot.exclusions.lists.records import read_records
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.model import Effect
from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.rows import Row, Rows
from bot.exclusions.syntax.text import BOM, SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored, shared_folder
from bot.platforms import exact

_NAMES = ("*.txt", "*.list", "*.lst", "*.skip")
_MAX_OTHERS = 20  # files whose names do not mention tests, and whose readers are looked up
_LINE = re.compile(r"(?m)^[ \t\ufeff]*([^#\s\ufeff](?:[^\r\n]*?\S)??)(?=[ \t]+#|[ \t]*\r?$)")
_NODE = re.compile(r"[\w./-]+\.py(::\w|$)")
_BETWEEN_FIELDS = re.compile(r"[ ,;=|:]")
_FOLDER = re.compile(r"(?i)(?:^|/)(?:skip|exclude|exclusion)[-_]?lists?/(?:([^/]+)/)?[^/]+$")
# Lists for other tools than test runners, and files whose syntax another format knows.
_NOT_FOR_TESTS = re.compile(
    r"(?i)^\.|san\b|san_|suppress|lint|spell|tidy|format|valgrind"
    r"|\.(py|sh|bash|bat|ps1|ya?ml|json|toml|cmake|bzl|md|rst|html|[ch](pp|xx|c|u)?|hip|ll|mlir|test|exclude|in|patch)$"
)


def _is_named_for_tests(path: str) -> bool:
    name = path.rpartition("/")[2]
    in_folder = _FOLDER.search(path) and not name.lower().startswith(("readme", "cmakelists", "requirements"))
    is_named = (says_skip(name) or says_failure(name)) and "test" in path.lower()
    return is_named or bool(in_folder or re.search("test.*targets", name))


def _search(workspace: Workspace) -> list[str]:
    """Return the files that are named like lists of tests and that something reads.

    A name such as `compat_exclude.v2` does not mention tests, so its reader must also pass a filter to a test runner.
    """
    # `broken.demo.expected.txt` is the output of the test `broken.demo`.
    for_tests = [path for path in workspace.select(*_NAMES) if _is_named_for_tests(path) and ".expected" not in path]
    named = ((path, path.rpartition("/")[2]) for path in workspace.select("*skip*", "*exclu*", "*disabled*", "*xfail*"))
    others = [
        path for path, name in named if (says_skip(name) or says_failure(name)) and not _NOT_FOR_TESTS.search(name)
    ]
    others = sorted({*others} - {*for_tests}, key=lambda path: (path.count("/"), path))[:_MAX_OTHERS]
    workspace.sources(others)
    return [
        *(path for path in for_tests if not is_vendored(path) and readers(workspace, path)),
        *(path for path in others if not is_vendored(path) and _is_a_filter(workspace, path)),
    ]


def _is_a_filter(workspace: Workspace, path: str) -> bool:
    source = workspace.source(path)
    lines = _LINE.findall(source.text) if source else []
    has_nodes = bool(lines) and all(_NODE.match(line) for line in lines)
    if not has_nodes and any(" " in line.rpartition(" :: ")[2] for line in lines):
        return False
    exact_readers = [found for found in readers(workspace, path) if found.reference.is_exact]
    return bool(exact_readers and (has_nodes or matching_by(workspace, exact_readers, path.rpartition("/")[2])))


def _is_like(entry: str, neighbours: list[str]) -> bool:
    """False if most lines have fields, which a bare name lacks. Parameters in brackets are part of a name."""
    bare = [re.sub(r"\[.*\]|::| \(\w+\)$", "", line) for line in (entry, *neighbours)]
    own, *others = ({*_BETWEEN_FIELDS.findall(line.replace("\t", " "))} for line in bare)
    return all(2 * sum(sign in signs for signs in others) <= len(others) for sign in set().union(*others) - own)


def _add(lines: Rows, prefix: str, entry: str, note: str) -> str | None:
    source = lines.source
    neighbours = lines.names if not prefix and "//" not in entry else []
    if re.search(r"^#|\s#", entry) or not _is_like(entry, neighbours):
        return None
    if lines.rows:
        # A later line that selects tests would undo an earlier one that leaves them out.
        selecting = (at for at, name in enumerate(lines.names) if not name.startswith(prefix) or name[0] in "!+")
        gaps = range(max(selecting, default=-1) + 1, len(lines.rows) + 1)
        line = source.indent(lines.rows[-1].start) + prefix + entry
        return source.spliced(*row_edits.inserted(lines, prefix + entry, line, note, gaps))
    new = [prefix + entry] if not note else ["#", f"# {note}", prefix + entry]
    if source.text.removeprefix(BOM) and not source.text.endswith("\n"):
        return source.text + "".join(source.newline + line for line in new)
    return source.text + "".join(line + source.newline for line in new)


def _without(lines: Rows, index: int) -> str:
    return lines.source.spliced(*row_edits.removed(lines, index))


def _is_one_suite(workspace: Workspace, path: str) -> bool:
    """True for one of several lists in a folder that are named after suites. A suite may be called `intel` too."""
    stems = [_stem(other) for other in workspace.select(f"{folder_of(path)}*.{path.rpartition('.')[2]}")]
    is_by_platform = sum(bool(exact(stem)) for stem in stems) * 2 >= len(stems)
    return len(stems) > 1 and not (is_by_platform and exact(_stem(path)))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _home(workspace: Workspace, items: list[Item]) -> str | None:
    """Return the folder that holds all of a suite's listed tests, if they are this repository's."""
    files = [file for item in items if workspace.has(file := item.text.partition("::")[0])]
    return shared_folder(files) if files else None


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    path, name = source.path, source.path.rpartition("/")[2]
    pointed = path in workspace.named_files or rule_matching.describing(workspace.rules, path)
    if name == "CMakeLists.txt" or not (pointed or path in workspace.learned(_search)):
        return []
    if workspace.parsed(read_records, path):
        return []
    found = list(_LINE.finditer(source.text))
    lines = Rows.of_file(source, [Row(line[1], *line.span(1)) for line in found])
    targets = any(re.match("-?(//|@)", line[1]) for line in found)
    prefix = "-" if targets and (not says_skip(name) or any(line[1].startswith("-") for line in found)) else ""
    folder = _FOLDER.search(path)
    if not targets and not pointed and not (says_skip(name) or says_failure(name)) and not folder:
        return []
    reach, chosen, is_one_suite = reach_of(workspace, path), ALWAYS, False
    if folder and not any(rule.platforms for rule in rule_matching.describing(workspace.rules, path)):
        # In `skiplist/MACHINE/SUITE.txt`, a part that names no platform is a choice that only a job can confirm.
        machine, is_one_suite = folder[1] or "", _is_one_suite(workspace, path)
        reach = (ALWAYS if is_one_suite and exact(_stem(path)) else reach) & (Truth.on(exact(machine)) or ALWAYS)
        chosen = Truth.unknown(machine) if machine and not exact(machine) else ALWAYS
        chosen &= Truth.unknown(_stem(path)) if is_one_suite else ALWAYS
    items = [
        Item(line[1].removeprefix(prefix), reach, line.start(1), lines.note(index), partial(_without, lines, index))
        for index, line in enumerate(found)
        if line[1].startswith(prefix)
    ]
    globs = Matching.GLOB if any("*" in item.text and "::" not in item.text for item in items) else Matching.EXACT
    mentions = readers(workspace, path)
    matching = matching_of(
        workspace, path, "", Matching.TARGET if targets else matching_by(workspace, mentions, name) or globs
    )
    when = read_when(mentions) if mentions and not rule_matching.describing(workspace.rules, path) else ALWAYS
    slots = [Slot(reach, partial(_add, lines, prefix))]
    mechanism = "bazel-target-pattern" if targets else "text-list"
    home = _home(workspace, items) if is_one_suite else None
    names = NameList(
        source, "", mechanism, matching, reach, items, lambda *_: slots, home=home, read_when=when & chosen
    )
    if effect_of(workspace, path, mentions) is Effect.SKIP:
        return [names]
    # Any list that stops the test comes before one that only forgives it.
    matching = matching_of(workspace, path, "", globs)
    return [replace(names, matching=matching, effect=Effect.EXPECT_FAILURE, preference=Preference.FALLBACK)]


MECHANISM = ListMechanism(("text-list", "bazel-target-pattern"), "text", _NAMES, _search, _read)
