"""What a CMake project's `if` conditions say about platforms, and how to write a new one in its own words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.exclusions import rule_matching
from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.cmake import CMAKE, bare
from bot.exclusions.conditions.evaluate import evaluate, express
from bot.exclusions.conditions.expression import And, Atom, Compare, Constant, Expr, Flag, Not, Or, atoms
from bot.exclusions.conditions.terms import TRUE, Terms, platforms_of_name, words_of
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.cmake_project import commands_of, in_view
from bot.exclusions.syntax.cmake import Block, Command
from bot.exclusions.workspace import Workspace
from bot.platforms import EVERYWHERE, NOWHERE, Platform, PlatformSet, exact

MAX_FAMILY = 3  # architectures, as in gfx94X

_BUILT_IN = {"UNIX": EVERYWHERE - exact("windows"), "WIN32": exact("windows"), "LINUX": exact("linux")}
_SYSTEM_GUARDS = {"windows": "WIN32", "macos": "APPLE", "linux": 'CMAKE_SYSTEM_NAME STREQUAL "Linux"'}
# The values of CMAKE_SYSTEM_PROCESSOR come from `uname -m`, or from PROCESSOR_ARCHITECTURE on Windows.
_PROCESSORS = {"aarch64": "aarch64|arm64|ARM64", "x86_64": "x86_64|amd64|AMD64", "riscv": "riscv", "ppc64le": "ppc64"}
_PROCESSORS |= {"s390x": "s390x"}
_TARGET_LISTS = ("GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES")
_CHOICE_WORDS = {"use", "opt", "optimise", "optimize", "tune", "tuned", "force", "emulate"}


class Guard(NamedTuple):
    text: str  # empty when no condition is needed, or none can be written
    where: Truth


def condition_of(command: Command) -> Expr:
    return CMAKE.parse(command.source.text[command.brackets.open : command.brackets.close], command.brackets.open)


def _names_a_chip(platforms: Iterable[Platform]) -> bool:
    return any(platform.gpu != platform.vendor for platform in platforms)


def _is_choice(atom: Compare) -> bool:
    """True if the variable says what the build is for. The brand of a compiler does not, except for HIP's."""
    return not re.search(r"(?<!^HIP_)COMPILER|^CMAKE_MATCH|^ARG", atom.subject)


def _first_values(commands: Sequence[Command], *names: str) -> list[str]:
    return [command.values[0] for command in commands if command.name in names and command.values]


def _compiled_in(commands: Sequence[Command]) -> set[str]:
    """The options that say what is compiled in, and not what runs, because every default build has them.

    A project's main GPU vendor may be on by default too, but then it is the only one.
    """
    options = (own.values for own in commands if own.name == "option" and own.values[1:] and not own.blocks)
    on = {values[0]: platforms_of_name(values[0], prefixed=True) for values in options if values[-1].upper() in TRUE}
    vendors = {platform.vendor for platforms in on.values() for platform in platforms if platform.gpu}
    return {name for name, platforms in on.items() if platforms and (len(vendors) > 1 or not platforms[0].gpu)}


class Guards(Terms):
    """The variables that one CMake file can see."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        super().__init__()
        self._own_words = workspace.own_words
        self._ruled = rule_matching.guards(workspace.rules, path)
        self.declared = {CMAKE.parse(text): Truth.on(platforms) for text, platforms in self._ruled.items()}
        commands = [command for file in workspace.learned(in_view, path) for command in commands_of(workspace, file)]
        options = _first_values(commands, "option")
        self._defined = {*_first_values(commands, "option", "set", "cmake_dependent_option")}
        self._defined_in_upper_case = set(map(str.upper, self._defined))
        self._only_options = {*options} - {*_first_values(commands, "set")}
        self._compiled_in = _compiled_in(commands)
        self._conditions: dict[Command, Expr] = {}
        self._set_under: dict[str, PlatformSet] = {}
        self._learn_assignments(commands)

        tests = [command for command in commands if command.name in ("if", "elseif")]
        used = [(test.source.path, atom) for test in tests for atom in atoms(self._parsed(test))]
        own = Counter(atom.name for file, atom in used if file == path and isinstance(atom, Flag))
        compared = [
            atom.subject for _, atom in used if isinstance(atom, Compare) and _names_a_chip(self.meaning(atom).certain)
        ]
        compared += [name for name in _TARGET_LISTS if any(name in command.text for command in commands)]
        hidden = _local_variables(commands)
        variables = [*(name for name, _ in own.most_common()), *options, *sorted(self._set_under)]
        asked = (atom.name for _, atom in used if isinstance(atom, Flag))
        variables += [name for name in asked if any(own_words.is_true_on(name, word) for word in self._own_words)]
        self._variables = [name for name in variables if name not in hidden]
        self._compared = [name for name in compared if name not in hidden]
        self._comparisons = [atom for _, atom in used if isinstance(atom, Compare) and atom.subject not in hidden]

    def _learn_assignments(self, commands: Sequence[Command]) -> None:
        """Learns the variables that are only ever set to true under a platform's condition."""
        assignments: dict[str, list[Command]] = {}
        for command in commands:
            if command.name == "set" and command.values[1:2] and command.values[1].upper() in TRUE:
                assignments.setdefault(command.values[0], []).append(command)
        for name, own in assignments.items():
            where = Truth.union(self.inside(command.blocks) for command in own)
            if where.is_certain and all(platform.gpu or platform.os for platform in where.certain):
                self._set_under[name] = where.certain

    def _parsed(self, test: Command) -> Expr:
        if test not in self._conditions:
            self._conditions[test] = condition_of(test)
        return self._conditions[test]

    def _platforms(self, name: str) -> PlatformSet:
        if known := self._ruled.get(name) or _BUILT_IN.get(name):
            return known
        named = platforms_of_name(name, prefixed=True)
        is_misspelt = name not in self._defined and name.upper() in self._defined_in_upper_case
        # An option such as USE_GFX11 is a choice that a build for that GPU need not make.
        is_choice = name in self._only_options and _CHOICE_WORDS & {*words_of(name)} and _names_a_chip(named)
        if is_misspelt or is_choice or name in self._compiled_in:
            return NOWHERE
        own = own_words.named(Truth.unknown(name), self._own_words).certain
        return named or own or self._set_under.get(name, NOWHERE)

    def meaning(self, atom: Atom) -> Truth:
        return own_words.named(super().meaning(atom), self._own_words)

    def _comparison_for(self, part: Platform) -> list[str]:
        """A comparison that the project already makes, such as `BACKEND STREQUAL "HIP"`."""
        wanted = Truth.on([Platform(part.vendor) if part.gpu else part])
        return [atom.text for atom in self._comparisons if self.meaning(atom) == wanted and _is_choice(atom)][:1]

    def flag(self, name: str) -> Truth | None:
        return Truth.on(self._platforms(name)) or None

    def label(self, atom: Atom) -> str:
        return bare(atom.text)

    def inside(self, blocks: Sequence[Block]) -> Truth:
        """Return the platforms on which the commands inside these blocks run."""
        conditions: list[Expr] = []
        for block in blocks:
            if block.is_branch and block.opener.name != "else":
                conditions.append(self._parsed(block.opener))
            conditions += [Not(self._parsed(earlier.opener)) for earlier in block.earlier]
        return evaluate(And(tuple(conditions)), self) if conditions else ALWAYS

    def _for_gpu(self, asked: Platform) -> Iterator[list[str]]:
        """Yield sets of conditions that hold on a GPU, best first.

        The project's own variables come before a comparison, which may test what is built and not what runs.
        """
        is_vendor = asked.gpu == asked.vendor
        known = {
            name: own
            for name in self._variables
            if (own := self._platforms(name)) and all(platform.gpu for platform in own)
        }
        around = sorted((name for name in known if known[name].covers(asked)), key=lambda name: known[name].size)
        for name in around:
            # USE_XDL, which is set for all of gfx9, is about an instruction set and does not name one of its GPUs.
            is_small = known[name].size <= MAX_FAMILY * PlatformSet.of(asked).size
            names_it = platforms_of_name(name, prefixed=True) or is_small
            if is_vendor or (names_it and not known[name].covers(Platform(asked.vendor))):
                yield [name]
        inside = {own: name for name, own in reversed(known.items()) if own <= [asked]}
        if inside and not is_vendor:
            yield sorted(inside.values())
        if asked.gpu.startswith("gfx") and self._compared:
            yield [f'{self._compared[0]} MATCHES "{asked.gpu.rstrip("X")}"']
        yield from ([name] for name in around)
        if asked.gpu == "rocm" and self._compared:
            yield [f'{self._compared[0]} MATCHES "gfx"']

    def spell(self, part: Platform) -> list[Expr]:
        if part.gpu:
            texts = next(self._for_gpu(part), []) or self._comparison_for(part)
        elif part.os:
            texts = [_SYSTEM_GUARDS[part.os]] if part.os in _SYSTEM_GUARDS else []
        else:
            texts = [name for name in self._variables if self._platforms(name) == PlatformSet.of(part)][:1]
            processor = _PROCESSORS.get("".join(part.features))
            texts = (
                [f'CMAKE_SYSTEM_PROCESSOR MATCHES "{processor}"'] if processor else texts or self._comparison_for(part)
            )
        return list(map(CMAKE.parse, texts))

    def for_platform(self, asked: Platform) -> Guard:
        """Return the narrowest guard that holds on the platform."""
        for text, platforms in self._ruled.items():
            if platforms.covers(asked):
                return Guard(text, Truth.on(platforms))
        expr = express([asked], self, widen=True)
        if not expr or isinstance(expr, Constant):
            return Guard("", ALWAYS)
        return Guard(CMAKE.render(expr), evaluate(expr, self))

    def known(self) -> dict[str, PlatformSet]:
        """Return the variables that stand for particular GPUs."""
        every = ((name, self._platforms(name)) for name in self._variables)
        return {name: own for name, own in every if own and all(platform.gpu != platform.vendor for platform in own)}


def combined(kind: type[And] | type[Or], *guards: str) -> str:
    """Return the guards joined by one operator. Empty guards are left out."""
    parts = [CMAKE.parse(text) for text in guards if text]
    # A configured guard keeps its brackets, so that it is still recognised as a whole.
    texts = (
        f"({CMAKE.render(part)})" if parts[1:] and isinstance(part, And | Or) else CMAKE.render(part) for part in parts
    )
    return f" {CMAKE.operators.both if kind is And else CMAKE.operators.either} ".join(texts)


def _local_variables(commands: Sequence[Command]) -> set[str]:
    """Return the variables that are local to a function or a loop. A guard on one of them would be false elsewhere."""
    inner, outer = set[str](), set[str]()
    for command in commands:
        values = command.values
        if command.name in ("function", "macro", "foreach"):
            inner.update(values[:1] if command.name == "foreach" else values[1:])
        elif command.name in ("set", "option") or (command.name == "list" and values[:1] == ["APPEND"]):
            is_exported = command.name == "option" or {"PARENT_SCOPE", "CACHE"} & {*values}
            is_local = command.function and command.function.opener.name == "function" and not is_exported
            (inner if is_local else outer).update(values[1:2] if command.name == "list" else values[:1])
    return inner - outer


def guards(workspace: Workspace, path: str) -> Guards:
    return workspace.learned(Guards, path)
