"""Words a decision for people: why a test has no automatic PR now, and what they can do."""

from datetime import datetime
from typing import Literal

from bot import commands
from bot.features.auto_disable import decision as decisions
from bot.features.auto_disable import holds, issues, rules
from bot.features.auto_disable.decision import Decision
from bot.features.auto_disable.deferred import Deferred
from bot.features.auto_disable.holds import Hold
from bot.features.auto_disable.issues import Alarm, Concern
from bot.features.auto_disable.situation import Situation
from bot.lazy import cached_property
from bot.model.disable import Disable
from bot.model.record import Record, Retention
from bot.model.watch import Watch
from bot.platforms import Platform
from bot.policy.automatic import Finding, Limit
from bot.policy.reasons import Reason, Why
from bot.store import Repositories
from bot.wording import Markdown, say

Cause = Literal["error", "receiver_dry_run", "refused"]


class Setback(Record):
    """Why the last try to open a PR for one test, platform and branch came to nothing, where no issue says so."""

    kind = "setback"
    retention = Retention.WITH_HISTORY

    at: datetime
    cause: Cause
    receiver: int = 0


class Explainer:
    def __init__(self, here: Situation) -> None:
        self._here = here

    def reason_for(self, decision: Decision) -> Reason:
        reason = decision.reason or self._still_to_do(decision.findings[0])
        alarm, disable = reason.facts.get("alarm"), reason.facts.get("disable")
        if isinstance(disable, Disable) and not self._may_show(disable.request.edited.repo_id):
            return Reason(Why.ELSEWHERE)
        if isinstance(hold := reason.facts.get("hold"), Hold) and not self._may_show(hold.receiver):
            return Reason(Why.ELSEWHERE)
        if isinstance(alarm, Alarm) and not self._may_show(alarm.receiver):
            return Reason(Why.ELSEWHERE, {"url": alarm.issue})
        if isinstance(alarm, Alarm) and alarm.about is Concern.NEEDS_PERSON and alarm.config != self._here.rules.digest:
            return Reason(Why.CONFIG_CHANGED, {"url": alarm.issue})
        if reason.why is Why.BELOW_THRESHOLD and self._is_deferred_relapse(decision):
            return decisions.held(cap) if (cap := self._here.pull_cap()) else Reason(Why.DUE)
        return reason

    def words(self, reason: Reason, platform: Platform, test: str = "") -> Markdown:
        """Without a test, the words fit every test that has this reason on this platform."""
        here = self._here
        on = platform.plain if platform.gpu != platform.vendor else "PLATFORM"
        command = [commands.spell("disable", [on], [test] if test else []), "" if test else "TEST"]
        command += [] if here.branch == here.ref.default_branch else ["--base", here.branch]
        case = {"rules": here.rules.automatic, "branch": here.branch, "command": " ".join(filter(None, command))}
        return say("reasons", reason.why, case=case, **reason.facts)

    def _may_show(self, repo_id: int) -> bool:
        """Pages cannot ask GitHub who may read another repository, so they tell only of public ones."""
        if repo_id in (0, self._here.ref.id):
            return True
        other = Repositories(self._here.runtime.database).if_active(repo_id)
        return other is not None and not other.private

    @cached_property
    def _watches(self) -> list[Watch]:
        watches = self._here.records.all(Watch)
        return [watch for watch in watches if watch.told and watch.request.observed.branch == self._here.branch]

    def _is_deferred_relapse(self, decision: Decision) -> bool:
        """After a re-enabling one failure is enough, so only a cap stands in the way."""
        return any(
            watch.is_about(decision.test, decision.failure.container)
            and any(platform.overlaps(decision.platform) for platform in watch.change.platforms)
            for watch in self._watches
        )

    @cached_property
    def _recorded_holds(self) -> dict[tuple[str, str], Hold | None]:
        deferred = self._here.records.get_or(Deferred(key=self._here.branch, text=""))
        return {(own.test, own.platform): own.hold for group, _ in deferred.groups for own in group}

    @cached_property
    def _issue_cap(self) -> Hold | None:
        return issues.cap(self._here.records, self._here.now, self._here.rules.automatic)

    def _still_to_do(self, finding: Finding) -> Reason:
        here = self._here
        delay = None if finding.kind == "stale" else decisions.delay([finding], here)
        if here.rules.dry_run and (not delay or delay.why is not Why.WAITING):
            return Reason(Why.DRY_RUN, {"kind": finding.kind})
        if delay and delay.why is not Why.ISSUE_FIRST:
            return delay
        if hold := self._issue_cap if delay else self._hold_met_while_planning(finding):
            return decisions.held(hold)
        key = issues.key_of(here.branch, finding.test, finding.platform)
        setback = here.records.get_or(Setback(key=key, at=here.since, cause="error"))
        if setback.at >= finding.failures[-1].at:
            is_shown = self._may_show(setback.receiver)
            return Reason(Why.SETBACK, {"setback": setback}, setback.cause) if is_shown else Reason(Why.ELSEWHERE)
        return delay or Reason(Why.DUE)

    def _hold_met_while_planning(self, finding: Finding) -> Hold | None:
        """Only a plan shows that an issue or another repository is needed. Whether its cap still holds is read anew."""
        hold, runtime = self._recorded_holds.get((finding.test, str(finding.platform))), self._here.runtime
        if not hold:
            return None
        if hold.counts == "issues":
            return self._issue_cap
        if not hold.receiver:
            return hold if hold.limit is Limit.OUTAGE else None  # a related test's job may be the one that is down
        theirs = rules.stored(runtime.records(hold.receiver))
        now = theirs and holds.on_pulls(runtime.disables(hold.receiver), self._here.now, theirs.automatic)
        return now.model_copy(update={"receiver": hold.receiver}) if now else None
