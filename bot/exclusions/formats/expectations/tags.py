"""What the tags of an expectation file mean, and which of them say a platform."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import combinations
from operator import and_

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.lists.records import Record
from bot.exclusions.lists.spelling import instance_has
from bot.platforms import Platform, exact

MAX_TAGS = 12  # that fit one platform, and are tried together

# On an entry for all instances of a test, these tags choose among the instances and say nothing of the machine.
_GRAPHICS_APIS = ("opengl", "gles", "d3d9", "d3d11", "d3d12", "vulkan", "metal", "wgpu", "webgpu")
_DECLARED = re.compile(r"(?im)^[ \t]*(?:#|//)[ \t]*tags:[ \t]*(?:\[([^\]]*)\]|(.*))")


@lru_cache(maxsize=2**12)
def meaning(tag: str) -> Truth:
    if tag in ("*", ".*") or re.fullmatch(r"(?i)\((debug\|release|release\|debug)\)", tag):
        return ALWAYS
    options = tag.strip("()").split("|")
    return Truth.union(Truth.on(exact(option)) or Truth.unknown(option) for option in options)


@lru_cache(maxsize=2**12)
def where(tags: tuple[str, ...]) -> Truth:
    return reduce(and_, map(meaning, tags), ALWAYS)


def split(name: str, tags: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """The tags that describe the machine, and the one that chooses among the test's instances, if there is one."""
    api = next((tag for tag in tags if tag.lower() in _GRAPHICS_APIS), "") if name.endswith("/*") else ""
    return tuple(tag for tag in tags if tag != api), api


def vocabulary(text: str, records: Sequence[Record]) -> list[str]:
    """The tags that the entries use, the most used first, and then those that a comment declares."""
    used = Counter(tag for record in records for tag in record.tags)
    declared = (tag for found in _DECLARED.finditer(text) for tag in re.findall(r"[\w.-]+", found[1] or found[2] or ""))
    return list(dict.fromkeys([*(tag for tag, _ in used.most_common()), *declared]))


def api_of(name: str, known: Sequence[str]) -> str:
    return next((tag for tag in known if tag.lower() in _GRAPHICS_APIS and instance_has(name, tag)), "")


def _of_same_kind(asked: Platform, known: Sequence[str], reported: Collection[str]) -> Iterator[str]:
    """New tags for a GPU that the file has no tag for, where its tags show how the runner would spell one."""
    for tag in known:
        if not (own := exact(tag)) or own[0].vendor != asked.vendor or own[0].gpu in ("", asked.vendor):
            continue
        if tag.lower() == own[0].gpu.lower() and not asked.gpu.endswith("X") and asked.gpu != asked.vendor:
            yield asked.gpu.upper() if tag.isupper() else asked.gpu
        elif tag.lower() != own[0].gpu.lower():  # a product, of which one architecture has several
            products = [
                word for word in reported if word.lower() != asked.gpu and [*exact(word)] == [Platform(asked.gpu)]
            ]
            yield from (word.upper() if tag.isupper() else word for word in products)


def choices(
    asked: Platform, known: Sequence[str], words: Collection[str], reported: Collection[str]
) -> Iterator[tuple[str, ...]]:
    """Sets of tags that hold on the platform, the smaller first.

    `words` are the repository's own platforms, and `reported` are the words that its workflows use.
    """
    fitting = [tag for tag in known if own_words.named(meaning(tag), words).certain.covers(asked)]
    if asked.gpu and not any(own.gpu == asked.gpu for tag in fitting for own in meaning(tag).certain):
        fitting += dict.fromkeys(_of_same_kind(asked, known, reported))
    for count in range(4):
        yield from combinations(fitting[:MAX_TAGS], count)


def in_order(tags: tuple[str, ...], records: Sequence[Record]) -> tuple[str, ...]:
    """The tags in the order in which the entries have them."""
    before = Counter(pair for own in {record.tags for record in records} for pair in combinations(own, 2))
    return tuple(sorted(tags, key=lambda tag: sum(before[other, tag] > before[tag, other] for other in tags)))
