"""An outage, with the server in a process of its own and every setting at its default."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from bot.sandbox import sample
from bot.sandbox.github import GitHub, Pull, Repository
from tests.postgres import postgres
from tests.processes import Serve, eventually, serve

PULLS, JOBS, CASES, LOG_BYTES = 40, 300, 100_000, 20 * 10**6
ROUNDS, ROUND_SECONDS = 5, 20  # At this pace the commands and the summaries together stay within GitHub's limits.
IN_A_ROW = 12
WRITES_A_MINUTE = 80
ARCHITECTURES = ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1200", "gfx1201")
OWN_TESTS = "".join(f"TEST(Load, Case{number}) {{}}\n" for number in range(100))
FILES = sample.FILES | {"widget_test.cpp": sample.SOURCE + OWN_TESTS}


class Watch:
    """Notes when the bot writes, which is more exact than polling for its comments."""

    def __init__(self, github: GitHub) -> None:
        self.writes: list[tuple[float, str, str]] = []
        github.after_request = lambda request: (
            request.method != "GET"
            and request.path.startswith("/repos/")
            and self.writes.append((time.perf_counter(), request.path, str((request.body or {}).get("body"))))
        )

    def seconds(self, act: Callable[[], object], pull: Pull, mark: str) -> float:
        """From `act` until the bot has written a comment with this marker on the PR."""
        first, started = len(self.writes), time.perf_counter()
        act()
        path = f"/repos/{pull.repo.full_name}/issues/{pull.number}/comments"
        found = eventually(lambda: [at for at, to, body in self.writes[first:] if to == path and mark in body], 3600)
        return found[0] - started

    def answer(self, pull: Pull, command: str) -> float:
        return self.seconds(lambda: pull.comment(command), pull, "disablebot:reply")

    def summaries(self) -> list[tuple[float, str]]:
        return [(at, path) for at, path, body in self.writes if "disablebot:summary" in body]


def rest(github: GitHub, server: Serve) -> None:
    github.flush()
    eventually(lambda: time.sleep(0.5) or server.is_idle(), 3600)


def has_logs_waiting(server: Serve) -> bool:
    return 'disablebot_longest_wait_seconds{queue="log"} 0.0\n' not in httpx.get(f"{server.url}/metrics").text


def large_log() -> bytes:
    padding = "x" * (LOG_BYTES // CASES // 2 - 65)
    tests = [f"Suite{number // 100}.Case{number}{padding}" for number in range(CASES)]
    return sample.gtest_log("Rope.Rotate", tests=tests).encode()


@contextmanager
def outage(github: GitHub, pulls: list[Pull], log: bytes | str) -> Iterator[None]:
    """Every job ends red at once, each architecture in turn, so a PR's results arrive apart from one another."""
    with github.holding_webhooks():
        runs = [pull.repo.start_run(pull=pull) for pull in pulls]
        for number in range(JOBS):
            runs[number % PULLS].add_job(f"test ({ARCHITECTURES[number // PULLS]})").finish("failure", log)
        for run in runs:
            run.finish()
        yield


def red_pull(repo: Repository, number: int) -> Pull:
    pull = repo.open_pull({"change.txt": f"{number}\n"})
    pull.run_job("test (gfx942)", sample.gtest_log(f"Load.Case{number}"))
    return pull


def commands(scratch: Path) -> None:
    with GitHub(scratch) as github, serve(github, scratch) as server:
        watch = Watch(github)
        repo, other = (github.create_repo(name, FILES) for name in ("bench/busy", "other/calm"))
        asked = iter([red_pull(repo, number) for number in range(2 * ROUNDS + 1)])
        elsewhere = iter([other.open_pull({"change.txt": f"{number}\n"}) for number in range(2 * ROUNDS + 1)])
        pulls = [repo.open_pull({"kernel.hip": f"// {number}\n"}) for number in range(PULLS)]

        def one_round() -> tuple[float, float, float]:
            pull, theirs, started = next(asked), next(elsewhere), time.monotonic()
            red = lambda: theirs.run_job("test (gfx942)", sample.gtest_log("Pool.Trim"))  # noqa: E731
            took = watch.answer(pull, "/help"), watch.answer(pull, "/disable gfx942")
            summary = watch.seconds(red, theirs, "disablebot:summary")
            time.sleep(max(0, started + pause - time.monotonic()))
            return *took, summary

        rest(github, server)
        pause = ROUND_SECONDS / 2
        quiet = [one_round() for _ in range(ROUNDS + 1)][1:]  # The first round warms the clone.
        time.sleep(60)  # The quiet rounds' writes leave the minute.
        with outage(github, pulls, large_log()):
            pass
        github.flush()
        pause, busy = ROUND_SECONDS, []
        while len(busy) < ROUNDS and has_logs_waiting(server):
            busy.append(one_round())
        timings = zip(zip(*quiet, strict=True), zip(*busy, strict=True), strict=True)
        for what, (calm, bad) in zip(("/help", "/disable", "Another organisation's summary"), timings, strict=True):
            usual, now = statistics.median(calm), statistics.median(bad)
            print(f"{what}: {now:.3f} s against {usual:.3f} s, {now / usual:.1f} times; at worst {max(bad):.3f} s")
        print(f"In all {len(busy)} rounds, logs were waiting to be read")


def summaries(scratch: Path) -> None:
    """The logs are small here, so that only the budget of writes holds the summaries back."""
    with GitHub(scratch) as github, serve(github, scratch) as server:
        watch, repo = Watch(github), github.create_repo("bench/busy", FILES)
        pulls = [repo.open_pull({"kernel.hip": f"// {number}\n"}) for number in range(PULLS)]
        rest(github, server)
        with outage(github, pulls, sample.gtest_log("Rope.Rotate")):
            started, requests = time.perf_counter(), len(github.requests)
        rest(github, server)
        written = watch.summaries()
        first = [at for at, path in written if path.endswith("/comments")]
        assert len(first) == PULLS
        shown = sum(arch in pull.comments[0].body for pull in pulls for arch in ARCHITECTURES)
        allowed = PULLS * 60 / WRITES_A_MINUTE
        print(
            f"Every PR has a summary after {first[-1] - started:.0f} s, and GitHub's pace allows {allowed:.0f} s. "
            f"They show {shown} of {JOBS} jobs after {written[-1][0] - started:.0f} s, "
            f"with {len(written)} writes and {len(github.requests) - requests} requests"
        )


def workers(scratch: Path) -> None:
    with GitHub(scratch) as github, postgres() as database, ExitStack() as running:
        watch, repo = Watch(github), github.create_repo("bench/busy", FILES)
        web = running.enter_context(serve(github, scratch, "--role", "web", database_url=database.url))
        for name in ("one", "two", "three"):
            running.enter_context(Serve(github, scratch / name, "--role", "worker", database_url=database.url))
        pulls = [repo.open_pull({"change.txt": f"{number}\n"}) for number in range(IN_A_ROW)]
        rest(github, web)
        for number, pull in enumerate(pulls):
            took = watch.answer(pull, f"/disable gfx942 Load.Case{number}")
            in_a_minute = sum(at > time.perf_counter() - took - 60 for at, _, _ in watch.writes)
            print(f"/disable {number + 1}: {took:.1f} s; {in_a_minute} writes since a minute before it was given")


PARTS = {"commands": commands, "summaries": summaries, "workers": workers}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for part in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))
