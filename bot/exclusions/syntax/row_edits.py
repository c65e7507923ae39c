"""Adds and removes a row, so that every other row keeps its own comment and gains none.

Among rows without comments, a reason follows its entry on the same line. Where it does not fit there, or a second entry
shares it, it goes above, and a blank or empty comment line closes the group. Removing a row undoes just that.
"""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from bot.exclusions.syntax import counts, placement
from bot.exclusions.syntax.rows import Below, Rows
from bot.exclusions.syntax.text import Note, Splice, Unshared

MIN_SORTED_RUN = 5


class Form(Enum):
    PLAIN = auto()  # the entry, below its comment if it has one
    TRAILING = auto()
    CLOSED = auto()
    PARAGRAPH = auto()  # after a blank or empty comment line
    JOINED = auto()  # below the same comment as its neighbour
    PAIRED = auto()  # beside a row with the same trailing comment, which moves above both


class Place(NamedTuple):
    gap: int
    form: Form
    beside: int = 0  # the row whose comment it shares


def _form(rows: Rows, gap: int, line: str, note: str) -> Form | None:
    """How an entry is written in this gap, or None if it would mix with another's comment."""
    is_grouped = bool(rows.shared(gap - 1)) if gap else bool(rows.heading and not rows.comments(0))
    below = rows.below(gap - 1) if gap else Below.COMMENT if rows.comments(0) else Below.ROW
    if not gap and (rows.heading or (rows.has_header and rows.comments(0))):
        return None
    if gap and below is Below.COMMENT and rows.trailing(gap - 1):
        is_continued = (
            not rows.line_below(gap - 1).removeprefix(rows.source.indent(rows.rows[gap - 1].start))[0].strip()
        )
        if is_continued:
            return None
    if not note:
        return Form.PLAIN if not is_grouped else Form.PARAGRAPH if below is Below.BLANK and rows.may_be_blank else None
    if below is Below.ROW:
        return None if is_grouped else Form.TRAILING if rows.trails(line, note) else Form.CLOSED
    return Form.PARAGRAPH if below is Below.BLANK else Form.PLAIN


def _repeats_trackers(rows: Rows) -> bool:
    """True if each row has its own tracker, even where its neighbour has the same."""
    trackers = [rows.note(at).tracker for at in range(len(rows.rows))]
    is_own = all(rows.trailing(at) or len(rows.run_of(at)) == 1 for at in range(len(trackers)))
    return is_own and all(trackers) and len(trackers) > 2 and any(map(str.__eq__, trackers, trackers[1:]))


def _may_pair(rows: Rows, at: int, note: str) -> bool:
    """A tracker shows that two comments are about one fault. `# flaky` does not."""
    is_as_written = rows.source.rest_of_line(rows.rows[at].end) == f"  {rows.mark} {note}"
    is_free = is_as_written and not rows.shared(at) and rows.below(at) is Below.ROW and (at or not rows.has_header)
    return bool(is_free and Note.read(note).tracker and rows.trails(rows.text(at), note))


def _with_same_note(rows: Rows, name: str, note: str, gap: int | None) -> Place | None:
    """The place beside a row that has this note. In a sorted list, `gap` is the only one that will do."""
    for run in rows.runs.values():
        if rows.shared(run[0]) == note:
            own = run[0] + placement.gap_in_group(name, rows.names[run.start : run.stop]) if gap is None else gap
            if run.start <= own <= run.stop:
                return Place(own, Form.JOINED, min(max(own - 1, run.start), run[-1]))
    for at in range(len(rows.rows)) if not rows.must_be_sorted else ():
        if gap in (None, at, at + 1) and _may_pair(rows, at, note):
            return Place(at + placement.gap_in_group(name, [rows.names[at]]) if gap is None else gap, Form.PAIRED, at)
    return None


def _in_sorted_runs(rows: Rows, name: str) -> set[int]:
    """The gaps in which the name would spoil a sorted stretch of an unsorted list."""
    spoilt: set[int] = set()
    for run in rows.runs.values():
        names = rows.names[run.start : run.stop]
        if not rows.shared(run[0]) and (order := placement.order_of(names, MIN_SORTED_RUN)):
            spoilt |= {*range(run.start, run.stop + 1)} - {run.start + placement.sorted_gap(name, names, order)}
    return spoilt


def place(
    rows: Rows, name: str, line: str, note: str, *, gaps: Collection[int] | None = None, avoid: Collection[int] = ()
) -> Place:
    """Where the entry goes. Only `gaps` keep the list's meaning, and those in `avoid` are a last resort."""
    count = len(rows.rows)
    gaps = range(count + 1) if gaps is None else gaps
    others = [rows.names[at] for at in range(count) if not note or note not in (rows.shared(at), rows.trailing(at))]
    order = placement.order_of(others, 0 if rows.must_be_sorted else placement.MIN_SORTED)
    wanted = placement.sorted_gap(name, rows.names, order) if order else None
    is_unshared = bool(note) and (isinstance(note, Unshared) or _repeats_trackers(rows))
    if note and not is_unshared and (found := _with_same_note(rows, name, note, wanted)) and found.gap in gaps:
        return found
    forms = {gap: form for gap in gaps if (form := _form(rows, gap, line, note))}
    if is_unshared and all(map(rows.trailing, range(count))):
        forms = dict.fromkeys(gaps, Form.TRAILING)
    if wanted is not None and wanted in gaps:
        if note and rows.may_trail and (wanted not in forms or rows.must_be_sorted):
            return Place(wanted, Form.TRAILING)
        if rows.must_be_sorted or not forms or (not wanted and wanted in forms):
            return Place(wanted, forms.get(wanted, Form.PLAIN))
    if not forms:
        return Place(max(gaps), Form.PARAGRAPH if not note else Form.PLAIN)
    if wanted is not None:
        gap = placement.nearest(wanted, forms)
        return Place(gap, forms[gap])
    is_top_taken = rows.has_header and (note or rows.note(0) != Note())
    unwanted = {*avoid, *_in_sorted_runs(rows, name), *([0] if is_top_taken else [])}
    usable = [gap for gap in forms if gap not in unwanted] or [max(forms)]
    neat = [gap for gap in usable if forms[gap] is not Form.CLOSED]
    gap = placement.spread(name, rows.names, neat if len(neat) >= placement.ENOUGH_GAPS else usable)
    return Place(gap, forms[gap])


def _divider(rows: Rows, indent: str) -> str:
    return "" if rows.may_be_blank else indent + rows.mark


def added(rows: Rows, where: Place, line: str, note: str) -> list[Splice]:
    """The splices that write the line, which has its indentation, and its note."""
    source, (gap, form, beside) = rows.source, where
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    comment, divider = [f"{indent}{rows.mark} {note}"] if note else [], _divider(rows, indent)
    if form in (Form.JOINED, Form.PAIRED):
        row = rows.rows[beside]
        new = source.lines_after(row.end, [line]) if gap > beside else source.lines_before(row.start, [line])
        if form is Form.JOINED:
            return [new]
        untrailed = (row.end, source.line_end(row.end), "")
        return [source.lines_before(row.start, comment), untrailed, new, source.lines_after(row.end, [divider])]
    if not gap and rows.has_header and form is Form.CLOSED:
        comment, divider = [indent + rows.mark, *comment], indent + rows.mark
    lines = {
        Form.PLAIN: [*comment, line],
        Form.TRAILING: [f"{line}  {rows.mark} {note}"],
        Form.CLOSED: [*comment, line, divider],
        Form.PARAGRAPH: ["" if note else divider, *comment, line],
    }[form]
    if gap:
        return [source.lines_after(rows.rows[gap - 1].end, lines)]
    return [source.lines_before(next(iter(rows.comments(0)), (rows.rows[0].start,))[0], lines)]


def _closing_line(rows: Rows, run: range) -> int | None:
    """The offset of the line that only keeps the group's comment from the rows below it."""
    source, last = rows.source, run[-1]
    is_closed = run.stop < len(rows.rows) and rows.line_below(last).strip() in ("", rows.mark)
    if not is_closed or source.line(rows.rows[run.stop].start) != source.line(rows.rows[last].end) + 2:
        return None
    joins_group = (
        rows.shared(run.start - 1) and rows.below(run.start - 1) is not Below.END if run.start else rows.heading
    )
    return source.next_line(rows.rows[last].end) if rows.shared(last) and not joins_group else None


def _unpaired(rows: Rows, run: range, kept: int) -> list[Splice]:
    """Moves the comment of a closed pair back behind the row that stays."""
    source, note, comments = rows.source, rows.shared(kept), rows.comments(run.start)
    is_inside = rows.below(run.start - 1) is Below.COMMENT if run.start else not rows.has_header
    is_ours = is_inside and len(comments) == 1 and Note.read(note).tracker and not rows.trailing(kept)
    if not is_ours or (closing := _closing_line(rows, run)) is None or not rows.trails(rows.text(kept), note):
        return []
    end = rows.rows[kept].end
    return [
        source.without_lines(*comments[0]),
        (end, end, f"  {rows.mark} {note}"),
        source.without_lines(closing, closing),
    ]


def _recounted(rows: Rows, run: range, at: int) -> list[Splice]:
    """Keeps a comment such as "the following 4 tests" from passing to another row when one of its own is removed."""
    source, own = rows.source, rows.comments(run.start)
    if not (comments := own or rows.heading_lines) or not rows.explanation(at):
        return []
    start, end = comments[0][0], comments[-1][1]
    if counts.entries_named(rows.shared(at)) != 1:
        return counts.one_fewer(source.text, start, end, rows.mark)
    if run.start and rows.below(run.start - 1) is Below.COMMENT and rows.shared(run.start - 1):
        return [(start, end, _divider(rows, source.indent(rows.rows[at].start)))]
    return [source.without_lines(start, end)]


def removed(rows: Rows, at: int) -> list[Splice]:
    """The splices that remove a row. The last row of a group takes the comment and the lines that set it apart."""
    source, run, (_, start, end) = rows.source, rows.run_of(at), rows.rows[at]
    if len(run) > 1 and counts.entries_named(rows.shared(at)):
        return [*_recounted(rows, run, at), source.without_lines(start, end)]
    if len(run) > 1:
        pair = _unpaired(rows, run, run[run[0] == at]) if len(run) == 2 else []
        return [*pair, source.without_lines(start, end)]
    start = next(iter(rows.comments(at)), (start,))[0]
    above = source.line_start(max(source.line_start(start) - 1, 0))
    is_paragraph = at and rows.below(at - 1) is Below.BLANK and not source.rest_of_line(above).strip()
    if (closing := _closing_line(rows, run)) is not None:
        end = closing
    elif is_paragraph and rows.below(at) in (Below.BLANK, Below.END):
        start = above
    return [source.without_lines(start, end)]


def inserted(rows: Rows, name: str, line: str, note: str, gaps: Collection[int] | None = None) -> list[Splice]:
    return added(rows, place(rows, name, line, note, gaps=gaps), line, note)
