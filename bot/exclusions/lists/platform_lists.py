"""The shared part of the YAML formats in which a test's own entry lists the platforms where it is disabled."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.mechanism import (
    Candidate,
    Entry,
    Goal,
    Mechanism,
    PlanRefused,
    ResolvedTest,
    cannot_split,
    messages,
)
from bot.exclusions.model import Effect, RefusalKind
from bot.exclusions.syntax.text import Note, SourceText, Span, Splice
from bot.exclusions.syntax.yaml import Document, Node, read
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, Platform, PlatformSet, mentioned_in

# A comment above the list that is for some of its words: `# (gfx942, amd_wsl) hangs`.
_LABELLED = re.compile(r"\(([\w, -]+)\)\s*(.*)")

message = messages("yaml")


@dataclass(frozen=True)
class Case:
    document: Document
    test: str
    node: Node  # the mapping that holds the list, or will hold it
    words: Node | None


@dataclass(frozen=True, kw_only=True)
class CaseEntry(Entry):
    case: Case
    words: list[str]


class PlatformLists(Mechanism[CaseEntry]):
    """A mechanism that lists platforms per test. `ids` names its skips first, then any expected failures."""

    key: str
    reach: Truth = ALWAYS

    def cases(self, workspace: Workspace, path: str) -> Iterable[Case]:
        raise NotImplementedError

    def is_case_of(self, test: str, subject: ResolvedTest) -> bool:
        """True if the case of this name is the asked test."""
        raise NotImplementedError

    def meaning(self, word: str) -> Truth:
        """Return where a word has its effect. The result is empty for a word that is about something else."""
        raise NotImplementedError

    def effect(self, word: str) -> Effect:
        return Effect.SKIP

    def spell(self, platform: Platform) -> list[str]:
        raise NotImplementedError

    def as_failure(self, word: str) -> str:
        """Return the word that expects a failure where this one skips."""
        raise NotImplementedError

    def with_key(self, workspace: Workspace, case: Case, lines: list[str]) -> list[Splice] | None:
        """Return the splices that give a case its first list, or None when its layout leaves no safe place."""
        raise NotImplementedError

    def without_key(self, case: Case, removal: Splice) -> list[Splice]:
        """Return the splices that remove the list, and whatever that leaves empty."""
        raise NotImplementedError

    def owns(self, entry: CaseEntry, subject: ResolvedTest) -> bool:
        return self.is_case_of(entry.test, subject)

    def _where(self, words: Iterable[str]) -> Truth:
        return Truth.union(map(self.meaning, words))

    def _words_for(self, platforms: PlatformSet) -> list[str]:
        return list(dict.fromkeys(word for platform in platforms for word in self.spell(platform)))

    def _entries(self, case: Case) -> Iterator[CaseEntry]:
        if not case.words:
            return
        document, source = case.document, case.document.source
        comments = _comments(document, case.words)
        general = source.words([span for span, labels, _ in comments if not labels]) or document.trailing(case.words)
        groups: dict[tuple[str, Effect], list[str]] = {}
        for item in filter(lambda item: self.meaning(item.text), document.resolved(case.words).strings):
            own = " ".join(words for _, labels, words in comments if item.text in labels) or document.trailing(item)
            groups.setdefault((own or general, self.effect(item.text)), []).append(item.text)
        for (note, effect), words in groups.items():
            yield CaseEntry(
                test=case.test,
                where=self._where(words),
                mechanism=self.ids[0] if effect is Effect.SKIP else self.ids[1],
                file=source.path,
                line=source.line(document.head(case.words)),
                note=Note.read(note),
                effect=effect,
                reach=self.reach,
                what=f"{self.key}: [{', '.join(words)}]",
                case=case,
                words=words,
            )

    def read(self, workspace: Workspace, path: str) -> list[CaseEntry]:
        return [entry for case in self.cases(workspace, path) for entry in self._entries(case)]

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        for path in () if goal.subject.is_pattern else self.files(workspace, goal.subject):
            for case in self.cases(workspace, path):
                if self.is_case_of(case.test, goal.subject):
                    yield from self._candidates(workspace, case, goal)

    def _candidates(self, workspace: Workspace, case: Case, goal: Goal) -> Iterator[Candidate]:
        present = [item.text for item in case.document.resolved(case.words).strings] if case.words else []
        wanted = self._words_for(goal.platforms)
        wanted = [*map(self.as_failure, wanted)] if goal.effect is Effect.EXPECT_FAILURE else wanted
        words = [word for word in wanted if word not in present]
        runs = goal.effect is Effect.EXPECT_FAILURE
        how = message("marked", words=words, key=self.key, runs=runs)
        apply = partial(self._with, workspace, case, words, str(goal.note))
        candidate = Candidate(
            self.ids[runs], case.document.source.path, self._where(words), apply, how, effect=goal.effect
        )
        if words:
            yield _for_all_instances(candidate, case, goal)
        else:  # offering the entries that exist lets the planner report them as duplicates
            alike = (entry for entry in self._entries(case) if entry.effect is goal.effect)
            yield from (replace(candidate, where=entry.where) for entry in alike)

    def _with(self, workspace: Workspace, case: Case, words: list[str], note: str) -> dict[str, str]:
        document, source, node = case.document, case.document.source, case.words
        splices: list[Splice] | None = None
        if not node:
            line = f"{self.key}: [{', '.join(words)}]"
            splices = self.with_key(workspace, case, [f"# {note}", line] if note else [line])
        elif _is_editable(document, node):
            head = document.head(node)
            comment = [f"{source.indent(head)}# ({', '.join(words)}) {note}"] if note else []
            groups = [", ".join(words)] if node.flow else words
            appended = [splice for group in groups for splice in document.append(node, group)]
            splices = [source.lines_before(head, comment), *appended]
        if splices is None:
            raise PlanRefused(
                RefusalKind.UNSUPPORTED, message("no_place", test=case.test, key=self.key, file=source.path)
            )
        return {source.path: source.spliced(*splices)}

    def remove(self, workspace: Workspace, entry: CaseEntry, goal: Goal) -> Candidate:
        case, meant = entry.case, self._where(self._words_for(goal.platforms)) | goal.platforms
        gone = [word for word in entry.words if self.meaning(word) <= meant]
        if not gone:
            raise cannot_split(entry, goal)
        if not case.words or not _is_editable(case.document, case.words):
            raise PlanRefused(
                RefusalKind.UNSUPPORTED, message("no_place", test=case.test, key=self.key, file=entry.file)
            )
        texts = {entry.file: self._without(case, gone)}
        candidate = Candidate(
            entry.mechanism, entry.file, self._where(gone), lambda: texts, message("unmarked", words=gone)
        )
        return _for_all_instances(candidate, case, goal)

    def _without(self, case: Case, gone: list[str]) -> str:
        document, source, node = case.document, case.document.source, case.words
        assert node
        comments = _comments(document, node)
        if not (kept := {item.text for item in node.children} - {*gone}):
            start = comments[0][0][0] if comments else document.head(node)
            return source.spliced(*self.without_key(case, source.without_lines(start, node.end)))
        if not (item := next((item for item in node.children if item.text in gone), None)):
            stale = [span for span, labels, _ in comments if labels & {*gone} and not labels & kept]
            return source.spliced(*(source.without_lines(*span) for span in stale))
        now = read(SourceText(source.path, source.spliced(*document.remove(item))))
        again = next(other for other in now.walk() if other.key and other.key.start == document.head(node))
        return self._without(replace(case, document=now, words=again), gone)


def _comments(document: Document, node: Node) -> list[tuple[Span, set[str], str]]:
    """Return each comment line above a list, with the list's words that it applies to and its text."""
    found, source = [], document.source
    present = {item.text for item in node.children}
    for span in source.comments_above(document.head(node)):
        match = _LABELLED.match(source.words([span]))
        labels = {*re.split(r"[, ]+", match[1])} if match else set()
        is_label = labels & present or any(mentioned_in(label) != ALL or label == "skip" for label in labels)
        found.append((span, labels, match[2]) if match and is_label else (span, set(), ""))
    return found


def _is_editable(document: Document, node: Node) -> bool:
    """True if the list can be edited in place. An alias or an anchored list cannot, because other tests share it."""
    own = node not in document.anchors.values() and node.parent not in document.anchors.values()
    return own and (node.kind == "list" or node.is_null) and document.source.starts_line(document.head(node))


def _for_all_instances(candidate: Candidate, case: Case, goal: Goal) -> Candidate:
    if not goal.subject.name.startswith(f"{case.test} - "):
        return candidate
    return replace(
        candidate, subject=case.test, beyond=(message("all_instances", test=case.test),), takes_other_tests=True
    )
