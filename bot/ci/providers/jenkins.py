"""Jenkins. One build may post a status for each of its stages, all with the URL of the whole build.

A job's id ends in what it reads: `#12` for a stage, `#console` for a console that is on no one platform, `#shared` for
a stage whose own log cannot be had, and nothing for a build that is one job.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from bot import platforms
from bot.ci import dismissals, retests
from bot.ci.configured_platforms import corrected
from bot.ci.provider import LogNotBound, RerunOutcome, RerunRefused
from bot.ci.providers import jenkins_stages as stages
from bot.ci.providers.bound import BoundProvider, Place, Sibling, Stopped
from bot.ci.providers.checks import is_aborted_in_jenkins
from bot.ci.providers.endpoint import ServiceError, is_within
from bot.ci.providers.jenkins_api import SERVICE, Build, Progress
from bot.ci.providers.jenkins_graph import Graph, graph_of
from bot.ci.providers.jenkins_stages import Stage
from bot.github import Pull
from bot.model.history import CiJob, JobRef, Reading
from bot.platforms.model import gpu_covers

__all__ = ["Build", "Jenkins", "JenkinsError", "is_within"]

JenkinsError = ServiceError

_CONSOLE, _SHARED = "console", "shared"
_SELECTED_STAGE = re.compile(r"[?&]selected-node=(\d{1,9})\b")


class Jenkins(BoundProvider):
    name = "jenkins"

    def _find(self, url: str) -> Build | None:
        return Build.at(url, self.repo.ref.full_name, self.repo.runtime.settings.jenkins)

    def _build(self, url: str) -> Build:
        if not (build := self._find(url)):
            raise LogNotBound
        return build

    def place(self, url: str) -> Place | None:
        if not (build := self._find(url)):
            return None
        return Place(build.url, stage[1] if (stage := _SELECTED_STAGE.search(url)) else "")

    def linked_jobs(self, ref: JobRef, at_head: Callable[[], Sequence[CiJob]]) -> list[CiJob] | None:
        """All stages have the same link, so pasting it does not say on which of them the console's tests failed."""
        jobs = super().linked_jobs(ref, at_head)
        if jobs and any(job.failed and _reads(job) == _SHARED for job in jobs):
            return [job for job in jobs if _reads(job) != _CONSOLE]
        return jobs

    def listed(self, reported: CiJob, place: Place) -> list[CiJob]:
        build = self._build(reported.url)
        job = replace(reported, external_id=f"{reported.source}-{reported.result_id}", run_id=build.url)
        progress = build.progress()
        graph = graph_of(build) if progress.may_have_stages else None
        others = self.siblings(reported, place)
        if graph and (stage := _own_stage(job, place, graph, others)):
            interrupted = graph.was_interrupted(stage) or (progress.was_aborted and stage.state == "running")
            if job.failed and interrupted and not build.survey().timed_out:
                raise Stopped
            return [_of_stage(job, stage, job.external_id, job.name)]
        # A time limit aborts a build too, but a test that hangs is a failure.
        if (
            job.failed
            and (progress.was_aborted or is_aborted_in_jenkins(self.repo, job))
            and not build.survey().timed_out
        ):
            self._drop_aborted(job, build)
            raise Stopped
        if graph and (found := self._by_stage(job, build, progress, graph, others)) is not None:
            return found
        is_shared = self._is_shared(job, build, progress, graph, others)
        return self._sharing_the_console(job, build) if is_shared else [job]

    def _is_shared(
        self, job: CiJob, build: Build, progress: Progress, graph: Graph | None, others: Collection[Sibling]
    ) -> bool:
        """True if the console may hold the tests of another platform than the status names."""
        names = [name for name in (job.name, *(other.name for other in others)) if not stages.is_whole_build(name)]
        named = [corrected(self.repo.config.job_platforms, name, platforms.of_job(name).platform) for name in names]
        if len({(platform.gpu, platform.os) for platform in named}) > 1:
            return True
        # The other stages may have no status, or none yet.
        if not job.platform.gpu or not progress.may_have_stages:
            return False
        if graph:
            inside = [stage.gpu for stage in stages.flattened(graph.stages) if stage.state != "skipped"]
        else:
            inside = list(map(stages.gpu_of, build.survey().stages)) if job.failed else []
        return stages.are_mixed([job.platform.gpu, *inside])

    def _by_stage(
        self, job: CiJob, build: Build, progress: Progress, graph: Graph, others: Collection[Sibling]
    ) -> list[CiJob] | None:
        """Divide the status of a whole build among the stages that have none. None if it is to stay one job."""
        owned = (graph.find(other.part) or stages.stage_of(other.name, graph.stages) for other in others)
        taken = {stage.id for stage in owned if stage}
        every = list(stages.flattened(graph.stages))
        is_whole = stages.is_whole_build(job.name) or not (progress.building or platforms.of_job(job.name).gpus)
        if not is_whole or not (taken or stages.are_mixed(stage.gpu for stage in every)):
            return None
        # Unless it was a time limit, an aborted stage only made way for one that failed.
        bad = ("failed", "aborted") if progress.was_aborted else ("failed",)
        units = [unit for unit in stages.units(graph.stages, taken) if unit.state in ("passed", *bad)]
        found = [
            replace(_of_stage(job, unit, build.url, f"{job.name} ({unit.title})"), failed=unit.state in bad)
            for unit in units
        ]
        is_explained = any(unit.failed for unit in found) or any(s.id in taken and s.state in bad for s in every)
        if job.failed and not is_explained:  # It failed between its stages, or after them.
            return [*found, replace(job, external_id=f"{job.external_id}#{_CONSOLE}", platform=platforms.ALL)]
        return found + self._console_cleared(job, build)

    def _sharing_the_console(self, job: CiJob, build: Build) -> list[CiJob]:
        """The stage stays unread. One more job, on no platform, has the failures that the console shows."""
        own = [] if stages.is_whole_build(job.name) else [replace(job, external_id=f"{job.external_id}#{_SHARED}")]
        return own + ([_console(job, build)] if job.failed else self._console_cleared(job, build))

    def _console_cleared(self, job: CiJob, build: Build) -> list[CiJob]:
        """Return a pass for an earlier build's console, once no status of this Jenkins job is red."""
        console = _console(job, build)
        if job.failed or not any(old.name == console.name for old in self.still_failed(job)):
            return []
        statuses = self.repo.github.checks.statuses(job.sha)
        builds = (self._find(status.target_url) for status in statuses if status.state in ("failure", "error"))
        return [] if any(red and red.job_url == build.job_url for red in builds) else [console]

    def _drop_aborted(self, job: CiJob, build: Build) -> None:
        """An interrupted stage posts `failure` before the build has its result. Only a stage's own log is kept."""
        for stored in self._of_run(job):
            if stored.failed and not _reads(stored).isdigit():
                self.forget(stored)
                dismissals.dismiss(self.repo, stored, "stopped")
        # If this build was a retest, the build that it repeated may be restarted again.
        done = retests.at(self.repo, job.sha)
        if earlier := [url for url in done.restarted_at if _is_before(url, build)]:
            done.restarted_at = [url for url in done.restarted_at if url not in earlier]
            self.repo.records.put(done)

    def _of_run(self, job: CiJob) -> list[CiJob]:
        return [stored for stored in self.repo.history.jobs_at(job.sha) if stored.run == job.run]

    def log(self, job: CiJob) -> Iterator[bytes]:
        build, reads = self._build(job.url), _reads(job)
        if reads.isdigit():
            if not (graph := graph_of(build)) or not (stage := graph.find(reads)):
                raise ServiceError("no_such_job", service=SERVICE)
            return graph.log(stage)
        others = [other for other in self._of_run(job) if other.ref != job.ref]
        if reads == _SHARED or (not reads and any(_reads(other) == _CONSOLE for other in others)):
            raise ServiceError("shared_console")
        if reads == _CONSOLE and job.failed:
            self._take_over_console(job, others)
        return build.log()

    def _take_over_console(self, job: CiJob, others: Sequence[CiJob]) -> None:
        """The console grows with each stage, and only its latest reading counts."""
        for other in others:
            if _reads(other) == _CONSOLE and other.order < job.order:
                self.forget(other)
                dismissals.dismiss(self.repo, other, "covered")
            elif not _reads(other) and other.failed:  # It was read when it seemed to be the build's only status.
                unread = replace(other, reading=Reading.UNREAD, cause=str(ServiceError("shared_console")))
                self.repo.history.save(replace(unread, failures=0, passes=0), ())

    def log_key(self, job: CiJob) -> str:
        """Reading a build's console changes its other jobs, so only a stage with its own log stands alone."""
        place = None if _reads(job).isdigit() else self.place(job.url)
        return place.build if place else super().log_key(job)

    def has_full_log(self, job: CiJob) -> bool:
        return super().has_full_log(job) and _reads(job) != _SHARED

    def may_quote(self, job: CiJob) -> bool:
        """A log that needs a sign-in is quoted in a public repository only if the operator allows it."""
        build = self._find(job.url)
        return build is not None and (self.repo.ref.private or not build.binding.user or build.binding.quote_in_public)

    def rerun(self, jobs: Sequence[CiJob], pull: Pull) -> RerunOutcome:
        build, done = self._find(jobs[0].url), retests.at(self.repo, jobs[0].sha)
        if not build or not build.binding.restart:
            return RerunOutcome.UNSUPPORTED
        if build.url not in done.restarted_at and not any(job.result_id in done.restarted for job in jobs):
            try:
                build.restart(self.repo.guard)
            except ServiceError as error:
                raise RerunRefused(error) from None
            done.restarted_at.append(build.url)
            self.repo.records.put(done)
        return RerunOutcome.STARTED


def _reads(job: CiJob) -> str:
    return job.external_id.partition("#")[2]


def _is_before(url: str, build: Build) -> bool:
    job_url, _, number = url.rpartition("/")
    return job_url == build.job_url and number.isdigit() and int(number) < int(build.number)


def _own_stage(job: CiJob, place: Place, graph: Graph, others: Collection[Sibling]) -> Stage | None:
    if linked := graph.find(place.part):
        return linked if linked.is_on_one_gpu else None
    if not (stage := stages.stage_of(job.name, graph.stages)):
        return None
    # `Jenkins build` failing is not about a stage called `Build` that passed.
    if job.failed and stage.state == "passed" and not stage.gpu:
        return None
    # One stage may run several GPUs in turn, with a status for each.
    rivals = [other.name for other in others if stages.stage_of(other.name, graph.stages) == stage]
    return None if stages.are_mixed(map(stages.gpu_of, [job.name, *rivals])) else stage


def _of_stage(job: CiJob, stage: Stage, owner: str, name: str) -> CiJob:
    platform = platforms.of_job(f"{name} {stage.title}").platform
    if not gpu_covers(stage.gpu, platform.gpu):  # The stages around it name other GPUs.
        platform = replace(platform, gpu=stage.gpu)
    return replace(job, external_id=f"{owner}#{stage.id}", name=name, platform=platform)


def _console(job: CiJob, build: Build) -> CiJob:
    name = f"{unquote(build.job_path[0])} (whole build)"
    return replace(job, external_id=f"{job.external_id}/all#{_CONSOLE}", name=name, platform=platforms.ALL)
