"""Which branches are release branches, and in what order."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from bot.model.history import grouped

_VERSIONED = re.compile(r"(?P<series>.*?)(?<!\d)(?P<version>\d++(?>[._]\d++)*+)(?:\.x)?")
_FOLDER = re.compile(r"(?i)(?:(?:releases?|rel|stable|maint|support)/)?[^/]*")
_SAYS_RELEASE = re.compile(r"(?i)(?<![a-z])(?:releases?|rel|stable|maint)(?![a-z])")
_SAYS_TOPIC = re.compile(
    r"(?i)(?<![a-z])(?:backport|bump|cherry|cp|fix|merge|pick|port|pr|revert|sync|test|to|update|upgrade|wip)(?![a-z])"
)


def version_order(branch: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", branch)]


def release_branches(branches: Collection[str], base: str = "") -> list[str]:
    """The main series of release branches, oldest first. It is empty if there is none, or if two are as likely."""
    versioned = [match for name in branches if (match := _VERSIONED.fullmatch(name)) and _FOLDER.fullmatch(name)]
    plausible = [
        match for match in versioned if _SAYS_RELEASE.search(match["series"]) or not match["version"].isdigit()
    ]
    series = grouped(plausible, lambda match: match["series"])

    def is_topic(name: str) -> bool:
        if _SAYS_TOPIC.search(name) or any(
            name != other and len(other) > 2 and name.endswith(other) and "/" not in name[: -len(other)]
            for other in series
        ):
            return True
        return len(series[name]) == 1 and not (_SAYS_RELEASE.search(name) or re.fullmatch(r"|r|(?:.*[-_])?v", name))

    # `rocm-6.2.x` and `release/rocm-rel-6.3` are one series, whose naming has changed.
    kept = (match for name, members in series.items() if not is_topic(name) for match in members)
    by_product = grouped(kept, lambda match: re.sub(r"[\W_]|v$", "", _SAYS_RELEASE.sub("", match["series"])))
    found = [[match[0] for match in members] for members in by_product.values()]
    found.sort(key=lambda names: (base in names, len(names)), reverse=True)
    if not found or (base not in found[0] and len(found) > 1 and len(found[0]) == len(found[1])):
        return []
    return sorted(found[0], key=version_order)


def matching(patterns: Sequence[str], branches: Collection[str]) -> list[str]:
    """The matching branches, oldest first. A plain name is kept even if it is missing, so that this gets reported."""
    found = {name for pattern in patterns for name in branches if fnmatchcase(name, pattern)}
    # `v*` is meant for `v1.2`, and not for the `v1.2-draft` beside it.
    found = {name for name in found if name in patterns or not _has_suffix(name)} or found
    return sorted(
        found | {pattern for pattern in patterns if not set(pattern) & set("*?[")},
        key=lambda name: (version_order(name), name),
    )


def _has_suffix(name: str) -> bool:
    return bool(re.search(r"\d\.\d+[-_][A-Za-z]", name))
