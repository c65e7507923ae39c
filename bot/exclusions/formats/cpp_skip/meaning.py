"""Where a skip holds, and whether it disables a test or states what the test needs."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.cpp import BOUNDS, CPP, CppTerms, MacroTerms
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import And, Atom, Compare, Constant, Expr, Flag, Not, Operator, Or
from bot.exclusions.conditions.terms import QUALIFIERS, Terms, words_of
from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.formats.cpp_skip.reading import Guard, Skip
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.syntax.cpp_statements import Variable
from bot.platforms import ALL, Platform, exact, mentioned_in

MAX_WAYS = 64
MAX_DEPTH = 3  # of definitions that are followed

_KINDS = {"platform", "backend", "vendor", "driver", "arch", "architecture", "os", "android", "emulator", "simulator"}
_KINDS |= {"compiler", "compiling"}
_NEEDS = QUALIFIERS | {"supported", "unsupported", "available", "missing", "version", "extension", "count", "skipped"}
_CAPABILITY = re.compile(r"(\w+)\.(major|minor) == (\d+)")
_QUERY = re.compile(r"(?:cuda|hip)GetDeviceProperties\(.*\) == (?:cuda|hip)Success")


class Literal(NamedTuple):
    atom: Atom
    holds: bool
    is_macro: bool


class Meaning(NamedTuple):
    disabled: Truth = NEVER
    needed: Truth = NEVER  # where the test is skipped because it is not on the platform that it is meant for
    instance: str = ""  # the only instance that is skipped
    is_vague: bool = False  # a condition that was not understood only mentions its platform
    has_requirement: bool = False  # one of the alternatives is about what the test needs


class _Terms(CppTerms):
    """Follows local variables, and functions that only return an expression."""

    def __init__(self, scope: Scope, variables: Sequence[Variable], depth: int = 0) -> None:
        super().__init__()
        self._scope, self._variables, self._depth = scope, variables, depth

    def _definition(self, atom: Flag) -> str:
        if atom.text == atom.name:
            return next((own.value for own in reversed(self._variables) if own.name == atom.name), "")
        if not re.fullmatch(r"(?:this->)?[\w:]+\(\)", atom.text):
            return ""
        found = self._scope.declarations(atom.text.removeprefix("this->")[:-2])
        bodies = [own.code.text(own.body) for own in found if own.body]
        returned = re.fullmatch(r"\{ ?return ([^;#]*); ?\}", bodies[0]) if len(bodies) == 1 else None
        return returned[1] if returned and returned[1] not in ("true", "false") else ""

    def meaning(self, atom: Atom) -> Truth:
        named = super().meaning(atom)
        if isinstance(atom, Flag) and self._depth < MAX_DEPTH and (text := self._definition(atom)):
            defined = evaluate(CPP.parse(text), _Terms(self._scope, self._variables, self._depth + 1))
            if defined.is_certain and defined not in (ALWAYS, NEVER):
                return defined
        return named


def _ways(condition: Expr, holds: bool, is_macro: bool) -> list[tuple[Literal, ...]]:
    """The alternatives under which a condition has this value. Each is a list of atoms that must all have theirs."""
    if isinstance(condition, Not):
        return _ways(condition.operand, not holds, is_macro)
    if isinstance(condition, Atom):
        return [(Literal(condition, holds, is_macro),)]
    assert isinstance(condition, And | Or)
    parts = [_ways(part, holds, is_macro) for part in condition.parts]
    return [way for part in parts for way in part] if isinstance(condition, Or) == holds else _all_of(parts)


def _all_of(parts: Sequence[list[tuple[Literal, ...]]]) -> list[tuple[Literal, ...]]:
    return [tuple(own for way in choice for own in way) for choice in islice(product(*parts), MAX_WAYS)]


def _mentioned(literal: Literal) -> Platform:
    """The first word of a macro such as `SYCL_HAS_COPY` is its library's name, and says nothing of the machine."""
    words = words_of(literal.atom.text)
    return mentioned_in(" ".join(words[1:] if literal.is_macro and words[:1] == ["sycl"] else words))


def _may_be_a_platform(literal: Literal, *, wraps: bool) -> bool:
    """True for an unknown condition that says what the machine is, and not what it lacks."""
    text, words = literal.atom.text, words_of(literal.atom.text)
    if isinstance(literal.atom, Compare) and not literal.atom.subject:
        return True  # an argument of a macro that takes platforms
    if _NEEDS.intersection(words) or re.search(
        r"[<>&]|!=|== ?(?:0|false|nullptr)\b|(?i:param)", text.replace("->", ".")
    ):
        return False
    if isinstance(literal.atom, Compare) and not _KINDS.intersection(words_of(literal.atom.subject)):
        return mentioned_in(" ".join(words_of(literal.atom.value))) != ALL and not literal.atom.value.isupper()
    if _KINDS.intersection(words) or _mentioned(literal) != ALL:
        return not text.islower() or words[0] in ("is", "on") or not isinstance(literal.atom, Flag)
    if literal.is_macro:
        return not wraps and isinstance(literal.atom, Flag)
    return bool(re.fullmatch(r"(?:\w+::)*(?:[Ii]s|[Oo]n|[Rr]unning_?[Oo]n)[A-Z_]\w+\(\)", text))


def _is_a_need(literal: Literal) -> bool:
    """True for a condition that says that the machine lacks something, such as `!SupportsFp8()` or `count < 2`."""
    text = literal.atom.text.replace("->", ".")
    if re.search(r" < |== ?(?:nullptr|NULL)|!= 0", text):
        return True
    is_equality = isinstance(literal.atom, Compare) and literal.atom.operator is Operator.EQUALS
    is_lack = not literal.holds and not literal.is_macro and not is_equality
    return is_lack and ("least" in text.lower() or not _may_be_a_platform(literal, wraps=False))


class Interpreter:
    def __init__(self, scope: Scope, variables: Sequence[Variable] = ()) -> None:
        self._scope, self._variables = scope, variables

    def truth(self, condition: Expr, *, is_macro: bool) -> Truth:
        terms: Terms = MacroTerms() if is_macro else _Terms(self._scope, self._variables)
        return own_words.named(evaluate(condition, terms), self._scope.workspace.own_words)

    def of_guards(self, guards: Sequence[Guard], *, wraps: bool = False) -> list[Meaning]:
        """One meaning for each instance that the guards single out. With `wraps`, they are around the whole test."""
        meanings: dict[str, Meaning] = {}
        for way in _all_of([_ways(guard.condition, True, guard.is_macro) for guard in guards]):
            new = self._of_way(way, wraps=wraps)
            old = meanings.get(new.instance, Meaning())
            is_vague = old.is_vague or new.is_vague
            meanings[new.instance] = Meaning(
                old.disabled | new.disabled,
                old.needed | new.needed,
                new.instance,
                is_vague,
                old.has_requirement or new.has_requirement,
            )
        return list(meanings.values())

    def _of_way(self, way: Sequence[Literal], *, wraps: bool) -> Meaning:
        instance, way = self._instance(way)
        where, way = self._capability(way)
        is_platform, is_vague, is_need = where != ALWAYS, False, False
        for literal in way:
            truth = self.truth(literal.atom if literal.holds else Not(literal.atom), is_macro=literal.is_macro)
            if literal.holds and truth.is_certain and not isinstance(literal.atom, Constant):
                is_platform = True
            elif literal.holds and _may_be_a_platform(literal, wraps=wraps):
                mentioned = ALL if BOUNDS.intersection(words_of(literal.atom.text)) else _mentioned(literal)
                truth, is_platform, is_vague = truth & [mentioned], True, is_vague or mentioned != ALL
            is_need = is_need or (
                not self.truth(literal.atom, is_macro=literal.is_macro).is_certain and _is_a_need(literal)
            )
            where &= truth
        if (is_platform and not is_need) or where == ALWAYS:
            return Meaning(where, NEVER, instance, is_vague)
        return Meaning(NEVER, Truth.on(where.certain), instance, has_requirement=bool(where))

    def _instance(self, way: Sequence[Literal]) -> tuple[str, list[Literal]]:
        """The instance that comparisons with the framework's names for the running test select, and the other atoms."""
        values = {variable.name: variable.value for variable in self._variables}
        names, rest = {}, []
        for literal in way:
            atom = literal.atom
            subject = values.get(atom.subject, atom.subject) if isinstance(atom, Compare) and literal.holds else ""
            if isinstance(atom, Compare) and (
                asked := re.search(r"current_test_(suite|case|info)\(\)->name\(\)", subject)
            ):
                names["info" if asked[1] == "info" else "suite"] = atom.value
            elif isinstance(atom, Compare) and subject.endswith("current_test_case().full_name()"):
                return atom.value, [own for own in way if own is not literal]
            else:
                rest.append(literal)
        if "suite" not in names:
            return "", list(way)
        return f"{names['suite']}.{names.get('info', self._scope.body.test.partition('.')[2])}", rest

    def _capability(self, way: Sequence[Literal]) -> tuple[Truth, list[Literal]]:
        """The NVIDIA architecture that a device query selects, and the other atoms."""
        queries = [own for own in way if own.holds and _QUERY.fullmatch(own.atom.text)]
        rest = [own for own in way if own not in queries]
        numbers = {
            found[2]: (found[3], own) for own in rest if own.holds and (found := _CAPABILITY.fullmatch(own.atom.text))
        }
        # AMD's GPUs report a compute capability too, so HIP's numbers count only where the vendor is checked.
        is_nvidia = any(own.holds and re.match(r"cudaGet|.*NVIDIA", own.atom.text) for own in way)
        if len(numbers) == 2 and is_nvidia and (named := exact(f"sm_{numbers['major'][0]}{numbers['minor'][0]}")):
            return Truth.on(named), [own for own in rest if own not in (numbers["major"][1], numbers["minor"][1])]
        return ALWAYS, rest if len(rest) else list(way)


def meanings_of(scope: Scope, skip: Skip) -> list[Meaning]:
    interpreter = Interpreter(scope, skip.variables)
    meanings = interpreter.of_guards([*skip.guards, *skip.inner])
    if skip.guessed and not any(meaning.disabled.certain or meaning.needed for meaning in meanings):
        guessed = interpreter.of_guards([*skip.guards, *skip.guessed])
        meanings = guessed if any(meaning.disabled for meaning in guessed) else meanings
    if skip.is_silent:
        certain = (meaning._replace(disabled=Truth.on(meaning.disabled.certain), needed=NEVER) for meaning in meanings)
        return [meaning for meaning in certain if ALL not in meaning.disabled.certain]
    return meanings
