"""Reads an expectation file as a list, and adds a line beside the entries that are most like it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.formats.expectations import tags
from bot.exclusions.job_inputs import workflows
from bot.exclusions.lists.consumption import effect_of, read_when, readers
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, matching_of, reach_of, says_failure, says_skip
from bot.exclusions.lists.records import Record, read_records
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference, messages
from bot.exclusions.model import Effect
from bot.exclusions.syntax import row_edits
from bot.exclusions.syntax.rows import Row, Rows
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import PlatformSet
from bot.testnames import glob_matches

MAX_FILES = 100

_FILES = ("*.txt", "*.list", "*.lst", "*Expectations")
_NAMED = re.compile(r"(?i)expectations|waive|[-_](fails|flakes)\.")

_message = messages("lists")


def _search(workspace: Workspace) -> list[str]:
    names = ((path, path.rpartition("/")[2]) for path in workspace.select(*_FILES) if not is_vendored(path))
    named = [path for path, name in names if _NAMED.search(name) or says_skip(name) or says_failure(name)]
    # `a.demo.expected.txt` is the output of the test `a.demo`, whatever that is called.
    lists = sorted((path for path in named if path.rpartition("/")[2].count(".") < 2), key=len)[:MAX_FILES]
    return [source.path for source in workspace.sources(lists) if workspace.parsed(read_records, source.path)]


def _words_of_workflows(workspace: Workspace) -> list[str]:
    texts = (source.text.lower() for source in workspace.sources(workflows.files(workspace)))
    return sorted({word for text in texts for word in re.findall(r"\b[a-z]+\d+[a-z]?\b", text)})


def _ticket(tracker: str, like: str) -> str:
    """The tracker in the form of a neighbour's ticket, or an empty string if it has no such form."""
    lead, number = like.rstrip("0123456789"), re.search(r"\d+$", tracker)
    if not number or not lead:
        return number[0] if number else ""
    if re.fullmatch(r"[A-Z]+-", lead):
        return tracker if re.fullmatch(r"[A-Z][A-Z0-9]*-\d+", tracker) else ""
    return lead + number[0] if tracker.removesuffix(number[0]).endswith(lead) or tracker == number[0] else ""


@dataclass(frozen=True)
class _File:
    workspace: Workspace
    source: SourceText
    records: list[Record]
    reach: Truth
    default: Effect  # of a line that has no outcome
    effect: Effect  # of a new line

    @cached_property
    def mark(self) -> str:
        marks = Counter(re.findall(r"(?m)^[ \t\ufeff]*(#|//)", self.source.text))
        return max(marks, key=marks.__getitem__, default="//" if " = " in self.records[0].line else "#")

    @cached_property
    def _rows(self) -> Rows:
        rows = [Row(record.name, record.start, record.start + record.match.end()) for record in self.records]
        return Rows.of_file(self.source, rows, self.mark)

    @cached_property
    def _alike(self) -> list[Record]:
        alike = [record for record in self.records if record.effect(self.default) is self.effect]
        return alike if self.effect is Effect.SKIP else [record for record in alike if record.is_plain_failure]

    @cached_property
    def _outcome(self) -> str:
        """The outcome to write, where no line has it and a comment shows that the runner knows it."""
        return "" if self._alike else self.records[0].declared_failure(self.source.text)

    @cached_property
    def models(self) -> list[Record]:
        return self.records if self._outcome else self._alike

    @cached_property
    def _uses_wildcards(self) -> bool:
        instances = [record.name for record in self.records if re.fullmatch(r"[\w/*]+\.[\w*]+/\S+", record.name)]
        return 2 * sum(name.endswith("/*") for name in instances) > len(instances)

    def respell(self, entry: str) -> str:
        """A named instance becomes `/*` where that is the custom. Tags cannot tell numbered instances apart."""
        found = re.fullmatch(r"(?:\*/(?=\w+\.\w+/\*))?([\w/]+\.\w+)/(?!\d+$)[\w*]+", entry)
        has_prefixes = any("/" in record.name.partition(".")[0].lstrip("*/") for record in self.records)
        keeps_prefix = entry.startswith("*/") and has_prefixes
        return f"{found[1]}/*" if found and self._uses_wildcards and not keeps_prefix else entry

    @cached_property
    def _headed(self) -> set[int]:
        """The lines in a block with several tickets. A comment above those is a heading, such as `// Windows`."""
        runs = self._rows.runs.values()
        return {at for run in runs if len({self.records[at].field("ticket") for at in run}) > 1 for at in run}

    def _without(self, at: int) -> str:
        return self.source.spliced(*row_edits.removed(self._rows, at))

    def items(self) -> Iterator[Item]:
        for at, record in enumerate(self.records):
            if effect := record.effect(self.default):
                words = record.field("reason") or record.comment
                note = Note.read(words or ("" if at in self._headed else self._rows.explanation(at)))
                ticket = record.field("ticket") if re.search("[1-9]", record.field("ticket")) else ""
                machine, api = tags.split(record.name, record.tags)
                yield Item(
                    record.name,
                    self.reach & tags.where(machine),
                    record.start,
                    Note(note.reason, note.tracker or ticket),
                    partial(self._without, at),
                    effect=effect,
                    stem=record.name.removesuffix("/*") if re.fullmatch(r"[\w/]+\.\w+/\*", record.name) else "",
                    instances=api,
                )

    def _all_have(self, field: str) -> bool:
        return all(record.field(field) for record in self.models)

    @property
    def _placeholder(self) -> str:
        return self.models[-1].field("ticket").rstrip("0123456789") + "0" if self._all_have("ticket") else ""

    def _conflicts(self, entry: str, own: tuple[str, ...]) -> bool:
        """A file that declares its tags rejects two lines for one name that can hold on the same machine."""
        text = self.source.text
        is_strict = re.search(r"(?m)^# tags: \[", text) and not re.search(r"(?im)^# conflicts_allowed: true", text)
        same = (record for record in self.records if record.name == entry)
        return bool(is_strict) and any(tags.where(record.tags) & tags.where(own) for record in same)

    def _add(self, own: tuple[str, ...], entry: str, note: Note) -> str | None:
        source, form = self.source, self.records[0].form
        tracker = str(Note("", note.tracker))
        tickets = (_ticket(tracker, like) for record in self.models[::-1] if (like := record.field("ticket")))
        ticket = next(filter(None, tickets), self._placeholder)
        # The tracker is repeated in words when its field could not take all of it.
        words = str(Note(note.reason, "" if ticket.endswith(tracker.removeprefix("https://")) else tracker))
        values = {"name": entry, "tags": form.joint.join(own), "ticket": ticket}
        values |= {"outcome": self._outcome} if self._outcome else {}
        if any(reasons := [record.field("reason") for record in self.models]):
            only_links = tracker and all(" " not in reason for reason in reasons)
            values["reason"] = tracker if only_links else re.sub(r"[()#]", "", words)
            values["reason"] = values["reason"] or ("disabled" if all(reasons) else "")
            words = str(Note(note.reason)) if only_links and self.mark in source.text else ""
        trails = all(record.comment for record in self.models)
        comment = (words or "disabled") if trails else ""

        def likeness(record: Record) -> tuple[int, int]:
            return len({*record.tags} & {*own}) - len({*record.tags} ^ {*own}), record.start

        ranked = sorted(self.models, key=likeness, reverse=True)
        line = next(filter(None, (model.rewritten(values, comment) for model in ranked)), None)
        if not line or self._conflicts(entry, own):
            return None
        best = {record.start for record in ranked if likeness(record)[0] == likeness(ranked[0])[0]}
        gaps, said = self._gaps(entry, own, best), "" if trails else words
        return source.spliced(*row_edits.inserted(self._rows, entry, source.indent(ranked[0].start) + line, said, gaps))

    def _gaps(self, entry: str, own: tuple[str, ...], models: set[int]) -> list[int]:
        """The gaps beside the lines that are most like the new one, or around the groups that hold them."""
        rows, alike = self._rows, [at for at, record in enumerate(self.records) if record.start in models]
        # Where two lines hold for one test, a runner takes the first or the last, so the new one does not wander.
        rivals = (line for line in self.records if glob_matches(line.name, entry) or glob_matches(entry, line.name))
        if any(tags.where(record.tags) & tags.where(own) for record in rivals):
            return [rows.run_of(alike[-1]).stop]
        around = (rows.run_of(at) if rows.shared(at) else range(at, at + 1) for at in alike)
        return sorted({gap for run in {*around} for gap in range(run.start, run.stop + 1)})

    def _tag_sets(self, asked: PlatformSet) -> Iterator[tuple[str, ...]]:
        if self.records[0].form.is_positional:
            yield from (own for own, _ in Counter(record.tags for record in self.models).most_common())
            return
        known = tags.vocabulary(self.source.text, self.records)
        reported = self.workspace.learned(_words_of_workflows) if known else []
        for platform in asked:
            sets = list(tags.choices(platform, known, self.workspace.own_words, reported))
            # `AMD GFX1100` says no more than `GFX1100`, and is right where the entries are written so.
            written = {frozenset(record.tags) for record in self.records}
            yield from sorted(sets, key=lambda own: frozenset(own) not in written)

    def slots(self, asked: PlatformSet, name: str) -> Iterator[Slot]:
        if not self.models:
            return
        remark = _message("placeholder", ticket=self._placeholder) if self._placeholder else None
        is_wild = self.respell(name).endswith("/*")
        api = tags.api_of(name, tags.vocabulary("", self.records)) if is_wild else ""
        for found in dict.fromkeys(self._tag_sets(asked)):
            is_positional = self.records[0].form.is_positional
            own = (
                found
                if is_positional
                else tags.in_order(tuple(dict.fromkeys(filter(None, (*found, api)))), self.records)
            )
            where = self.reach & tags.where(tags.split(self.respell(name), own)[0])
            yield Slot.with_fields(where, partial(self._add, own), self.records[0].form.joint.join(own), remark)


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    path = source.path
    is_told = path in workspace.named_files or rule_matching.describing(workspace.rules, path)
    records = workspace.parsed(read_records, path) if is_told or path in workspace.learned(_search) else None
    if not records:
        return []
    # An outcome on each line shows what the file is. Any other file must be given to a runner.
    mentions = [] if records[0].field("outcome") else readers(workspace, path)
    if not (records[0].field("outcome") or mentions or is_told):
        return []
    default = effect_of(workspace, path, mentions) if mentions else Effect.SKIP
    if not (effects := {record.effect(default) for record in records} - {None}):
        return []
    failures = _File(workspace, source, records, reach_of(workspace, path), default, Effect.EXPECT_FAILURE)
    file = replace(failures, effect=Effect.SKIP) if Effect.SKIP in effects else failures
    has_nodes = any("::" in record.name for record in records)
    has_globs = not has_nodes and any("*" in record.name for record in records)
    learned = Matching.BELOW if has_nodes else Matching.GLOB if has_globs else Matching.EXACT
    names = NameList(
        source,
        "",
        "expectations-file",
        matching_of(workspace, path, "", learned),
        file.reach,
        list(file.items()),
        file.slots,
        Preference.CUSTOM if file.effect is Effect.SKIP else Preference.FALLBACK,
        read_when=read_when(mentions) if mentions and not is_told else ALWAYS,
        effect=file.effect,
        respell=file.respell,
        action="line_added",
        failure_slots=failures.slots if failures.models else None,
    )
    return [names]


MECHANISM = ListMechanism(("expectations-file",), "text", _FILES, _search, _read, serves_every_job=True)
