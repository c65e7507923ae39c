"""The busiest hour of a repository with 200 PRs and 10,000 jobs a day, taken as three times the average hour."""

import random
import tempfile
from pathlib import Path

from bot import logs
from bot.sandbox import sample
from bot.sandbox.github import Pull, Repository
from bot.sandbox.stage import Stage

PULLS, JOBS = 25, 1250
ARCHITECTURES = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")
SUITES = ("unit", "integration")
FAILING, ON_THE_BRANCH = 0.05, 0.2


def play(stage: Stage, repo: Repository, pull: Pull | None, chance: random.Random) -> None:
    run = repo.start_run(pull=pull)
    for job in [run.add_job(f"{suite} ({arch})") for suite in SUITES for arch in ARCHITECTURES]:
        failed = [chance.choice(sample.TESTS[:3])] if chance.random() < FAILING else []
        job.finish("failure" if failed else "success", sample.gtest_log(*failed))
        if failed:
            stage.settle()  # jobs end minutes apart, so each failure is handled by itself
    run.finish()
    stage.settle()


def main() -> None:
    logs.configure("error")
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder, Stage(Path(folder)) as stage:
        repo = stage.github.create_repo("bench/busy", sample.FILES)
        pulls = [repo.open_pull({f"change{number}.txt": "\n"}) for number in range(PULLS)]
        runs = JOBS // (len(SUITES) * len(ARCHITECTURES))
        for number in range(runs):
            stage.clock.advance(seconds=3600 / runs)
            pull = None if chance.random() < ON_THE_BRANCH else chance.choice(pulls)
            (pull.push if pull else repo.commit)({"kernel.hip": f"// {number}\n"})
            play(stage, repo, pull, chance)
            if pull and number % 10 == 0:
                pull.comment(chance.choice(("/disable gfx942", "/retest")))
        stage.wait(repo, seconds=1)
        posts = (request for request in stage.github.requests if request.method != "GET")
        writes = sum(request.path != "/graphql" or "mutation" in request.body["query"] for request in posts)
        print(f"{len(stage.github.requests)} API requests of 5,000, {writes} of them writes, of 500")


if __name__ == "__main__":
    main()
