"""Disables a lit test with `UNSUPPORTED` or marks it with `XFAIL`, and enables it by removing the directive."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions.evaluate import evaluate, express
from bot.exclusions.conditions.expression import And, Expr, Not
from bot.exclusions.conditions.lit import LIT, platforms_of_feature
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery import lit as suites
from bot.exclusions.formats.lit import expectations, tracker_lint
from bot.exclusions.formats.lit.expectations import StaleTerm
from bot.exclusions.formats.lit.features import KEYWORDS, Features, features, sample
from bot.exclusions.formats.lit.script import Directive, Script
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
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.platforms import Platform
from bot.testnames import Framework

# A feature that no machine has, in all the ways that people have spelt it.
_NEVER = re.compile(r"(?i)temp\w*[_-]dis\w*|disabled?|false")

_message = messages("lit")


@dataclass(frozen=True, kw_only=True)
class DirectiveEntry(Entry):
    script: Script
    directive: Directive


def _read(source: SourceText) -> tuple[Script, list[Directive]]:
    script = Script(source)
    return script, script.directives


def _script(workspace: Workspace, path: str) -> tuple[Script, list[Directive]] | None:
    source = workspace.source(path) if suites.root_of(workspace, path) is not None else None
    if not source or not suites.is_test(workspace, source):
        return None
    is_lint = any(lint.path == path for lint in workspace.learned(tracker_lint.lints))
    return None if is_lint else workspace.parsed(_read, path)


def _exclusions(directive: Directive) -> dict[Expr, Truth]:
    """The terms that disable the test, without those that say what it needs."""
    if directive.keyword == "REQUIRES":
        return {term: ALWAYS for term in directive.terms if _NEVER.fullmatch(LIT.render(term))}
    return {term: evaluate(term, Features()) for term in directive.terms}


def _features(workspace: Workspace, path: str) -> Features:
    return Features(workspace.learned(features, suites.root_of(workspace, path), folder_of(path)))


def _lint(workspace: Workspace, keyword: str, path: str) -> tracker_lint.Lint | None:
    return next((lint for lint in workspace.learned(tracker_lint.lints) if lint.checks(keyword, path)), None)


def _with_lint(workspace: Workspace, keyword: str, source: SourceText, text: str) -> dict[str, str]:
    lint, texts = _lint(workspace, keyword, source.path), {source.path: text}
    if (
        lint
        and (fewer := lint.untracked(source.text) - lint.untracked(text)) > 0
        and (own := workspace.source(lint.path))
    ):
        texts[lint.path] = lint.with_fewer(own, source.path, fewer)
    return texts


def _disabled(workspace: Workspace, script: Script, keyword: str, expression: str, goal: Goal) -> dict[str, str]:
    path, note = script.source.path, goal.note
    lint = _lint(workspace, keyword, path)
    if lint and not tracker_lint.TRACKER.fullmatch(goal.request.tracker.partition("#")[0]):
        words = _message("needs_tracker", lint=lint.path, tracker=goal.request.tracker, keyword=keyword)
        raise PlanRefused(RefusalKind.NEEDS_TRACKER, words)
    others = workspace.learned(sample, suites.root_of(workspace, path), folder_of(path))
    tracked = bool(lint) or any(f"{keyword}-TRACKER:" in text for text in others)
    tracker = goal.request.tracker if lint else note.tracker
    lines = [f"{script.prefix}{keyword}: {expression}"]
    if tracked and re.fullmatch(r"(https?://[\w.-]+(:\d+)?)?[\w./#?=&%-]*\w", tracker) and "END." not in tracker:
        lines, note = [*lines, f"{script.prefix}{keyword}-TRACKER: {tracker}"], Note(note.reason)
    text = script.with_lines(
        [*script.comment(note, "Fails" if keyword == "XFAIL" else "Disabled"), *lines], tracked=tracked
    )
    return _with_lint(workspace, keyword, script.source, text)


def stale_terms(workspace: Workspace, subject: ResolvedTest, job: Platform, job_name: str) -> list[StaleTerm]:
    """The test's `XFAIL` terms that surely hold in the job or, if there are none, those that may."""
    scripts = filter(None, (_script(workspace, path) for path in subject.files(Framework.LIT)))
    directives = (directive for _, own in scripts for directive in own if directive.keyword == "XFAIL")
    found = [
        StaleTerm(LIT.render(case), where.for_output, bool(holds))
        for case in dict.fromkeys(case for own in directives for term in own.terms for case in expectations.cases(term))
        if (holds := expectations.holds(case, job, job_name)) is not False and (where := evaluate(case, Features()))
    ]
    return [term for term in found if term.is_certain] or found


def _without_stale(workspace: Workspace, entry: DirectiveEntry, goal: Goal) -> Candidate:
    """Removes one term that is for exactly the asked platforms. A narrower term stands for another bug, and stays."""
    script, directive, asked = entry.script, entry.directive, {*Truth.from_output(goal.request.platforms).clauses}
    for term in directive.terms:
        cases = {case: evaluate(case, Features()) for case in expectations.cases(term)}
        if not (gone := {case: where for case, where in cases.items() if where and {*where.clauses} <= asked}):
            continue
        if len(gone) == len(cases):
            text = script.without(directive, [term])
        else:
            text = script.replaced(directive, term, expectations.without_cases(term, gone))
        if text is not None:
            texts = _with_lint(workspace, "XFAIL", script.source, text)
            how = _message("removed", terms=list(map(LIT.render, gone)), keyword="XFAIL", lints=[*texts][1:])
            return Candidate(entry.mechanism, entry.file, Truth.union(gone.values()), texts.copy, how)
    raise cannot_split(entry, goal)


class Lit(Mechanism[DirectiveEntry]):
    ids = ("lit-unsupported", "lit-xfail", "lit-requires")
    writes_expected_failures = True

    def features(self, workspace: Workspace) -> Iterable[str]:
        roots = workspace.learned(suites.roots)
        outermost = [root for root in roots if not any(root != other and root.startswith(other) for other in roots)]
        known = (name for root in outermost for name in workspace.learned(features, root, root))
        return [name for name in known if platforms_of_feature(name)[0].features == (name.lower(),)]

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.LIT)
        return workspace.search(
            KEYWORDS, [path for path in workspace.learned(suites.candidates) if not is_vendored(path)]
        )

    def read(self, workspace: Workspace, path: str) -> Iterator[DirectiveEntry]:
        if not (found := _script(workspace, path)):
            return
        script, directives = found
        for directive in directives:
            keyword, trailer = directive.keyword, script.trailer(directive.last)
            where = Truth.union(_exclusions(directive).values())
            effect = Effect.EXPECT_FAILURE if keyword == "XFAIL" else Effect.SKIP
            if not where and keyword == "REQUIRES" and directive.terms:
                where, effect = Truth.on(evaluate(Not(And(directive.terms)), Features()).certain), Effect.REQUIREMENT
            if where:
                yield DirectiveEntry(
                    test=path,
                    where=where,
                    mechanism=f"lit-{keyword.lower()}",
                    file=path,
                    line=directive.first + 1,
                    note=script.note(directive),
                    effect=effect,
                    what=script.keywords[directive.first][0].strip(),
                    is_intended=bool(trailer and trailer[1] == "INTENDED" and where != ALWAYS),
                    script=script,
                    directive=directive,
                )

    def owns(self, entry: DirectiveEntry, subject: ResolvedTest) -> bool:
        return any(found.is_whole_file and found.file == entry.file for found in subject.definitions)

    def covers(self, workspace: Workspace, entry: DirectiveEntry, subject: ResolvedTest) -> bool:
        return self.owns(entry, subject)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        for path in () if goal.subject.is_pattern else self.files(workspace, goal.subject):
            if not (found := _script(workspace, path)):
                continue
            known = _features(workspace, path)
            if not (condition := express(goal.platforms, known)):
                nameless = [platform for platform in goal.platforms if not express([platform], known)]
                words = _message("no_feature", file=path, platforms=nameless, known=known.suggestions)
                raise PlanRefused(RefusalKind.UNSUPPORTED, words)
            text, where = LIT.render(condition), evaluate(condition, known)
            keyword = "XFAIL" if goal.effect is Effect.EXPECT_FAILURE else "UNSUPPORTED"
            text = "*" if keyword == "XFAIL" and where == ALWAYS else text
            how = _message("added", keyword=keyword, expression=text, everywhere=where == ALWAYS)
            apply = partial(_disabled, workspace, found[0], keyword, text, goal)
            yield Candidate(f"lit-{keyword.lower()}", path, where, apply, how, effect=goal.effect)

    def remove(self, workspace: Workspace, entry: DirectiveEntry, goal: Goal) -> Candidate:
        if goal.effect is Effect.EXPECT_FAILURE and not goal.request.undoing:
            return _without_stale(workspace, entry, goal)
        script, directive, known = entry.script, entry.directive, _features(workspace, entry.file)
        # Where the suite has no narrower name for an asked platform, the wider name is what was meant.
        conditions = filter(None, (express([platform], known) for platform in goal.platforms))
        meant = Truth.union(evaluate(condition, known) for condition in conditions) | goal.platforms
        gone = {term: where for term, where in _exclusions(directive).items() if where and where <= meant}
        if not gone or (text := script.without(directive, gone)) is None:
            raise cannot_split(entry, goal)
        texts = _with_lint(workspace, directive.keyword, script.source, text)
        terms = [" ".join(script.source.text[slice(*term.span)].split()) for term in gone]
        how = _message("removed", terms=terms, keyword=directive.keyword, lints=[*texts][1:])
        return Candidate(entry.mechanism, entry.file, Truth.union(gone.values()), lambda: texts, how)


MECHANISM = Lit()
