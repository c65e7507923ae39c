"""What a CI job's name and runner labels say about where it ran."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.platforms import names
from bot.platforms.model import Platform, gpu_covers
from bot.platforms.parsing import lookup

_LONGEST_NAME = 4  # words in intel_gpu_bmg_g21
_VERSIONED = re.compile(r"(rocm|cuda|ubuntu|rhel|sles|centos|debian|manylinux|windows|win|macos)v?\d+")
# Words that often name a library or an action, and so yield to any other sign.
_WEAK_SIGNS = {"hip": Platform("rocm"), "msvc": Platform(os="windows")}


@dataclass(frozen=True)
class JobPlatform:
    os: str = ""
    vendor: str = ""
    gpus: tuple[str, ...] = ()  # architectures, or families where nothing narrower is said
    features: tuple[str, ...] = ()

    @property
    def platform(self) -> Platform:
        """The narrowest single platform that surely holds the job."""
        return Platform(self.gpus[0] if len(self.gpus) == 1 else self.vendor, self.os, self.features)


def _mentions(text: str) -> Iterator[Platform]:
    text = re.sub(r"(?i)\bnative[ _-]cpu", "", text[:2000].replace("_", " "))
    words = [
        match[1] if (match := _VERSIONED.fullmatch(word)) else word for word in re.findall(r"[a-z0-9]+", text.lower())
    ]
    start = 0
    while start < len(words):
        length = 1
        if words[start] not in (*names.EVERYWHERE, *_WEAK_SIGNS):
            for length in range(_LONGEST_NAME, 0, -1):
                # A number after gfx94 or navi3 is a shard or a count, never the rest of the name.
                phrase = words[start : start + length]
                if len(phrase) > 1 and phrase[0][-1].isdigit() and phrase[1].isdigit():
                    continue
                if found := lookup(" ".join(phrase)):
                    yield from found
                    break
        start += length


def _only(*choices: Iterable[str]) -> str:
    """The one value of the first choice that has any; nothing when that choice contradicts itself."""
    values = next(filter(None, ({value for value in choice if value} for choice in choices)), set())
    return values.pop() if len(values) == 1 else ""


def of_job(name: str, labels: Iterable[str] = ()) -> JobPlatform:
    """Runner labels tell the machine, so they win where the name says otherwise."""
    in_name = list(_mentions(name))
    in_labels = [platform for label in labels for platform in _mentions(label)]
    weak = [sign for word, sign in _WEAK_SIGNS.items() if re.search(rf"(?i)(?<![\w-]){word}(?![\w-])", name)]

    def chips(platforms: list[Platform]) -> list[str]:
        return [platform.gpu for platform in platforms if platform.gpu and platform.gpu not in names.VENDORS]

    runner = chips(in_labels)
    said = runner + [gpu for gpu in chips(in_name) if not runner or any(gpu_covers(wide, gpu) for wide in runner)]
    gpus = [gpu for gpu in dict.fromkeys(said) if not any(gpu != other and gpu_covers(gpu, other) for other in said)]
    sources = (in_labels, in_name, weak)
    systems = [[platform.os for platform in source] for source in sources]
    return JobPlatform(
        os="wsl" if any("wsl" in source for source in systems) else _only(*systems),
        vendor=_only((Platform(gpu).vendor for gpu in gpus), *([one.vendor for one in source] for source in sources)),
        gpus=tuple(gpus),
        features=tuple(sorted({feature for platform in in_name + in_labels for feature in platform.features})),
    )
