"""Words the parts of a PR's body that follow its request, as fully as a number of visible words allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from bot.exclusions import Change, Plan
from bot.exclusions.job_inputs.evidence import ON_DEFINITION
from bot.exclusions.model import Evidence
from bot.model.disable import ChangeRequest
from bot.model.history import CiJob, TestRun, grouped
from bot.platforms import Platform, widest
from bot.policy import reach
from bot.pulls import brevity
from bot.wording import Markdown, Message, say

MAX_ALIKE = 3  # of the messages that differ only in their test or platform
MAX_ERRORS = 20
MAX_SHOWN_ERRORS = 4
MAX_FOLDED_CHARACTERS = 15_000  # of all excerpts together, which leaves room for the rest within GitHub's limit
MIN_QUOTE_WORDS, MAX_QUOTE_WORDS = 8, 40

# Each block has a full form, 0, and shorter ones. While the body is too long, the next of these steps is taken.
_STEPS = (("edit", 1), ("targets", 1), ("edit", 2), ("targets", 2), ("test-plan", 1))
# These are taken only once no excerpt is left in view.
_LAST_STEPS = (("targets", 3), ("edit", 3), ("test-plan", 2), ("targets", 4))
_REASON_WORDS = (40, 25, 12, 6, 0)  # in each form of the targets


@dataclass(frozen=True)
class Facts:
    request: ChangeRequest
    plan: Plan
    failures: Sequence[TestRun] = ()  # the runs that may be quoted, oldest first
    uncounted: Sequence[TestRun] = ()  # those of them that the table of results leaves out
    jobs: Sequence[CiJob] = ()  # the jobs that are known to run the tests, oldest first
    ci: str = ""  # the repository whose CI runs the tests, if that is another one


class Error(NamedTuple):
    """One way of failing."""

    run: TestRun  # the latest
    tests: int  # how many failed that way
    is_counted: bool
    text: str = ""


class Alike(NamedTuple):
    """Messages of one kind: a few examples, and how many more there are."""

    examples: list[Markdown]
    more: int


def blocks(facts: Facts, words: int) -> dict[str, Markdown]:
    """The blocks `targets`, `edit`, `excerpts` and `test-plan`. Whatever does not fit is folded, and never lost."""
    writers = {"targets": _targets, "edit": _edit, "test-plan": _test_plan}

    @cache
    def written(name: str, form: int) -> tuple[Markdown, int]:
        text = writers[name](facts, form)
        return text, brevity.visible_words(text)

    forms, errors = dict.fromkeys(writers, 0), _errors(facts)

    def left() -> int:
        return words - sum(written(name, form)[1] for name, form in forms.items())

    def shorten(steps: Iterable[tuple[str, int]], spare: int) -> None:
        for name, form in steps:
            if left() < spare:
                forms[name] = form

    shorten(_STEPS, brevity.visible_words(_quoted(facts, errors, MAX_SHOWN_ERRORS, MIN_QUOTE_WORDS)))
    shorten(_LAST_STEPS, brevity.visible_words(_quoted(facts, errors, 0, 0)))
    return {name: written(name, form)[0] for name, form in forms.items()} | {
        "excerpts": _excerpts(facts, errors, left())
    }


def _subjects(facts: Facts) -> dict[str, str]:
    """For each test that cannot change alone, the target, binary or pattern that changes in its place."""
    by_test = grouped(facts.plan.changes, lambda change: change.test)
    return {
        test: own[0].subject
        for test, own in by_test.items()
        if own[0].subject != test and any(change.takes_other_tests for change in own)
    }


def _places(facts: Facts) -> dict[str, tuple[Platform, ...]]:
    """What changes on which platforms, under the names that the title uses."""
    places, subjects = reach.by_test(facts.request, facts.plan.changes), _subjects(facts)
    return {
        name: widest(platform for test in tests for platform in places[test])
        for name, tests in grouped(places, lambda test: subjects.get(test, test)).items()
    }


def _targets(facts: Facts, form: int) -> Markdown:
    request = facts.request
    places = _places(facts)
    groups = [(tests, on) for on, tests in grouped(places, lambda test: places[test]).items()]
    is_one_name = len(places) == 1 and form < 3
    return say(
        "description",
        "targets",
        request=request,
        groups=groups,
        count=len(places),
        noun="test target" if _subjects(facts).keys() >= set(request.tests) else "test",
        platforms=reach.of_all(request, facts.plan.changes),
        names_tests=is_one_name or (form == 0 and len(places) <= 5),
        names_platforms=form < 4,
        reason=brevity.clipped(request.reason, _REASON_WORDS[form]) if _REASON_WORDS[form] else "",
        ci=facts.ci,
    )


def _alike(messages: Iterable[Message]) -> list[Alike]:
    kinds = grouped(messages, lambda message: (message.topic, message.name)).values()
    distinct = [list(dict.fromkeys(message.markdown() for message in kind)) for kind in kinds]
    shown = [texts if len(texts) <= MAX_ALIKE else texts[:1] for texts in distinct]
    return [Alike(examples, len(texts) - len(examples)) for examples, texts in zip(shown, distinct, strict=True)]


def _kind_of(change: Change) -> tuple[str, str, str]:
    return change.mechanism, change.how.topic, change.how.name


def _is_unconfirmed(change: Change) -> bool:
    """True if neither a log nor a workflow shows that CI reads the edit. One on a test's definition needs neither."""
    is_shown = change.evidence in (Evidence.TRACED, Evidence.SEEN)
    return not is_shown and change.chain not in (None, ON_DEFINITION.because)


def _edit(facts: Facts, form: int) -> Markdown:
    request, plan, changes = facts.request, facts.plan, facts.plan.changes
    return say(
        "description",
        "edit",
        request=request,
        form=form,
        kinds=list(grouped(changes, _kind_of).values()),
        notes=_alike(plan.notes),
        chains=_alike(change.chain for change in changes if change.chain),
        beyond=_alike(message for change in changes for message in change.beyond),
        wider=reach.beyond_asked(request, changes),
        takes_other_tests=any(change.takes_other_tests for change in changes),
        is_unconfirmed=any(map(_is_unconfirmed, changes)),
    )


def _test_plan(facts: Facts, form: int) -> Markdown:
    request = facts.request
    changed = widest(platform for change in facts.plan.changes for platform in change.platforms)
    asked = widest(platform for target in request.targets for platform in target.platforms)
    others: dict[Platform, CiJob] = {
        job.platform: job
        for job in facts.jobs
        if job.name not in request.jobs and not any(platform.overlaps(job.platform) for platform in (*changed, *asked))
    }
    places = _places(facts)
    return say(
        "description",
        "test_plan",
        request=request,
        form=form,
        on=reach.of_all(request, facts.plan.changes),
        count=len(places),
        is_uniform=len(set(places.values())) == 1,
        others=list(others.values()),
        ci=facts.ci,
    )


def _errors(facts: Facts) -> list[Error]:
    """The distinct errors, with those that most tests share first."""
    alike = grouped(facts.failures, lambda run: run.signature or run.excerpt).values()
    best = [(max(reversed(runs), key=lambda run: bool(run.excerpt)), len({run.test for run in runs})) for runs in alike]
    errors = [Error(run, tests, run not in facts.uncounted) for run, tests in best]
    return sorted(errors, key=lambda error: (not error.run.excerpt, -error.tests))


def _excerpts(facts: Facts, errors: Sequence[Error], words: int) -> Markdown:
    """Shows as many errors as fit, and then as much of each as fits."""
    for shown in range(min(len(errors), MAX_SHOWN_ERRORS), 0, -1):
        spare = words - brevity.visible_words(_quoted(facts, errors, shown, MIN_QUOTE_WORDS))
        if spare >= 0:
            most = min(MAX_QUOTE_WORDS, MIN_QUOTE_WORDS + spare // shown)
            sizes = range(most, MIN_QUOTE_WORDS - 1, -1)
            return brevity.first_that_fits((_quoted(facts, errors, shown, size) for size in sizes), words)
    return _quoted(facts, errors, 0, 0)


def _quoted(facts: Facts, errors: Sequence[Error], count: int, words: int) -> Markdown:
    shown = [error._replace(text=brevity.gist(error.run.excerpt, words)) for error in errors[:count]]
    whole = [error.run for error in shown if error.text.splitlines() == brevity.telling_lines(error.run.excerpt)]
    rest = [error for error in errors[:MAX_ERRORS] if error.run not in whole]
    folded = [error._replace(text=_cut(error.run.excerpt, MAX_FOLDED_CHARACTERS // len(rest))) for error in rest]
    return say(
        "description",
        "excerpts",
        shown=shown,
        folded=folded,
        more=max(0, len(errors) - MAX_ERRORS),
        names_tests=len(facts.request.tests) > 1 or bool(_subjects(facts)),
    )


def _cut(excerpt: str, characters: int) -> str:
    return excerpt if len(excerpt) <= characters else "\n".join(brevity.from_symptom(excerpt))[:characters]
