"""Check runs and commit statuses that no other provider claims. Their URLs are never followed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from bot.ci import dismissals
from bot.ci.origins import Origin
from bot.ci.provider import FINISHED, CheckOutput, CiProvider, CiResult, LogNotBound, conclusion_of
from bot.context.repo import Repo
from bot.failures import Annotation
from bot.github import Check, Status
from bot.model.history import CiJob, JobRef, ResultSource

_ABORTED = "The build of this commit was aborted"
_ANNOTATION_FIELDS = ("path", "title", "message", "annotation_level", "raw_details")


def is_aborted_in_jenkins(repo: Repo, job: CiJob) -> bool:
    """Jenkins gives an aborted build the same state as a failed one, but describes it in other words."""
    may_be = job.failed and job.source is ResultSource.STATUS and "/job/" in job.url
    return may_be and repo.github.checks.description(job.sha, job.result_id) == _ABORTED


class OneJobEach(CiProvider):
    """A provider for which each check run or status is one job, and a link is matched against the jobs' URLs."""

    def jobs(self, result: CiResult, sha: str, origin: Origin) -> Iterable[CiJob]:
        if isinstance(result, Check | Status) and conclusion_of(result) in FINISHED:
            yield self.job_of(result, sha, origin)

    def linked_jobs(self, ref: JobRef, at_head: Callable[[], Sequence[CiJob]]) -> list[CiJob] | None:
        return [job for job in at_head() if f"{job.url}/".startswith(f"{ref.id}/")] or None


class OtherChecks(OneJobEach):
    """Another app's check runs. GitHub holds their output and annotations, but no log."""

    name = "check"

    def claims(self, result: CiResult) -> bool:
        return isinstance(result, Check)

    def job_from_url(self, url: str) -> JobRef | None:
        return None  # `OtherStatuses` matches a link against the URLs of all jobs.

    def has_full_log(self, job: CiJob) -> bool:
        return False

    def reports(self, job: CiJob) -> Iterable[CheckOutput]:
        checks = self.repo.github.checks
        output = checks.output(job.result_id)
        notes = checks.annotations(job.result_id) if output.get("annotations_count") else []
        annotations = [
            Annotation(**{name.removeprefix("annotation_"): note.get(name) or "" for name in _ANNOTATION_FIELDS})
            for note in notes
        ]
        title, summary, text = (output.get(name) or "" for name in ("title", "summary", "text"))
        return [CheckOutput(title, summary, text, annotations)]


class OtherStatuses(OneJobEach):
    """Commit statuses from a server that is not bound. Only their name and state are known."""

    name = "status"

    def claims(self, result: CiResult) -> bool:
        return isinstance(result, Status)

    def jobs(self, result: CiResult, sha: str, origin: Origin) -> Iterable[CiJob]:
        for job in super().jobs(result, sha, origin):
            if conclusion_of(result) == "error" and is_aborted_in_jenkins(self.repo, job):
                dismissals.dismiss(self.repo, job, "stopped")
            else:
                yield job

    def job_from_url(self, url: str) -> JobRef:
        # A link often points to a page below the build, as in `.../7/console`.
        return JobRef(self.name, re.sub(r"(/\d+)/[a-zA-Z/]*$", r"\1", url))

    def has_full_log(self, job: CiJob) -> bool:
        return False

    def reports(self, job: CiJob) -> Iterable[Iterator[bytes]]:
        raise LogNotBound
