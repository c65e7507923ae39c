"""Which entries another one makes unnecessary, for every job that reads them.

Equal platforms do not show that. Two commands of one script, or two keys of one dict, may each be for another job. So
both entries must be in one list, and in a part of it that is read whenever the other part is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.lists.mechanism import ListEntry
from bot.exclusions.lists.model import Item
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Entry
from bot.exclusions.workspace import Workspace

MAX_RIVALS = 20  # that are tried for one entry

# Whoever reads such a list takes all of it, so an entry's own condition is all that matters.
_READ_WHOLE = ("hip-json", "hip-json-cpp", "json-list", "json-list-cpp")
# Variables that statement after statement appends to.
_APPENDED = ("cmake-skip-list", "cmake-gtest-filter", "shell-array")
# Marks on a test's definition, each of which works by itself.
_MARKS = ("lit-unsupported", "lit-xfail", "python-decorator")
# Here the runner is given the entry itself. Elsewhere a script may anchor it, so only a wildcard is taken to be wide.
_FOUND_ANYWHERE = ("ctest-exclude", "lit-filter-out", "pytest-keyword")
_CATEGORIES = "test-categories-yaml"  # one entry stands for its lines in several categories
_RECORDS = "expectations-file"  # each line has all of its own fields

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#(?!\s*(?:if|el|endif)).*$")
_SEPARATORS = re.compile(r"""[\s"',:|\\^$-]*""")
_JOINTS = re.compile(r"--deselect[= ]|--ignore[= ]|\band not\b")  # between the names of one command
_PLAIN = re.compile(r"[\w./: -]+")
_NESTED = (Matching.NODE, Matching.BELOW)
_REGEXES = (Matching.REGEX, Matching.WHOLE_REGEX, Matching.STARRED_REGEX)


def redundant(workspace: Workspace, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Each unnecessary entry, with the one that does its work. No entry is on both sides."""
    for group in _groups(entries):
        keepers: dict[str, list[Entry]] = defaultdict(list)
        wide: list[Entry] = []
        for entry in sorted(group, key=_widest_first):
            holders = (other for path in _paths_above(entry) for other in keepers.get(path, ()))
            rivals = [*keepers[entry.test][-MAX_RIVALS:], *holders, *(own for own in wide if _takes_in(own, entry))]
            keeper = next((other for other in rivals if _stands_in(workspace, other, entry)), None)
            if keeper and not entry.is_intended:
                yield entry, keeper
            else:
                keepers[entry.test].append(entry)
                wide += [entry] if _may_be_wide(entry) and entry.matching not in _NESTED else []


def has_keeper(workspace: Workspace, entry: Entry, staying: Sequence[Entry]) -> bool:
    """True if one of the entries that stay does the work of this one."""
    place = _place(entry)
    rivals = (other for other in staying if other.test == entry.test or _takes_in(other, entry))
    return bool(place) and any(_place(other) == place and _stands_in(workspace, other, entry) for other in rivals)


def says_the_same(entry: Entry, other: Entry) -> bool:
    return entry.test == other.test and entry.where == other.where


def _place(entry: Entry) -> tuple[object, ...]:
    """What two entries must share to be compared. It is empty for an entry that is never redundant."""
    if isinstance(entry, ListEntry):
        # Where a file also names the tests that run, removing an entry puts its test among those.
        return () if entry.names.known else (id(entry.names), entry.effect, entry.item.within, entry.item.instances)
    is_mark = entry.mechanism in _MARKS and not entry.per_job
    return (entry.file, entry.mechanism, entry.effect, entry.test) if is_mark else ()


def _groups(entries: Iterable[Entry]) -> list[list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[_place(entry)].append(entry)
    return [group for place, group in groups.items() if place and len(group) > 1]


def _widest_first(entry: Entry) -> tuple[int, float, bool, bool, int]:
    """Of two equal entries, the one that says more about its cause stays, or else the first."""
    fixed = len(re.sub(r"\.?\*|/\.\.\.$|:all$", "", entry.test)) * 2 - ("*" in entry.test)
    return fixed, -entry.where.size, not entry.note.tracker, not entry.note.reason, entry.line


def _may_be_wide(entry: Entry) -> bool:
    if entry.matching in (*_NESTED, Matching.TARGET) or _is_found_anywhere(entry):
        return True
    return entry.matching in (Matching.GLOB, *_REGEXES) and "*" in entry.test


def _paths_above(entry: Entry) -> list[str]:
    """The folders, file, class and function that hold a node. Comparing each pair of nodes would be slow."""
    joints = re.finditer(r"/|::|\[", entry.test) if entry.matching in _NESTED else ()
    paths = (entry.test[:end] for joint in joints for end in (joint.start(), joint.end()))
    return [path for path in paths if path != entry.test and Matching.BELOW.matches(path, entry.test)]


def _is_found_anywhere(entry: Entry) -> bool:
    return entry.matching in (Matching.REGEX, Matching.SUBSTRING) and entry.mechanism in _FOUND_ANYWHERE


def _takes_in(wide: Entry, entry: Entry) -> bool:
    """True if `wide` matches every name that `entry` matches."""
    pattern, name, matching = wide.test, entry.test, wide.matching
    if pattern == name or not _may_be_wide(wide):
        return False
    if matching is Matching.GLOB:  # only a `*` can stand for the other's wildcards
        return "?" not in pattern and matching.matches(pattern, name)
    if matching in _REGEXES:
        star = "*" if matching is Matching.STARRED_REGEX else ".*"
        pieces = pattern.split(star)
        if not all(_PLAIN.fullmatch(text) for text in ("".join(pieces), name.replace(star, "_"))):
            return False
        # The pieces must be there literally, since a `.` in the entry may stand for any letter.
        glob = "*".join(["", *pieces, ""] if _is_found_anywhere(wide) else pieces)
        return Matching.GLOB.matches(glob, name.replace(star, "*"))
    if matching is Matching.SUBSTRING:
        return all(re.fullmatch(r"\w+", text) for text in (pattern, name)) and pattern in name
    if matching is Matching.TARGET:
        is_recursive = "..." in name
        return matching.matches(pattern, name) and not name.endswith(":*") and (not is_recursive or "..." in pattern)
    return Matching.BELOW.matches(pattern, name)


def _stands_in(workspace: Workspace, keeper: Entry, entry: Entry) -> bool:
    if not entry.where <= keeper.where or keeper.read_when != entry.read_when:
        return False
    if not (isinstance(keeper, ListEntry) and isinstance(entry, ListEntry)):
        return _is_mark_for(workspace, keeper, entry)
    if keeper.item.offset == entry.item.offset:
        return False
    first, last = sorted((keeper, entry), key=lambda own: own.item.offset)
    is_unconditional = keeper.reach <= keeper.where
    if entry.mechanism in _READ_WHOLE and (keeper.where.is_certain or is_unconditional):
        return True
    if entry.mechanism == _RECORDS:
        return (keeper.where.is_certain or _form(first) == _form(last)) and _has_only_records(first, last)
    if entry.mechanism == _CATEGORIES and not keeper.where.is_certain:
        return False
    if keeper.where == entry.where and _are_neighbours(first, last):
        return True
    return entry.mechanism in _APPENDED and is_unconditional and _only_grows(first, last)


def _is_mark_for(workspace: Workspace, keeper: Entry, entry: Entry) -> bool:
    """Two names for one platform may differ in ways that the bot cannot see, so only the plainest cases count."""
    source = workspace.source(entry.file)
    if not source or keeper.line == entry.line:
        return False
    first, last = sorted((keeper.line, entry.line))
    lines = [line.strip() for line in source.text.split("\n")[first - 1 : last]]
    if entry.mechanism == "python-decorator":
        if not all(line.startswith(("@", "#")) for line in lines):
            return False
        # unittest ignores pytest's marks, and a decorator that makes tests may drop those below it.
        names = {re.sub(r"(?i)(\w*skip\w*|xfail)?(\(.*)?$", "", line) for line in lines if line.startswith("@")}
        return len(names) == 1 and (keeper.where == ALWAYS or (lines[0] == lines[-1] and lines[0].endswith(")")))
    return keeper.where == ALWAYS or (lines[0] == lines[-1] and not lines[0].endswith("\\"))


def _items_between(first: ListEntry, last: ListEntry) -> list[Item]:
    return [item for item in first.names.items if first.item.offset <= item.offset <= last.item.offset]


def _rest_between(first: ListEntry, last: ListEntry) -> str:
    """The text from one entry to the other, without entries and comments."""
    source = first.names.source
    lines = source.text[first.item.offset : last.item.offset].split("\n")
    for item in sorted(_items_between(first, last), key=lambda item: -len(item.text)):
        at = source.line(item.offset) - first.line
        lines[at] = lines[at].replace(item.text, "", 1)
    return _COMMENT.sub("", "\n".join(lines))


def _form(entry: ListEntry) -> str:
    """The entry's line without its name, its comment and its tracker."""
    source = entry.names.source
    line = _COMMENT.sub("", source.rest_of_line(source.line_start(entry.item.offset)))
    return "".join(line.replace(entry.test, "", 1).replace(entry.note.tracker, "").split())


def _has_only_records(first: ListEntry, last: ListEntry) -> bool:
    """True if no line between the two could overrule one of them, or begin another section."""
    source = first.names.source
    alike = {source.line(item.offset) for item in _items_between(first, last) if item.effect == first.item.effect}
    lines = enumerate(source.text.split("\n")[first.line - 1 : last.line], first.line)
    return all(number in alike or line.lstrip()[:1] in ("", "#") or line.startswith("// ") for number, line in lines)


def _are_neighbours(first: ListEntry, last: ListEntry) -> bool:
    """True if nothing but other entries and comments stands between the two."""
    rest = _rest_between(first, last)
    if first.mechanism.startswith("pytest-") and "\n" not in rest.replace("\\\n", ""):
        rest = _JOINTS.sub("", rest)
    if first.mechanism.startswith("cmake") and _form(first) == _form(last):  # as with one call on each line
        call = re.escape(_form(first).partition("(")[0])
        rest = (
            rest
            if call.lower() == "set"
            else re.sub(rf"\)\s*{call}\s*\((?:APPEND\s+{re.escape(first.names.name)}\b)?", "", rest)
        )
    is_outer_item = re.search(r"(?m)^[ \t]*-[ \t]+-[ \t]|^---", rest)  # of a YAML list that holds lists
    return not is_outer_item and bool(_SEPARATORS.fullmatch(rest))


def _only_grows(first: ListEntry, last: ListEntry) -> bool:
    """True if the variable is neither used nor set anew between the two, and no function begins or ends there."""
    name = re.escape(first.names.name)
    rest = re.sub(rf"(?im)\blist\s*\(\s*APPEND\s+{name}\b|\b{name}\+=|^\s*{name}\s*\(", "", _rest_between(first, last))
    ends_scope = r"(?im)^\s*(?:end)?(?:function|macro)\b|^\s*}|\(\)\s*{|\b(?:return|exit|include|add_subdirectory)\b"
    # A function of the project may use the variable without being given it.
    is_cmake = first.mechanism.startswith("cmake")
    calls = is_cmake and re.search(r"(?im)^\s*(?!(?:if|elseif|else|endif|message)\b)\w+\s*\(", rest)
    runs = not is_cmake and re.search(
        r"(?m)^\s*(?!(?:if|elif|else|then|fi|case|esac|shift|echo)\b)[\w./$]+(?:\s|$)", rest
    )
    return not (re.search(rf"\b{name}\b", rest) or re.search(ends_scope, rest) or calls or runs)
