"""The entries of a C++ file: skips in its tests, `#if` around them, and marks in their heads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.exclusions.conditions.expression import Not
from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.discovery import gtest
from bot.exclusions.discovery.gtest import DISABLED, MAYBE
from bot.exclusions.formats.cpp_skip import heads, removal
from bot.exclusions.formats.cpp_skip.bodies import Body, Kind, bodies_in
from bot.exclusions.formats.cpp_skip.meaning import Interpreter, Meaning, meanings_of
from bot.exclusions.formats.cpp_skip.reading import Guard, Skip, branch_guard, is_message, skips_in
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.writing import DEFAULT_MESSAGE, MARK
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Entry
from bot.exclusions.model import Effect
from bot.exclusions.syntax.cpp import Branch, string_value
from bot.exclusions.syntax.cpp_outline import outline_of
from bot.exclusions.syntax.text import Note, SourceText, Splice
from bot.exclusions.workspace import Workspace

ID = "cpp-skip"


@dataclass(frozen=True, kw_only=True)
class BodySkip(Entry):
    body: Body
    guards: tuple[Guard, ...] = ()  # those that are written in this file
    skip: Skip | None = None
    branch: Branch | None = None  # the `#if` around the whole test
    splices: tuple[Splice, ...] = ()  # remove a mark in the test's head or a `MAYBE_` macro
    is_instance: bool = False
    is_vague: bool = False
    is_variadic: bool = False
    has_requirement: bool = False  # the same statement also skips the test where it cannot run
    shared_with: tuple[str, ...] = ()  # the other tests in its `#if`
    obstacle: str = ""  # the message that says why a person must remove it


def _note(body: Body, skip: Skip) -> Note:
    code, source = body.code, body.source
    arguments = [code.text(span) for span in skip.call.arguments] if skip.call else []
    text = " ".join([*filter(is_message, arguments), code.text((skip.call.end, skip.span[1]))]) if skip.call else ""
    message = string_value(text if skip.call else code.text(skip.span)).strip()
    message = message[mark.end() :] if (mark := MARK.match(message)) else message
    if message and message != DEFAULT_MESSAGE:
        return Note.read(message.replace("%%", "%"))
    starts = [parent.span for parent in skip.parents[1:]]
    spans = (skip.span, *reversed(starts), removal.extent(body, skip)[0])
    comments = next(filter(None, (removal.comments_of(source, span) for span in spans)), [])
    remark = source.rest_of_line(skip.span[1]).partition("//")[2].strip().removeprefix("Skipped: ")
    return Note.read(source.words(comments, "//") or ("" if remark == DEFAULT_MESSAGE else remark))


def _entries(plain: BodySkip, meanings: Sequence[Meaning]) -> Iterator[BodySkip]:
    for meaning in meanings:
        entry = replace(plain, test=meaning.instance or plain.test, is_instance=bool(meaning.instance))
        if meaning.disabled:
            is_mixed = meaning.has_requirement or len(meanings) > 1
            yield replace(
                entry,
                where=meaning.disabled,
                is_vague=meaning.is_vague and not meaning.disabled.is_certain,
                has_requirement=is_mixed,
            )
        if meaning.needed:
            yield replace(entry, where=meaning.needed, effect=Effect.REQUIREMENT)


def _in_head(plain: BodySkip, scope: Scope) -> Iterator[BodySkip]:
    for mark in heads.marks(scope):
        note = Note.read(plain.body.source.words([*mark.comments], "//").removeprefix(heads.NOTE_ABOVE))
        entry = replace(plain, effect=mark.effect, what=mark.what, splices=mark.splices, guards=mark.guards, note=note)
        yield from _entries(entry, Interpreter(scope).of_guards(mark.guards)) if mark.guards else [entry]


def _maybe(plain: BodySkip, scope: Scope) -> Iterator[BodySkip]:
    """The idiom in which an `#if` defines `MAYBE_Name` as `DISABLED_Name` or as `Name`."""
    body, source = plain.body, plain.body.source
    used = re.compile(rf"\b{MAYBE}\w+").search(body.code.masked, body.start, body.braces[0])
    macros = outline_of(source).macros.get(used[0], []) if used else []
    for macro in macros:
        branches = body.code.branches_around(macro.start)
        if used and branches and macro.body.startswith(DISABLED):
            chain, guard = branches[-1].chain, branch_guard(body.code, branches[-1])
            span = chain[0].start, chain[-1].end
            lines = [own for own in body.code.directives if span[0] <= own.start < span[1]]
            is_alone = len(lines) == len(chain) + len(macros) == 5 and not body.code.masked[slice(*span)].strip()
            is_alone = is_alone and len(re.findall(rf"\b{used[0]}\b", body.code.masked)) == 1
            comments = removal.comments_of(source, span)
            cuts = (source.without_lines(*own) for own in (*comments, span))
            entry = replace(
                plain,
                line=source.line(macro.start),
                note=Note.read(source.words(comments or source.comments_above(macro.start, "//"), "//")),
                what=used[0],
                guards=(guard,),
                splices=(*cuts, (used.start(), used.start() + len(MAYBE), "")) if is_alone else (),
            )
            yield from _entries(entry, Interpreter(scope).of_guards([guard]))


def _of_body(workspace: Workspace, body: Body, bodies: Sequence[Body]) -> Iterator[BodySkip]:
    source, code, scope = body.source, body.code, Scope(workspace, body)
    matching = Matching.GLOB if body.kind is Kind.SET_UP else Matching.EXACT
    line = source.line(body.start)
    plain = BodySkip(
        test=body.test, where=ALWAYS, mechanism=ID, file=source.path, line=line, matching=matching, body=body
    )
    # A test may have one definition in each branch of an `#if`. Only the branches around them all leave it out.
    twins = [own for own in bodies if own.test == body.test and own.kind is not Kind.SET_UP] or [body]
    around = code.branches_around(body.start)
    heads_alone = (own.call.start for own in gtest.FINDER.find_in(workspace, source.path, body.test)) if around else ()
    starts = {*(own.start for own in twins), *heads_alone}  # the definitions may share one body after the `#endif`
    shared = [branch for branch in around if all(branch in code.branches_around(start) for start in starts)]
    apart = tuple(
        branch_guard(code, branch) for branch in around if branch not in shared and body.braces[0] < branch.span[1]
    )
    for skip in skips_in(scope):
        meanings = meanings_of(scope, replace(skip, guards=(*apart, *skip.guards)))
        if any(own.disabled or own.needed for own in meanings):
            macros = scope.macros(skip.call.name) if skip.call else []
            entry = replace(
                plain,
                line=source.line(skip.span[0]),
                note=_note(body, skip),
                what=re.split(r"[^\w:]", code.text(skip.span))[0],
                guards=skip.guards,
                skip=skip,
                is_variadic=any("..." in (macro.parameters or ()) for macro in macros),
                obstacle="tangled" if apart and not skip.guards and not skip.inner else "",
            )
            yield from _entries(entry, meanings)
    for branch in shared if body == twins[0] and body.kind is not Kind.SET_UP else ():
        guard = branch_guard(code, branch)
        guard, opening = guard._replace(condition=Not(guard.condition)), branch.chain[branch.at]
        inside = (own for own in bodies if own not in twins and branch in code.branches_around(own.start))
        entry = replace(
            plain,
            line=source.line(opening.start),
            note=Note.read(source.words(removal.comments_of(source, (opening.start, opening.end)), "//")),
            what=code.text((opening.start, opening.end)),
            guards=(guard,),
            branch=branch,
            shared_with=tuple(dict.fromkeys(own.test for own in inside)),
        )
        yield from _entries(entry, Interpreter(scope).of_guards([guard], wraps=True))
    yield from _in_head(plain, scope)
    if body.kind is Kind.GTEST and MAYBE in source.text:
        yield from _maybe(plain, scope)


def _read(workspace: Workspace, source: SourceText) -> list[BodySkip]:
    bodies = bodies_in(workspace, source.path)
    return [entry for body in bodies for entry in _of_body(workspace, body, bodies)]


def entries_in(workspace: Workspace, path: str) -> list[BodySkip]:
    return workspace.interpreted(_read, path) or []
