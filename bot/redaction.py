"""Removes secrets from text that is about to be stored, quoted or logged.

Every pattern starts at a word's edge or a literal and bounds what it may retry, so hostile text takes linear time.
"""

import re
from itertools import pairwise

MASK = "[redacted]"

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|[_-]pwd|[_-]pass|[_-]pat|secret|token|credentials?|_auth"
    r"|(?:api|access|account|secret|private|signing|license|encryption)[_-]?key)(?:[_-]?(?:id|base64|b64|value))?"
)
_VALUE = r"""(?:"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|\S+)"""

# In each, the group `keep` is what stays in front of the mask.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(?P<keep>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
        r"(?P<keep>://)[^\s/@:]{0,256}+(?::[^\s/]{0,4096})?(?=@)",
        r"(?i)(?P<keep>\?)(?=(?:[^\s?&]{1,4096}+&){0,40}"
        r"(?:[\w-]{0,30}(?:sig|signature|token|key|credential|secret)|jwt|code|auth)=)[^\s\"'<>]+",
        r"(?P<keep>hooks\.slack\.com/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/)\S+",
        r"(?i)(?P<keep>\b(?:authorization|cookie|x-hub-signature(?:-256)?)[\"']?[ \t]{0,8}[:=][ \t]{0,8})[^\r\n]+",
        r"(?P<keep>\b(?:[Bb]earer|Basic) )(?![A-Za-z][a-z]*+(?![\w+/=]))[\w.~+/=-]{8,}",
        r"(?P<keep>)\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeoprs]-|hf_|npm_|pypi-|dckr_pat_|sk-|[sr]k_live_|AIza)"
        r"(?=[\w-]{0,80}[A-Z0-9])(?=[\w-]{0,80}[A-Za-z0-9]{10})[\w.-]{16,}",
        r"(?P<keep>)\bbk[a-z]{1,4}_(?=[\w.-]{0,80}[0-9])(?=[\w.-]{0,80}[A-Za-z0-9]{20})[\w.-]{30,}",  # Buildkite
        r"(?P<keep>)\b(?:[A-Za-z0-9]{75,76}AZDO[A-Za-z0-9]{4,5}|(?=[a-z]{0,51}[2-7])[a-z2-7]{52})\b",  # Azure DevOps
        r"(?P<keep>)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"(?P<keep>)(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        # `token == 3` is a comparison, `Token::Kind` a C++ name, and "unexpected token: x" prose.
        rf"(?i)(?P<keep>{_SECRET_NAME}(?<!expected token)[\"']?[ \t]{{0,8}}(?:=(?!=)|:(?!:))[ \t]{{0,8}}){_VALUE}",
        rf"(?i)(?P<keep>(?<!\S)--?[\w-]{{0,40}}{_SECRET_NAME}[ \t]{{1,8}})(?!-){_VALUE}",
        rf"(?P<keep>(?<!\S)(?:-u|--user)[ =][^\s:]{{1,256}}:|\b(?:login|sshpass)\b[^\n]{{0,200}}? -p ){_VALUE}",
    )
]
_NAME = re.compile(r"(?<![^\s`\"])(//[\w/.+-]*:[\w.+-]+|(?!eyJ)[A-Za-z0-9/]+\.[A-Z][\w/]*)(?![^\s`\",])")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/]{32,}={0,2}")


def redact(text: str) -> str:
    """The text without tokens, keys, passwords, signed queries and long random-looking words."""
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\g<keep>{MASK}", text)
    return _LONG_WORD.sub(lambda word: MASK if _looks_random(word[0]) else word[0], text)


def redact_around_names(text: str) -> str:
    """For a command, where a test's name may look random, or be `//auth/token:test`."""
    pieces = _NAME.split(text)
    held = iter(pieces[1::2])
    masked = redact("\0".join(piece.replace("\0", "") for piece in pieces[::2]))
    if masked.count("\0") != len(pieces) // 2:  # a name was part of a secret
        return redact(text)
    return re.sub("\0", lambda _: next(held), masked)


def _looks_random(word: str) -> bool:
    """Base64 changes case at every other letter; names, paths, commit ids and mangled symbols do so less often."""
    letters = [letter.isupper() for letter in word[:200] if letter.isalpha()]
    changes = sum(first != second for first, second in pairwise(letters))
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}", word[:200])))
    return changes > 0.25 * len(letters) and in_words < 0.62 * len(letters)
