"""A list of names between brackets. Names on lines of their own are placed and explained as rows."""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.rows import Row, Rows
from bot.exclusions.syntax.text import Note, Splice


@dataclass(frozen=True)
class Listing:
    brackets: Brackets
    first: int = 0  # the index of the first name, where a command's other arguments come before
    may_be_blank: bool = True

    @cached_property
    def _alone(self) -> dict[int, int]:
        """For each item that has its lines to itself, the index of its row."""
        items = (at for at in range(self.first, len(self.brackets.spans)) if self.brackets.is_alone(at))
        return {item: row for row, item in enumerate(items)}

    @cached_property
    def _rows(self) -> Rows:
        source, spans = self.brackets.source, self.brackets.spans
        rows = [
            Row(_bare(source.text[slice(*spans[at])]), spans[at][0], self.brackets.end_of(at)) for at in self._alone
        ]
        return Rows(source, rows, may_be_blank=self.may_be_blank)

    def note(self, index: int, name: str) -> Note:
        return self._rows.note(self._alone[index]) if index in self._alone else self.brackets.note(index, name)

    def add(self, text: str, note: str, name: str, after: int = -1) -> list[Splice]:
        """Return the splices that add an item somewhere after the one with the index `after`."""
        items, count = self.brackets, len(self.brackets.spans)
        is_ragged = any(at not in self._alone for at in range(self.first + 1, count - 1))
        # Below the last row may come an item with the closing bracket, which would seem to share a new comment.
        ends = {row + 1: item for item, row in self._alone.items() if item + 1 in self._alone or item + 1 == count}
        gaps = [gap for gap, item in {0: min(self._alone, default=0) - 1, **ends}.items() if item >= after]
        if is_ragged or not self._alone or not gaps:
            return items.add(text, note, name)
        rows, end = self._rows, items.spans[-1][1]
        lacks_comma = bool(items.comma) and count - 1 in self._alone and items.end_of(count - 1) == end
        line = items.source.indent(rows.rows[-1].start) + text
        # Giving the last item a comma changes its line, which conflicts with a new line on either side of it.
        avoid = [len(rows.rows)] if lacks_comma else []
        place = row_edits.place(rows, _bare(text), line + items.comma, note, gaps=gaps, avoid=avoid)
        if place.gap in avoid:
            return [(end, end, items.comma), *row_edits.added(rows, place, line, note)]
        return row_edits.added(rows, place, line + items.comma, note)

    def remove(self, index: int, name: str) -> list[Splice]:
        if index not in self._alone:
            return self.brackets.remove(index, name)
        return [*self.brackets.without_last_comma(index), *row_edits.removed(self._rows, self._alone[index])]


def _bare(item: str) -> str:
    return quoted[2] if (quoted := re.fullmatch(r"""r?(["'])(.*)\1""", item)) else item
