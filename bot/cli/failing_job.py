"""`--job` and `--log`, which say which CI job an edit or a listing is for."""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from bot import exclusions, platforms, testnames
from bot.exclusions import Job, Test
from bot.testnames import Framework
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.failures import Result


@dataclass(frozen=True)
class FailingJob:
    job: Job | None = None
    results: tuple["Result", ...] = ()

    def _shown(self, name: str) -> list["Result"]:
        return [result for result in self.results if testnames.matches(name, result.test)]

    def unforgivable(self, names: list[str]) -> dict[str, str]:
        """For each of these tests that would fail its job in spite of an expected failure, what the log shows."""
        if not self.results:
            return {}
        from bot.failures.symptoms import symptom_of

        return {own.test: found for name in names for own in self._shown(name) if (found := symptom_of(own))}

    def test(self, name: str) -> Test:
        """A typed name, with what the job's log adds to it."""
        test = Test(name, jobs=(self.job,) if self.job else ())
        shown = [] if "*" in name else self._shown(name)
        if len(shown) != 1:
            return test
        # A name that was typed in part, such as a pytest function without its file, keeps its own form.
        framework = Framework.of_runner(shown[0].runner) if shown[0].test == name else Framework.UNKNOWN
        return replace(test, container=shown[0].container, framework=framework, really_ran=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--job", metavar="NAME", help="the CI job, such as 'test (gfx942)'; lists that it does not read are ruled out"
    )
    parser.add_argument("--log", metavar="FILE", help="that job's log, which shows its commands and test filters")


def read(arguments: argparse.Namespace, tree: Tree, tests: list[str]) -> FailingJob:
    name = (arguments.job or "").strip()
    job = Job(name or Path(arguments.log or "").name, platforms.of_job(name).platform)
    if arguments.log:
        from bot.cli.scan import scanned  # the log readers are slow to import

        report = scanned(arguments.log, tests)
        return FailingJob(replace(job, **vars(report.invocation)), report.results)
    if name and not exclusions.workflow_of(tree, name):
        broken = exclusions.unreadable_workflows(tree)
        for problem in broken:
            print(f"disablebot: I could not read {problem!r}.", file=sys.stderr)
        which = "no other workflow" if broken else "no workflow"
        print(f"disablebot: {which} has a job named {name!r}. Give its log with --log.", file=sys.stderr)
    return FailingJob(job if name else None)
