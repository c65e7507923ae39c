"""Runs a repository's pushed workflows, with real bash. Use it only on workflows that you trust.

It knows `push`, `pull_request` and `pull_request_target` with `branches` and `types`, a job's `if`, `needs`,
`permissions` and `runs-on`, and steps that are `run` or `actions/checkout`. No time passes in it, so `sleep` returns at
once.
"""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from bot.exclusions.conditions import actions
from bot.git import Git
from bot.sandbox.github.actions import Job, Run
from bot.sandbox.github.job_tokens import mint_job_token
from bot.sandbox.github.pulls import Pull
from bot.sandbox.github.repository import Repository
from bot.sandbox.github.shapes.accounts import Json

FOLDER = ".github/workflows/"
STEP_SECONDS = 60


def _as_list(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())


@dataclass
class _Started:
    run: Run
    jobs: Json
    checkout: str
    context: dict[str, str]


class Runners:
    """From its creation on, the repository's events start runs. Each call of `advance` finishes one job."""

    def __init__(self, repo: Repository, labels: tuple[str, ...] = ("ubuntu-latest",)) -> None:
        self.repo, self.labels = repo, labels
        self.blocked_events: set[str] = set()  # as an administrator's policy blocks them
        self.target_names_base = False  # accounts differ on the `head_sha` of a `pull_request_target` run
        self._started: list[_Started] = []
        repo.observers.append(self._on_event)

    def _on_event(self, event: str, payload: Json) -> None:
        if event == "push" and not payload["deleted"]:
            self._start(event, payload["ref"].removeprefix("refs/heads/"), payload["after"], None, "")
        elif event == "pull_request":
            pull = next(pull for pull in self.repo.pulls if pull.number == payload["number"])
            if pull.mergeable and pull.merge_commit_sha:
                self._start(event, pull.base, pull.merge_commit_sha, pull, payload["action"])
            self._start("pull_request_target", pull.base, self.repo.head(), pull, payload["action"])

    def _start(self, event: str, branch: str, commit: str, pull: Pull | None, action: str) -> None:
        for entry in self.repo.storage.entries(commit, FOLDER) if event not in self.blocked_events else ():
            workflow = yaml.load(self.repo.storage.blob(entry.sha), yaml.BaseLoader)
            events = workflow["on"] if isinstance(workflow["on"], dict) else dict.fromkeys(_as_list(workflow["on"]))
            filters = events.get(event) or {}
            types = _as_list(filters.get("types")) or ["", "opened", "synchronize", "reopened"]
            globs = _as_list(filters.get("branches")) or ["*"]
            if event not in events or action not in types or not any(fnmatchcase(branch, glob) for glob in globs):
                continue
            run = self.repo.start_run(branch, pull, event, entry.path)
            if event == "pull_request_target":
                run.head_sha = commit if self.target_names_base or not pull else pull.head_sha
            draft = str(pull.draft).lower() if pull else ""
            context = {"github.event_name": event, "github.event.pull_request.draft": draft}
            self._started.append(_Started(run, workflow["jobs"], commit, context))
            for name, job in workflow["jobs"].items():
                run.add_job(name, _as_list(job["runs-on"]))

    def advance(self) -> bool:
        """Finish the first job that can run, if there is one. Steps may call the API, so no lock is held."""
        for started in [started for started in self._started if started.run.status != "completed"]:
            waiting = {job.name: job for job in started.run.jobs if job.status != "completed"}
            for name, job in waiting.items():
                is_ready = not waiting.keys() & _as_list(started.jobs[name].get("needs"))
                if is_ready and set(job.labels) <= set(self.labels):
                    self._finish(started, job)
                    if len(waiting) == 1:
                        started.run.finish()
                    return True
        return False

    def _finish(self, started: _Started, job: Job) -> None:
        written, context = started.jobs[job.name], started.context | {"github.run_attempt": str(job.attempt)}
        condition, needs = written.get("if", ""), _as_list(written.get("needs"))
        is_blocked = any(other.name in needs and other.conclusion != "success" for other in started.run.jobs)
        is_insistent = re.search(r"(?:always|cancelled)\(\)", condition)
        if (is_blocked and not is_insistent) or not actions.condition(condition, context.get):
            job.finish("skipped")
            return
        lines, status = [], 0
        context["github.token"] = mint_job_token(started.run, written.get("permissions", {}))
        variables = {
            "GITHUB_API_URL": self.repo.github.api_url,
            "GITHUB_REPOSITORY": self.repo.full_name,
            "GITHUB_RUN_ATTEMPT": str(job.attempt),
            "GITHUB_SHA": started.checkout,
        }
        with tempfile.TemporaryDirectory(dir=self.repo.github.directory) as folder:
            for step in written["steps"]:
                own = {name: actions.substituted(value, context.get) for name, value in step.get("env", {}).items()}
                status, output = self._step(step, Path(folder), started.checkout, variables | own)
                lines += output
                if status:
                    lines.append(f"##[error]Process completed with exit code {status}.")
                    break
        stamp = f"{self.repo.github.now():%Y-%m-%dT%H:%M:%S}.0000000Z"
        job.finish("failure" if status else "success", "\ufeff" + "".join(f"{stamp} {line}\n" for line in lines))

    def _step(self, step: Json, folder: Path, commit: str, variables: dict[str, str]) -> tuple[int, list[str]]:
        header = [f"##[group]Run {(step.get('run') or step['uses']).splitlines()[0]}", "##[endgroup]"]
        if "run" not in step:
            if not step["uses"].startswith("actions/checkout@"):
                return 1, [f"##[error]Unable to resolve action `{step['uses']}`, repository not found"]
            index = {"GIT_INDEX_FILE": str(folder / ".index")}
            Git(self.repo.git_dir).run(f"--work-tree={folder}", "read-tree", "--reset", "-u", commit, env=index)
            return 0, header
        done = subprocess.run(
            ["bash", "-e", "-c", f"sleep() {{ :; }}\n{step['run']}"],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "CI": "true", **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=STEP_SECONDS,
            check=False,
        )
        return done.returncode, header + done.stdout.decode(errors="replace").splitlines()
