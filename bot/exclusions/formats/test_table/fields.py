"""Reads a table of tests as a list of the records that have a field such as `off_on_rocm=True`."""

import re
from collections.abc import Iterator
from functools import partial

from bot.exclusions.conditions.terms import platforms_of_name
from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.discovery.definition import Definition, Finder
from bot.exclusions.formats.test_table import matrices
from bot.exclusions.formats.test_table.records import Field, Record, tables
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, reach_of
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Candidate, Goal, Rejection, ResolvedTest
from bot.exclusions.syntax.brackets import named_note
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import PlatformSet
from bot.testnames import Framework, TestId

_FILES = ("*.py", "*.yaml", "*.yml")
_VERBS = ("skip", "skipped", "disable", "disabled", "off")
_KEY = re.compile(rf"(?:is_)?(?:{'|'.join(_VERBS)})(?:[_-](?P<after>[\w-]+))?|(?P<before>\w+)_(?:skip|disabled)")
_SET = re.compile(r"""\b([\w-]*(?:skip|disable|off)[\w-]*)["']?(?:=|: )[Tt]rue\b""")
_LITERALS = (
    *(f"{verb}{end}" for verb in _VERBS for end in ("=True", '": True', "': True", ": true", ": True")),
    *(f"{verb}_{word}" for verb in ("skip", "disable", "disabled", "off") for word in ("on_", "rocm", "cuda", "gfx")),
)


def _where(key: str) -> Truth:
    """Nowhere for a field such as `skip_gradcheck`, which skips a part of the test."""
    if not (found := _KEY.fullmatch(key)):
        return NEVER
    rest = re.sub(r"(^|[_-])tests?$", "", found["after"] or found["before"] or "")
    return Truth.on(platforms_of_name(rest, prefixed=False)) if rest else ALWAYS


def _has_field(source: SourceText) -> bool:
    is_for_tests = "test" in source.path.lower() and not source.path.startswith(".github/workflows/")
    return is_for_tests and any(map(_where, {*_SET.findall(source.text)}))


def _holding(workspace: Workspace, literals: tuple[str, ...]) -> list[str]:
    paths = [path for path in workspace.select(*_FILES) if "test" in path.lower() and not is_vendored(path)]
    return [source.path for source in workspace.sources(workspace.search(literals, paths)) if _has_field(source)]


def _search(workspace: Workspace) -> list[str]:
    return _holding(workspace, _LITERALS)


def _note(source: SourceText, record: Record, field: Field) -> Note:
    above = source.comments_above(field.span[0]) if source.starts_line(field.span[0]) else []
    return Note.read(source.words(above)) if above else named_note(source, record.start, record.name)


def _add(record: Record, text: str, _: str, note: str) -> str | None:
    return record.add(text, note)


def _list(source: SourceText, table: list[Record], reach: Truth, *, has_others: bool) -> NameList | None:
    marked = [(record, field) for record in table for field in record.fields if field.is_set and _where(field.key)]
    # Records with one name are the blocks of a parameter matrix, and no tests.
    if not marked or len({record.name for record in table}) != len(table) or (len(table) == 1 and not has_others):
        return None
    if not all(reach & _where(field.key) for _, field in marked):
        reach = ALWAYS  # a table in `h100.py` that has a field for ROCm is run there too
    items = [
        Item(record.name, reach & _where(field.key), field.span[0], _note(source, record, field), field.remove)
        for record, field in marked
    ]
    models = {field.key: source.text[slice(*field.span)] for _, field in marked}

    def slots(_: PlatformSet, name: str) -> Iterator[Slot]:
        for record in (record for record in table if record.name == name):
            for key, text in models.items():
                # A field that is set already is offered too, so that the planner reports it as a duplicate.
                if all(field.key != key or field.is_set for field in record.fields):
                    yield Slot(reach & _where(key), partial(_add, record, text), text)

    known = frozenset(record.name for record in table)
    return NameList(source, "", "table-field", Matching.EXACT, reach, items, slots, known=known, action="field_set")


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    found = list(tables(source)) if _has_field(source) else []
    reach, has_others = reach_of(workspace, source.path), any(table[1:] for table in found)
    return [names for table in found if (names := _list(source, table, reach, has_others=has_others))]


class _Records(Finder):
    framework = Framework.UNKNOWN

    def find(self, workspace: Workspace, name: str) -> Iterator[Definition]:
        for path in workspace.learned(_holding, (name,)) if re.fullmatch(r"[\w.-]+", name) else ():
            if any(name in names.known for names in workspace.interpreted(_read, path) or []):
                yield Definition(TestId(self.framework, path, (name,)), name, path)


class _Tables(ListMechanism):
    finder = _Records()

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> list[str]:
        if not subject or subject.is_pattern:
            return workspace.learned(_search)
        return workspace.learned(_holding, (subject.name,)) if re.fullmatch(r"[\w.-]+", subject.name) else []

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate | Rejection]:
        offers = list(super().add(workspace, goal))
        if not offers and not goal.subject.definitions and (refused := matrices.refusal(workspace, goal.subject)):
            raise refused
        return iter(offers)


MECHANISM = _Tables(("table-field",), "table", _FILES, _search, _read)
