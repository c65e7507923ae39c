"""A repository's settings. The JSON schema and the reference in the docs are made from these classes."""

import difflib
import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from bot import platforms
from bot.exclusions.formats.registry import mechanism_ids
from bot.exclusions.rules import Rule

MAX_DAYS = 3650
MAX_SWEEP = 100
PLACEHOLDERS = ("action", "tests", "platforms", "ticket", "component", "reason", "requester", "tracker")
PLACEHOLDER = re.compile(r"(?<!\{)\{(\w+)\}(?!\})")


def _known_placeholders(text: str) -> str:
    if unknown := [name for name in PLACEHOLDER.findall(text) if name not in PLACEHOLDERS]:
        raise ValueError(f"{{{unknown[0]}}} is not a placeholder; there are {', '.join(PLACEHOLDERS)}")
    return text


def _known_mechanism(rule: Rule) -> Rule:
    if rule.mechanism and not any(name.startswith(rule.mechanism) for name in mechanism_ids()):
        close = difflib.get_close_matches(rule.mechanism.lower(), mechanism_ids(), 1)
        hint = f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(mechanism_ids())}"
        raise ValueError(f"`{rule.mechanism[:80]}` is not a mechanism. {hint}")
    return rule


def _one_platform(text: str) -> str:
    """A word that resembles no platform is taken for one of the repository's own, such as a lit feature."""
    own = [word for word in re.findall(r"[\w.=-]+", text) if not platforms.suggest(word) and word != "PLATFORM"]
    found = platforms.parse(text, own)
    if len(found) > 1 or platforms.ALL in found:
        raise ValueError("a job runs on one platform, such as `sm_120`, `windows+gfx1151` or `cpu`")
    return str(found[0])


def _as_list(value: object) -> object:
    return (value,) if isinstance(value, str) else () if value is None else value


Wording = Annotated[str, AfterValidator(_known_placeholders)]
Words = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_as_list)]
Labels = Annotated[tuple[Annotated[str, Field(min_length=1, max_length=50)], ...], BeforeValidator(_as_list)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PullRequest(Section):
    title: Wording = Field(
        "[{ticket}] [{component}] {action} {tests} on {platforms}",
        min_length=1,
        description="The title. Brackets that stay empty are left out. Unset, it follows the form of recent PRs.",
    )
    body: Wording = Field("", description="Text to put at the top of the body.")
    labels: Labels = Field(("disabled-test",), description="Labels for the bot's disable and enable PRs.")
    reviewers: Words = Field((), description="Logins, or `organisation/team`, to ask for a review.")


class Trackers(Section):
    create: bool = Field(True, description="Open a tracking issue for a disable that has none.")
    require_ticket: bool = Field(False, description="Refuse `/disable` without a ticket or an issue.")
    in_files: bool = Field(True, description="Write the tracker beside the entry in the file.")
    mention_owners: bool = Field(True, description="Name the test's CODEOWNERS in a new tracking issue.")


class Summary(Section):
    enabled: bool = Field(True, description="Keep one comment on each PR with failures.")
    opt_out_label: str = Field("no-ci-summary", description="A PR with this label gets no summary.")


class Handover(Section):
    issue: bool = Field(False, description="Keep the repository's state in one issue, revised in place.")


class Retest(Section):
    author_limit: int = Field(
        2, ge=0, description="Retests of one commit that its author may ask for without write access."
    )
    automatic: bool = Field(False, description="Re-run a PR's failed jobs once when all failures are known flakes.")


class Automatic(Section):
    enabled: bool = Field(True, description="Open disable PRs and tracking issues unasked.")
    flaky_failures: int = Field(
        3, ge=2, description="Failures in separate runs, with passes among them, that make a flake."
    )
    flaky_days: int = Field(14, ge=1, le=MAX_DAYS, description="The days within which those failures must lie.")
    broken_failures: int = Field(3, ge=2, description="Failures in a row that make a test broken.")
    broken_days: float = Field(2, ge=0, le=MAX_DAYS, description="Days from a broken test's issue to its disable PR.")
    mass_failure: int = Field(20, ge=1, description="A job with more failed tests than this counts as infrastructure.")
    max_open: int = Field(5, ge=0, description="Automatic PRs that may be open at once.")
    max_per_day: int = Field(3, ge=0, description="New automatic PRs in 24 hours, and likewise new issues.")
    closed_days: int = Field(
        30, ge=0, le=MAX_DAYS, description="Days for which a PR that a person closed is not proposed again."
    )
    recovered_passes: int = Field(
        20, ge=1, description="The fewest passes in a row after which an open automatic PR is withdrawn."
    )
    widen_to_binary: bool = Field(False, description="Allow a whole target or binary to go for one case.")
    widen_to_vendor: bool = Field(False, description="Allow a whole vendor, or more, to go for one architecture.")


class Reenable(Section):
    enabled: bool = Field(True, description="Try disabled tests again in a trial PR.")
    draft: bool | None = Field(
        None, description="Open trial PRs as drafts. Unset means yes, unless the repository's CI skips drafts."
    )
    after_days: int = Field(30, ge=1, le=MAX_DAYS, description="Days from the merge to the first try.")
    confidence: float = Field(
        0.95, gt=0, lt=1, description="The chance with which a trial must catch a test that fails as often as it did."
    )
    max_runs: int = Field(20, ge=1, le=50, description="The most runs of one job for one try.")
    runs_per_day: int = Field(20, ge=0, description="Re-runs that the repository's tries may use in 24 hours.")


class Sweep(Section):
    batch: int = Field(20, ge=1, le=MAX_SWEEP, description="The tests that one sweep tries again.")
    weekly: bool = Field(False, description="Sweep the default branch once a week, unasked.")


class StartCi(Section):
    labels: Labels = Field((), description="Labels that start GPU CI. The bot adds them to each PR that it opens.")
    comment: str = Field(
        "",
        max_length=200,
        description="A comment that starts GPU CI, written for each of the bot's commits. `{sha}` is the commit.",
    )


class OtherRepositories(Section):
    accept_from: Words = Field(
        (), description="Globs of repositories whose flaky and broken tests may get an automatic PR here."
    )
    share_with: Words = Field(
        (), description="Globs of less private repositories that may see this one's name, logs, jobs and tests."
    )


class Targets(Section):
    branches: Words = Field((), description="Names or globs. Unset means the release branches.")
    newest: int = Field(0, ge=0, description="Take only so many of the newest, by version order. 0 takes all.")


def _as_targets(value: object) -> object:
    return {"branches": value} if isinstance(value, str | list) else value


class Backport(Section):
    labels: dict[str, Annotated[Targets, BeforeValidator(_as_targets)]] = Field(
        {"cherry-pick-candidate": Targets(newest=1)},
        description="Each label with its branches: a name, a list, or the keys `branches` and `newest`.",
    )
    label_prefixes: Words = Field(("backport ",), description="A label that starts so names a branch.")

    def targets_of(self, label: str) -> Targets | None:
        for name, targets in self.labels.items():
            if name.lower() == label.lower():
                return targets
        for prefix in self.label_prefixes:
            if label.lower().startswith(prefix.lower()) and len(named := label[len(prefix) :].split()) == 1:
                return Targets(branches=(named[0],))
        return None


class Config(Section):
    model_config = ConfigDict(title="disablebot.yml")

    enabled: bool = Field(True, description="When false, the bot does nothing but answer commands to say so.")
    dry_run: bool = Field(False, description="Answer commands with the diff, and open nothing.")
    release_branches: Words = Field((), description="Globs of branches to watch besides the default branch.")
    branch_workflows: Words = Field(
        (), description="Globs of workflow files whose runs count for their branch whatever starts them."
    )
    never_disable: Words = Field((), description="Globs of tests that the bot never proposes by itself.")
    job_platforms: dict[str, Annotated[str, Field(max_length=100), AfterValidator(_one_platform)]] = Field(
        {},
        max_length=200,
        description="Globs of job names, each with its platform, where a job's name and labels do not tell it.",
    )
    pull_request: PullRequest = PullRequest()
    start_ci: StartCi = StartCi()
    trackers: Trackers = Trackers()
    summary: Summary = Summary()
    handover: Handover = Handover()
    retest: Retest = Retest()
    automatic: Automatic = Automatic()
    reenable: Reenable = Reenable()
    sweep: Sweep = Sweep()
    backport: Backport = Backport()
    other_repositories: OtherRepositories = OtherRepositories()
    rules: tuple[Annotated[Rule, AfterValidator(_known_mechanism)], ...] = Field(
        (), description="Where tests are disabled, when the bot should not work it out."
    )

    @property
    def own_rules(self) -> tuple[Rule, ...]:
        """The rules about this repository's own files."""
        return tuple(rule for rule in self.rules if not rule.repo)
