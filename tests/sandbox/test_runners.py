"""The stand-in's runners, which run pushed workflows."""

from bot.sandbox.github.runners import Runners

WORKFLOW = """
on: {push: {branches: [main]}, pull_request: }
jobs:
  last: {needs: first, runs-on: ubuntu-latest, steps: [run: "true"]}
  first:
    runs-on: ubuntu-latest
    steps: [uses: actions/checkout@v4, run: cat src/a.txt src/b.txt, run: grep -q fixed src/a.txt, run: echo reached]
"""


def results(repo, runners):
    while runners.advance():
        pass
    return {job.name: job.conclusion for job in repo.runs[-1].jobs}, repo.runs[-1].jobs[1].log


def test_steps_run_on_the_commit_and_a_pull_request_on_its_merge(repo):
    runners = Runners(repo)
    repo.commit({".github/workflows/ci.yml": WORKFLOW})
    conclusions, log = results(repo, runners)
    assert conclusions == {"first": "failure", "last": "skipped"} and "exit code 1" in log and "reached" not in log

    repo.create_branch("fix")
    repo.commit({"src/b.txt": "only on main\n"})
    repo.open_pull({"src/a.txt": "fixed\n"}, branch="fix")
    conclusions, log = results(repo, runners)
    assert conclusions == {"first": "success", "last": "success"} and "only on main" in log
    assert [run.event for run in repo.runs] == ["push", "push", "pull_request"]
