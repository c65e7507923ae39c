"""Reads a PR's body as a reviewer and as a policy check would, without the bot's own counting."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

RENDERER = MarkdownIt("commonmark").enable("table")


class _Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.text, self.open = "", []

    def handle_starttag(self, tag, attrs):
        self.open += [tag] if tag in ("details", "summary") else []

    def handle_endtag(self, tag):
        if tag in ("details", "summary"):
            assert self.open.pop() == tag
            self.text += "\n"

    def handle_data(self, data):
        self.text += data if self.open in ([], ["details", "summary"]) else ""


def shown(body):
    """The text that a browser shows while every fold is closed."""
    page = _Page()
    page.feed(RENDERER.render(body))
    assert not page.open
    return page.text


def words(body):
    return len(shown(body).split())


def names_a_tracker(body):
    """ROCm's rule: outside comments, a line begins with `JIRA ID` or `ISSUE ID` and a key or a link, or any line links
    to an issue on github.com."""
    text = re.sub(r"(?s)<!--.*?-->", "", body)
    values = re.findall(r"(?im)^(?:jira|issue) id: (\S+)", text)
    is_labelled = any(re.fullmatch(r"[A-Z][A-Z0-9]+-\d+|https?://.+", value) for value in values)
    return is_labelled or bool(re.search(r"https://github\.com/[\w.-]+/[\w.-]+/issues/\d", text))
