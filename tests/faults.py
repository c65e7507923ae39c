"""Commands and labels under repeated and shuffled deliveries, a failing GitHub, kill -9, and a failing database."""

import random
import re
import resource
import time
from collections import Counter
from contextlib import ExitStack

from bot.sandbox import sample
from bot.sandbox.github import GitHub
from tests.postgres import postgres
from tests.processes import eventually, serve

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
    def __init__(self, github, server, database, seed):
        self.github, self.server, self.database, self.chance = github, server, database, random.Random(seed)
        self.comments, self.disables, self.backports = [], [], []
        self.faults = Counter()

    def repository(self, number):
        source = "".join(f"TEST(Load, Case{case}) {{}}\n" for case in range(PER_REPOSITORY))
        repo = self.github.create_repo(f"owner{number}/widgets", sample.FILES | {"widget_test.cpp": source})
        repo.create_branch("release/1.0")
        return repo

    def ask(self, repo, number):
        pull = repo.open_pull({f"change{number}.txt": "text\n"})
        kind = self.chance.choices(["disable", "backport", "/help", "/disable gfx924", "/status"], [4, 3, 1, 1, 1])[0]
        if kind == "backport":
            pull.add_label("cherry-pick-candidate")
            pull.merge()
            self.backports.append(pull)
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
            with self.github.holding_webhooks() as held:
                if first % PER_REPOSITORY == 0:
                    repo = self.repository(first)
                for number in range(first, first + BATCH):
                    self.ask(repo, number % PER_REPOSITORY)
                held += self.chance.sample(held, len(held) // 3)
                self.chance.shuffle(held)
            time.sleep(self.chance.uniform(0.2, 2))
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
        for pull in self.backports:
            counts[f"backports of {pull.url}"] = sum(
                bool(re.match(rf"disablebot/backport-{pull.number}-", one.branch)) for one in pull.repo.pulls
            )
            counts[f"comments on {pull.url}"] = (
                len(pull.comments) if any("✅" in one.body for one in pull.comments) else 0
            )
        return {what: count for what, count in counts.items() if count != 1}


def fault_run(directory, *, requests, on_postgres, seed, batches_between_disasters):
    """The wrongs, which should be none, and how often each fault was staged."""
    with GitHub(directory) as github, ExitStack() as running:
        database = running.enter_context(postgres()) if on_postgres else None
        settings = {
            "writes_per_minute": 10**6,
            "writes_per_hour": 10**8,
            "worker_timeout_seconds": 6,
            "dashboard": False,
        }
        server = serve(github, directory, "--poll", **settings, **({"database_url": database.url} if database else {}))
        run = Run(github, running.enter_context(server), database, seed)
        run.play(requests, batches_between_disasters)
        deadline = time.monotonic() + 120 + requests
        eventually(
            lambda: time.sleep(1) or (not run.wrongs() and server.is_idle()) or time.monotonic() > deadline, 10**6
        )
        return run.wrongs(), run.faults
