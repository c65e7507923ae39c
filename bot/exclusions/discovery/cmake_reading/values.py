"""CMake's variables when the configuration is unknown: each has a few possible values, and a value may have holes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice, product

HOLE = "\0"  # stands for text that only a real configuration knows
MAX_CHOICES = 6
MAX_LENGTH = 200_000  # of one value; a loop can double a value in each round

Value = tuple[str, ...]  # the possible values
UNKNOWN: Value = (HOLE,)
UNSET: Value = ("",)

_REFERENCE = re.compile(r"(?<!\\)\$(ENV|CACHE)?\{([^${}]*)\}")
_BRACKETED = re.compile(r"\[(=*)\[\n?(.*)\]\1\]", re.DOTALL)
_ESCAPED = re.compile(r"\\(\r?\n|[^;])")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\r\n": ""}
_MAX_NESTING = 4
_MAX_PATTERN_WORK = 10**7


def items(text: str) -> list[str]:
    """The items of a list, without the empty ones."""
    return [item for item in text.split(";") if item]


def either(values: Iterable[Value]) -> Value:
    """A value that may be any of these. Too many lists become one list of all their items, or something unknown."""
    choices = tuple(dict.fromkeys(choice for value in values for choice in value))
    if len(choices) <= MAX_CHOICES:
        return choices
    if any(";" in choice for choice in choices):
        return (";".join(dict.fromkeys(item for choice in choices for item in items(choice) if item != HOLE)), HOLE)
    return (*choices[: MAX_CHOICES - 1], HOLE)


def pattern(text: str, subject: str) -> re.Pattern[str] | None:
    """A repository's regex, unless it or its subject has holes, or matching could take very long."""
    repeats = text.count("*") + text.count("+")
    is_slow = re.search(r"\)[*+{]|\{\d", text) or text.count("?") + text.count("|") > 20
    if HOLE in text + subject or is_slow or len(subject) ** (repeats + 1) > _MAX_PATTERN_WORK * 100 or repeats > 5:
        return None
    try:
        return re.compile(text.replace("[[", r"[\["), re.DOTALL)
    except (re.error, OverflowError, RecursionError):
        return None


@lru_cache(maxsize=2**14)
def _names(word: str) -> tuple[str, ...]:
    return tuple(name for kind, name in _REFERENCE.findall(word) if not kind) if "$" in word else ()


def _text(word: str, variables: Mapping[str, Value], chosen: Mapping[str, str]) -> str:
    def lookup(found: re.Match[str]) -> str:
        name = found[2]
        value = HOLE if found[1] else chosen[name] if name in chosen else variables.get(name, UNKNOWN)[0]
        return value.replace("\\", "\\\\") if len(value) * len(word) < 100 * MAX_LENGTH else HOLE

    if bracketed := word.startswith("[") and _BRACKETED.fullmatch(word):
        return bracketed[2]
    text = word[1:-1] if word.startswith('"') else word
    for _ in range(_MAX_NESTING):
        if "{" not in text or len(text) > MAX_LENGTH or (after := _REFERENCE.sub(lookup, text)) == text:
            break
        text = after
    if len(text) > MAX_LENGTH:
        return HOLE
    return _ESCAPED.sub(lambda found: _ESCAPES.get(found[1], found[1]), text) if "\\" in text else text


def choices_for(words: Sequence[str], variables: Mapping[str, Value]) -> list[dict[str, str]]:
    """A few ways to give one value to each variable that the words refer to."""
    open_ = {name: value for word in words for name in _names(word) if len(value := variables.get(name, UNKNOWN)) > 1}
    if not open_:
        return [{}]
    # Each possible value is tried once before any combination is.
    first = {name: value[0] for name, value in open_.items()}
    single = (first | {name: choice} for name, value in open_.items() for choice in value)
    mixed = (dict(zip(open_, values, strict=True)) for values in product(*open_.values()))
    found = {tuple(choice.values()): choice for part in (single, mixed) for choice in islice(part, 4 * MAX_CHOICES)}
    return list(found.values())[: 2 * MAX_CHOICES]


def expand(words: Sequence[str], variables: Mapping[str, Value], chosen: Mapping[str, str]) -> list[str]:
    """The arguments that a command gets for these words."""
    arguments: list[str] = []
    for word in words:
        if word.isidentifier():
            arguments.append(word)
            continue
        text = _text(word, variables, chosen)
        arguments += [text] if word.startswith(('"', "[[", "[=")) else items(text)
    return arguments


def expansions(words: Sequence[str], variables: Mapping[str, Value]) -> list[list[str]]:
    """The different argument lists that these words may give."""
    found = (tuple(expand(words, variables, chosen)) for chosen in choices_for(words, variables))
    return list(map(list, dict.fromkeys(found)))
