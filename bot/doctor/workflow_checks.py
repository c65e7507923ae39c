"""What in a repository's workflows keeps the bot from seeing its tests run."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from posixpath import basename

from bot import platforms
from bot.ci import job_platforms
from bot.config import Config
from bot.doctor.diagnosis import Diagnosis, fine, warning
from bot.doctor.gpu_jobs import DISPATCH_EVENTS, PULL_EVENTS, GpuJob, as_list
from bot.github import Job
from bot.platforms.runners import is_hosted
from bot.testnames import glob_matches

MAX_CONFIG_LINES = 20


def _files(jobs: Iterable[GpuJob]) -> list[str]:
    return sorted({basename(job.path) for job in jobs})


def run_on_copies(events_of: Mapping[str, Mapping[str, Mapping[str, object]]]) -> list[str]:
    """The workflows that copy-pr-bot starts, by pushing a PR's head to `pull-request/N`."""
    branches = {path: as_list(found.get("push", {}).get("branches")) for path, found in events_of.items()}
    return [
        basename(path) for path, globs in branches.items() if any(glob.startswith("pull-request/") for glob in globs)
    ]


def gates(jobs: Sequence[GpuJob], copied: Sequence[str], config: Config) -> Iterator[Diagnosis]:
    """What keeps the test jobs from running on the bot's own PRs. `copied` is the result of `run_on_copies`."""
    labels = [*config.pull_request.labels, *config.start_ci.labels]
    running, skip_drafts, may_skip_drafts = list[GpuJob](), list[GpuJob](), list[GpuJob]()
    by_label: dict[str, list[GpuJob]] = {}
    for job in jobs:
        choices = ([], *([label] for label in job.named_labels))
        extra = next((more for more in choices if job.may_run_on_pull(draft=False, labels=labels + more)), None)
        if extra is None:
            continue
        (by_label.setdefault(extra[0], []) if extra else running).append(job)
        if not job.may_run_on_pull(draft=True, labels=labels + extra):
            skip_drafts.append(job)
        elif job.may_ask_about_drafts:
            may_skip_drafts.append(job)
    if running:
        yield fine("run_on_pulls", files=_files(running))
    for skipping in filter(None, (skip_drafts, may_skip_drafts)) if config.reenable.enabled else ():
        handled, is_certain = config.reenable.draft is False, skipping is skip_drafts
        yield (fine if handled else warning)(
            "skip_drafts", files=_files(skipping), handled=handled, is_certain=is_certain
        )
    if by_label:
        gated = {label: _files(gated) for label, gated in by_label.items()}
        yield warning("need_labels", gated=gated, labels=json.dumps([*config.start_ci.labels, *gated]))
    if copied:
        handled = bool(config.start_ci.comment)
        yield (fine if handled else warning)("need_comment", files=copied, handled=handled)
    if jobs and not (running or by_label or copied):
        yield warning("none_on_pulls")


def events(jobs: Sequence[GpuJob], config: Config, *, private: bool) -> Iterator[Diagnosis]:
    """Workflows whose events give no history, or may never start."""

    def is_named(job: GpuJob) -> bool:
        return any(
            fnmatchcase(name, glob) for glob in config.branch_workflows for name in (job.path, basename(job.path))
        )

    if by_hand := [job for job in jobs if job.events.keys() <= DISPATCH_EVENTS and not is_named(job)]:
        files = _files(by_hand)
        yield warning("only_by_hand", files=files, globs=json.dumps([*config.branch_workflows, *files]))
    if not private and (targeted := [job for job in jobs if job.events.keys() & PULL_EVENTS == {PULL_EVENTS[1]}]):
        yield warning("on_target", files=_files(targeted))


def unknown_platforms(jobs: Sequence[GpuJob], recent: Sequence[Job], config: Config) -> Iterator[Diagnosis]:
    """A job whose name or runner is computed is judged by its `recent` runs."""

    def is_unknown(name: str, labels: Sequence[str]) -> bool:
        if is_hosted(labels) or job_platforms.configured(config.job_platforms, name):
            return False
        return platforms.has_unknown_gpu(platforms.of_job(name, labels).platform, name, labels)

    unknown, unseen = set[str](), []
    for job in jobs:
        ran = [(run.name, run.labels) for run in recent if job.is_computed and glob_matches(job.name, run.name)]
        if ran or not job.is_computed:
            unknown |= {name for name, labels in ran or [(job.name, job.labels)] if is_unknown(name, labels)}
        elif is_unknown(job.name, job.labels):
            unseen.append(job)
    if unknown:
        names = sorted(unknown)
        yield warning("unknown_platforms", count=len(names), names=list(map(json.dumps, names[:MAX_CONFIG_LINES])))
    if unseen:
        yield warning("computed_platforms", files=_files(unseen))
    if not (unknown or unseen):
        yield fine("known_platforms")
