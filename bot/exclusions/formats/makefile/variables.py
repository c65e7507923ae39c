"""A variable in a test's own Makefile that names the machines on which shared rules skip it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.terms import platforms_of_value
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.makefile import tests
from bot.exclusions.formats.makefile.tests import Assignment, Lookup
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, ResolvedTest, cannot_split, messages
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.text import Note, SourceText, Span
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import Platform

_ID = "makefile-unsupported"
_VALUE = re.compile(r"\$[({][^)}]*[)}]|[^\s,\\]+")
_NAMES_A_GPU = re.compile(r"(?i)gpu|gfx|arch")
_MAX_NEIGHBOURS = 200

_message = messages("makefile")


@dataclass(frozen=True, kw_only=True)
class Value(Entry):
    source: SourceText
    assignment: Assignment
    span: Span


def _meaning(value: str) -> Truth:
    return Truth.on(platforms_of_value(value.partition(":")[0])) or Truth.unknown(value)


def _in_effect(workspace: Workspace, path: str, lookup: Lookup) -> list[Assignment]:
    """The assignments whose values the variable may have when the rules are read."""
    found: list[Assignment] = []
    makefile = workspace.parsed(tests.parse, path)
    for own in makefile.assignments if makefile else ():
        if own.variable == lookup.variable and own.span[0] < lookup.offset and not (own.operator == "?=" and found):
            found = [*found, own] if own.operator == "+=" or own.conditions else [own]
    return found


def _neighbours(workspace: Workspace, variable: str) -> list[str]:
    """The lines in which the repository's Makefiles set the variable."""
    paths = workspace.search([variable], workspace.learned(tests.makefiles))[:_MAX_NEIGHBOURS]
    line = re.compile(rf"(?m)^{variable}[ \t]*:?=[^#\r\n]*")
    return [own for source in workspace.sources(paths) for own in line.findall(source.text)]


def _spelt(workspace: Workspace, lookup: Lookup, asked: Platform) -> list[str]:
    """The values for a platform: the one that other tests use, or else the names of its architectures."""
    lines = workspace.learned(_neighbours, lookup.variable)
    used = [value for line in lines for value in re.findall(r"[\w.-]+", line.partition("=")[2])]
    meanings = {value: own_words.named(_meaning(value), workspace.own_words).certain for value in used}
    chips = any(own.gpu != own.vendor for platforms in meanings.values() for own in platforms)
    if asked.gpu != asked.vendor and (chips or (not any(meanings.values()) and _NAMES_A_GPU.search(lookup.machine))):
        return list(asked.architectures)
    return sorted((value for value in meanings if meanings[value].covers(asked)), key=lambda v: meanings[v].size)[:1]


def _with(workspace: Workspace, source: SourceText, lookup: Lookup, values: list[str], note: str) -> dict[str, str]:
    earlier, lines = _in_effect(workspace, source.path, lookup), workspace.learned(_neighbours, lookup.variable)
    last = earlier[-1] if earlier else None
    if last and not last.conditions and (old := source.text[slice(*last.value)]):
        joint, end = "," if "," in old and not lookup.by_word else " ", last.value[1]
        comment = comment_above(source, last.span[0], values[0], note)
        return {source.path: source.spliced(*comment, (end, end, joint + joint.join(values)))}
    joint = "," if not lookup.by_word and any("," in line for line in lines) else " "
    head = f"{lookup.variable} +=" if last else lines[0].partition("=")[0] + "=" if lines else f"{lookup.variable} ="
    new = [*([f"# {values[0]}: {note}"] if note else []), f"{head} {joint.join(values)}"]
    top = next(iter(source.comments_above(lookup.offset)), (lookup.offset,))[0]
    return {source.path: source.spliced(source.lines_before(top, new))}


class Variables(Mechanism[Value]):
    ids = (_ID,)
    finder = tests.MakefileFinder()

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return [path for path in subject.files() if path.endswith("/Makefile")]
        return workspace.search(tests.SKIP_WORDS, workspace.learned(tests.makefiles))

    def read(self, workspace: Workspace, path: str) -> Iterator[Value]:
        lookups = tests.lookups(workspace, path)
        assignments = dict.fromkeys(own for lookup in lookups for own in _in_effect(workspace, path, lookup))
        for source, own in ((source, own) for own in assignments for source in workspace.sources([path])):
            for value in _VALUE.finditer(source.text, *own.value):
                where, note = _meaning(value[0]), named_note(source, own.span[0], value[0])
                yield Value(
                    test=folder_of(path)[:-1],
                    where=where & Truth.unknown(" and ".join(own.conditions)) if own.conditions else where,
                    mechanism=_ID,
                    file=path,
                    line=source.line(value.start()),
                    note=note if str(note) else Note.read(source.rest_of_line(own.span[1])),
                    what=own.variable,
                    source=source,
                    assignment=own,
                    span=value.span(),
                )

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        for source in workspace.sources([] if goal.subject.is_pattern else list(self.files(workspace, goal.subject))):
            present = {
                source.text[slice(*entry.span)] for entry in self.read(workspace, source.path) if entry.where.certain
            }
            for lookup in tests.lookups(workspace, source.path):
                spelt = dict.fromkeys(value for asked in goal.platforms for value in _spelt(workspace, lookup, asked))
                if values := [value for value in spelt if value not in present] or list(spelt):
                    apply = partial(_with, workspace, source, lookup, values, str(goal.note))
                    how = _message("added", values=values, variable=lookup.variable, rules=lookup.rules)
                    yield Candidate(_ID, source.path, Truth.union(map(_meaning, values)), apply, how)

    def remove(self, workspace: Workspace, entry: Value, goal: Goal) -> Candidate:
        source, own, (start, end) = entry.source, entry.assignment, entry.span
        if all(one.gpu != one.vendor for one in entry.where.possible) and not entry.where <= goal.platforms:
            raise cannot_split(entry, goal)
        spans = [value.span() for value in _VALUE.finditer(source.text, *own.value)]
        at, value = spans.index(entry.span), source.text[start:end]
        if len(spans) == 1:
            cut = source.without_lines(*own.span)
        else:
            cut = (spans[at - 1][1], end, "") if at else (start, spans[1][0], "")
        text = source.spliced(*without_comment_above(source, own.span[0], value), cut)
        how = _message("removed", value=value, variable=own.variable)
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how)


MECHANISM = Variables()
