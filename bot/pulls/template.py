"""A PR's title, and its sections laid into the repository's own template."""

import re
from collections.abc import Mapping

from markdown_it import MarkdownIt

from bot.config.schema import PLACEHOLDER
from bot.github.resource import MAX_TITLE
from bot.pulls.ticket_fields import Field
from bot.tree import Tree
from bot.wording import CLOSING_WORD, defused

MAX_TEMPLATE_BYTES = 16_000

_TEMPLATE_PATH = re.compile(r"(?i)(\.github/|docs/|)pull_request_template(\.md|\.txt|/[^/]+\.md|)")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PARSER = MarkdownIt("commonmark").disable("inline")


def template_in(tree: Tree) -> str | None:
    """The text of the PR template that GitHub would pick, or None."""
    found = [match for path in tree.paths() if "_" in path and (match := _TEMPLATE_PATH.fullmatch(path))]
    found.sort(key=lambda match: ("/" in match[2], [".github/", "", "docs/"].index(match[1].lower())))
    data = tree.read(found[0][0]) if found else None
    return data.decode("utf-8-sig", errors="replace") if data is not None and len(data) <= MAX_TEMPLATE_BYTES else None


def without_closing_words(text: str) -> str:
    """The text with "Fixes #1" and the like turned into "See #1", so that a merge closes no issue."""
    return CLOSING_WORD.sub("See", text)


def _key(heading: str) -> str:
    return re.sub(r"[^a-z]", "", heading.lower()).removesuffix("s")


def fill(template: str | None, sections: Mapping[str, str], tracker: str = "", field: Field | None = None) -> str:
    """The template with these sections in it. A template that has none of their headings is left out.

    `tracker` goes into the template's `field` for it, and otherwise at the end of the first section.
    """
    text = re.sub(r"\r\n?", "\n", template or "")
    text = without_closing_words(re.sub(r"(?m)^([ \t]*(?:[-*+]|\d+[.)]) +)\[[xX]\]", r"\1[ ]", text))
    lines, tokens = text.split("\n"), _PARSER.parse(text)
    headings = [
        (token.map, tokens[at + 1].content)
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    unplaced = {_key(name): (name, content) for name, content in sections.items()}
    if not any(_key(heading) in unplaced for _, heading in headings):
        headings, lines = [], []
    if tracker:
        owner = next((heading for span, heading in reversed(headings) if field and span[0] <= field.line), "")
        if field and field.heading:
            unplaced[_key(field.heading)] = field.heading, tracker
        elif field and lines and _key(owner) not in unplaced:
            hint = "".join(_COMMENT.sub("", lines[field.line]).partition("<!--")[1:])  # it goes on in the next line
            lines[field.line] = f"\n{tracker}\n{hint}"
        else:
            key = _key(owner) if _key(owner) in unplaced else next(iter(unplaced))
            unplaced[key] = unplaced[key][0], f"{unplaced[key][1]}\n\n{tracker}"

    starts = [span[0] for span, _ in headings] + [len(lines)]
    parts, after_ours = ["\n".join(lines[: starts[0]])], 1
    for (span, heading), end in zip(headings, starts[1:], strict=True):
        if _key(heading) in unplaced:
            # The template's hints to the author are dropped, and its checkboxes are kept.
            rest = _COMMENT.sub("", "\n".join(lines[span[1] : end])).split("\n")
            boxes = "\n".join(line for line in rest if re.match(r"\s*(?:[-*+]|\d+[.)]) +\[ \]", line))
            parts += ["\n".join(lines[span[0] : span[1]]), unplaced.pop(_key(heading))[1], boxes]
            after_ours = len(parts)
        else:
            parts.append("\n".join(lines[span[0] : end]))
    parts[after_ours:after_ours] = [f"## {name}\n\n{content}" for name, content in unplaced.values()]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def substitute(text: str, values: Mapping[str, str]) -> str:
    """Replace placeholders in one pass, so that a value is never read as a placeholder itself."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def title(pattern: str, values: Mapping[str, str]) -> str:
    for name in (name for name, value in values.items() if not value):
        pattern = re.sub(rf"[\[(]\{{{name}\}}[\])]|\{{{name}\}}:", "", pattern)
    return as_title(substitute(pattern, values))


def as_title(words: object) -> str:
    """One line that mentions nobody and fits GitHub's limit."""
    text = " ".join(defused(words).split())
    return text if len(text) <= MAX_TITLE else text[: MAX_TITLE - 1] + "…"
