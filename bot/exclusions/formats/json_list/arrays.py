"""Arrays in JSON, and in JSON that goes through the C preprocessor first."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import takewhile

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.json_list.preprocessor import DIRECTIVE, Block, Preprocessed
from bot.exclusions.lists.consumption import matching_of_key, with_skip_keys
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import (
    SKIP_LITERALS,
    Item,
    NameList,
    Slot,
    holds_tests,
    is_list,
    matching_of,
    reach_of,
)
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.syntax import counts, placement
from bot.exclusions.syntax.brackets import Brackets
from bot.exclusions.syntax.text import BOM, Note, SourceText, Span, Splice, Unreadable, Unshared
from bot.exclusions.workspace import Workspace
from bot.platforms import PlatformSet

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}:]")
_KEY = re.compile(r'"([\w-]+)"\s*:\s*\[')
_REGEX_LIST = "DisabledTests"  # the key of the runners that match by regex, and take remarks as entries
_CLOSING = "==="  # a remark that only ends the one above it
_INSTANCE = re.compile(r"\S+ +- \S.*")


def _search(workspace: Workspace) -> list[str]:
    paths = [
        path
        for path in workspace.select("*.json", "config_*")
        if path.endswith(".json") or "." not in path.rpartition("/")[2]
    ]
    likely = [path for path in paths if re.search("(?i)test|skip|exclu|disable|config_|(^|/)ci/", path)]
    found = workspace.sources(workspace.search(SKIP_LITERALS, likely))
    named = [source.path for source in found if any(map(holds_tests, _KEY.findall(source.text)))]
    return [*named, *with_skip_keys(workspace, paths, _KEY)]


def _checked(source: SourceText, *, preprocessed: bool) -> str:
    """Return the text with its directives blanked out. Raises `Unreadable` if it is not valid JSON."""
    text = DIRECTIVE.sub(lambda found: " " * len(found[0]), source.text.replace(BOM, " ", 1))
    macros = re.compile(rf"({_STRING})|\b[A-Z_][A-Z_0-9]+\b")
    try:
        json.loads(macros.sub(lambda found: found[1] or "0", text) if preprocessed else text)
    except json.JSONDecodeError as error:
        raise Unreadable(source.path, error.lineno, error.msg) from None
    except RecursionError:
        raise Unreadable(source.path, 1, "nested too deeply") from None
    return text


def _arrays(source: SourceText, text: str) -> Iterator[tuple[str, Brackets]]:
    """Yield each array of strings, with its key."""
    key = last = ""
    start, spans = -1, list[Span]()
    for token in _TOKEN.finditer(text):
        if token[0] == "[":
            start, spans = token.end(), []
        elif token[0] == ":":
            key = json.loads(last)
        elif token[0].startswith('"'):
            last = token[0]
            spans.append(token.span())
        else:
            if token[0] == "]" and start >= 0:
                yield key, Brackets(source, start, token.start(), tuple(spans), last_comma=False)
            start = -1


@dataclass
class _Array:
    brackets: Brackets
    reach: Truth
    cpp: Preprocessed | None
    has_remarks: bool
    texts: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.source = self.brackets.source
        self.texts = [json.loads(self.source.text[start:end]) for start, end in self.brackets.spans]

    def _is_remark(self, index: int) -> bool:
        text = self.texts[index].strip()
        instance = _INSTANCE.fullmatch(text) and not re.match(r"[A-Z]+-\d|=|(?i:note)", text)
        return self.has_remarks and bool((" " in text and not instance) or re.match(r"=|[A-Z]+-\d+$", text))

    def _block(self, index: int) -> Block | None:
        return self.cpp.block_at(self.brackets.spans[index][0]) if self.cpp else None

    @cached_property
    def _remarks(self) -> dict[int, int | None]:
        """For each entry that is a test, the last remark above it in the same block."""
        last: dict[Block | None, int] = {}
        found = {}
        for index in range(len(self.texts)):
            if self._is_remark(index):
                last[self._block(index)] = index
            else:
                found[index] = last.get(self._block(index))
        return found

    def items(self) -> Iterator[Item]:
        above = Counter[int | None]()  # how many tests each remark has had so far
        for index, remark in self._remarks.items():
            words = "" if remark is None else self.texts[remark]
            block, note = self._block(index), Note.read(words if counts.explains(words, above[remark]) else "")
            above[remark] += 1
            where, start = self.reach & block.where if block else self.reach, self.brackets.spans[index][0]
            yield Item(self.texts[index], where, start, note, partial(self._without, index))

    def _explains(self, remark: int, index: int) -> bool:
        """True if the remark is about an entry at this index, as far as its number says."""
        position = sum(self._remarks.get(at) == remark for at in range(remark, index))
        return counts.explains(self.texts[remark], position)

    def _would_reach(self, remark: int) -> bool:
        """True if an earlier remark would explain the entries below this one, were it removed."""
        earlier = (
            at for at in reversed(range(remark)) if self._is_remark(at) and self._block(at) is self._block(remark)
        )
        last = next(earlier, None)
        return last is not None and self.texts[last] != _CLOSING and self._explains(last, remark)

    def _without(self, index: int) -> str:
        block, first, after = self._block(index), index, index + 1
        if after == len(self.texts) or self._is_remark(after) or self._block(after) is not block:
            has_own_remark = index and self._is_remark(index - 1) and self._block(index - 1) is block
            first = index - 1 if has_own_remark else index
        spans, recounted = self.brackets.spans, list[Splice]()
        if first == index and (remark := self._remarks[index]) is not None and self._explains(remark, index):
            if counts.entries_named(self.texts[remark]) != 1:
                recounted = counts.one_fewer(self.source.text, *spans[remark])
            elif remark == index - 1 and not self._would_reach(remark):
                first = remark
            else:
                recounted = [(*spans[remark], json.dumps(_CLOSING))]
        is_closed = first < index and self.texts[after : after + 1] == [_CLOSING]
        if is_closed and not (first and self._block(first - 1) is block and self._above(first - 1)):
            index = after
        if (
            block
            and block.alone
            and not any(block.start < span[0] < block.end for span in (*spans[:first], *spans[after:]))
        ):
            return self.source.spliced(self.source.without_lines(block.start, block.end))
        merged = (*spans[:first], (spans[first][0], spans[index][1]), *spans[after:])
        return self.source.spliced(*recounted, *_no_comments(self.brackets, merged, first))

    def _remark(self, note: str) -> str:
        """The runner compiles a remark as a regex too, so it gets only plain words."""
        words = " ".join(re.sub(r"[^\w ,:/#=.-]", " ", note, flags=re.ASCII).split())
        return f"=== {words} ===" if words and self.has_remarks else ""

    def _above(self, index: int) -> str:
        """Return the remark that explains this entry, or an empty string."""
        at = self._remarks.get(index)
        return "" if at is None or self.texts[at] == _CLOSING else self.texts[at]

    def _place(self, own: list[int], entry: str, note: str, *, may_be_last: bool) -> tuple[int, list[str]]:
        """Return the gap among these strings, which are those of one block, and the strings to add there."""
        remark, tests = self._remark(note), [at for at, index in enumerate(own) if index in self._remarks]
        names, above = [self.texts[own[at]] for at in tests], [self._above(own[at]) for at in tests]
        ends = [0, *(at + 1 for at in tests)]  # for each gap among the tests, the gap among the strings
        order = placement.order_of(
            [name for name, said in zip(names, above, strict=True) if not remark or said != remark]
        )
        wanted = placement.sorted_gap(entry, names, order) if order else None
        if remark and remark in above and not isinstance(note, Unshared):
            first = above.index(remark)
            count = len([*takewhile(remark.__eq__, above[first:])])
            gap = first + placement.gap_in_group(entry, names[first : first + count]) if wanted is None else wanted
            if first <= gap <= first + count:
                return ends[gap] if gap > first else tests[first], [entry]
        inside = {gap for gap, end in enumerate(ends) if end in tests}  # a test follows at once
        gaps = [gap for gap in range(len(ends)) if not (gap and above[gap - 1] and (gap in inside or not remark))]
        # After the last string comes a comma on its line, which conflicts with a new line on either side of it.
        gaps = [gap for gap in gaps if ends[gap] < len(own) or may_be_last or order]
        neat = [gap for gap in gaps if gap not in inside or not remark]
        if wanted is None:
            gap = placement.spread(entry, names, neat if len(neat) >= placement.ENOUGH_GAPS else gaps)
        else:
            gap = placement.nearest(wanted, gaps)
        return ends[gap], [*filter(None, [remark]), entry, *([] if gap in neat else [_CLOSING])]

    def _lines(self, texts: list[str], beside: int) -> list[str]:
        return [f"{self.source.indent(beside)}{json.dumps(text, ensure_ascii=False)}," for text in texts]

    def _add(self, block: Block | None, entry: str, note: str) -> str:
        source, spans = self.source, self.brackets.spans
        own = [at for at in range(len(spans)) if self._block(at) is block]
        is_tidy = own and all(source.starts_line(spans[at][0]) for at in own)
        texts = [*filter(None, [self._remark(note)]), entry]
        if is_tidy:
            gap, texts = self._place(own, entry, note, may_be_last=block is not None)
            if gap < len(own):
                return source.spliced(source.lines_before(spans[own[gap]][0], self._lines(texts, spans[own[gap]][0])))
            if own[gap - 1] < len(spans) - 1:
                return source.spliced(source.lines_after(spans[own[gap - 1]][1], self._lines(texts, spans[own[-1]][0])))
        if self.cpp:
            return source.spliced(
                source.lines_before(block.end if block else spans[-1][0], self._lines(texts, spans[-1][0]))
            )
        quoted = [json.dumps(text, ensure_ascii=False) for text in texts]
        if spans and source.starts_line(spans[-1][0]):
            joint = "," + source.newline + source.indent(spans[-1][0])
            return source.spliced((spans[-1][1], spans[-1][1], joint + joint.join(quoted)))
        return source.spliced(*self.brackets.add(", ".join(quoted)))

    def _add_block(self, cpp: Preprocessed, guard: str, entry: str, note: str) -> str:
        """Return the file with the entry in a new block, which follows another block or comes before the last item."""
        source, last = self.source, self.brackets.spans[-1][0]
        closed = (block for block in cpp.blocks if self.brackets.open < block.start and block.end < last)
        ends = {source.next_line(block.end): block.guard for block in closed if not cpp.block_at(block.end)}
        start = min({source.line_start(last): "", **ends}.items(), key=lambda end: placement.draw(entry, end[1]))[0]
        indent = next((source.indent(block.start) for block in reversed(cpp.blocks)), "")
        lines = self._lines([*filter(None, [self._remark(note)]), entry], last)
        return source.spliced(source.lines_before(start, [f"{indent}#if {guard}", *lines, f"{indent}#endif"]))

    def slots(self, asked: PlatformSet, _: str) -> Iterator[Slot]:
        spans = self.brackets.spans
        if not self.cpp:
            yield Slot(self.reach, partial(self._add, None))
        if not self.cpp or not spans or self._block(len(spans) - 1) or not self.source.starts_line(spans[-1][0]):
            return  # Without an unguarded last item, the commas cannot be valid for every outcome of the `#if`s.
        for block in self.cpp.blocks:
            if self.brackets.open < block.start < self.brackets.close:
                yield Slot(self.reach & block.where, partial(self._add, block), block.guard)
        guard, where = self.cpp.guard_for(asked, self.reach)
        if guard:
            yield Slot(self.reach & where, partial(self._add_block, self.cpp, guard), guard)
        yield Slot(self.reach, partial(self._add, None))


def _no_comments(brackets: Brackets, spans: tuple[Span, ...], index: int) -> list[Splice]:
    """Return the splices that remove an item. A `#` line above it stays, because it is a directive, not a comment."""
    source, (start, end) = brackets.source, spans[index]
    if not source.starts_line(start) or source.rest_of_line(end).strip() not in ("", ","):
        before = (spans[index - 1][1], end) if index else (start, spans[1][0] if len(spans) > 1 else end)
        return [(*before, "")]
    splices = [source.without_lines(start, end)]
    if index and index == len(spans) - 1:
        comma = source.text.index(",", spans[index - 1][1])
        splices.append((comma, comma + 1, ""))
    return splices


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    preprocessed = bool(DIRECTIVE.search(source.text.removeprefix(BOM)))
    text = _checked(source, preprocessed=preprocessed)
    cpp = Preprocessed(workspace, source) if preprocessed else None
    found = []
    for key, brackets in _arrays(source, text):
        used = None if holds_tests(key) else matching_of_key(workspace, source.path, key)
        if is_list(workspace, source.path, key, by_name=holds_tests(key) or bool(used)):
            regexes = key == _REGEX_LIST
            array = _Array(brackets, reach_of(workspace, source.path, key), cpp, has_remarks=regexes)
            matching = matching_of(
                workspace, source.path, key, Matching.STARRED_REGEX if regexes else used or Matching.EXACT
            )
            mechanism = ("hip-json" if regexes else "json-list") + ("-cpp" if preprocessed else "")
            found.append(NameList(source, key, mechanism, matching, array.reach, list(array.items()), array.slots))
    # If there is one list for building and one for running, a test that failed belongs in the one for running.
    runs = any("run" in names.name for names in found)
    return [
        replace(names, preference=Preference.FALLBACK) if runs and "run" not in names.name else names for names in found
    ]


MECHANISM = ListMechanism(
    ("hip-json", "hip-json-cpp", "json-list", "json-list-cpp"), "json", ("*.json",), _search, _read
)
