"""Takes options such as `--base release/7.0` out of a command's line, wherever they stand."""

import difflib
import re

from bot.commands.model import Invalid
from bot.commands.words import Word, words_of

_SWITCHES = ("here", "replace", "xfail")
_WITH_VALUE = {
    "base": re.compile(r"(?!-)[^\s~^:?*\[\\]{1,250}"),
    "repo": re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII),
}
_OPTION = re.compile(r"(?:--|\u2013|\u2014)([A-Za-z]+)(?:=(.*))?")  # a phone turns two hyphens into a dash


def split(line: str) -> tuple[str, dict[str, str | bool]]:
    """The line without its options, and the options. What follows `reason:` is all reason."""
    words, kept, position = words_of(line), [], 0
    options: dict[str, str | bool] = {}
    for at, word in enumerate(words):
        if word.text.lower() == "reason:":
            break
        if word.start < position or word.quoted or not (found := _OPTION.fullmatch(word.text)):
            continue
        if not (name := _name(found[1].lower(), word)):
            continue
        takes_next = name in _WITH_VALUE and found[2] is None
        value = _value(name, found[2], words[at + 1 : at + 2])
        if options.setdefault(name, value) != value:
            raise Invalid("option_twice", option=f"--{name}")
        rest = [later for later in words[at + 1 + takes_next :] if later.text != ","]
        kept.append(line[position : word.start])
        position = rest[0].start if rest else len(line)
    if options.get("here") and (other := next((name for name in ("base", "repo") if name in options), "")):
        raise Invalid("options_clash", first="--here", second=f"--{other}")
    return "".join([*kept, line[position:]]).strip(), options


def _name(typed: str, word: Word) -> str:
    """The option's name, or "" for another program's flag in the reason. A typo must not become the reason."""
    known = (*_SWITCHES, *_WITH_VALUE)
    if typed in known:
        return typed
    close = [name for name in known if sorted(name) == sorted(typed)] or difflib.get_close_matches(typed, known, 1, 0.8)
    meant = {"branch": "base", "repository": "repo"}.get(typed) or next(iter(close), "")
    if meant and word.text.startswith("--"):
        raise Invalid("unknown_option", word=word.text[:40], meant=f"--{meant}")
    return ""


def _value(name: str, attached: str | None, following: list[Word]) -> str | bool:
    if name in _SWITCHES:
        if attached is not None:
            raise Invalid("option_takes_nothing", option=f"--{name}")
        return True
    value = (next((word.text for word in following), "") if attached is None else attached).strip("`'\"")
    if value == "," or not _WITH_VALUE[name].fullmatch(value):
        raise Invalid("option_needs_value", option=name)
    return value
