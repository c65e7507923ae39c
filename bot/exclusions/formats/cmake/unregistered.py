"""A test whose registration is under `if(NOT WIN32)` or the like, or is commented out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bot.exclusions.conditions.cmake import CMAKE
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import And, Expr, Not
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery import ctest
from bot.exclusions.discovery.cmake_project import cmake_files, commands_of
from bot.exclusions.discovery.cmake_reading.folder import LIST_FILE, Registration, read_folder
from bot.exclusions.discovery.cmake_reading.names import likely_folders
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.formats.cmake.guards import condition_of, guards
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, PlanRefused, ResolvedTest, messages
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax.cmake import Block, Command, commands
from bot.exclusions.syntax.text import Note, SourceText, Splice, Unreadable
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework, Shape, shape

_ID = "cmake-registration"
_REGISTERS = re.compile(r"(?!set_|get_|gtest_|enable_)\w*test\w*")
_BUILDS = re.compile(r"\w*add_executable|target_\w+|set_target_properties")
_COMMENTED = re.compile(
    rf"(?mi)^[ \t]*(#+ ?)[ \t]*(?:{_REGISTERS.pattern}|{_BUILDS.pattern}|set_tests_properties)"
    r" ?\((?>[^()#\n]|\n[ \t]*#+(?!#)){1,2000}+\)[ \t]*(#.*)?\r?$"
)
_NEGATION = re.compile(r"(?i)\bif\s*\([^#]{0,200}?\bNOT\b")

_message = messages("cmake")


@dataclass(frozen=True, kw_only=True)
class Unregistered(Entry):
    source: SourceText
    splices: tuple[Splice, ...]  # they register the test again; there are none where that is not safe


def _parts(block: Block) -> tuple[Expr, ...]:
    condition = condition_of(block.opener)
    return condition.parts if isinstance(condition, And) else (condition,)


def _negated(workspace: Workspace, block: Block) -> dict[Expr, Truth]:
    """The platforms that a plain `if` keeps out. With an `else`, each platform may have tests of its own."""
    if block.opener.name != "if" or not block.closer or block.closer.name != "endif" or "NOT" not in block.opener.words:
        return {}
    loops = {own.opener.values[0] for own in block.opener.blocks if own.opener.name == "foreach" and own.opener.values}
    if loops & {*re.findall(r"\w+", " ".join(block.opener.words))}:
        return {}  # it chooses which of a loop's values get a test, on every machine alike
    terms = guards(workspace, block.opener.source.path)
    found = {part: evaluate(part.operand, terms) for part in _parts(block) if isinstance(part, Not)}
    # `NOT UNIX` names the only platform of a test, and not one on which it fails.
    return {
        part: where
        for part, where in found.items()
        if where and where.is_certain and "UNIX" not in CMAKE.render(part) and where != ALWAYS
    }


def _words(test: Registration) -> set[str]:
    """The test's name and the words of its command, among which is its program."""
    return {test.name, *(word for own in test.arguments for word in re.findall(r"[\w.+-]+", own))}


def _serves(command: Command, words: set[str]) -> bool:
    """True for a command that only builds or describes the test or the program that one of the words names."""
    if command.name == "set_tests_properties":
        return command.values[1:2] == ["PROPERTIES"] and command.values[0] in words
    named = command.values[1:2] if command.values[:1] == ["NAME"] else command.values[:1]
    return bool(_BUILDS.fullmatch(command.name) and words & {*named, *(f"{own}.exe" for own in named)})


def _is_alone(workspace: Workspace, block: Block, test: Registration) -> bool:
    """True if the block holds only this test and its program, and no other `if` may keep that from being built."""
    words = _words(test)
    is_only_test = all(own is test.site or _serves(own, words) for own in block.children)
    builds = (own for own in commands_of(workspace, test.site.source.path) if "add_executable" in own.name)
    elsewhere = (own for own in builds if own not in block.children)
    is_built = not any(own.blocks and not own.function and _serves(own, words) for own in elsewhere)
    return is_only_test and is_built and test.site in block.children


def _calls(workspace: Workspace, path: str) -> list[Command]:
    return [own for own in commands_of(workspace, path) if not own.function and _REGISTERS.fullmatch(own.name)]


def _without(block: Block, part: Expr) -> tuple[Splice, ...]:
    opener, closer, source = block.opener, block.closer or block.opener, block.opener.source
    if kept := tuple(other for other in _parts(block) if other != part):
        return ((opener.brackets.open, opener.brackets.close, CMAKE.render(And(kept))),)
    inside = source.text[opener.end : closer.start]
    if not all(source.starts_line(own.start) for own in (opener, closer, *block.children)) or re.search(
        r'"[^"]*\n|\[=*\[', inside
    ):
        return ()
    step = len(source.indent(block.children[0].start)) - len(source.indent(opener.start))
    starts = source.line_starts[source.line(opener.end) : source.line(closer.start) - 1]
    dedents = [(at, at + min(max(step, 0), len(source.indent(at))), "") for at in starts]
    return (source.without_lines(opener.start, opener.end), *dedents, source.without_lines(closer.start, closer.end))


def _guarded(workspace: Workspace, source: SourceText) -> Iterator[Unregistered]:
    calls = _calls(workspace, source.path)
    guarded = {ctest.name_of(call) for call in calls if any(_negated(workspace, block) for block in call.blocks)}
    if not guarded:
        return
    folder = read_folder(workspace, source.path, (call for call in calls if ctest.name_of(call) not in guarded))
    by_name: dict[str, dict[Command, Registration]] = {}
    for test in folder.tests:
        by_name.setdefault(test.name, {})[test.site] = test
    for name, (test, *others) in ((name, own.values()) for name, own in by_name.items() if HOLE not in name):
        for block in test.site.blocks if not others and test.site.source.path == source.path else ():
            for part, where in _negated(workspace, block).items():
                is_safe = len(folder.names_from(test.site)) == 1 and _is_alone(workspace, block, test)
                yield Unregistered(
                    test=name,
                    where=where,
                    mechanism=_ID,
                    file=source.path,
                    line=source.line(block.start),
                    note=test.site.note,
                    what=f"if({CMAKE.render(part)})",
                    is_intended=True,
                    source=source,
                    splices=_without(block, part) if is_safe else (),
                )


def _marks(source: SourceText, call: re.Match[str]) -> tuple[Splice, ...]:
    """The splices that take the comment marks off a call's lines. There are none if it would not parse."""
    if "${" in call[0] and "\n" in call[0]:
        return ()  # the commands that set its variables may be commented out too
    mark = re.compile(rf"(?m)^[ \t]*({re.escape(call[1])}|#+)")
    cuts = tuple((*own.span(1), "") for own in mark.finditer(source.text, call.start(), call.end()))
    try:
        return cuts if commands(SourceText("", mark.sub("", call[0]) + "\n")) else ()
    except Unreadable:
        return ()


def _commented(workspace: Workspace, source: SourceText) -> Iterator[Unregistered]:
    """Reads the file as if such lines were live, to learn the names that they would give."""
    marks = {
        source.line(own.start()): cuts for own in _COMMENTED.finditer(source.text) if (cuts := _marks(source, own))
    }
    if not marks or "test" not in source.text.lower() or not commands_of(workspace, source.path):
        return
    text = source.spliced(*(cut for cuts in marks.values() for cut in cuts))
    # A line inside a string or a long comment may break the revived text, which says nothing about the real file.
    revived = replace(workspace.after({source.path: text}), unreadable={})
    calls = _calls(revived, source.path)
    named = {ctest.name_of(call) for call in calls if call.source.line(call.start) in marks}
    # A live call with a computed name may register the same test.
    others = (call for call in calls if ctest.name_of(call) not in named and "${" not in ctest.name_of(call))
    folder = read_folder(revived, source.path, others)
    live = {test.name for test in folder.tests if test.site.source.line(test.site.start) not in marks}
    for test in {test.name: test for test in folder.tests}.values():
        line = test.site.source.line(test.site.start)
        if test.site.source.path == source.path and line in marks and test.name not in live and HOLE not in test.name:
            is_safe = len(folder.names_from(test.site)) == 1 and ctest.program_sources(revived, test, folder)
            own_lines = (
                own.source.line(own.start) for own in commands_of(revived, source.path) if _serves(own, _words(test))
            )
            cuts = tuple(cut for number in {line, *own_lines} for cut in marks.get(number, ()))
            trailing = test.site.source.rest_of_line(test.site.end).strip()
            yield Unregistered(
                test=test.name,
                where=ALWAYS,
                mechanism=_ID,
                file=source.path,
                line=line,
                note=Note.read(trailing),
                what="#",
                source=source,
                splices=cuts if is_safe else (),
            )


def _read(workspace: Workspace, source: SourceText) -> list[Unregistered]:
    guarded = _guarded(workspace, source) if _NEGATION.search(source.text) else ()
    return [*guarded, *_commented(workspace, source)]


class Registrations(Mechanism[Unregistered]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject and (subject.definitions or shape(subject.name) is Shape.CASE):
            return subject.files(Framework.CTEST)
        paths = workspace.learned(likely_folders, subject.name) if subject else workspace.learned(cmake_files)
        return workspace.search(["test", "TEST"], paths)

    def read(self, workspace: Workspace, path: str) -> Iterable[Unregistered]:
        return (workspace.interpreted(_read, path) or ()) if path.rpartition("/")[2] == LIST_FILE else ()

    def add(self, workspace: Workspace, goal: Goal) -> Iterable[Candidate]:
        return ()

    def remove(self, workspace: Workspace, entry: Unregistered, goal: Goal) -> Candidate:
        if not entry.splices or not entry.where <= goal.platforms:
            raise PlanRefused(RefusalKind.UNSUPPORTED, _message("not_registered", entry=entry))
        text, how = entry.source.spliced(*entry.splices), _message("registered", entry=entry)
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how)
