"""What a CI job's name and runner labels say about where it ran."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bot.platforms import names
from bot.platforms.model import Platform, gpu_covers
from bot.platforms.parsing import has_several_words, lookup
from bot.platforms.runners import is_hosted

_LONGEST_NAME = 4  # words in intel_gpu_bmg_g21
_VERSIONED = re.compile(r"(rocm|cuda|ubuntu|rhel|sles|centos|debian|manylinux|windows|win|macos)v?\d+")
# Words that often name a library or an action, and so yield to any other sign.
_WEAK_SIGNS = {"hip": Platform("rocm"), "msvc": Platform(os="windows")}
_INSTANCE = re.compile(
    r"\b(?P<cloud>(?:aws|ec2)[ .-])?(?P<family>[gp]\d[a-z]*)(?P<size>[ .-](?:\d*xlarge|\d+xl|metal))?\b"
)
_COUNTED = re.compile(r"\b([a-z]+\d{2,}[a-z]?)x\d\b")  # w7900x2 is two cards
_SHORT_FORMS = {r"d3d1[12]|dx1[12]|direct3d(?:1[12])?": "directx", "vk": "vulkan", "nv": "nvidia"}
_MACOS = re.compile(r"\b(?:mac|macos\d*|osx|darwin)\b")
_INTEL_PRODUCT = re.compile(r"\bintel\W(?=compilers?\b|llvm\b|mpi\b|mkl\b|xeon\b|20\d\d\b)")
_TOOLCHAIN = re.compile(r"\b(?:icp?[cx]|ifx|ifort|oneapi|inteloneapi|compilers?|gcc\d*|cpu|openmp|avx\w*|amx)\b")
_GPU_WORD = re.compile(r"\b(?:\d*gpus?|xpu|arc|graphics|level\Wzero|vulkan|directx|gen\d+)\b")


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
                if len(phrase) > 1 and ((phrase[0][-1].isdigit() and phrase[1].isdigit()) or not _may_join(phrase)):
                    continue
                if found := lookup(" ".join(phrase)):
                    yield from (platform for platform in found if not names.CPUS.keys() & {*platform.features})
                    break
        start += length


def _may_join(words: list[str]) -> bool:
    """True for `strix halo` and `mi 300`. The `mt-l` of a runner's label is not MTL, and its `l-4` is not L4."""
    return has_several_words("".join(words)) or (len(words[0]) > 1 and words[0][-1].isdigit() != words[1][0].isdigit())


def _gpu_of_instance(found: re.Match[str]) -> str:
    is_instance = found["cloud"] or found["size"] or found["family"] in names.UNMISTAKABLE_INSTANCES
    return names.INSTANCES.get(found["family"], found[0]) if is_instance else found[0]


def _spelt_out(text: str) -> str:
    text = _COUNTED.sub(r"\1", _INSTANCE.sub(_gpu_of_instance, text[:2000].lower().replace("_", " ")))
    for short, name in _SHORT_FORMS.items():
        text = re.sub(rf"\b(?:{short})\b", name, text)
    return _INTEL_PRODUCT.sub("", text)


def _only(*choices: Iterable[str]) -> str:
    """The one value of the first choice that has any; nothing when that choice contradicts itself."""
    values = next(filter(None, ({value for value in choice if value} for choice in choices)), set())
    return values.pop() if len(values) == 1 else ""


def of_job(name: str, labels: Iterable[str] = ()) -> JobPlatform:
    """Read a job's words in each other's light: `mtl` on macOS is Metal, and `intel` beside `icx` is a compiler."""
    labels = list(labels)
    texts = [_spelt_out(text) for text in (name, *labels)]
    whole = " ".join(texts)
    if is_mac := bool(_MACOS.search(whole)):
        texts = [re.sub(r"\bmtl\b", "metal", text) for text in texts]
    if is_mac or ((is_hosted(labels) or _TOOLCHAIN.search(whole)) and not _GPU_WORD.search(whole)):
        texts = [re.sub(r"\bintel\b", "", text) for text in texts]
    job = of_words(texts[0], texts[1:])
    features = {*job.features} - ({"metal"} if job.os in ("linux", "windows") else set())  # as in `bare-metal`
    if len(runtimes := features & {*names.RUNTIMES}) > 1:  # a job that runs several is on none of them alone
        features -= runtimes
    job = replace(job, features=tuple(sorted(features)))
    is_software = "lavapipe" in features or {"warp", "directx"} <= features  # the runner's GPU is not used
    return replace(job, vendor="", gpus=()) if is_software else job


def of_words(name: str, labels: Iterable[str] = ()) -> JobPlatform:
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
