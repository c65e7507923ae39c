"""The demo: a flaky test, from its first failure until it is re-enabled. Each scene shows what the server did."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.config.schema import Reenable
from bot.sandbox import sample
from bot.sandbox.github import Pull, Repository, Run
from bot.sandbox.sample import gtest_log
from bot.sandbox.stage import Stage

TEST, RELEASE = "Rope.Rotate", "release/7.0"
_OLD_ENTRIES = """\
if(WIDGETS_TEST_GFX950)
    # ROCM-2210: hangs since the firmware update
    skip_case("Gemm.Tiled")
    # ROCM-2305: needs more LDS than the compiler grants
    skip_case("Scan.Prefix")
endif()

add_executable"""
_FILES = sample.FILES | {
    "CMakeLists.txt": sample.CMAKE.replace("add_executable", _OLD_ENTRIES),
}


@dataclass(frozen=True)
class Scene:
    happens: str
    bot_says: str = ""
    patch: str = ""


def _unfolded(text: str) -> str:
    """A terminal cannot fold text, so the folds are shown open."""
    return re.sub(r"<details><summary>(.*)</summary>|\n*</details>", lambda tag: f"{tag[1]}:" if tag[1] else "", text)


def _section(pull: Pull, heading: str) -> str:
    return _unfolded(pull.body.split(f"## {heading}")[1].split("\n## ")[0])


class Story:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.repo: Repository = stage.github.create_repo("demo/widgets", _FILES)

    def _ci(self, on_gfx942: str, pull: Pull | None = None) -> Run:
        self._stage.clock.advance(hours=5)
        run = self.repo.start_run(pull=pull)
        for arch, log in {"gfx942": on_gfx942, "gfx90a": gtest_log(without=["Legacy.Tiles"])}.items():
            run.add_job(f"test ({arch})").finish("failure" if "FAILED" in log else "success", log)
        run.finish()
        self._stage.settle()
        return run

    def _last_pull(self) -> Pull:
        self._stage.settle()
        return self.repo.pulls[-1]

    def scenes(self) -> Iterator[Scene]:
        stage, repo, red, green = self._stage, self.repo, gtest_log(TEST), gtest_log()
        repo.create_branch(RELEASE)
        for night, log in enumerate((red, green, red, green)):
            repo.commit({"NEWS": f"change {night}\n"})
            self._ci(log)
        yield Scene(f"On main, {TEST} fails twice on gfx942, with passes between.")

        unlucky = repo.open_pull({"docs/usage.md": "# Usage\n"}, "Document the usage")
        self._ci(red, unlucky)
        yield Scene(
            "It then fails on a PR that only changes the docs. The bot says whose fault that is:",
            unlucky.comments[0].body,
        )

        unlucky.comment("/disable gfx942")
        disable = self._last_pull()
        yield Scene("A maintainer comments: /disable gfx942", unlucky.comments[-1].body)
        yield Scene(f"The whole PR: {disable.title}", _unfolded(disable.body), disable.patch())

        self._ci(gtest_log(without=[TEST]), disable)
        yield Scene("Its own CI ends, and the bot fills in Test Result:", _section(disable, "Test Result"))

        disable.add_label("cherry-pick-candidate")
        disable.merge()
        backport = self._last_pull()
        yield Scene("It gets the label cherry-pick-candidate, and is merged:", disable.comments[-1].body)
        backport.merge()

        stage.wait(repo, days=15)
        repo.issues[0].comment("/status")
        stage.settle()
        yield Scene("Two weeks later, someone asks on the tracking issue: /status", repo.issues[0].comments[-1].body)

        stage.wait(repo, days=16)
        trial = next(pull for pull in repo.pulls if pull.draft and pull.base == repo.default_branch)
        run = self._ci(green, trial)
        for _ in range(Reenable().max_runs - 1):
            if run.status == "completed":  # the day's runs are spent
                stage.wait(repo, days=1)
            stage.clock.advance(hours=1)
            next(job for job in run.jobs if job.status == "queued").finish("success", green)
            run.finish()
            stage.settle()
        yield Scene(
            "After 30 days the bot tries the test in a draft PR, re-running only gfx942:",
            _section(trial, "Test Result"),
        )

        trial.merge()
        stage.wait(repo, hours=1)
        yield Scene(
            "That is merged, and the test runs on main again. The tracker shows each branch:",
            repo.issues[0].body or "",
            trial.patch(),
        )

        for log in (gtest_log("Pool.Trim"), green) * 2 + (gtest_log("Pool.Trim"),):
            self._ci(log)
        unasked = self._last_pull()
        yield Scene(
            f"Another test flakes three times, and the bot acts unasked: {unasked.title}",
            _section(unasked, "Motivation"),
        )
