"""Which entries another one makes unnecessary, for every job that reads them.

Equal platforms do not show that. Two commands of one script, or two keys of one dict, may each be for another job. So
both entries must be in one list, and in a part of it that is read whenever the other part is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.lists.mechanism import ListEntry
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Entry
from bot.exclusions.workspace import Workspace

MAX_RIVALS = 20  # that are tried for one entry

# Whoever reads such a list takes all of it, so an entry's own condition is all that matters.
_READ_WHOLE = ("hip-json", "hip-json-cpp", "json-list", "json-list-cpp", "text-list")
# Variables that statement after statement appends to.
_APPENDED = ("cmake-skip-list", "cmake-gtest-filter", "shell-array")
# Marks on a test's definition, each of which works by itself.
_MARKS = ("lit-unsupported", "lit-xfail", "python-decorator")
# Each line has all of its own fields.
_RECORDS = ("expectations-file", "bazel-target-pattern")

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#(?!\s*(?:if|el|endif)).*$")
_SEPARATORS = re.compile(r"""[\s"',:|\\^$-]*""")
_PLAIN = re.compile(r"[\w./: -]+")
_REGEXES = (Matching.REGEX, Matching.WHOLE_REGEX, Matching.STARRED_REGEX)


def redundant(workspace: Workspace, entries: Iterable[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Each unnecessary entry, with the one that does its work. No entry is on both sides."""
    for group in _groups(entries):
        keepers: dict[str, list[Entry]] = defaultdict(list)
        wide: list[Entry] = []
        for entry in sorted(group, key=_widest_first):
            rivals = [*keepers[entry.test][-MAX_RIVALS:], *(other for other in wide if _takes_in(other, entry))]
            keeper = next((other for other in rivals if _stands_in(workspace, other, entry, group)), None)
            if keeper and not entry.is_intended:
                yield entry, keeper
            else:
                keepers[entry.test].append(entry)
                wide += [entry] if _may_be_wide(entry) else []


def has_keeper(workspace: Workspace, entry: Entry, staying: Sequence[Entry], everything: Sequence[Entry]) -> bool:
    """True if one of the entries that stay does the work of this one."""
    place = _place(entry)
    rivals = (other for other in staying if other.test == entry.test or _takes_in(other, entry))
    group = [other for other in everything if _place(other) == place]
    return bool(place) and any(
        _place(other) == place and _stands_in(workspace, other, entry, group) for other in rivals
    )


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
    if entry.matching in (Matching.GLOB, Matching.STARRED_REGEX, Matching.WHOLE_REGEX):
        return "*" in entry.test
    return entry.matching is not Matching.EXACT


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
        glob = "*".join(["", *pieces, ""] if matching is Matching.REGEX else pieces)
        return Matching.GLOB.matches(glob, name.replace(star, "*"))
    if matching is Matching.SUBSTRING:
        return all(re.fullmatch(r"\w+", text) for text in (pattern, name)) and pattern in name
    if matching is Matching.TARGET:
        is_recursive = "..." in name
        return matching.matches(pattern, name) and not name.endswith(":*") and (not is_recursive or "..." in pattern)
    return Matching.BELOW.matches(pattern, name)


def _stands_in(workspace: Workspace, keeper: Entry, entry: Entry, group: Sequence[Entry]) -> bool:
    if not entry.where <= keeper.where or keeper.read_when != entry.read_when:
        return False
    if not (isinstance(keeper, ListEntry) and isinstance(entry, ListEntry)):
        return _is_mark_for(workspace, keeper, entry)
    if keeper.item.offset == entry.item.offset:
        return False
    first, last = sorted((keeper, entry), key=lambda own: own.item.offset)
    between = [own for own in group if isinstance(own, ListEntry) and first.line <= own.line <= last.line]
    if entry.mechanism in _READ_WHOLE and (keeper.where.is_certain or keeper.reach <= keeper.where):
        return not re.search(r"(?m)^\s*[!\[]", _text_between(first, last))  # an exception, or another section
    if keeper.where == entry.where and _are_neighbours(first, last, between):
        return True
    return entry.mechanism in _APPENDED and keeper.reach <= keeper.where and _only_grows(first, last, between)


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


def _text_between(first: ListEntry, last: ListEntry) -> str:
    return first.names.source.text[first.item.offset : last.item.offset]


def _without_entries(text: str, entries: Iterable[Entry]) -> str:
    for test in sorted({entry.test for entry in entries}, key=len, reverse=True):
        text = text.replace(test, "")
    return text


def _are_neighbours(first: ListEntry, last: ListEntry, between: Sequence[ListEntry]) -> bool:
    """True if nothing but other entries and comments stands between the two."""
    text = _COMMENT.sub("", _text_between(first, last))
    is_new_item = re.search(r"(?m)^[ \t]*-[ \t]+-|^[ \t]*---", text)  # of an outer YAML list
    if not is_new_item and _SEPARATORS.fullmatch(_without_entries(text, between)):
        return True
    if first.mechanism not in _RECORDS and not first.mechanism.startswith("cmake"):
        return False
    lines = _COMMENT.sub("", "\n".join(first.names.source.text.split("\n")[first.line - 1 : last.line])).split("\n")
    forms = {"".join(_without_entries(line, between).split()) for line in lines} - {""}
    is_command = first.mechanism == "bazel-target-pattern" and any(re.search(r"\w", form) for form in forms)
    return len(forms) == 1 and not is_command and not any(form.lower().startswith("set(") for form in forms)


def _only_grows(first: ListEntry, last: ListEntry, between: Sequence[ListEntry]) -> bool:
    """True if the variable is neither used nor set anew between the two, and no function begins or ends there."""
    name = re.escape(first.names.name)
    text = _COMMENT.sub("", _text_between(first, last))
    appends = rf"(?i)\blist\s*\(\s*APPEND\s+{name}\b|\b{name}\+=|^\s*{name}\s*\("
    rest = re.sub(appends, "", _without_entries(text, between), flags=re.MULTILINE)
    ends_scope = r"(?im)^\s*(?:end)?(?:function|macro)\b|^\s*}|\(\)\s*{|\b(?:return|exit|include|add_subdirectory)\b"
    uses_filter = first.mechanism == "cmake-gtest-filter" and re.search(r"(?i)filter|test", rest.replace("_TEST", ""))
    return not (re.search(rf"\b{name}\b", rest) or re.search(ends_scope, rest) or uses_filter)
