"""Counts a stretch of passing tests with a few regular expressions, where reading each line would take far longer.

The result is the same as if each line had been read. So a stretch holds only lines of one plain shape, and it ends
before any other cue, and before any test that is watched or of which something is known. It begins after a pass that
was read as usual, and its own last pass is read as usual too, which sets all the positions that readers keep.
"""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice

from bot.failures.console.lines import Line, Sieve
from bot.failures.console.scope import Passes, Reader, Scope

WARM_UP = 64  # The number of passes that are read before anything is compiled. Most logs have no more.
LONGEST_PAUSE = 256  # After a try that fails, ever more passes are read before the next one.
MIN_PASSES = 4
MIN_BYTES, MAX_BYTES = 1 << 12, 1 << 18
MAX_NOISE = 3  # The number of lines without a cue that may stand together.

_STAMP = (
    r"(?:\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{1,9}+Z "  # Actions, Azure
    r"|\[\d\d\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d\d\dZ\] |\d\d:\d\d:\d\d  ?+"  # Jenkins
    r"|\x1b_bk;t=\d{13}\x07|)"  # Buildkite
)
_SETS = {r"\w": "0-9A-Za-z_", r"\d": "0-9", r"\S": "!-~"}

Cues = tuple[tuple[str, ...], ...]  # One group for each reader.


def _compiled(pattern: str) -> re.Pattern[str]:
    """Spell out `\\w`, `\\d` and `\\S`, because `re` is much faster with a plain set of characters."""

    def spelled(found: re.Match[str]) -> str:
        if found[0] in _SETS:
            return f"[{_SETS[found[0]]}]"
        return re.sub(r"\\.", lambda escape: _SETS.get(escape[0], escape[0]), found[0])

    return re.compile(re.sub(r"\\.|\[(?:\\.|[^\]])+\]", spelled, pattern))


class _Shape:
    """A `Passes`, compiled. Its own cues are those that its examples hold."""

    def __init__(self, passes: Passes, cues: Cues) -> None:
        self._cues, self._examples = cues, (passes.example, passes.example + passes.skip_example)
        own = "|".join(re.escape(cue) for group in cues for cue in group if cue in self._examples[1])
        noise = rf"(?:(?![^\n]{{0,500}}?(?:{own}))[^\r\n]{{0,500}}+\r?\n){{0,{MAX_NOISE}}}?"
        parts = {"<line>": f"{_STAMP}(?P=stream)", "<end>": r"\r?\n", "<noise>": noise, "<passed>": passes.passed}
        # Most tests print nothing, and a pattern that does not allow for that is faster.
        silent = passes.test.replace("<noise>", "").replace("<name>", "<silent>").replace("=name)", "=silent)")
        either = f"{silent}|{passes.test}" if "<noise>" in passes.test else silent
        test = re.sub("|".join(parts), lambda part: parts[part[0]], either)
        first = rf"{_STAMP}(?P<stream>(?>\d{{1,7}}: )*+){passes.passed}\r?\n"
        self.stretch = _compiled(rf"{first}(?P<tests>(?>{test})*)")
        line = rf"\n{_STAMP}(?>\d++: )*+"
        self.passed = _compiled(passes.passed_name.replace("<line>", line))
        self.skipped = _compiled(passes.skipped_name.replace("<line>", line))
        # These are the groups whose readers would be shown a pass, and those that would be shown a pass or a skip.
        self.groups = [
            [number for number, group in enumerate(cues) if any(cue in example for cue in group)]
            for example in self._examples
        ]
        self._others: dict[bool, Sieve] = {}

    def other_cues(self, with_skips: bool) -> Sieve:
        if with_skips not in self._others:
            example = self._examples[with_skips]
            self._others[with_skips] = Sieve([[cue for group in self._cues for cue in group if cue not in example]])
        return self._others[with_skips]


_shape = cache(_Shape)


class Stretches:
    """Looks for the stretches of one log. The first groups of `cues` are those of `readers`."""

    def __init__(self, readers: Sequence[type[Reader]], cues: Cues) -> None:
        self._readers, self._cues = readers, cues
        self._pause, self._left, self._bytes = 0, WARM_UP, MIN_BYTES

    def count_after(self, line: Line, scope: Scope, groups: Sequence[int]) -> None:
        """Count the passes that follow this one, and have their lines left out."""
        if self._left:
            self._left -= 1
            return
        kinds = (self._readers[group] for group in groups if group < len(self._readers))
        if any(self._count(line, scope, scope.reader(kind), passes) for kind in kinds for passes in kind.PASSES):
            self._pause, self._bytes = 0, min(MAX_BYTES, max(MIN_BYTES, 2 * (line.skip_to - line.start)))
        else:
            self._pause, self._bytes = min(LONGEST_PAUSE, 2 * self._pause + 1), MIN_BYTES
            self._left = self._pause

    def _count(self, line: Line, scope: Scope, reader: Reader, passes: Passes) -> bool:
        shape = _shape(passes, self._cues)
        for_passes, for_skips = (all(scope.is_idle(self._readers[n]) for n in groups) for groups in shape.groups)
        data = line.onward(self._bytes)
        text = data.decode("latin-1")  # This keeps each byte's position.
        if not for_passes or not (found := shape.stretch.match(text)) or found["stream"] != line.prefix:
            return False
        start, end = found.span("tests")
        if text.count("\n", start, min(end, start + MIN_BYTES)) < MIN_PASSES:
            return False
        # A cue may begin with the end of the line before.
        if (cue := shape.other_cues(for_skips).first(data, line.end - line.start, end)) is not None:
            end = _whole_tests(shape, text, start, cue)
        names = passes.names(shape.passed.findall(text, start - 1, end))
        stops = []
        has_skips = for_skips and passes.skipped_name and passes.skip_word in text
        skipped = shape.skipped.findall(text, start - 1, end) if has_skips else []
        for pattern, own in ((shape.passed, names), (shape.skipped, skipped)):
            if (known := scope.collector.first_known(own, reader.remembered())) is not None:
                stops.append(next(islice(pattern.finditer(text, start - 1, end), known, None)).end())
        if stops:
            end = _whole_tests(shape, text, start, min(stops) - 1)
            names = passes.names(shape.passed.findall(text, start - 1, end))
        if len(names) < MIN_PASSES:
            return False
        last = text.rindex("\n", 0, end - 1) + 1
        while not shape.passed.search(text, last - 1, end):
            last = text.rindex("\n", 0, last - 1) + 1
        names.pop()
        reader.note_stretch(len(names), text[start:last], line.start + start)
        scope.collector.count_passes(names)
        line.skip_to = line.start + last
        return True


def _whole_tests(shape: _Shape, text: str, start: int, before: int) -> int:
    found = shape.stretch.match(text, 0, before)
    return found.end() if found else start
