"""Finds the few lines of a log that matter, without splitting or decoding the rest."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import hyperscan

BLOCK = 1 << 20
FIRST_STEP = 1 << 9
REACH = 1 << 16  # A line gives access to this many bytes before and after it.
HALF_LINE = 1 << 12  # Of a longer line, only this many bytes on each side of a cue are read.

_ESCAPES = re.compile(
    r"\x1b(?:\[8mha:[^\x1b]*|\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b]*(?:\x07|\x1b\\)?|[()][0-9A-B])"
    r"|[\x00-\x08\x0e-\x1f\ufeff]"
)
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_WRAPPER = re.compile(
    r"(?:[^\t]{1,200}+\t[^\t]{1,200}+\t(?=\d{4}-))?"  # `gh run view --log`
    r"(?:_?bk;t=\d{13})?"  # Buildkite's timestamp, where its escape characters were lost
    rf"(?:(?:\d{{4}}-\d\d-\d\d[T ]{_CLOCK}|\[(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}\])(?: |$)|{_CLOCK}(?:  ?|$))*"
    r"(?:(?<=\dZ )[0-9a-f]{2}[OE](?:[ +]|$))?(?:section_(?:start|end):\d+:[\w.-]+(?:\[[^\]]*\])?)?"  # GitLab
    r"(?:#\d+ \d+\.\d+ |[\w.-]{1,60}[-_]\d+ +\| )?"  # docker build, docker compose
    r"(?:\[(?!gw\d)(?!Pipeline\]|doctest\])[A-Za-z][\w .:,()/=+-]{0,80}\] )?"  # a branch of a parallel Jenkins stage
)
_ENDING = r"\r{0,8}+\n|\r"  # Each tool that converts line endings may add a CR.
_NEWLINE = re.compile(_ENDING)
_LINE = re.compile(rf"([^\r\n]*+)(?:{_ENDING}|$)".encode())


def clean(text: str) -> str:
    """Return the line as the tool wrote it, without colours or the CI system's prefix."""
    if not text.isprintable():
        text = _ESCAPES.sub("", text)
    wrapper = _WRAPPER.match(text)
    return text[wrapper.end() if wrapper else 0 :].rstrip()


def cleaned(message: str) -> list[str]:
    """Return the first lines of a failure's message in a report."""
    return [clean(line[:HALF_LINE]) for line in message.splitlines()[:2000]]


class Line:
    """One line, and a view of its neighbours. Positions count bytes from the start of the log."""

    __slots__ = ("_buffer", "_offset", "end", "prefix", "skip_to", "start", "text")

    def __init__(self, buffer: bytes, offset: int, start: int, end: int) -> None:
        self._buffer, self._offset = buffer, offset
        self.start, self.end = offset + start, offset + end
        self.text = clean(buffer[start:end].decode(errors="replace"))
        self.prefix = ""  # The prefix on each line of its stream, such as CTest's `12: `.
        self.skip_to = 0  # If this is set, the lines from here up to that position are left out.

    def raw(self, start: int, end: int) -> bytes:
        start, end = max(start, self.start - REACH, 0), min(end, self.end + REACH)
        return self._buffer[start - self._offset : max(start, end) - self._offset]

    def onward(self, size: int) -> bytes:
        """Return at most `size` bytes from the start of this line, as far as they have arrived."""
        return self._buffer[self.start - self._offset : self.start - self._offset + size]

    def whole(self) -> str | None:
        """Return the text of a line that may be longer than `HALF_LINE`, or None if it is longer than `REACH` too."""
        if self.end - self.start < HALF_LINE:
            return self.text
        text, *later = _NEWLINE.split(self.raw(self.start, self.start + REACH).decode(errors="replace"), maxsplit=1)
        return clean(text) if later else None

    def since(self, position: int, prefix: str | None = None) -> list[str]:
        """Return the earlier lines of this stream, starting at `position` or at most `REACH` bytes back."""
        return list(_of_stream(self._texts_since(position), self.prefix if prefix is None else prefix))

    def previous(self, count: int) -> list[str]:
        position = self.start - 300 * (count + 1)
        whole = self._texts_since(position)[position > 0 :]
        return list(islice(_of_stream(reversed(whole), self.prefix), count))[::-1]

    def _texts_since(self, position: int) -> list[str]:
        texts = _NEWLINE.split(self.raw(position, self.start).decode(errors="replace"))[:-1]
        return texts if max(position, 0) >= self.start - REACH else texts[1:]

    def following(self, until: Callable[[str], object] = lambda _: False, limit: int = 1000) -> list[str]:
        """Return the next lines of this stream, up to the first for which `until` is true."""
        found = _LINE.finditer(self._buffer, self.end - self._offset, self.end - self._offset + REACH)
        next(found)  # Skip this line's own ending.
        lines: list[str] = []
        for text in _of_stream((each[1].decode(errors="replace") for each in found), self.prefix):
            if len(lines) == limit or until(text):
                break
            lines.append(text)
        return lines


def _of_stream(texts: Iterable[str], prefix: str) -> Iterator[str]:
    for text in texts:
        text = clean(text[: 2 * HALF_LINE])
        if text.startswith(prefix) or text == prefix.rstrip():
            yield text[len(prefix) :]


class Sieve:
    """Looks for all the cues at once. Cues are literal, and come in groups, one for each reader."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        cues = [(number, cue) for number, group in enumerate(groups) for cue in dict.fromkeys(group)]
        # Block mode also builds an automaton for tiny inputs, which takes 0.1 seconds and 45 MB for this many cues.
        self._database = hyperscan.Database(mode=hyperscan.HS_MODE_VECTORED)
        # Compiling takes several times as long if cues share an id.
        self._database.compile(
            expressions=[cue.encode() for _, cue in cues], ids=list(range(len(cues))), flags=0, literal=True
        )
        self._groups = [number for number, _ in cues]
        self._longest = max(len(cue) for _, cue in cues)

    def lines(self, chunks: Iterable[bytes]) -> Iterator[tuple[Line, list[int]]]:
        """Yield each line that has a cue, with the groups of its cues. An empty line with no groups marks the end."""
        scratch = hyperscan.Scratch(self._database)  # Calls run in several threads, so each needs its own.
        margin = REACH + 2 * HALF_LINE
        buffer, offset, searched, read, step = b"", 0, 0, 0, FIRST_STEP
        for block in _blocks(chunks):
            dropped = max(0, searched - margin)
            buffer = buffer[dropped:] + block
            offset, searched, read = offset + dropped, searched - dropped, max(0, read - dropped)
            limit = max(searched, len(buffer) - margin) if block else len(buffer)
            while searched < limit:
                # Each hit costs a call, so little is searched at a time while lines are being left out.
                until, step = min(limit, searched + step), min(BLOCK, 2 * step)
                for line, groups in self._lines_in(buffer, offset, range(searched, until), read, scratch):
                    yield line, groups
                    read = line.end - offset + 1
                    if line.skip_to:
                        until = read = line.skip_to - offset
                        step = FIRST_STEP
                        break
                searched = until
        yield Line(buffer, offset, len(buffer), len(buffer)), []

    def first(self, data: bytes, start: int, end: int) -> int | None:
        """Return the position of the last byte of the first cue in this part of `data`."""
        hits = self._hits(data[start:end], 0, end - start, hyperscan.Scratch(self._database))
        return start + hits[0][0] if hits else None

    def _lines_in(
        self, buffer: bytes, offset: int, part: range, read: int, scratch: hyperscan.Scratch
    ) -> Iterator[tuple[Line, list[int]]]:
        """Yield the lines whose first cue is in `part` of the buffer, and not before `read`."""
        last = buffer.find(b"\n", part.stop, part.stop + HALF_LINE)
        start = end = 0
        groups: list[int] = []
        for at, group in self._hits(buffer, part.start, (part.stop + HALF_LINE if last < 0 else last) + 1, scratch):
            if at >= read:
                if at >= part.stop:
                    break
                if groups:
                    yield Line(buffer, offset, start, end), groups
                start, end = _bounds(buffer, at, read)
                read, groups = end + 1, [group]
            elif groups and group not in groups:
                groups.append(group)
        if groups:
            yield Line(buffer, offset, start, end), groups

    def _hits(self, buffer: bytes, start: int, end: int, scratch: hyperscan.Scratch) -> list[tuple[int, int]]:
        """Return the position of each cue's last byte, and the cue's group."""
        start = max(0, start - self._longest)
        hits: list[tuple[int, int]] = []

        def note(cue: int, _start: int, after: int, _flags: int, _context: object) -> None:
            hits.append((start + after - 1, self._groups[cue]))

        # The type stubs omit the list of buffers that vectored mode takes.
        self._database.scan([buffer[start:end]], match_event_handler=note, scratch=scratch)  # type: ignore[type-var]
        hits.sort()
        return hits


def _bounds(buffer: bytes, at: int, earliest: int) -> tuple[int, int]:
    """A bare CR ends a line too: progress bars write over themselves with it."""
    start = earliest if at - earliest < HALF_LINE else at - HALF_LINE
    start = buffer.rfind(b"\n", start, at) + 1 or start
    start = buffer.rfind(b"\r", start, at) + 1 or start
    if (end := buffer.find(b"\n", at, at + HALF_LINE)) < 0:
        end = min(len(buffer), at + HALF_LINE)
    return start, end if (found := buffer.find(b"\r", at, end)) < 0 else found


def _blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield pieces of about BLOCK bytes, and then an empty piece."""
    pending: list[bytes] = []
    size = 0
    for chunk in chunks:
        for start in range(0, len(chunk), BLOCK):
            pending.append(chunk[start : start + BLOCK])
            size += len(pending[-1])
            if size >= BLOCK:
                yield b"".join(pending)
                pending, size = [], 0
    yield b"".join([*pending, b"\n"])
    yield b""
