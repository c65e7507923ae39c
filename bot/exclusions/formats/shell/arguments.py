"""Arguments of a command that leave tests out: Bazel's `-//pkg:target`."""

import re
from collections.abc import Iterator
from functools import partial

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, reach_of
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.syntax import placement
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace
from bot.platforms import mentioned_in

_FILES = ("*.sh", "*bazelrc")
_COMMAND = re.compile(r"(?m)^(?![ \t]*#)(?:.*\\\r?\n)*.*")
_PATTERN = re.compile(r"(?<=\s)-((?:@\w*)?//[\w/.:*+-]+)(?=\s|\\|$)")

_Word = tuple[int, re.Match[str]]  # the offset of the command, and the argument found in it


def _search(workspace: Workspace) -> list[str]:
    return workspace.search(["-//"], workspace.select(*_FILES))


def _last_lines(source: SourceText, words: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the last exclusions that have a line each. A pattern before them could select the test again."""
    found: list[re.Match[str]] = []
    for word in reversed(words):
        if not source.starts_line(word.start()) or (
            found and source.text[word.end() : found[0].start()].strip(" \t\r\n\\")
        ):
            break
        found.insert(0, word)
    return found


def _add(source: SourceText, words: list[_Word], entry: str, note: str) -> str | None:
    """Return the file with the entry among each command's last exclusions, or None if it would need quoting."""
    if not re.fullmatch(r"[\w/.:@+-]+", entry):
        return None
    splices = []
    for command, last in dict(words).items():
        lines = _last_lines(source, [own for start, own in words if start == command])
        word = lines[placement.leader(entry, [own[1] for own in lines])] if lines else last
        joint = f" \\{source.newline}{source.indent(word.start())}" if source.starts_line(word.start()) else " "
        prefix = source.text[word.start() : word.start(1)]
        splices += [*comment_above(source, command, entry, note), (word.end(), word.end(), joint + prefix + entry)]
    return source.spliced(*splices)


def _without(source: SourceText, command: int, word: re.Match[str]) -> str:
    """Return the file without the argument and the separator before it, so no backslash is left on the last line."""
    start = command + len(source.text[command : word.start()].rstrip(" \t\r\n\\"))
    return source.spliced(*without_comment_above(source, command, word[1]), (start, word.end(), ""))


def _words(source: SourceText) -> Iterator[list[_Word]]:
    for command in _COMMAND.finditer(source.text):
        inside_array = (
            re.search(r"=\([^)]*$", source.text[max(0, command.start() - 20000) : command.start()])
            if "-//" in command[0]
            else None
        )
        if (
            command[0]
            and not inside_array
            and (found := list(_PATTERN.finditer(source.text, command.start(), command.end())))
        ):
            yield [(command.start(), word) for word in found]


def _list(workspace: Workspace, source: SourceText, words: list[_Word]) -> NameList:
    config = re.match(r"\w+:(\S+)", source.rest_of_line(words[0][0])) if "bazelrc" in source.path else None
    reach = where = reach_of(workspace, source.path)
    if config:  # A line such as `test:rocm ...` applies only to the jobs that pass `--config=rocm`.
        where = reach & [mentioned_in(config[1])] & Truth.unknown(f"--config={config[1]}")
    items = [
        Item(
            word[1],
            where,
            word.start(),
            named_note(source, command, word[1]),
            partial(_without, source, command, word),
        )
        for command, word in words
    ]
    slots = [Slot(where, partial(_add, source, words))]
    mechanism, matching = "bazel-target-pattern", Matching.TARGET
    return NameList(
        source, config[0] if config else "", mechanism, matching, reach, items, lambda *_: slots, Preference.FALLBACK
    )


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    return [_list(workspace, source, words) for words in _words(source)]


MECHANISM = ListMechanism(("bazel-target-pattern",), "shell", _FILES, _search, _read)
