"""Chooses the skip to write: the narrowest that the test can use, and the repository's own where that is as good."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.formats.cpp_skip import custom, heads, standard
from bot.exclusions.formats.cpp_skip.bodies import Kind
from bot.exclusions.formats.cpp_skip.harness import Harness, harness_of
from bot.exclusions.formats.cpp_skip.meaning import meanings_of
from bot.exclusions.formats.cpp_skip.neighbours import Example, Neighbours
from bot.exclusions.formats.cpp_skip.reading import Reader
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.formats.cpp_skip.standard import Condition
from bot.exclusions.formats.cpp_skip.style import style_for
from bot.exclusions.formats.cpp_skip.writing import Action, Writer, action_for, instance_condition
from bot.exclusions.syntax.cpp import fragment
from bot.exclusions.syntax.cpp_statements import block
from bot.exclusions.syntax.text import Splice
from bot.platforms import ALL, Platform, names


class NewSkip(NamedTuple):
    where: Truth
    splices: list[Splice]
    is_custom: bool
    is_decorator: bool = False


class _Option(NamedTuple):
    lines: list[str]
    after: int
    is_custom: bool


def _parts(platform: Platform) -> list[Platform]:
    platform = platform.plain
    parts = (
        Platform(platform.gpu),
        Platform(os=platform.os),
        *(Platform(features=(own,)) for own in platform.features),
    )
    return [part for part in parts if part != ALL]


def _words(platforms: Sequence[Platform]) -> re.Pattern[str]:
    """Finds the words with which code may name these platforms."""
    words = []
    for part in (part for platform in platforms for part in _parts(platform)):
        words += [str(part), part.vendor, *names.VENDOR_ALIASES.get(part.vendor, ()), *names.PRODUCTS.get(part.gpu, ())]
        words += [*names.SYSTEMS.get(part.os, ())[:3], part.gpu[:3] if part.gpu != part.vendor else ""]
        words += ["sycl", "dpcpp"] if part.vendor == "intel" else []
    spelled = (re.escape(word).replace("_", "_?") for word in words if word and word != "win")
    return re.compile("|".join(spelled) or "$^", re.IGNORECASE)


def _both(left: Condition, right: Condition) -> Condition:
    macros, operands = (*left.macros, *right.macros), (*left.operands, *right.operands)
    declarations = (*left.declarations, *right.declarations)
    return Condition(left.where & right.where, macros, operands, declarations, max(left.after, right.after))


def _either(conditions: Sequence[Condition]) -> Condition:
    """One condition for all of them where they are single words of one kind, and otherwise the first."""
    where, after = Truth.union(own.where for own in conditions), max(own.after for own in conditions)
    if all(len(own.macros) == 1 and not own.operands for own in conditions):
        return Condition(where, (" || ".join(dict.fromkeys(own.macros[0] for own in conditions)),))
    if all(len(own.operands) == 1 and not own.macros for own in conditions):
        return Condition(where, (), (" || ".join(dict.fromkeys(own.operands[0] for own in conditions)),), (), after)
    return conditions[0]


def _width(where: Truth, part: Platform) -> float:
    """Zero for a condition that takes at most the rest of the GPU's family, and otherwise its size."""
    family = Platform(f"{part.gpu[:-1]}X", part.os, part.features)
    return 0 if where <= [family if part.gpu.startswith("gfx") else part] else where.size


class Chooser:
    def __init__(self, scope: Scope, platforms: Sequence[Platform], instance: str, note: str) -> None:
        self._scope, self._platforms, self._instance, self._note = scope, platforms, instance, note
        self._style = style_for(scope.workspace, scope.body.source)
        self._writer = Writer(scope.body, self._style, note)
        self._neighbours = Neighbours(scope, _words(platforms))

    @cached_property
    def _examples(self) -> list[Example]:
        return self._neighbours.examples([self._scope.body.source.path, *self._neighbours.files])

    def _condition_for(self, part: Platform) -> tuple[Condition, bool] | None:
        """The best condition, and whether it is the repository's own."""
        scope = self._scope
        near = scope.workspace.sources(self._neighbours.files)
        tested = [
            example.scope.body.source for example in self._examples if any(own.is_macro for own in example.skip.guards)
        ]
        headers = [own.header for own in scope.includes if own.header and "test" in own.header.path.lower()]
        own = [
            *custom.from_examples(scope, self._examples, part),
            *custom.from_declarations(scope, part),
            *custom.from_directives(scope, list(dict.fromkeys([*tested, scope.body.source, *near, *headers])), part),
        ]
        own += custom.from_configuration(scope, [*own], part)
        found = [*((condition, True) for condition in own), *((own, False) for own in standard.conditions(scope, part))]
        narrow = [(condition, is_own) for condition, is_own in found if not condition.where.certain.covers(ALL)]
        return min(
            narrow, key=lambda pair: (_width(pair[0].where, part), not pair[1], pair[0].where.size), default=None
        )

    def _condition(self) -> tuple[Condition, bool] | None:
        whole = []
        for platform in self._platforms:
            parts = [self._condition_for(part) for part in _parts(platform)]
            if all(parts):
                pairs = [pair for pair in parts if pair]
                whole.append(
                    (reduce(_both, (own for own, _ in pairs), Condition(ALWAYS)), any(own for _, own in pairs))
                )
        return (_either([condition for condition, _ in whole]), whole[0][1]) if whole else None

    def _narrowed(self, condition: Condition) -> Condition:
        return instance_condition(self._scope, self._style, self._instance, condition) if self._instance else condition

    @cached_property
    def _action(self) -> Action | None:
        return action_for(self._scope, [] if self._scope.body.kind is Kind.GTEST else self._examples)

    def _options(self) -> Iterator[_Option]:
        """The ways to write the skip, the most customary first."""
        scope, writer, found = self._scope, self._writer, self._condition()
        anywhere = self._narrowed(Condition(ALWAYS))
        is_everywhere = ALL in self._platforms
        for form, example in () if is_everywhere else custom.forms(scope, self._examples):
            values = [value for platform in self._platforms for value in custom.values_for(scope, example, platform)]
            for value in values if "" in (form.arguments or ()) else [""]:
                yield _Option(writer.call(form, value, anywhere), form.after, True)
            takes_condition = not any(custom.names_a_value(example))
            if found and takes_condition and "" in (form.arguments or ()) and len(found[0].operands) == 1:
                around = self._narrowed(found[0]._replace(operands=()))
                yield _Option(writer.call(form, found[0].operands[0], around), max(form.after, found[0].after), True)
        for form in () if is_everywhere else custom.unused_macros(scope):
            yield _Option(writer.call(form, "", anywhere), 0, True)
        if found and self._action:
            yield _Option(writer.plain(self._narrowed(found[0]), self._action), found[0].after, found[1])

    def _where(self, lines: list[str]) -> Truth:
        """Where these lines would skip the test or its instance."""
        code = fragment("\n".join(["{", *lines, "}"]))
        skips = Reader(self._scope, code).skips(block(code, (0, len(code.masked))))
        meanings = [meaning for skip in skips for meaning in meanings_of(self._scope, skip)]
        is_clear = all(own.instance == self._instance and not own.needed for own in meanings)
        return Truth.union(meaning.disabled for meaning in meanings if is_clear)

    def best(self) -> NewSkip | None:
        body = self._scope.body
        is_for_all = ALL in self._platforms and body.kind is Kind.CATCH2 and harness_of(self._scope) is Harness.DOCTEST
        if is_for_all and (splices := heads.skipped_by_doctest(self._scope, self._note, self._style)):
            return NewSkip(ALWAYS, splices, is_custom=False, is_decorator=True)
        usable = []
        for option in {tuple(option.lines): option for option in self._options()}.values():
            where = self._where(option.lines)
            covered = [platform for platform in self._platforms if where.certain.covers(platform)]
            if covered and where.is_certain and (ALL in covered or not where.certain.covers(ALL)):
                width = 0 if where <= self._platforms else _width(where, covered[0])
                usable.append(((width, not option.is_custom, -len(covered), where.size), where, option))
        if not usable:
            return None
        _, where, option = min(usable, key=lambda found: found[0])
        return NewSkip(where, self._writer.splices(option.lines, option.after), option.is_custom)
