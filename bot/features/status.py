"""`/status`: where a test is off, since when, why, and what happens next."""

from bot import commands, exclusions
from bot.features import ledger, trackers
from bot.features.ask import Ask
from bot.features.context import Repo
from bot.features.watch import held
from bot.wording import Markdown, say


def on_command(repo: Repo, ask: Ask, command: commands.Status) -> Markdown:
    tests = [test.name for test in command.tests]
    tests = tests or [
        item.subject or item.test for one in trackers.disables_at(repo, ask.thread.number) for item in one.wish.items
    ]
    followed = [
        disable
        for disable in ledger.live(repo)
        if not tests or any(item.is_about(test) for item in disable.wish.items for test in tests)
    ]
    tree = repo.tree(ask.base)
    entries = exclusions.list_exclusions(tree, tests, command.platforms, repo.config.rules) if tests else []
    facts = {
        "entries": entries,
        "disables": followed,
        "held": "" if tests else held.text_of(repo),
        "config": repo.config,
    }
    return say("trackers", "status", tests=tests, base=ask.base, url=f"{repo.url}/blob/{tree.sha}", **facts)
