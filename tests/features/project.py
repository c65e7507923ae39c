"""A small GPU project, its CI, and the people who talk to the bot in it."""

from bot.sandbox.sample import gtest_log

NO_GPU = """\
Unable to open /dev/kfd read-write: No such file or directory
hipErrorNoDevice: no ROCm-capable device is detected
"""


class Project:
    def __init__(self, stage, repo):
        self.stage, self.repo, self.github = stage, repo, stage.github
        self._commits = 0

    def ci(self, pull=None, branch=None, event=None, **logs):
        """One run with a job for each architecture given, red or green as its log shows."""
        self.stage.settle()
        self.stage.clock.advance(minutes=10)
        run = self.repo.start_run(branch, pull, event)
        for job, log in [(run.add_job(f"test ({arch})", ["linux"]), log) for arch, log in logs.items()]:
            self.finish(job, log)
        run.finish()
        self.stage.settle()
        return run

    def finish(self, job, log):
        job.finish("failure" if "FAILED" in log or log == NO_GPU else "success", log)

    def finish_rerun(self, run, log):
        self.stage.clock.advance(minutes=10)
        [job] = [job for job in run.jobs if job.status != "completed"]
        self.finish(job, log)
        run.finish()
        self.stage.settle()

    def land(self, hours=1, branch=None, **logs):
        """A new commit on the branch, and its run."""
        self.stage.settle()
        self.stage.clock.advance(hours=hours)
        self._commits += 1
        self.repo.commit({"NEWS": f"change {self._commits}\n"}, branch)
        return self.ci(branch=branch, **logs)

    def flake(self, *tests, pattern="F.F.F", **options):
        for mark in pattern:
            self.land(gfx942=gtest_log(*tests * (mark == "F")), gfx90a=gtest_log(), **options)

    def pull(self, **options):
        self._commits += 1
        return self.repo.open_pull({"kernel.hip": f"// {self._commits}\n"}, **options)

    def failing_pull(self, *tests, **options):
        pull = self.pull(**options)
        self.ci(pull, gfx942=gtest_log(*tests or ["Rope.Rotate"]), gfx90a=gtest_log())
        return pull

    def replies(self, thread):
        self.stage.settle()
        return [comment.body for comment in thread.comments if "<!-- disablebot:reply" in comment.body]

    def say(self, thread, text, by="maintainer"):
        """The bot's one answer."""
        before = len(self.replies(thread))
        thread.comment(text, by=by)
        [answer] = self.replies(thread)[before:]
        return answer

    def summary(self, pull):
        self.stage.settle()
        found = [c for c in pull.comments if "disablebot:summary" in c.body and c.author == self.github.app.login]
        assert len(found) <= 1
        return found[0] if found else None

    @property
    def opened(self):
        self.stage.settle()
        return [pull for pull in self.repo.pulls if pull.author == self.github.app.login]

    def merged_disable(self, command="/disable gfx942"):
        self.say(self.failing_pull(), command)
        pull = self.opened[-1]
        pull.merge()
        self.stage.settle()
        return pull

    def wait(self, **span):
        self.stage.wait(self.repo, **span)
