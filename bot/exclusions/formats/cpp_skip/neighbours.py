"""The skips near a test, and which of their words the test can use too."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from bot.exclusions.formats.cpp_skip.bodies import Kind, bodies_in
from bot.exclusions.formats.cpp_skip.reading import Skip, skips_in
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.syntax.cpp import STRING, SUFFIXES, code_of
from bot.exclusions.syntax.cpp_statements import call_in
from bot.exclusions.workspace import Workspace, folder_of, shared_folder

MAX_NEAR = 400  # files that are searched
MAX_FILES = 12  # whose skips are read
MAX_EXAMPLES = 200

_NAME = re.compile(r"(?<![\w.>:])(?:this->)?((?:::)?[A-Za-z_]\w*(?:::\w+)*)")
_ALWAYS_KNOWN = re.compile(r"true|false|nullptr|NULL|(?:::)?testing::.*|std::string(?:::npos)?")
_PREPARES = re.compile(r"(?i)init|set_?up")


class Example(NamedTuple):
    scope: Scope
    skip: Skip


def _near(workspace: Workspace, path: str) -> list[str]:
    """The other sources of the test's folder and of those beside it, the nearest first."""
    parent = folder_of(folder_of(path)[:-1])
    root = parent if "test" in parent.lower() else folder_of(path)
    paths = [own for own in workspace.select(*(f"*{end}" for end in SUFFIXES)) if own.startswith(root) and own != path]
    return sorted(paths, key=lambda own: (-len(shared_folder([own, path])), own.count("/"), own))[:MAX_NEAR]


class Neighbours:
    def __init__(self, scope: Scope, words: re.Pattern[str]) -> None:
        self.scope, self._words = scope, words

    @cached_property
    def files(self) -> list[str]:
        """The near files with a skip or an `#if`. Those that name the asked platform beside it come first."""
        workspace, near = self.scope.workspace, _near(self.scope.workspace, self.scope.body.source.path)
        holding = {*workspace.search(["SKIP", "Skip", "skip", "KNOWN_FAIL", "NOT RUN", "#if"], near)}

        def interest(text: str) -> tuple[bool, bool, bool]:
            skips = list(re.finditer(r"(?i)skip|known_fail|not run", text))[:50]
            is_apt = any(self._words.search(text, max(0, own.start() - 200), own.end() + 100) for own in skips)
            return is_apt, any(map(self._words.search, re.findall(r"#\s*(?:el)?if.*", text))), bool(skips)

        sources = workspace.sources([path for path in near if path in holding])
        return [own.path for own in sorted(sources, key=lambda own: interest(own.text), reverse=True)[:MAX_FILES]]

    def examples(self, paths: list[str]) -> list[Example]:
        workspace, is_main = self.scope.workspace, self.scope.body.kind is Kind.MAIN
        kinds = (Kind.GTEST, Kind.SET_UP) if self.scope.body.kind is Kind.GTEST else (self.scope.body.kind,)
        bodies = (body for path in paths for body in bodies_in(workspace, path) if body.kind in kinds)
        scopes = (Scope(workspace, body) for body in bodies)
        found = [
            Example(scope, skip) for scope in scopes for skip in skips_in(scope) if not (is_main and skip.is_silent)
        ]
        # The same skip is often repeated in many tests, and one of each is enough.
        distinct = {self._key(example): example for example in reversed(found)}
        return list(distinct.values())[::-1][:MAX_EXAMPLES]

    def _key(self, example: Example) -> tuple[object, ...]:
        skip, body = example.skip, example.scope.body
        call = body.code.text(skip.span) if skip.call else ""
        return body.source.path, body.fixture, skip.guards, call


def inlined(text: str, example: Example) -> str:
    """The code with each of the example's local variables replaced by its value, where that is a plain call."""
    for variable in reversed(example.skip.variables):
        if re.fullmatch(r"[\w:.>-]+\(\)(?:(?:\.|->)\w+(?:\(\))?)*", variable.value):
            pattern = rf"{STRING.pattern}|(?<![\w.>:])(?P<name>{variable.name})\b"
            is_compared = re.search(rf'\b{variable.name} ?[=!]= ?"|\b{variable.name}\.(?:r?find|substr|comp)', text)
            # `std::string name = CName();` changes the type, and with it what `==` does.
            is_converted = is_compared and "auto" not in example.scope.body.code.text(variable.span).partition("=")[0]
            value = f"std::string({variable.value})" if is_converted else variable.value
            text = re.sub(pattern, lambda found: value if found["name"] else found[0], text)  # noqa: B023 (used at once)
    return text


def _outside(scope: Scope) -> set[str]:
    """The headers that cannot be read, other than the standard library's."""
    unread = (include for include in scope.includes if not include.header and not scope.open_guards(include))
    return {
        include.name
        for include in unread
        if "." in include.name and not re.fullmatch(r"(std\w+|math|assert|string)\.h", include.name)
    }


def _shares_context(target: Scope, other: Scope) -> bool:
    """True if a name that the other test has from somewhere that cannot be read reaches the target too."""
    same_fixture = not other.body.fixture or other.body.fixture in target.classes
    is_same_file = other.body.source == target.body.source
    guards = {*other.body.code.branches_around(other.body.start)}
    if guards and not (is_same_file and guards <= {*target.body.code.branches_around(target.body.start)}):
        return False
    headers = {own.name for own in other.includes if own.header} <= {own.name for own in target.includes}
    return same_fixture and headers and other.namespaces <= target.namespaces and _outside(other) <= _outside(target)


def _is_used_by(target: Scope, macro: str) -> bool:
    """True if code that is always compiled before the test uses the macro, in its file or in a header."""
    for code in map(code_of, target.sources(macro, sure=True)):
        end = target.body.start if code.source == target.body.source else len(code.masked)
        if any(not code.branches_around(own.start()) for own in re.finditer(rf"\b{macro}\b", code.masked[:end])):
            return True
    return False


def is_declared(name: str, target: Scope, example: Example) -> bool:
    """True if the target is sure to know a name, and to mean by it what the example does."""
    other = example.scope
    if _ALWAYS_KNOWN.fullmatch(name):
        return True
    if any(variable.name == name for variable in example.skip.variables):
        return False
    theirs = [(found.code.source.path, found.start) for found in other.macros(name) or other.declarations(name)]
    ours = target.macros(name, sure=True) or target.declarations(name, sure=True)
    if theirs or ours:
        return bool(ours) and (not theirs or (ours[0].code.source.path, ours[0].start) in theirs)
    if name.isupper() and _is_used_by(target, name):
        return True
    owner, _, _ = name.rpartition("::")
    if owner and not name.startswith("std::") and other.declarations(owner):
        return is_declared(owner, target, example)
    # A name in the other test's own file that was not recognised as a declaration must not pass for a library's.
    is_local = re.search(
        rf"(?:\w\s+|[>*&]\s*)(?<!return ){re.escape(name)}\s*[=;{{,]", other.body.code.masked[slice(*other.body.braces)]
    )
    in_branch = {*other.body.code.branches_around(example.skip.span[0])} - {
        *other.body.code.branches_around(other.body.start)
    }
    return not is_local and not in_branch and not name.startswith("std::") and _shares_context(target, other)


def names_in(text: str) -> list[str]:
    return _NAME.findall(STRING.sub('""', text))


def _preparations(example: Example) -> Iterator[str]:
    body = example.scope.body
    for statement in body.block.statements:
        is_earlier_call = statement.span[1] <= example.skip.span[0] and call_in(body.code, statement)
        if is_earlier_call and _PREPARES.search(text := STRING.sub('""', body.code.text(statement.span))):
            yield text


def earliest(text: str, target: Scope, example: Example) -> int | None:
    """The offset from which the target can evaluate some code of the example, or None if it cannot at all.

    A fixture's member may work only after the call with which the example prepares the fixture.
    """
    names = names_in(text)
    is_member = "this->" in text or "GetParam" in names
    if not all(is_declared(name, target, example) for name in names) or (is_member and not target.body.fixture):
        return None
    if not names or not (needed := list(_preparations(example))):
        return 0
    body = target.body
    own = (statement.span for statement in body.block.statements if body.code.text(statement.span) == needed[-1])
    return next(
        (end for start, end in own if body.code.branches_around(start) == body.code.branches_around(body.start)), None
    )
