"""Earlier releases wrote parts of a PR's body outside any block. This puts blocks in their places."""

import re

from bot import markers
from bot.wording import Markdown, say

_ITEM = r"- (?:`.+` on .+|and \d+ more)\n"
_OPENING = re.compile(rf"(?m)^Switch (off|on again):\n\n((?:{_ITEM})+)")
_EDIT = (
    r"\*\*The edit\*\*\n\n(?:- .+\n)+\n"
    r"(?:\*\*This is wider than what was asked\*\*\n\n(?:- .+\n)+|Nothing more is switched o\w+ than was asked\.\n)"
)
_EXCERPT = (
    r"`.+` (?:failed|passed unexpectedly) in .+ at `\w+`"
    r"(?::\n\n(?P<fence>`{3,})text\n(?:.*\n)*?(?P=fence)|\. I have no lines of that log to quote\.)\n\n"
)
_TEST_PLAN = (
    r"- (?:CI on .+ must run .+, and pass\.|.+ must no longer run .+\n- It (?:must still run|will run nowhere).*)\n"
)
# The block that takes each part's place, if any does.
_PARTS = {
    _OPENING.pattern.removeprefix("(?m)^"): "targets",
    r"(?:Disable|Re-enable|Remove the stale `XFAIL` of):\n\n(?=<!-- disablebot:targets )": "",
    r"(?:Reason: .+|No reason was given\.)\n(?=\n<!-- disablebot:tracker )": "",
    rf"(?:(?:{_EXCERPT})+|I have no log of this failure to quote\.\n\n)": "excerpts",
    _EDIT: "edit",
    _TEST_PLAN: "test-plan",
}


def has_own_title(title: str, body: str) -> bool:
    """True if the body is of the first release, which marked no title, and the title is the one that it wrote."""
    if not (opening := _OPENING.search(body.replace("\r\n", "\n"))) or "<!-- disablebot:title " in body:
        return False
    items = re.findall(r"(?m)^- `(.+?)` on (.+)", opening[2])
    tests = list(dict.fromkeys(test for test, _ in items))
    places = dict.fromkeys(name for _, on in items for name in re.findall("`(.+?)`", on) or ["all platforms"])
    if not tests:
        return False
    others = rf"(?: and (?:{re.escape(tests[-1])}|\d+ more tests?))?"
    own = rf"(?:\[[\w.-]+\] )*(?:Disable|Enable) {re.escape(tests[0])}{others} on {re.escape(', '.join(places))}"
    return bool(re.fullmatch(own, title))


def with_blocks(body: str) -> str:
    """The body with empty blocks for its unmarked parts. Those may hold a person's words, so they stay, folded."""
    if markers.marker("end", "excerpts") in body:
        return body
    text, kept = body.replace("\r\n", "\n"), []
    for pattern, name in _PARTS.items():
        if not (name and markers.marker("end", name) in text) and (found := re.search(f"(?m)^{pattern}", text)):
            kept.append(Markdown(found[0].strip()))
            text = text[: found.start()] + (f"{markers.block(name, '')}\n\n" if name else "") + text[found.end() :]
    if not kept:
        return body
    if markers.marker("end", "excerpts") not in text:  # an enable quoted nothing
        text = text.replace("<!-- disablebot:edit ", f"{markers.block('excerpts', '')}\n\n<!-- disablebot:edit ", 1)
    return f"{text.rstrip()}\n\n{say('description', 'earlier_text', parts=kept)}"
