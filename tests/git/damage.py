"""Ways to damage a clone. Each may be used while a server works in it, and does nothing where its victim is absent."""

import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def _rewrite(pattern: str, change: Callable[[bytes], bytes]) -> Callable[[Path], None]:
    def apply(clone: Path) -> None:
        for file in list(clone.glob(pattern)):
            data = change(file.read_bytes())
            file.unlink()  # it may be read-only
            file.write_bytes(data)

    return apply


def _remove(pattern: str) -> Callable[[Path], None]:
    def apply(clone: Path) -> None:
        for found in list(clone.glob(pattern)):
            (shutil.rmtree if found.is_dir() else Path.unlink)(found)

    return apply


def _flipped(data: bytes) -> bytes:
    """The header and the checksum stay, so that git still opens the pack."""
    return data[:16] + bytes(byte ^ 0x55 for byte in data[16:-20]) + data[-20:]


def _blob_packs(damage: Callable[[Path], None]) -> Callable[[Path], None]:
    """Spares the packs of commits, so that branches and listings can still be read."""

    def apply(clone: Path) -> None:
        for pack in list(clone.glob("objects/pack/*.pack")):
            with pack.open("rb") as file:
                first = file.read(13)[12:]
            if first and first[0] >> 4 & 7 == 3:  # the type of its first object
                damage(pack)

    return apply


def _shorten(pack: Path) -> None:
    _rewrite(pack.name, lambda data: data[: len(data) // 2])(pack.parent)


def _loose(content: bytes) -> Callable[[Path], None]:
    """Replaces each pack of blobs by loose objects that have their ids and this content."""

    def unpack(pack: Path) -> None:
        index = pack.with_suffix(".idx").read_bytes()
        count = int.from_bytes(index[1028:1032])  # the last entry of the fan-out table; the ids follow
        for start in range(1032, 1032 + 20 * count, 20):
            name = index[start : start + 20].hex()
            (pack.parent.parent / name[:2]).mkdir(exist_ok=True)
            (pack.parent.parent / name[:2] / name[2:]).write_bytes(content)
        _remove(f"{pack.stem}.*")(pack.parent)

    return _blob_packs(unpack)


def _stale_locks(clone: Path) -> None:
    for file in (clone / "shallow", clone / "config", clone / "packed-refs", *clone.glob("refs/cached/*")):
        file.with_suffix(".lock").touch()


KINDS: dict[str, Callable[[Path], None]] = {
    "short packs": _rewrite("objects/pack/*.pack", lambda data: data[: len(data) // 2]),
    "short packs of blobs": _blob_packs(_shorten),
    "empty packs": _rewrite("objects/pack/*.pack", lambda _: b""),
    "garbled packs": _rewrite("objects/pack/*.pack", _flipped),
    "garbled packs of blobs": _blob_packs(lambda pack: _rewrite(pack.name, _flipped)(pack.parent)),
    "no packs": _remove("objects/pack/*.pack"),
    "no indexes": _remove("objects/pack/*.idx"),
    "short indexes": _rewrite("objects/pack/*.idx", lambda data: data[:1040]),
    "no objects": _remove("objects"),
    "corrupt loose objects": _loose(b"not zlib"),
    "empty loose objects": _loose(b""),
    "loose objects with other content": _loose(zlib.compress(b"blob 1\0\n")),
    "empty refs": _rewrite("refs/cached/*", lambda _: b""),
    "refs to nothing": _rewrite("refs/cached/*", lambda _: b"1" * 40 + b"\n"),
    "no refs": _remove("refs"),
    "garbled packed refs": lambda clone: (clone / "packed-refs").write_bytes(b"garbage\n") and None,
    "no HEAD": _remove("HEAD"),
    "empty HEAD": _rewrite("HEAD", lambda _: b""),
    "stale locks": _stale_locks,
    "empty config": _rewrite("config", lambda _: b""),
    "garbled config": _rewrite("config", lambda data: data + b"[\0garbage"),
    "no shallow file": _remove("shallow"),
    "garbled shallow file": _rewrite("shallow", lambda data: data + b"garbage\n"),
    "garbled stamps": _rewrite("[gr]e[nm]*", lambda _: b"\xff\xfe"),
    "no clone": shutil.rmtree,
}


def clone_of(data_dir: Path, repo_id: int) -> Path:
    return data_dir / "clones" / f"{repo_id}.git"


def damage_clone(clone: Path, kind: str) -> None:
    """`kind` is a key of `KINDS`."""
    with suppress(OSError):  # the server may be rebuilding it
        KINDS[kind](clone)
