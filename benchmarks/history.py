"""The summary and the dashboard's pages over one million results and over ten, on SQLite.

All are one repository's, over 90 days: the larger history has ten times the jobs, the tests and the failures.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import httpx

from bot import logs
from bot.sandbox import sample
from bot.sandbox.github import Repository
from bot.sandbox.stage import Stage

JOBS, TESTS_PER_JOB = 20_000, 50  # over 90 days; 2% of the results are failures
_COUNT = "WITH RECURSIVE n(i) AS (SELECT {0} UNION ALL SELECT i + 1 FROM n WHERE i < {1})"


def fill(stage: Stage, repo_id: int, part: int) -> None:
    """One million results, of tests of the part's own."""
    first = (part + 1) * 10**6
    with stage.server.runtime.database.engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -1000000")
        connection.exec_driver_sql(f"""
            INSERT INTO ci_jobs (id, repo_id, provider, external_id, run_id, source, result_id, attempt, workflow,
                name, platform, sha, branch, pull, fork, failed, url, finished_at, reading, kind, cause, failures,
                passes)
            {_COUNT.format(first, first + JOBS - 1)}
            SELECT i, {repo_id}, 'actions', i, i, 'check', i, 1, 'CI', 'part {part} (gfx942)', 'gfx942', 'c' || i,
                'main', 0, 0, 1, '',
                datetime('now', ((i - {first + JOBS}) * {90 * 86400 // JOBS}) || ' seconds') || '.000000',
                'read', 'test', '', 1, 49
            FROM n""")
        connection.exec_driver_sql(f"""
            INSERT INTO results (job_id, test, repo_id, finished_at, outcome, container, signature, excerpt)
            {_COUNT.format(0, TESTS_PER_JOB - 1)}
            SELECT id, 'Part{part}.Case' || (id % 4 * 50 + i), repo_id, finished_at,
                iif(id / 4 % 50 = i, 'failed', 'passed'), '', 's', ''
            FROM ci_jobs CROSS JOIN n WHERE id BETWEEN {first} AND {first + JOBS - 1}""")


def measure(stage: Stage, repo: Repository) -> dict[str, float]:
    def summary() -> None:
        pull.run_job("part 0 (gfx942)", sample.gtest_log("Part0.Case1", "Part0.Case2", tests=()))
        stage.settle()
        assert "Part0.Case1" in pull.comments[0].body

    def branch_run() -> None:
        repo.start_run().add_job("part 0 (gfx942)").finish("failure", sample.gtest_log("Part0.Case3", tests=()))
        stage.settle()

    with stage.server.runtime.database.engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # the filling's cost is not the pages'
    for name, before in (("every test is new", None), ("no test has new results", None), ("one has", branch_run)):
        if before:
            before()
        started = time.process_time()
        stage.wait(repo, hours=1)
        print(f"the hourly reconciliation when {name}: {time.process_time() - started:.1f} s of CPU", flush=True)
    home = f"{stage.server.url}/repos/{repo.full_name}"
    actions = {
        "a failed job to its summary": summary,
        "a failed job on the branch": branch_run,
        "tests by architecture": lambda: httpx.get(f"{home}/grid", timeout=300).raise_for_status(),
        "the flakiest tests": lambda: httpx.get(f"{home}/flaky", timeout=300).raise_for_status(),
        "one test's page": lambda: httpx.get(f"{home}/test?name=Part0.Case1", timeout=300).raise_for_status(),
    }
    times: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(9):
        pull = repo.open_pull({"change.txt": f"{time.time()}\n"})
        stage.settle()
        for name, action in actions.items():
            started = time.perf_counter()
            action()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(own) for name, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=10, help="the size of the larger history")
    millions = parser.parse_args().millions
    logs.configure("error")
    with tempfile.TemporaryDirectory() as folder, Stage(Path(folder)) as stage:
        repo = stage.github.create_repo("bench/history", sample.FILES)
        repo.commit({"NEWS": "the bot now knows the repository\n"})
        stage.settle()
        fill(stage, repo.id, 0)
        usual = measure(stage, repo)
        for part in range(1, millions):
            fill(stage, repo.id, part)
        for name, seconds in measure(stage, repo).items():
            print(f"{name}: {seconds:.3f} s against {usual[name]:.3f} s, {seconds / usual[name]:.2f} times")


if __name__ == "__main__":
    main()
