"""Decides the condition of an `if` where every configuration gives the same answer. None means that it depends."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from bot.exclusions.discovery.cmake_reading.values import HOLE, UNKNOWN, Value, choices_for, expand, items, pattern

_FALSE = {"", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"}
_TRUE = {"1", "ON", "YES", "TRUE", "Y"}
_ORDERS: dict[str, Callable[[int, int], bool]] = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
_QUOTED = "\1"  # marks an argument that was quoted, and so is neither an operator nor a variable's name
_MAX_WORDS = 200

Answer = bool | None


def _agreed(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return found.pop() if len(found) == 1 else None


def _is_true(value: str) -> Answer:
    if HOLE in value:
        return True if len(value.strip(HOLE + ";")) > len("NOTFOUND") else None
    return value.upper() not in _FALSE and not value.endswith("-NOTFOUND")


def _compare(left: str, how: str, right: str, groups: dict[str, Value]) -> Answer:
    if how == "IN_LIST":
        return None if HOLE in left else left in items(right) or (None if HOLE in right else False)
    if HOLE in left + right:
        return None
    if how == "MATCHES" and (regex := pattern(right, left)):
        if found := regex.search(left):
            groups.update({f"CMAKE_MATCH_{at}": (found[at] or "",) for at in range(regex.groups + 1)})
        return bool(found)
    if how in _ORDERS and all(re.fullmatch(r"-?\d{1,18}", side) for side in (left, right)):
        return _ORDERS[how](int(left), int(right))
    return left == right if how == "STREQUAL" else None


class _Condition:
    def __init__(self, variables: Mapping[str, Value]) -> None:
        self._variables = variables
        self.groups: dict[str, Value] = {}

    def _operand(self, word: str) -> Value:
        # An unknown name in capitals is likely set from outside. Any other word stands for itself.
        is_setting = re.fullmatch(r"\w*[A-Z]\w*_\w+|[A-Z]{2,}\d*", word)
        if word.startswith(_QUOTED) or word not in self._variables:
            return UNKNOWN if is_setting else (word.removeprefix(_QUOTED),)
        return self._variables[word]

    def _atom(self, words: Sequence[str | Answer]) -> Answer:
        match words:
            case ["NOT", *rest]:
                return None if (inner := self._atom(rest)) is None else not inner
            case [bool() as answer]:
                return answer
            case [str() as word] if word.removeprefix(_QUOTED).upper() in _TRUE | _FALSE:
                return _is_true(word.removeprefix(_QUOTED))
            case [str() as word]:
                return _agreed(map(_is_true, self._variables.get(word, UNKNOWN)))
            case ["DEFINED", str() as name]:
                values = self._variables.get(name, UNKNOWN)
                return _agreed(None if value == HOLE else bool(value) for value in values)
            case [str() as left, str() as how, str() as right]:
                others = self._operand(right) if how != "MATCHES" else (right.removeprefix(_QUOTED),)
                others = self._variables.get(right.removeprefix(_QUOTED), UNKNOWN) if how == "IN_LIST" else others
                return _agreed(_compare(one, how, two, self.groups) for one in self._operand(left) for two in others)
        return None

    def _chain(self, words: Sequence[str | Answer]) -> Answer:
        joints = [at for at, word in enumerate(words) if word in ("AND", "OR")]
        bounds = zip([-1, *joints], [*joints, len(words)], strict=True)
        answers = [self._atom(words[start + 1 : end]) for start, end in bounds]
        kinds = {words[at] for at in joints}
        if len(kinds) == 1 and (decisive := kinds == {"OR"}) in answers:
            return decisive
        return _agreed(answers)

    def answer(self, words: Sequence[str]) -> Answer:
        stack: list[list[str | Answer]] = [[]]
        for word in words:
            if word == "(":
                stack.append([])
            elif word == ")" and stack[1:]:
                inner = self._chain(stack.pop())
                stack[-1].append(inner)
            else:
                stack[-1].append(word)
        return self._chain(stack[0]) if stack[0] else False


def decide(words: Sequence[str], variables: Mapping[str, Value]) -> tuple[Answer, dict[str, Value]]:
    """The answer, and the `CMAKE_MATCH_n` variables that the condition sets."""
    if len(words) > _MAX_WORDS:
        return None, {}
    condition = _Condition(variables)
    marked = ['"' + _QUOTED + word[1:] if word.startswith('"') else word for word in words]
    answers = [condition.answer(expand(marked, variables, chosen)) for chosen in choices_for(words, variables)]
    unknown = dict.fromkeys((f"CMAKE_MATCH_{at}" for at in range(4)), UNKNOWN) if "MATCHES" in words else {}
    return _agreed(answers), unknown | condition.groups
