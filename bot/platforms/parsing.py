"""What people type, as platforms."""

import difflib
import re
from collections.abc import Collection

from bot.platforms import expressions, names
from bot.platforms.model import ALL, VENDOR_OF_ARCHITECTURE, Platform, gpu_covers

MAX_PARTS = 8


class UnknownPlatform(ValueError):
    def __init__(self, text: str, meant: str = "") -> None:
        super().__init__(text)
        self.text, self._meant = text, meant

    @property
    def suggestions(self) -> tuple[str, ...]:
        """Slow to find, and most words that are tried as a platform were never meant as one."""
        return (self._meant,) if self._meant else suggest(self.text)

    def __str__(self) -> str:
        near = " or ".join(self.suggestions)
        hint = f"Did you mean {near}?" if near else "Try gfx942, MI300, rocm, windows or all."
        return f"{self.text[:80]!r} is not a platform that I know. {hint}"


def squeeze(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.lower())


def _spellings() -> dict[str, tuple[Platform, ...]]:
    table: dict[str, tuple[Platform, ...]] = {arch: (Platform(arch),) for arch in VENDOR_OF_ARCHITECTURE}
    for gpus, products in names.PRODUCTS.items():
        table |= dict.fromkeys(products, tuple(Platform(gpu) for gpu in gpus.split()))
    for vendor, aliases in names.VENDOR_ALIASES.items():
        table |= dict.fromkeys((vendor, *aliases), (Platform(vendor),))
    for system, aliases in names.SYSTEMS.items():
        table |= dict.fromkeys((system, *aliases), (Platform(os=system),))
    table |= {feature: (Platform(features=(feature,)),) for feature in (*names.FEATURES, *names.CPUS)}
    table |= {alias: table[feature] for feature, aliases in names.FEATURE_ALIASES.items() for alias in aliases}
    return table | dict.fromkeys(names.EVERYWHERE, (ALL,))


SPELLINGS = _spellings()
_BY_SQUEEZED = {squeeze(spelling): platforms for spelling, platforms in SPELLINGS.items()}
_SPELT = {squeeze(spelling): spelling for spelling in SPELLINGS}
_TARGET_FLAGS = re.compile(r":(?:xnack|sramecc)[+-]?", re.IGNORECASE)
_INSTANCE = re.compile(r"(?:aws)?([gp]\d[a-z]*?)(?:\.?\d*xlarge|\.metal)?")
_VENDOR_OF_MAKER = {maker: vendor for vendor, maker in names.VENDORS.items()}
_GFX_BUNDLE = re.compile(r"(gfx[0-9a-fx]+?)(?:dcgpu|dgpu|igpu|all)?")


def lookup(word: str) -> tuple[Platform, ...]:
    """What one name stands for (`DG2` is three architectures); empty when it is no platform's name."""
    key = squeeze(_TARGET_FLAGS.sub("", word))
    if gfx := _GFX_BUNDLE.fullmatch(key):
        return _BY_SQUEEZED.get(gfx[1]) or _family(gfx[1].removeprefix("gfx"))
    return _BY_SQUEEZED.get(re.sub(r"^(sm\d+)[af]$", r"\1", key), ())


def has_several_words(name: str) -> bool:
    """True if the platform's usual spelling has a space or an underscore, as `Strix Halo` has."""
    return not _SPELT.get(squeeze(name), "x").isalnum()


def _instance(word: str) -> tuple[Platform, ...]:
    """The GPU of an AWS instance. This is not part of `lookup`, because in a file `g5` may mean anything."""
    key = squeeze(word)
    found = _INSTANCE.fullmatch(key) if key not in names.AMBIGUOUS else None
    return lookup(names.INSTANCES.get(found[1], "")) if found else ()


def _family(digits: str) -> tuple[Platform, ...]:
    """gfx94X, and the shorter ways to write a family: gfx94, gfx11."""
    stem = digits.rstrip("x")
    family = "gfx" + stem.ljust(4 if stem.startswith("1") else 3, "X")
    known = len(stem) > stem.startswith("1") and any(gpu_covers(family, arch) for arch in VENDOR_OF_ARCHITECTURE)
    return (Platform(family),) if known and family.endswith("X") else ()


def suggest(word: str) -> tuple[str, ...]:
    """The names that a misspelt platform most likely means."""
    key = squeeze(word)[:40]
    if key in names.AMBIGUOUS:
        return names.AMBIGUOUS[key]
    swapped = [other for other in _SPELT if len(other) == len(key) and sorted(other) == sorted(key)]
    completed = [other for other in _SPELT if len(key) > 3 and other.startswith(key)]
    near = swapped or completed or difflib.get_close_matches(key, _SPELT, 3, 0.75)
    return tuple(_SPELT[other] for other in near[:3])


def parse(text: str, features: Collection[str] = ()) -> tuple[Platform, ...]:
    """Read `gfx942,linux+mi250` or `AMD && Vulkan`. `features` are one repository's own names, such as lit's."""
    own = {word: lookup(meant) for word, meant in names.TYPED.items()}
    own |= {key: (Platform(features=(name.lower(),)),) for name in features if (key := squeeze(name)) not in own}
    found: list[Platform] = []
    try:
        items = expressions.alternatives(_TARGET_FLAGS.sub("", text))
    except expressions.Malformed:
        raise UnknownPlatform(text) from None
    for parts in items:
        meant = [ALL]
        for part in parts[:MAX_PARTS]:
            if not (named := lookup(part) or own.get(squeeze(part)) or _instance(part)):
                raise UnknownPlatform(part)
            meant = [both for one in meant for other in named if (both := one & other)]
        if not meant or len(parts) > MAX_PARTS:
            raise UnknownPlatform("+".join(parts), ",".join(parts[:MAX_PARTS]))
        found += meant
    return tuple(dict.fromkeys(found))


def from_stored(text: str) -> Platform:
    """The inverse of `str(platform)`. It checks no name, so what we once wrote always reads back."""
    parts = [] if text == "all" else [_VENDOR_OF_MAKER.get(part, part) for part in text.split("+")]
    system = next((part for part in parts if part in names.SYSTEMS), "")
    gpu = next((part for part in parts if Platform(part).vendor in names.VENDORS), "")
    return Platform(gpu, system, tuple(sorted(part for part in parts if part not in (system, gpu))))
