"""What a trial PR says about its purpose and its runs."""

from collections.abc import Sequence
from enum import StrEnum

from bot import markers
from bot.context.repo import Repo
from bot.features.reenable.results import TrialResult
from bot.github import Pull
from bot.model.disable import Disable
from bot.model.history import grouped
from bot.model.watch import WATCH_DAYS
from bot.policy import confidence
from bot.pulls import branches
from bot.wording import Markdown, paragraphs, say

MAX_LINKS = 100  # to passes, of all tests together


class Ending(StrEnum):
    PASSED = "passed"
    NOT_COVERED = "not_covered"  # no job showed the test passing where it had failed
    CANNOT_RERUN = "cannot_rerun"
    NO_CI = "no_ci"  # no CI is known to run the test before the merge
    BUMP_CLOSED = "bump_closed"  # a person has closed the PR that ran the test


def why(repo: Repo, members: Sequence[Disable], *, has_ci: bool) -> Markdown:
    return say(
        "reenable",
        "why",
        members=members,
        is_shared=sum(len(member.on_trial) for member in members) > 1,
        needed=max(confidence.trial_passes(member.cautious_rate, repo.config.reenable) for member in members),
        has_ci=has_ci,
    )


def _where_it_runs(repo: Repo, disable: Disable, ending: Ending | None, bump: Pull | None) -> Markdown:
    """For a disable that concerns two repositories, a sentence on which CI runs its trial."""
    if not disable.request.edits_other_repository:
        return Markdown()
    sender = repo.of(disable.request.observed).ref.full_name
    if bump and ending:  # the bump is closed when the trial ends
        return say("reenable", "bump_over", sender=sender, bump=bump, is_cut_short=ending is Ending.BUMP_CLOSED)
    if bump:
        return say("other_repositories", "runs_in_bump", sender=sender, trial=disable.trial)
    if ending is Ending.NO_CI:
        return say("reenable", "no_ci", sender=sender, request=disable.request)
    if ending is Ending.NOT_COVERED:
        return say("other_repositories", "no_ci_before_merge", sender=sender, request=disable.request)
    return Markdown()


def show(
    repo: Repo,
    members: Sequence[Disable],
    pull: Pull,
    results: Sequence[TrialResult],
    ending: Ending | None,
    bump: Pull | None,
) -> Markdown:
    """Bring the PR's body up to date, and return what it says of the runs."""
    rules = repo.config.reenable
    counts = sorted({len(result.passes) for result in results} - {0}, reverse=True)
    text = say(
        "reenable",
        "result",
        groups=list(grouped(results, lambda result: (result.platform, result.needed, *result.passes)).values()),
        max_links=MAX_LINKS,
        claims=[(passes, confidence.claim(passes, rules.confidence)) for passes in counts],
        may_be_rarer=any(
            confidence.confidence(result.disable.cautious_rate or 0, len(result.passes)) < rules.confidence - 1e-6
            for result in results
        ),
        ending=ending,
        days=WATCH_DAYS,
    )
    blocks = {"result": paragraphs(_where_it_runs(repo, members[0], ending, bump), text)}
    if markers.marker("end", "why") in pull.body:  # a PR of an earlier release has no such block
        blocks["why"] = why(repo, members, has_ci=ending not in (Ending.NO_CI, Ending.BUMP_CLOSED))
    branches.revise(repo, pull.number, **blocks)
    return blocks["result"]
