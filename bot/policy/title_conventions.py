"""Learns the form that a repository's PR titles share, and writes a title in that form."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from bot.model.record import Stored

MIN_TITLES = 3
MAX_TAGS = 60

Style = Literal["plain", "conventional", "brackets", "ticket", "area"]

_TICKET = r"[A-Z][A-Z0-9]+-\d+"
_TAG = r"[A-Za-z][\w./ -]{0,29}"
_TYPES = "build|chore|ci|docs?|feat|fix|perf|refactor|revert|style|tests?"
# Each has the groups `tags` and `summary`. A title counts for the first that it matches.
_FORMS: dict[Style, re.Pattern[str]] = {
    "conventional": re.compile(rf"(?P<type>{_TYPES})(?:\((?P<tags>[^()]+)\))?!?: +(?P<summary>.+)"),
    "brackets": re.compile(r"(?P<tags>(?:\[[^\[\]]+\] ?)+):? *(?P<summary>.+)"),
    "ticket": re.compile(rf"(?P<tags>{_TICKET})(?P<separator> - |: | )(?P<summary>.+)"),
    "area": re.compile(r"(?P<tags>[A-Za-z][\w./-]{0,29}): +(?P<summary>.+)"),
}
_GENERATED = re.compile(r"(?i)(?:revert|reland|reapply) \"|merge |bump ")
_ABOUT_TESTS = ("test", "tests", "testing", "ci")
_NO_TICKET = "none"  # as in `[None][fix] ...`, where a ticket would stand
_VENDOR_TAGS = {"rocm": ("rocm", "amd"), "cuda": ("cuda", "nvidia"), "intel": ("xpu", "intel")}


class Convention(Stored):
    style: Style = "plain"
    tags: list[str] = []  # the scopes, bracketed words or areas that titles use, with the most frequent first
    usual: list[str] = []  # the bracketed words that most titles have, as `[SYCL]`
    type: str = "test"  # of a conventional commit
    needs_scope: bool = False
    separator: str = " "  # between brackets, or after a ticket
    lower_case: bool = False  # the summary begins with a small letter


def learn(titles: Iterable[str]) -> Convention:
    """The form that more than half of the titles have. Titles that a tool worded, such as reverts, are left out."""
    written = [title.strip() for title in titles if not _GENERATED.match(title.strip())]
    found: dict[Style, list[re.Match[str]]] = {style: [] for style in _FORMS}
    for title in written:
        for style, form in _FORMS.items():
            if match := form.fullmatch(title):
                found[style].append(match)
                break
    # Where `ucp: ...` is the custom, `test: ...` and `docs: ...` are areas too.
    if len(found["area"]) > len(found["conventional"]):
        found["area"] += filter(None, (_FORMS["area"].fullmatch(match[0]) for match in found["conventional"]))
    style, matches = max(found.items(), key=lambda item: len(item[1]))
    if len(matches) < MIN_TITLES or 2 * len(matches) <= len(written):
        return Convention()

    def most(test: Iterable[object], share: float = 0.5) -> bool:
        return sum(map(bool, test)) > share * len(matches)

    each = [_tags(match["tags"] or "") for match in matches]
    counts = Counter(tag for tags in each for tag in tags)
    learned = Convention(
        style=style,
        tags=[tag for tag, _ in counts.most_common(MAX_TAGS)],
        lower_case=most(match["summary"][0].islower() for match in matches),
    )
    if style == "conventional":
        types = Counter(match["type"] for match in matches)
        learned.type = "tests" if types["tests"] > types["test"] else "test"
        learned.needs_scope = most(each, 0.8)
    elif style == "brackets":
        ordered = dict.fromkeys(tag for tags in sorted(each, key=len, reverse=True) for tag in tags)
        learned.usual = [tag for tag in ordered if most((tag in tags for tags in each), 0.6)]
        joined, spaced = (sum(between in match["tags"] for match in matches) for between in ("][", "] ["))
        learned.separator = "" if joined > spaced else " "
    elif style == "ticket":
        learned.separator = Counter(match["separator"] for match in matches).most_common(1)[0][0]
    return learned


def _tags(text: str) -> list[str]:
    """Titles are foreign text, so only short and plain words are learned from them."""
    tags = (tag.strip() for tag in re.split(r"[\[\],]", text))
    return list(dict.fromkeys(tag for tag in tags if re.fullmatch(_TAG, tag) and not re.fullmatch(_TICKET, tag)))


def title(
    convention: Convention,
    summary: str,
    *,
    ticket: str = "",
    component: str = "",
    files: Sequence[str] = (),
    vendors: Sequence[str] = (),
) -> str:
    """`summary` in the convention's form. Its tags come from the project, the edited folders and the GPU's vendor."""
    spelling = {tag.lower(): tag for tag in reversed(convention.tags)}

    def known(words: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(spelling[word] for word in words if word in spelling))

    folders = [word for word in _shared_folders(files) if word not in _ABOUT_TESTS]
    own = [spelling.get(component.lower(), component)] if component else known(folders)
    general = known(_ABOUT_TESTS)
    summary = summary[:1].lower() + summary[1:] if convention.lower_case else summary
    at_end = f"{summary} ({ticket})" if ticket else summary
    match convention.style:
        case "conventional":
            scopes = own if convention.tags else []
            scope = scopes[0] if scopes else "ci" if convention.needs_scope else ""
            return f"{convention.type}({scope}): {at_end}" if scope else f"{convention.type}: {at_end}"
        case "area":
            return f"{[*own, *general, 'tests'][0]}: {at_end}"
        case "ticket" if ticket:
            return ticket + convention.separator + (f"[{component}] {summary}" if component else summary)
        case "brackets":
            # In a monorepo, the tag that most titles have may be that of another project.
            usual = [tag for tag in convention.usual if tag.lower() != _NO_TICKET and not component]
            vendor = known(_VENDOR_TAGS.get(vendors[0], ()))[:1] if len(set(vendors)) == 1 else []
            tags = list(dict.fromkeys([*usual, *own[:2], *vendor])) or general[:1] or ["CI"]
            first = [ticket] if ticket else known([_NO_TICKET])
            return convention.separator.join(f"[{tag}]" for tag in [*first, *tags]) + f" {summary}"
    return " ".join([*(f"[{tag}]" for tag in (ticket, component) if tag), summary])


def _shared_folders(files: Sequence[str]) -> list[str]:
    """The names of the folders that hold all the files, and their parts: `test-e2e` also gives `e2e`."""
    paths = [file.lower().split("/")[:-1] for file in files]
    shared = [folder for folder in (paths[0] if paths else ()) if all(folder in path for path in paths)]
    return [word for folder in shared for word in (folder, *re.split(r"[-_.]", folder))]
