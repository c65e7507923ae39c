"""Finds the field that a PR template has for a ticket, and writes a tracker so that policy checks accept it."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from bot.wording import Markdown, is_web_address, say

_PARSER = MarkdownIt("commonmark").disable("inline")
_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.DOTALL)
_LABEL = re.compile(
    r"(?:(?:related|linked|associated|relevant|tracking|github|gh|jira|internal) )*"
    r"(?:jira|ticket|issue|tracker|work item)s?(?: (?:id|key|link|url|number|no|reference|tracking)s?)*"
)
# As in `Ticket: PROJ-000`, `- **Work item:** _its id_` or `**Issue**: #`.
_LINE = re.compile(r" {0,3}((?:[-*+] +)?[*_]{0,2}([A-Za-z][A-Za-z ()/#-]{2,40})[*_]{0,2} ?:[*_]{0,2})(?:\s|$)")
_PLAIN_ADDRESS = re.compile(r"https?://[A-Za-z0-9.:-]+(?:/[A-Za-z0-9][A-Za-z0-9.-]*(?:_[A-Za-z0-9.-]+)*)*")


class Field(NamedTuple):
    line: int
    name: str  # its words in lower case, such as `jira id`
    heading: str = ""  # its text, if the field is a section
    label: str = ""  # as it is written, if the field is a line


def is_ticket(tracker: str) -> bool:
    return bool(tracker) and (not is_web_address(tracker) or "/browse/" in tracker)


def field_for(template: str | None, tracker: str) -> Field | None:
    """The template's field that suits the tracker best: one that names Jira for a ticket, and another for an issue."""
    text = re.sub(r"\r\n?", "\n", template or "")
    lines = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text).split("\n")
    tokens, fields = _PARSER.parse(text), []
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and (name := _name(heading := tokens[at + 1].content)):
            fields.append(Field(token.map[0], name, heading=heading))
        elif token.type == "paragraph_open" and token.map:
            labels = ((line, _LINE.match(lines[line])) for line in range(*token.map))
            fields += [Field(line, name, label=it[1]) for line, it in labels if it and (name := _name(it[2]))]

    def misfit(field: Field) -> tuple[bool, bool]:
        is_for_tickets = "jira" in field.name or ("issue" not in field.name and "github" not in field.name)
        return is_for_tickets != is_ticket(tracker), not field.label  # a line may stand inside such a section

    return min(fields, key=misfit, default=None)


def _name(text: str) -> str:
    """The words of a heading or a label that asks for a tracker, such as `Jira ticket / Issue(s)`, or else ""."""
    words = re.sub(r"\(.*?\)|:\w+:", "", text.lower())
    parts = [" ".join(re.findall("[a-z]+", part)) for part in re.split(r"/| or | and |&", words)]
    return " ".join(parts) if all(map(_LABEL.fullmatch, parts)) else ""


def line(tracker: str, field: Field | None = None) -> Markdown:
    """A ticket is `JIRA ID: X` and an issue is `Issue ID: URL`, each at the start of a line and with no closing word.

    A template's own label is filled in too. It is enough for an issue on github.com, whose URL passes anywhere.
    """
    usual = "JIRA ID:" if is_ticket(tracker) else "Issue ID:"
    labels = [Markdown(usual)]
    if field and field.label and field.label.lower() != usual.lower():
        labels = [Markdown(field.label), *([] if tracker.startswith("https://github.com/") else labels)]
    address = Markdown(tracker) if _PLAIN_ADDRESS.fullmatch(tracker) else None
    return say("description", "tracker", tracker=address or tracker, is_plain=bool(address), labels=labels)
