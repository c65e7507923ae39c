"""`/status`: where a test is disabled, since when, why, and what happens next."""

from functools import partial

from bot import commands, exclusions
from bot.context import blame
from bot.context.invocation import Invocation
from bot.context.repo import Repo
from bot.features.auto_disable import deferred
from bot.features.sweep import batch
from bot.features.triage import failing, overview
from bot.policy import entries
from bot.pulls import standing, tracking_issues
from bot.wording import Markdown, paragraphs, say


def on_command(repo: Repo, invocation: Invocation, command: commands.Status) -> Markdown:
    tests = [test.name for test in command.tests]
    if not tests:
        here = tracking_issues.disables_at(repo, invocation.thread.number)
        tests = [change.subject for disable in here for change in disable.applied]
    if not tests and not invocation.thread.is_pull:
        return overview.text_of(repo)
    followed = [disable for disable in standing.live_in(repo) if not tests or disable.is_about(tests)]
    # A rule with `base` keeps this branch's entries on another branch.
    requests = (disable.request for disable in followed if not disable.request.edits_other_repository)
    lists = {request.edited.branch for request in requests if request.observed.branch == invocation.base}
    base = lists.pop() if tests and len(lists) == 1 else invocation.base
    tree = repo.tree(base)
    listed = partial(exclusions.list_exclusions, tree, tests, command.platforms, repo.config.own_rules)
    found = listed() if tests else []
    skips = listed(expected_failures=False) if found else []
    certain = [entry for entry in skips if entries.is_certain(entry.platforms, command.platforms)]
    text = say(
        "trackers",
        "status",
        tests=tests,
        base=base,
        url=f"{repo.url}/blob/{tree.sha}",
        entries=certain,
        conditional=[entry for entry in skips if entry not in certain],
        expected_failures=[entry for entry in found if entry not in skips],
        blames=blame.of(repo, base, found),
        now=repo.now(),
        rows=[standing.of(repo, disable) for disable in followed],
        unreadable=repo.disables.unreadable(),
        deferred="" if tests else deferred.text_of(repo),
    )
    return paragraphs(failing.text_of(repo, tests, command.platforms), text, batch.past_of(repo, base, skips))
