"""Commands, labels and red jobs at the real pace of writes, while GitHub, the server and its data fail."""

import random
import re
import resource
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing, suppress

from bot.jobs.queue import Queue
from bot.sandbox import sample
from bot.sandbox.github import GitHub
from bot.sandbox.github.errors import Refusal
from bot.settings import load
from bot.store import DATABASE_TROUBLE, Database
from tests import moved_clock
from tests.git import damage
from tests.moved_clock import MovedClock
from tests.postgres import postgres
from tests.processes import serve

# A write is counted a moment before it arrives, and the clock may jump in that moment.
IN_FLIGHT = 4
GITHUBS_LIMITS = {60: 80, 3600: 500}
PER_REPOSITORY, BATCH = 50, 10
WRITES = (
    "/git/trees$",
    "/git/commits$",
    "/git/refs$",
    "/pulls$",
    "/issues$",
    "/comments$",
    "/labels$",
    "git-receive-pack",
)
READS = ("/permission$", "/comments$", "/pulls", "/check-runs$", "/access_tokens$", "git-upload-pack")


class Run:
    def __init__(self, github, server, database, jobs, seed):
        self.github, self.server, self.database, self.chance = github, server, database, random.Random(seed)
        self.jobs, self.comments, self.disables, self.backports, self.red = jobs, [], [], [], []
        self.faults, self.writes = Counter(), defaultdict(list)
        github.before_request = self.count_write

    def count_write(self, request):
        if request.method != "GET" and request.path.startswith("/repos/"):
            self.writes[request.path.split("/")[2]].append(self.github.clock().timestamp())

    def move_clock(self, seconds):
        self.github.clock.advance(seconds)
        with suppress(*DATABASE_TROUBLE):
            self.jobs.bring_forward(seconds)

    def repository(self, number):
        source = "".join(f"TEST(Load, Case{case}) {{}}\n" for case in range(PER_REPOSITORY))
        repo = self.github.create_repo(f"owner{number}/widgets", sample.FILES | {"widget_test.cpp": source})
        repo.create_branch("release/1.0")
        return repo

    def ask(self, repo, number):
        pull = repo.open_pull({f"change{number}.txt": "text\n"})
        kinds = {"disable": 4, "backport": 3, "red": 3, "/help": 1, "/disable gfx924": 1, "/status": 1}
        [kind] = self.chance.choices(list(kinds), kinds.values())
        if kind == "backport":
            pull.add_label("cherry-pick-candidate")
            pull.merge()
            self.backports.append(pull)
        elif kind == "red":
            pull.run_job("test (gfx942)", sample.gtest_log(f"Load.Case{number}", tests=()))
            self.red.append((pull, f"Load.Case{number}"))
        elif kind == "disable":
            self.comments.append((pull, pull.comment(f"/disable gfx942 Load.Case{number}")))
            self.disables.append((repo, f"Load.Case{number} "))
        else:
            self.comments.append((pull, pull.comment(kind)))

    def disturb_github(self):
        chance, github = self.chance, self.github
        faults = {
            "5xx before a write": lambda: github.fail("POST", chance.choice(WRITES)),
            "5xx after a write": lambda: github.fail("POST", chance.choice(WRITES), after_effect=True),
            "no answer to a write": lambda: github.fail(
                "POST", chance.choice(WRITES), after_effect=True, drop=True, delay=0.5
            ),
            "5xx on a read": lambda: github.fail("*", chance.choice(READS), 503),
            "primary rate limit": lambda: github.rate_limit("primary", 1),
            "secondary rate limit": lambda: github.rate_limit("secondary", 1, chance.choice((403, 429))),
            "expired tokens": github.expire_tokens,
        }
        for name in chance.sample(sorted(faults), 3):
            faults[name]()
            self.faults[name] += 1

    def slow_download(self, *, stall):
        """A stalled download misses its deadline, and a slow one takes a few seconds."""
        self.faults["stalled download" if stall else "slow download"] += 1
        self.github.trickle(seconds_per_byte=1 if stall else 0.005)

    def merge_a_disable(self, repo):
        """A merged disable is what a damaged clone could end."""
        for pull in repo.pulls:
            if pull.state == "open" and pull.branch.startswith("disablebot/disable"):
                with suppress(Refusal, ValueError):  # It may conflict.
                    pull.merge()
                    self.faults["merged disable"] += 1
                    return

    def damage_clone(self, repo):
        clone = damage.clone_of(self.server.settings["data_dir"], repo.id)
        self.faults["damaged clone"] += clone.exists()
        damage.damage_clone(clone, self.chance.choice(sorted(damage.KINDS)))

    def kill(self):
        self.server.kill()
        self.server.start()

    def restart_database(self):
        self.database.stop()
        time.sleep(1)
        self.database.start()

    def fill_disk(self):
        """To the server and its git, a limit of no bytes on files is a full disk."""
        before = resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        time.sleep(1.5)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, before)

    def play(self, requests, batches_between_disasters):
        disasters = [self.kill, self.fill_disk, *([self.restart_database] if self.database else [])]
        for batch, first in enumerate(range(0, requests, BATCH)):
            self.disturb_github()
            self.slow_download(stall=batch % 10 == 9)
            with self.github.holding_webhooks() as held:
                if first % PER_REPOSITORY == 0:
                    repo = self.repository(first)
                self.merge_a_disable(repo)
                for number in range(first, first + BATCH):
                    self.ask(repo, number % PER_REPOSITORY)
                held += self.chance.sample(held, len(held) // 3)
                self.chance.shuffle(held)
            time.sleep(self.chance.uniform(0.2, 2))
            self.damage_clone(repo)
            self.move_clock(10)
            if batch % batches_between_disasters == 0:
                disaster = disasters[batch // batches_between_disasters % len(disasters)]
                self.faults[disaster.__name__] += 1
                disaster()
            self.github.flush()

    def wrongs(self):
        """What is missing or was made twice."""
        bot, counts = self.github.app.login, {}
        for pull, comment in self.comments:
            counts[f"answers to {comment.url}"] = sum(
                f"disablebot:reply {comment.id} " in one.body for one in pull.comments
            )
        for repo, test in self.disables:
            counts[f"PRs for {test}in {repo.full_name}"] = sum(
                test in one.title for one in repo.pulls if one.author == bot
            )
            counts[f"trackers for {test}in {repo.full_name}"] = sum(test in one.title for one in repo.issues)
            counts[f"open trackers for {test}in {repo.full_name}"] = sum(
                test in one.title and one.state == "open" for one in repo.issues
            )
        for pull, test in self.red:
            counts[f"summaries of {pull.url}"] = (
                len(pull.comments) if any(test in one.body for one in pull.comments) else 0
            )
        for pull in self.backports:
            counts[f"backports of {pull.url}"] = sum(
                bool(re.match(rf"disablebot/backport-{pull.number}-", one.branch)) for one in pull.repo.pulls
            )
            counts[f"comments on {pull.url}"] = (
                len(pull.comments) if any("✅" in one.body for one in pull.comments) else 0
            )
        return {what: count for what, count in counts.items() if count != 1}

    def most_writes_in(self, seconds):
        spans = (
            sum(start <= at < start + seconds - 1 for at in times) for times in self.writes.values() for start in times
        )
        return max(spans)

    def finish(self, seconds):
        """Move the clock whenever the bot has stopped writing, until all is done."""
        deadline, written = time.monotonic() + seconds, None
        while (self.wrongs() or not self.server.is_idle()) and time.monotonic() < deadline:
            before, written = written, sum(map(len, self.writes.values()))
            if written == before:
                self.move_clock(30)
            time.sleep(1)


def fault_run(directory, *, requests, on_postgres, seed, batches_between_disasters):
    """The wrongs, which should be none, and how often each fault was staged."""
    (clock := MovedClock(directory / "clock")).advance(0)
    with GitHub(directory, clock) as github, ExitStack() as running:
        database = running.enter_context(postgres()) if on_postgres else None
        stored = {"database_url": database.url} if database else {}
        server = serve(github, directory, "--poll", worker_timeout_seconds=6, dashboard=False, **stored)
        server.program = ("-P", moved_clock.__file__, clock.file)
        running.enter_context(server)
        url = load(data_dir=server.settings["data_dir"], **stored).database
        jobs = running.enter_context(closing(Queue(running.enter_context(closing(Database(url))))))
        run = Run(github, server, database, jobs, seed)
        run.play(requests, batches_between_disasters)
        run.finish(240 + 2 * requests)
        wrongs = run.wrongs()
        for seconds, limit in GITHUBS_LIMITS.items():
            run.faults[f"most writes in {seconds} s"] = most = run.most_writes_in(seconds)
            wrongs |= {f"writes in {seconds} s": most} if most > limit + IN_FLIGHT else {}
        return wrongs, run.faults
