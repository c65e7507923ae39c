"""Tests by GPU architecture."""

from collections.abc import Iterable, Sequence
from typing import Literal

from bot.platforms import Platform
from bot.platforms.model import VENDOR_OF_ARCHITECTURE, gpu_covers
from bot.web.dashboard.rows import Row, platform_of

Cell = Literal["off", "partly", "proposed", "on"]
_PLACE = {arch: index for index, arch in enumerate(VENDOR_OF_ARCHITECTURE)}


def columns(names: Iterable[str]) -> list[str]:
    """The narrowest GPUs among these platforms. A family or a vendor stays only if none of its members is named."""
    gpus = {platform_of(name).gpu for name in names} | {""}
    narrowest = [gpu for gpu in gpus if not any(other != gpu and gpu_covers(gpu, other) for other in gpus)]
    return sorted(
        narrowest, key=lambda gpu: (min(map(_PLACE.__getitem__, Platform(gpu).architectures), default=0), gpu)
    )


def cell(rows: Sequence[Row], gpu: str) -> Cell:
    column = Platform(gpu).full
    disabled = [platform_of(name) for row in rows if row.state != "proposed" for name in row.platforms]
    if any(platform.covers(column) for platform in disabled):
        return "off"
    if any(platform_of(name).overlaps(column) for row in rows if row.state == "proposed" for name in row.platforms):
        return "proposed"
    return "partly" if any(platform.overlaps(column) for platform in disabled) else "on"
