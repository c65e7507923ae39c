"""The CMake commands that only compute variables. Each gives the variables that it sets."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from bot.exclusions.discovery.cmake_reading.values import HOLE, MAX_LENGTH, UNKNOWN, UNSET, Value, items, pattern

Variables = Mapping[str, Value]
Results = dict[str, Value]

_LAST_IS_RESULT = ("LENGTH", "SUBSTRING", "FIND", "COMPARE", "REPEAT", "GENEX_STRIP", "GET", "JOIN", "SUBLIST", "HEX")
_PATH_PARTS = {"FILENAME": "NAME", "STEM": "NAME_WE", "EXTENSION": "EXT", "PARENT_PATH": "DIRECTORY"}
_NUMBER = re.compile(r"-?\d{1,9}")


def _replaced(regex: str, replacement: str, text: str) -> str:
    def filled(found: re.Match[str]) -> str:
        groups = [found[0], *found.groups(""), *[""] * 9]
        return re.sub(r"\\(\d)", lambda number: groups[int(number[1])], replacement)

    compiled = pattern(regex, text)
    return compiled.sub(filled, text) if compiled and len(text) * len(replacement) < MAX_LENGTH else HOLE


def _matched(regex: str, result: str, text: str, *, every: bool) -> Results:
    if not (compiled := pattern(regex, text)):
        return dict.fromkeys([result, "CMAKE_MATCH_1", "CMAKE_MATCH_2"], UNKNOWN)
    found = list(compiled.finditer(text))[: None if every else 1]
    groups = {f"CMAKE_MATCH_{at}": ((found[-1][at] or "") if found else "",) for at in range(compiled.groups + 1)}
    return groups | {result: (";".join(match[0] for match in found),)}


def _string(arguments: Sequence[str], variables: Variables) -> Results:
    match arguments:
        case ["REPLACE", old, new, result, *rest]:
            text = "".join(rest)
            is_known = old and HOLE not in old and text.count(old) * len(new) < MAX_LENGTH
            return {result: (text.replace(old, new) if is_known else HOLE,)}
        case ["REGEX", "REPLACE", regex, new, result, *rest]:
            return {result: (_replaced(regex, new, "".join(rest)),)}
        case ["REGEX", "MATCH" | "MATCHALL" as how, regex, result, *rest]:
            return _matched(regex, result, "".join(rest), every=how == "MATCHALL")
        case ["APPEND", name, *rest]:
            return {name: tuple((old + "".join(rest))[:MAX_LENGTH] for old in variables.get(name, UNSET))}
        case ["PREPEND", name, *rest]:
            return {name: tuple(("".join(rest) + old)[:MAX_LENGTH] for old in variables.get(name, UNSET))}
        case ["CONCAT", result, *rest]:
            return {result: ("".join(rest),)}
        case ["JOIN", glue, result, *rest] if len(glue) * len(rest) < MAX_LENGTH:
            return {result: (glue.join(rest),)}
        case ["TOLOWER" | "TOUPPER" | "STRIP" as how, text, result]:
            return {result: ({"TOLOWER": text.lower(), "TOUPPER": text.upper(), "STRIP": text.strip()}[how],)}
        case ["MAKE_C_IDENTIFIER", text, result]:
            return {result: (re.sub(r"[^\w\0]|^(?=\d)", "_", text, flags=re.ASCII),)}
        case ["LENGTH", text, result] if HOLE not in text:
            return {result: (str(len(text)),)}
        case ["FIND", text, part, result, *rest] if HOLE not in text + part:
            return {result: (str(text.rfind(part) if rest else text.find(part)),)}
        case ["SUBSTRING", text, start, size, result] if HOLE not in text and all(
            map(_NUMBER.fullmatch, (start, size))
        ):
            return {result: (text[int(start) :][: None if int(size) < 0 else int(size)],)}
        case [how, *rest] if rest:
            return {rest[-1] if how in _LAST_IS_RESULT else rest[0]: UNKNOWN}
    return {}


def _transformed(old: list[str], action: Sequence[str]) -> list[str]:
    match action:
        case ["APPEND" | "PREPEND" as how, text] if len(old) * len(text) < MAX_LENGTH:
            return [item + text if how == "APPEND" else text + item for item in old]
        case ["TOLOWER" | "TOUPPER" as how]:
            return [item.lower() if how == "TOLOWER" else item.upper() for item in old]
        case ["REPLACE", regex, new]:
            return [_replaced(regex, new, item) for item in old]
    return [HOLE]


def _on_list(how: str, name: str, old: list[str], rest: Sequence[str]) -> dict[str, list[str]]:
    is_known = HOLE not in old
    match [how, *rest]:
        case ["APPEND", *_]:
            return {name: [*old, *rest]}
        case ["PREPEND", *new] | ["INSERT", "0", *new]:
            return {name: [*new, *old]}
        case ["INSERT", at, *new] if _NUMBER.fullmatch(at):
            return {name: [*old[: int(at)], *new, *old[int(at) :]]}
        case ["REMOVE_ITEM", *_]:
            gone = {item for argument in rest for item in items(argument)}
            return {name: [item for item in old if item not in gone or HOLE in item]}
        case ["REMOVE_AT", *places] if all(map(_NUMBER.fullmatch, places)) and old:
            indices = {int(place) % len(old) for place in places}
            return {name: [item for at, item in enumerate(old) if at not in indices]}
        case ["REMOVE_DUPLICATES"]:
            return {name: list(dict.fromkeys(old))}
        case ["SORT" | "REVERSE", *_]:
            return {name: sorted(old) if how == "SORT" else old[::-1]}
        case ["FILTER", mode, "REGEX", regex]:
            compiled = ((item, pattern(regex, item)) for item in old)
            return {name: [item for item, own in compiled if not own or bool(own.search(item)) == (mode == "INCLUDE")]}
        case ["TRANSFORM", *action, "OUTPUT_VARIABLE", result]:
            return {result: _transformed(old, action)}
        case ["TRANSFORM", *action]:
            return {name: _transformed(old, action)}
        case ["POP_FRONT", *results]:
            return {name: old[len(results) or 1 :]} | {own: old[at : at + 1] for at, own in enumerate(results)}
        case ["POP_BACK", *results]:
            return {name: old[: -len(results) or -1]} | {own: old[::-1][at : at + 1] for at, own in enumerate(results)}
        case ["LENGTH", result] if is_known:
            return {result: [str(len(old))]}
        case ["FIND", item, result] if is_known and HOLE not in item:
            return {result: [str(old.index(item) if item in old else -1)]}
        case ["GET", at, result] if _NUMBER.fullmatch(at) and -len(old) <= int(at) < len(old):
            return {result: [old[int(at)]]}
        case ["JOIN", glue, result] if len(old) * len(glue) < MAX_LENGTH:
            return {result: [glue.join(old)]}
    return {rest[-1] if how in _LAST_IS_RESULT and rest else name: [HOLE]}


def _list(arguments: Sequence[str], variables: Variables) -> Results:
    if len(arguments) < 2:
        return {}
    how, name, *rest = arguments
    results: Results = {}
    for old in variables.get(name, UNSET if how in ("APPEND", "PREPEND") else UNKNOWN):
        for result, new in _on_list(how, name, items(old), rest).items():
            text = ";".join(new)
            results[result] = (*results.get(result, ()), text if len(text) < MAX_LENGTH else HOLE)
    return results


def absolute(path: str, folder: str) -> str:
    return path if path.startswith(HOLE) else posixpath.normpath(posixpath.join(folder, path))


def _path_part(path: str, part: str, variables: Variables) -> Value:
    folder, _, name = path.rpartition("/")
    first, last = name.partition("."), name.rpartition(".") if "." in name else (name, "", "")
    parts = {"NAME": name, "NAME_WE": first[0], "EXT": "".join(first[1:]), "DIRECTORY": folder, "PATH": folder}
    parts |= {"NAME_WLE": last[0], "LAST_EXT": "".join(last[1:])}
    if part in ("ABSOLUTE", "REALPATH"):
        return (absolute(path, variables["CMAKE_CURRENT_SOURCE_DIR"][0]),)
    return (parts.get(part, HOLE) if path != HOLE else HOLE,)


def _filename_component(arguments: Sequence[str], variables: Variables) -> Results:
    return {arguments[0]: _path_part(arguments[1], arguments[2], variables)} if len(arguments) > 2 else {}


def relative(path: str, folder: str) -> str:
    if HOLE in path + folder or not (path.startswith("/") and folder.startswith("/")):
        return HOLE
    return "" if (found := posixpath.relpath(path, folder)) == "." else found


def _cmake_path(arguments: Sequence[str], variables: Variables) -> Results:
    match arguments:
        case ["GET", name, part, *last_only, result]:
            part = (
                {"STEM": "NAME_WLE", "EXTENSION": "LAST_EXT"}.get(part, "") if last_only else _PATH_PARTS.get(part, "")
            )
            return {result: tuple(_path_part(path, part, variables)[0] for path in variables.get(name, UNKNOWN))}
        case ["RELATIVE_PATH", name, "BASE_DIRECTORY", folder, *rest]:
            return {rest[-1] if rest else name: tuple(relative(path, folder) for path in variables.get(name, UNKNOWN))}
        case [*_, "OUTPUT_VARIABLE", result] | [_, result, *_]:
            return {result: UNKNOWN}
    return {}


def _math(arguments: Sequence[str], _: Variables) -> Results:
    if len(arguments) < 3:
        return {}
    if not (found := re.fullmatch(r"\s*(-?\d{1,9})\s*([-+*])\s*(\d{1,9})\s*", arguments[2])):
        return {arguments[1]: UNKNOWN}
    left, right = int(found[1]), int(found[3])
    return {arguments[1]: (str({"+": left + right, "-": left - right, "*": left * right}[found[2]]),)}


def parse_arguments(prefix: str, kinds: Sequence[str], arguments: Sequence[str]) -> Results:
    """What `cmake_parse_arguments` sets. `kinds` holds the options, the one-value and the many-value keywords."""
    options, single, many = map(items, kinds)
    found: dict[str, list[str]] = {word: [] for word in (*single, *many, "UNPARSED_ARGUMENTS")}
    found |= {word: ["FALSE"] for word in options}
    current = "UNPARSED_ARGUMENTS"
    for argument in arguments:
        if argument in options:
            found[argument], current = ["TRUE"], "UNPARSED_ARGUMENTS"
        elif argument in found:
            current = argument
        elif current in single:
            found[current], current = [argument], "UNPARSED_ARGUMENTS"
        else:
            found[current].append(argument)
    return {f"{prefix}_{word}": (";".join(values),) for word, values in found.items()}


def _parse_arguments(arguments: Sequence[str], variables: Variables) -> Results:
    match arguments:
        case ["PARSE_ARGV", skipped, prefix, *kinds] if len(kinds) == 3 and _NUMBER.fullmatch(skipped):
            count = variables.get("ARGC", UNKNOWN)[0]
            places = range(max(int(skipped), 0), min(int(count), MAX_LENGTH) if _NUMBER.fullmatch(count) else 0)
            return parse_arguments(prefix, kinds, [variables.get(f"ARGV{at}", UNKNOWN)[0] for at in places])
        case [prefix, options, single, many, *rest]:
            return parse_arguments(prefix, (options, single, many), items(";".join(rest)))
    return {}


def _outputs(arguments: Sequence[str], _: Variables) -> Results:
    pairs = pairwise(arguments)
    return {name: UNKNOWN for keyword, name in pairs if keyword.endswith("_VARIABLE")}


def _first_is_unknown(arguments: Sequence[str], _: Variables) -> Results:
    return dict.fromkeys(arguments[:1], UNKNOWN)


_QUERIES = ("get_property", "get_target_property", "get_directory_property", "get_source_file_property")
_PROBES = ("find_program", "find_library", "find_path", "find_file", "try_compile", "try_run", "separate_arguments")

COMPUTED: dict[str, Callable[[Sequence[str], Variables], Results]] = {
    "string": _string,
    "list": _list,
    "get_filename_component": _filename_component,
    "cmake_path": _cmake_path,
    "math": _math,
    "cmake_parse_arguments": _parse_arguments,
    "execute_process": _outputs,
    **dict.fromkeys((*_QUERIES, *_PROBES), _first_is_unknown),
}
