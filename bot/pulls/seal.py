"""A PR's request, hidden in its body, from which the bot can follow the PR again after losing its database.

It is encrypted and authenticated with a key that comes from the App's own. People who may edit the body cannot change
what it says, and people who may read the body learn nothing from it about another repository.
"""

import base64
import re
import zlib

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from bot import markers
from bot.model.disable import AppliedChange, ChangeRequest
from bot.model.record import Stored
from bot.wording import Markdown

MAX_CHARACTERS = 16_000  # a quarter of what GitHub allows a body

_SEAL = re.compile(rf"<!-- disablebot:request ([A-Za-z0-9+/=]{{24,{MAX_CHARACTERS}}}) -->")


class Sealed(Stored):
    request: ChangeRequest
    applied: list[AppliedChange]
    origin: int = 0


def written(key: bytes, repo_id: int, sealed: Sealed) -> Markdown:
    """The same request gives the same text, so it causes no edit. One that is too long is left out."""
    packed = zlib.compress(sealed.model_dump_json(by_alias=True, exclude_defaults=True).encode(), 9)
    text = base64.b64encode(AESSIV(key).encrypt(packed, [b"%d" % repo_id])).decode()
    return Markdown(markers.marker("request", text if len(text) <= MAX_CHARACTERS else "too-long"))


def read(key: bytes, repo_id: int, body: str) -> Sealed | None:
    """The last request in the body that this App wrote in this repository. It may have been copied from another PR."""
    for text in reversed(_SEAL.findall(body)):
        try:
            packed = AESSIV(key).decrypt(base64.b64decode(text), [b"%d" % repo_id])
            return Sealed.model_validate_json(zlib.decompress(packed))
        except (InvalidTag, ValueError):
            continue
    return None
