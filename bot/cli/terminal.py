"""Shows what the bot wrote on GitHub in a terminal."""

import os
import re
import sys
import textwrap

from bot.wording import JOINER

_COLOURS = {"+": "32", "-": "31", "@": "36"}


def _paint(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def heading(text: str) -> None:
    print(f"\n{_paint(text, '1')}")


def markdown(text: str) -> None:
    """Without hidden markers, escapes, or links that lead only into the sandbox."""
    text = re.sub(rf"<!--.*?-->\n?|</?sub>|{JOINER}", "", text, flags=re.DOTALL)
    text = re.sub(r"\[((?:`[^`]*`|[^\[\]`])*)\]\(http://127\.0\.0\.1[^)]*\)", r"\1", text)
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r"\\([\\`*\[\]<>|~&$_#+=-])", r"\1", text))
    print(textwrap.indent(text.strip(), _paint("  │ ", "2"), lambda _: True))


def patch(text: str) -> None:
    for line in re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text).splitlines():
        if not line.startswith(("diff --git", "index ", "--- ")):
            print(f"  {_paint(line, _COLOURS.get(line[:1], '0'))}")
