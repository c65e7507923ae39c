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


def _blocks(body: str, name: str) -> list[re.Match[str]]:
    pattern = rf"<!-- disablebot:{name} (\w+) -->((?:(?!<!-- disablebot:).)*){re.escape(marker('end', name))}"
    return list(re.finditer(pattern, body, re.DOTALL))


def text_of(body: str, name: str) -> str | None:
    """What the block holds, or None if there is none or a person has written inside it."""
    intact = (found[2] for found in _blocks(body, name)[-1:] if found[1] == _fingerprint(found[2]))
    return next((text.replace("\r\n", "\n").strip() for text in intact), None)


def revise(body: str, name: str, text: str) -> str:
    """Put new text in a block. If a person wrote inside it, that stays, and the new text goes below it.

    A text that is itself a marker of that name needs no block, and takes the place of the last such marker.
    """
    if re.fullmatch(own := rf"<!-- disablebot:{name} \S+ -->", text):
        old = re.findall(own, body)
        return body.replace(old[-1], text) if old else f"{body.rstrip()}\n{text}"
    if not (found := _blocks(body, name)):
        return f"{body.rstrip()}\n\n{block(name, text)}"
    last = found[-1]
    if last[1] == _fingerprint(text):
        return body
    kept = "" if last[1] == _fingerprint(last[2]) else f"{last[2].strip()}\n\n"
    return body[: last.start()] + kept + block(name, text) + body[last.end() :]
