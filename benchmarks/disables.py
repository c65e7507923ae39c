"""The CPU time of a push, of CI results and of the hourly reconciliation, with 5 live disables and with 500.

A fifth of the disables are open PRs, and the others are merged. All have their entry in one file, and their tests in
another. The time is that of the bot's handlers and of git's processes, without the queue and without the stand-in.
"""

import argparse
import resource
import statistics
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

from bot import logs, markers, platforms
from bot.context.runtime import Runtime
from bot.events import CommitRead, Event, Pushed, Reconcile, RepoRef
from bot.failures.model import Kind, Outcome, Result
from bot.features import routing
from bot.model.disable import AppliedChange, BranchRef, ChangeRequest, Disable, FailingJob, Target
from bot.model.history import CiJob, Reading
from bot.sandbox import sample
from bot.sandbox.github import GitHub, Repository
from bot.sandbox.stage import Clock, settings_for
from bot.server import Server
from bot.settings import Settings
from bot.store import History

ROUNDS = 7


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _handle(runtime: Runtime, event: Event) -> None:
    """Run the event's job, and those that it queues for at once."""
    waiting = [event]
    while waiting:
        routing.handle(runtime, waiting.pop(0), lambda later, seconds: None if seconds else waiting.append(later))


def _add_results(runtime: Runtime, event: CommitRead) -> None:
    """A job in which one test fails, for the first time, that no disable is about."""
    name = uuid.uuid4().hex
    job = CiJob("actions", name, "test (gfx950)", platforms.from_stored("gfx950"), event.sha, True, runtime.now())
    job = replace(job, branch=event.branch, reading=Reading.READ, kind=Kind.TEST, failures=1)
    History(runtime.database, event.repo.id).save(job, [Result(f"Other.{name}", Outcome.FAILED)])


def _bot(settings: Settings, pipe: Connection) -> None:
    """The bot has a process of its own, so that the stand-in's work does not count."""
    logs.configure("error")
    clock = Clock()
    runtime = Server(settings, clock).runtime
    while order := pipe.recv():
        started = _cpu()
        for item in order:
            if isinstance(item, Disable):
                runtime.disables(item.request.edited.repo_id).save(item)
                continue
            if isinstance(item, CommitRead):
                _add_results(runtime, item)
            clock.advance(hours=isinstance(item, Reconcile))
            _handle(runtime, item)
        pipe.send(_cpu() - started)


def _listing(tests: list[str]) -> str:
    entries = "".join(f'    skip_case("{test}")\n' for test in tests)
    return sample.CMAKE.replace("endif()\n", f"endif()\nif(WIDGETS_TEST_GFX950)\n{entries}endif()\n")


def _fill(github: GitHub, count: int) -> tuple[Repository, list[Disable]]:
    tests, merged = [f"Suite{number}.Case{number}" for number in range(count)], count * 4 // 5
    source = sample.SOURCE + "".join(f"TEST({test.replace('.', ', ')}) {{}}\n" for test in tests)
    repo = github.create_repo(
        f"bench/with{count}", {"CMakeLists.txt": _listing(tests[:merged]), "widget_test.cpp": source}
    )
    main, disables = BranchRef(repo_id=repo.id, branch="main"), []
    edit = repo.write_commit(repo.head(), {"NOTES": "stands for the edit\n"}, "Disable a test", github.app.login)
    for index, test in enumerate(tests):
        issue = repo.open_issue(f"Get {test} passing", by=github.app.login)
        number, branch = 10**6 + index, f"disablebot/disable-{index}"
        if index >= merged:
            repo.create_branch(branch, edit)
            number = repo.propose(repo, branch, "main", f"Disable {test}", "", github.app.login, False).number
        target = Target(
            test=test, on=["gfx950"], literal=True, jobs=[FailingJob(name="test (gfx950)", platform="gfx950")]
        )
        disable = Disable(
            number=number,
            url=f"{repo.url}/pull/{number}",
            branch=branch,
            request=ChangeRequest(action="disable", observed=main, edited=main, targets=[target], tracker=issue.url),
            applied=[AppliedChange(target=target, subject=test, on=["gfx950"], files=["CMakeLists.txt"], defined=True)],
            opened_at=github.now(),
            base_files=markers.digest(("CMakeLists.txt", _listing(tests[:merged]).encode())),
        )
        disables.append(disable.merged(github.now(), 30) if index < merged else disable)
    return repo, disables


def measure(github: GitHub, clock: Clock, bot: Connection, count: int) -> dict[str, tuple[float, float]]:
    """The seconds and the API requests of each situation."""
    repo, disables = _fill(github, count)
    ref = RepoRef(
        id=repo.id,
        full_name=repo.full_name,
        installation_id=repo.installation.id,
        default_branch="main",
        private=repo.private,
    )

    def run(*order: object) -> tuple[float, float]:
        clock.advance(hours=sum(isinstance(item, Reconcile) for item in order))
        before = len(github.requests)
        bot.send(order)
        return bot.recv(), len(github.requests) - before

    def push(path: str) -> tuple[float, float]:
        text = f"{repo.read(path) if path != 'NEWS' else ''}# {time.time()}\n"
        return run(Pushed(repo=ref, branch="main", sha=repo.commit({path: text})))

    def median(action: Callable[[], tuple[float, float]]) -> tuple[float, float]:
        seconds, requests = zip(*(action() for _ in range(ROUNDS)), strict=True)
        return statistics.median(seconds), statistics.median(requests)

    run(*disables)
    return {
        "the first reconciliation, which checks them all": run(Reconcile(repo=ref)),
        "a push that touches none of them": median(lambda: push("NEWS")),
        "a failure of another test": median(lambda: run(CommitRead(repo=ref, sha=uuid.uuid4().hex, branch="main"))),
        "a reconciliation when nothing has changed": median(lambda: run(Reconcile(repo=ref))),
        "a push that touches them all": push("CMakeLists.txt"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[5, 100, 500], help="numbers of live disables")
    counts, clock = parser.parse_args().counts, Clock()
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder), clock) as github:
        context = get_context("spawn")
        bot, theirs = context.Pipe()
        process = context.Process(target=_bot, args=(settings_for(github, Path(folder) / "data"), theirs), daemon=True)
        process.start()
        theirs.close()
        measure(github, clock, bot, 6)  # imports and templates are loaded on first use
        found = [measure(github, clock, bot, count) for count in counts]
        bot.send(())
        process.join()
    for name, (least, _) in found[0].items():
        print(name)
        for count, (seconds, requests) in zip(counts, (own[name] for own in found), strict=True):
            print(f"  {count:4} disables: {seconds:7.3f} s, {seconds / least:6.2f} times, {requests:.0f} API requests")


if __name__ == "__main__":
    main()
