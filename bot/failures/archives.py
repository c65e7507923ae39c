"""gzip and zip, unpacked as streams and within limits."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from bot.failures.model import Unreadable

MIB = 1 << 20
MAX_ZIP = 1024 * MIB
MAX_MEMBERS = 10_000
MAX_UNPACKED = 4096 * MIB
MAX_RATIO = 400  # deflate can reach 1,030
ANY_RATIO_UP_TO = 64 * MIB


class Meter:
    """Counts over all of one input's archives, so that nesting them gains nothing."""

    def __init__(self) -> None:
        self._packed = self._unpacked = self._members = 0

    def packed(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            for start in range(0, len(chunk), MIB):
                piece = chunk[start : start + MIB]
                self._packed += len(piece)
                yield piece

    def unpacked(self, piece: bytes) -> bytes:
        self._unpacked += len(piece)
        if self._unpacked > MAX_UNPACKED:
            raise Unreadable("The archive unpacks to more than 4 GiB. Unpack it and scan the files that matter.")
        if self._unpacked > max(ANY_RATIO_UP_TO, MAX_RATIO * self._packed):
            raise Unreadable(
                f"The archive unpacks to over {MAX_RATIO} times its size, as a decompression bomb does. "
                "If you trust it, unpack it and scan its files."
            )
        return piece

    def members(self, count: int) -> None:
        self._members += count
        if self._members > MAX_MEMBERS:
            raise Unreadable(f"The archive holds more than {MAX_MEMBERS:,} files. Pack only the logs and reports.")


def gunzip(chunks: Iterable[bytes], meter: Meter) -> Iterator[bytes]:
    stream = zlib.decompressobj(wbits=31)
    try:
        for chunk in chunks:
            while chunk := (chunk.lstrip(b"\0") if stream.eof else chunk):
                if stream.eof:  # gzip files may be joined end to end
                    meter.members(1)
                    stream = zlib.decompressobj(wbits=31)
                yield meter.unpacked(stream.decompress(chunk, MIB))
                chunk = stream.unused_data if stream.eof else stream.unconsumed_tail
        yield meter.unpacked(stream.flush())
    except zlib.error as error:
        raise Unreadable(f"The gzip data is damaged ({error}). Download it again.") from error
    if not stream.eof:
        raise Unreadable("The gzip data is cut short. Download it again.")


def unzip(chunks: Iterable[bytes], meter: Meter) -> Iterator[Iterator[bytes]]:
    """Each file's bytes. A zip's index is at its end, so a large one waits in a temporary file."""
    with SpooledTemporaryFile(8 * MIB) as file:
        for chunk in chunks:
            meter.members(chunk.count(b"PK\x01\x02"))  # before zipfile holds the whole index in memory
            file.write(chunk)
            if file.tell() > MAX_ZIP:
                raise Unreadable("The zip archive is larger than 1 GiB. Pack only the logs and reports.")
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise _damaged(error) from error
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                yield _member(archive, member, meter)


_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, ValueError, OverflowError)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, meter: Meter) -> Iterator[bytes]:
    # zipfile sets no bound on what one read of its other methods unpacks.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("The zip archive is encrypted or not packed with deflate. Unpack it and scan its files.")
    try:
        with archive.open(member) as content:
            while piece := content.read(MIB):
                yield meter.unpacked(piece)
    except Unreadable:
        raise
    except _DAMAGE as error:
        raise _damaged(error) from error


def _damaged(error: Exception) -> Unreadable:
    return Unreadable(f"The zip archive is damaged or cut short ({str(error)[:200]}). Download it again.")
