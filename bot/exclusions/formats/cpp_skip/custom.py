"""The repository's own conditions and skip macros, with the asked platform put into them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.exclusions.conditions.cpp import CPP, VALUE, positive, value_in
from bot.exclusions.conditions.expression import Atom, Compare, Flag, Not, Operator, atoms
from bot.exclusions.formats.cpp_skip.meaning import Interpreter
from bot.exclusions.formats.cpp_skip.neighbours import Example, earliest, inlined, is_declared, names_in
from bot.exclusions.formats.cpp_skip.reading import SKIP_WORDS, argument_condition, directive_condition, is_message
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.standard import Condition
from bot.exclusions.syntax.cpp import STRING, code_of
from bot.exclusions.syntax.cpp_outline import outline_of
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace
from bot.platforms import Platform, names

_ARCHITECTURE = re.compile(r"gfx[\da-f]{3,4}|sm_\d+")
_SELECTS = re.compile(r"TEST|COMPILING|BACKEND")
_PREDICATE = re.compile(r"\bbool\s+((?:[Ii]s|[Oo]n|[Rr]unning)\w+)\s*\(\s*\)")


class Form(NamedTuple):
    """A call of a skip macro, with places for a condition or a platform, and perhaps for a message."""

    head: str
    arguments: tuple[str | None, ...] | None  # an empty one is for the condition, and None for the message
    streams: bool  # a message follows `<<`
    after: int

    def written(self, condition: str, message: str) -> str:
        if self.arguments is None:
            return f"{self.head};"
        arguments = (message if own is None else own or condition for own in self.arguments)
        return f"{self.head}({', '.join(arguments)}){f' << {message}' if self.streams else ''};"

    @property
    def has_message(self) -> bool:
        return self.streams or None in (self.arguments or ())


def _other_values(value: str, scope: Scope, part: Platform, *, is_prefix: bool = False) -> Iterator[str]:
    """What can stand in a value's place: another architecture's name, or the other members of its enum."""
    if value.startswith('"'):
        if _ARCHITECTURE.fullmatch(old := value.strip('"')) and old[:3] == part.gpu[:3]:
            yield from [f'"{part.gpu.rstrip("X")}"'] if is_prefix or not part.gpu.endswith("X") else []
        return
    name = value_in(value) or ""
    for found in scope.declarations(value.removesuffix("{}"), sure=True):
        if found.regions and found.regions[-1].kind == "enum":
            for member in re.finditer(r"[{,]\s*(\w+)", found.code.masked[slice(*found.regions[-1].span)]):
                if scope.declarations(other := value.replace(name, member[1]), sure=True):
                    yield other


def _variants(atom: Atom, text: str, scope: Scope, part: Platform) -> Iterator[str]:
    yield text
    for found in VALUE.finditer(text) if isinstance(atom, Compare) else ():
        if (
            isinstance(atom, Compare)
            and value_in(found[0]) == atom.value
            and not re.search(r"substr|strncmp|compare", text)
        ):
            others = _other_values(found[0], scope, part, is_prefix=atom.operator is Operator.MATCHES)
            yield from (text[: found.start()] + other + text[found.end() :] for other in others)


def from_examples(scope: Scope, examples: Sequence[Example], part: Platform) -> Iterator[Condition]:
    interpreter = Interpreter(scope)
    for example in examples:
        skip, code = example.skip, example.scope.body.code
        conditions = [guard.condition for guard in skip.guards if not guard.is_macro]
        conditions += [CPP.parse(code.text(span)) for span in skip.call.arguments] if skip.call else []
        for atom in (atom for condition in conditions for atom in atoms(condition)):
            for text in _variants(atom, inlined(positive(atom), example), scope, part):
                where = interpreter.truth(CPP.parse(text), is_macro=False)
                is_apt = where.is_certain and where.certain.covers(part) and not isinstance(CPP.parse(text), Not)
                if is_apt and (after := earliest(text, scope, example)) is not None:
                    yield Condition(where, operands=(text,), after=after)


def from_declarations(scope: Scope, part: Platform) -> Iterator[Condition]:
    """The functions without arguments, such as `IsMI350()`, that the test's own file and test headers declare."""
    for source in scope.sources("bool", sure=True):
        for name in dict.fromkeys(_PREDICATE.findall(source.text)):
            where = Interpreter(scope).truth(Flag(name, text=f"{name}()"), is_macro=False)
            found = scope.declarations(name, sure=True) if where.is_certain and where.certain.covers(part) else []
            if found and all(region.kind == "namespace" for region in found[0].regions):
                yield Condition(where, operands=(f"{name}()",))


def _is_set_per_target(workspace: Workspace, name: str, path: str) -> bool:
    """True if the build defines a macro for single targets, so that one test may have it and the next not."""
    folders = ["/".join([*path.split("/")[:depth], ""]) for depth in range(path.count("/") + 1)]
    if any(workspace.has(folder + file) for folder in folders for file in ("BUILD", "BUILD.bazel")):
        return True  # Bazel's `local_defines` and `copts` do not reach other targets
    lists = workspace.sources([own for folder in folders if workspace.has(own := f"{folder}CMakeLists.txt")])
    return any(re.search(rf"target_compile_definitions\(\s*\w[^)]*{name}\b", source.text) for source in lists)


def _reaches(name: str, scope: Scope, user: SourceText) -> bool:
    """True if the test sees a macro that another file tests. One that no header defines comes from the build."""
    workspace = scope.workspace
    if user == scope.body.source or scope.macros(name, sure=True):
        return True
    if _is_set_per_target(workspace, name, scope.body.source.path):
        return False
    if any(scope.sources(name, sure=True)):
        return True
    defines = re.compile(rf"#\s*(?:cmake)?define(?:01)?\s+{name}\b")
    headers = [
        path for path in workspace.select("*.h", "*.hh", "*.hpp", "*.in") if re.search(r"(?i)test|config|\.in$", path)
    ]
    sources = [user, *workspace.sources(workspace.search([name], headers))]
    defining = {source.path.removesuffix(".in").rpartition("/")[2] for source in sources if defines.search(source.text)}
    return not defining or any(include.name.rpartition("/")[2] in defining for include in scope.includes)


def from_directives(scope: Scope, sources: Sequence[SourceText], part: Platform) -> Iterator[Condition]:
    """The project's macros that these files test with `#if`."""
    for source in sources:
        code = code_of(source)
        for directive in code.directives:
            for atom in atoms(directive_condition(code, directive)) if "if" in directive.name[:4] else ():
                if isinstance(atom, Flag) and not re.match(r"_|WIN32$|CUDART", atom.name):
                    where = Interpreter(scope).truth(atom, is_macro=True)
                    # A build may hold several runtimes at once, so `WITH_VULKAN` does not say which one runs.
                    is_option = {*part.features} & {*names.RUNTIMES} and not _SELECTS.search(atom.name)
                    is_apt = where.is_certain and where.certain.covers(part) and not is_option
                    if is_apt and _reaches(atom.name, scope, source):
                        is_number = (
                            atom.name in atom.text and "defined" not in atom.text and "def" not in directive.name
                        )
                        yield Condition(where, (atom.name if is_number else f"defined({atom.name})",))


def from_configuration(scope: Scope, usable: Sequence[Condition], part: Platform) -> Iterator[Condition]:
    """A macro for one GPU, from a header that CMake fills in and of which the test is known to see another macro."""
    workspace, seen = scope.workspace, {word for own in usable for macro in own.macros for word in names_in(macro)}
    for source in workspace.sources(workspace.select("*.h.in", "*.hpp.in")) if part.gpu != part.vendor and seen else ():
        defined = dict(found[::-1] for found in re.findall(r"(?m)^#\s*cmakedefine(01)?\s+(\w+)", source.text))
        for name, is_number in defined.items() if seen & defined.keys() else ():
            where = Interpreter(scope).truth(Flag(name, text=name), is_macro=True)
            if where.is_certain and where.certain.covers(part):
                yield Condition(where, (name if is_number else f"defined({name})",))


def _uses_only_known_names(name: str, scope: Scope, example: Example) -> bool:
    """False for a macro that expands to a variable of the example, or to a member that the test's fixture lacks."""
    macros = example.scope.macros(name)
    for _ in range(2):
        inner = {own for macro in macros for own in names_in(macro.body) if own.isupper() and SKIP_WORDS.search(own)}
        macros += [macro for own in inner for macro in example.scope.macros(own) if macro not in macros]
    for macro in macros:
        if re.search(r"\bthis\b|GetParam", macro.body) and scope.body.macro != example.scope.body.macro:
            return False
        for word in {*names_in(macro.body)} - {*(macro.parameters or ())}:
            is_member = any(
                own.regions[-1].kind in ("class", "struct") for own in example.scope.declarations(word) if own.regions
            )
            is_local = any(variable.name == word for variable in example.skip.own_variables)
            if is_local or (is_member and not scope.declarations(word, sure=True)):
                return False
    return True


def forms(scope: Scope, examples: Sequence[Example]) -> Iterator[tuple[Form, Example]]:
    for example in examples:
        skip, code = example.skip, example.scope.body.code
        if not skip.call or not (head := re.match(r"[\w:>-]+", text := code.text(skip.span))):
            continue
        if (after := earliest(head[0], scope, example)) is None or not _uses_only_known_names(
            skip.call.name, scope, example
        ):
            continue
        written = [code.text(span) for span in skip.call.arguments]
        slots = [None if is_message(own) and STRING.fullmatch(own) else "" for own in written]
        # A list of platforms becomes a list of one, which only a variadic macro is sure to take.
        is_variadic = any("..." in (macro.parameters or ()) for macro in scope.macros(skip.call.name))
        if slots.count("") > 1 and is_variadic and all(slot == "" for slot in slots):
            slots = [""]
        if slots.count("") <= 1:
            streams = code.masked[skip.call.end : skip.span[1]].lstrip().startswith("<<")
            yield Form(head[0], tuple(slots) if "(" in text else None, streams, after), example


def values_for(scope: Scope, example: Example, platform: Platform) -> Iterator[str]:
    """The arguments for the example's macro that may name this platform."""
    code, call = example.scope.body.code, example.skip.call
    for value in (code.text(span) for span in (call.arguments if call else ())):
        if value_in(value) is not None and not is_message(value):
            for other in (value, *_other_values(value, scope, platform)):
                where = Interpreter(scope).truth(argument_condition(other), is_macro=False)
                if where.certain.covers(platform) and all(
                    is_declared(name, scope, example) for name in names_in(other)
                ):
                    yield other


def unused_macros(scope: Scope) -> Iterator[Form]:
    """The skip macros without arguments that the test's headers define, such as `SKIP_ON_WINDOWS()`."""
    for source in scope.sources("SKIP", sure=True):
        for name, macros in outline_of(source).macros.items():
            words = {word for macro in macros for word in names_in(macro.body)} - {"if", "do", "while", "return"}
            is_closed = all(word.startswith("GTEST_") or scope.declarations(word, sure=True) for word in words)
            if "SKIP" in name and not macros[0].parameters and is_closed and scope.macros(name, sure=True):
                yield Form(name, macros[0].parameters, False, 0)


def names_a_value(example: Example) -> Iterator[bool]:
    """For each argument of the example's macro, whether it is a platform's name and not a condition."""
    code, call = example.scope.body.code, example.skip.call
    arguments = (code.text(span) for span in (call.arguments if call else ()))
    return (value_in(argument) is not None and not is_message(argument) for argument in arguments)
