"""A platform, and which platforms hold which."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.platforms import names

VENDOR_OF_ARCHITECTURE = {arch: vendor for vendor, row in names.ARCHITECTURES.items() for arch in row.split()}
_VENDOR_OF_PREFIX = {"gfx": "rocm", "sm_": "cuda", "intel_gpu_": "intel"}


def vendor_of(gpu: str) -> str:
    return next((vendor for prefix, vendor in _VENDOR_OF_PREFIX.items() if gpu.startswith(prefix)), gpu)


def gpu_covers(outer: str, inner: str) -> bool:
    """Whether `inner` lies in `outer`: gfx942 in gfx94X, gfx94X in rocm, anything in the empty name."""
    if outer in ("", inner):
        return True
    if outer in names.VENDORS:
        return vendor_of(inner) == outer
    return outer.endswith("X") and len(outer) == len(inner) and inner.startswith(outer.rstrip("X"))


@dataclass(frozen=True, order=True)
class Platform:
    """The machines on which all of the given parts hold. With no part, that is every machine."""

    gpu: str = ""  # a vendor (rocm, cuda, intel), a family (gfx94X) or an architecture (gfx942, sm_90)
    os: str = ""
    features: tuple[str, ...] = ()  # sorted and in lower case

    def __str__(self) -> str:
        gpu = names.VENDORS.get(self.gpu, self.gpu) if self.is_graphics else self.gpu
        return "+".join(part for part in (self.os, gpu, *self.features) if part) or "all"

    @property
    def is_graphics(self) -> bool:
        """True if the GPU is driven through a graphics API, so that its vendor is `amd` and not `rocm`."""
        return any(feature in names.GRAPHICS for feature in self.features)

    @property
    def vendor(self) -> str:
        return vendor_of(self.gpu)

    @property
    def architectures(self) -> tuple[str, ...]:
        """The known architectures that this platform's GPU part stands for."""
        return tuple(arch for arch in VENDOR_OF_ARCHITECTURE if gpu_covers(self.gpu, arch))

    @property
    def plain(self) -> "Platform":
        """As a person would say it: without `linux` where the GPU runs nothing else."""
        return Platform(self.gpu, "", self.features) if self.os == "linux" and self._is_linux_only else self

    @property
    def full(self) -> "Platform":
        """The opposite of `plain`."""
        return Platform(self.gpu, "linux", self.features) if not self.os and self._is_linux_only else self

    @property
    def exists(self) -> bool:
        return self.os in ("", "linux") or not self._is_linux_only

    @property
    def _is_linux_only(self) -> bool:
        return any(gpu_covers(gpu, self.gpu) for gpu in names.LINUX_ONLY)

    def covers(self, other: "Platform") -> bool:
        """Whether every machine of `other` is a machine of this platform."""
        return gpu_covers(self.gpu, other.gpu) and self.os in ("", other.os) and {*self.features} <= {*other.features}

    def overlaps(self, other: "Platform") -> bool:
        return (self & other) is not None

    def __and__(self, other: "Platform") -> "Platform | None":
        """The machines that belong to both, or None when no machine can."""
        if self.os and other.os and self.os != other.os:
            return None
        if gpu_covers(self.gpu, other.gpu):
            gpu = other.gpu
        elif gpu_covers(other.gpu, self.gpu):
            gpu = self.gpu
        else:
            return None
        return Platform(gpu, self.os or other.os, tuple(sorted({*self.features, *other.features})))


ALL = Platform()


def widest(platforms: Iterable[Platform]) -> tuple[Platform, ...]:
    """The same machines, in the given order, without the platforms that another one holds."""
    unique = list(dict.fromkeys(platforms))
    return tuple(one for one in unique if not any(other != one and other.covers(one) for other in unique))
