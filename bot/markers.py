"""Hidden comments by which the bot knows its own text again. They count only in what the bot itself wrote."""

import hashlib
import re


def marker(*words: object) -> str:
    return f"<!-- disablebot:{' '.join(map(str, words))} -->"


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:10]


def _fingerprint(text: str) -> str:
    return digest(*text.split())  # GitHub's editor changes the line ends of the whole body


def block(name: str, text: str) -> str:
    """A part of a body that the bot will keep current."""
    return f"{marker(name, _fingerprint(text))}\n{text}\n{marker('end', name)}"


def revise(body: str, name: str, text: str) -> str:
    """Put new text in a block. If a person wrote inside it, that stays, and the new text goes below it."""
    pattern = rf"<!-- disablebot:{name} (\w+) -->((?:(?!<!-- disablebot:).)*){re.escape(marker('end', name))}"
    if not (found := list(re.finditer(pattern, body, re.DOTALL))):
        return f"{body.rstrip()}\n\n{block(name, text)}"
    last = found[-1]
    if last[1] == _fingerprint(text):
        return body
    kept = "" if last[1] == _fingerprint(last[2]) else f"{last[2].strip()}\n\n"
    return body[: last.start()] + kept + block(name, text) + body[last.end() :]
