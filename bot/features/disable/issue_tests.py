"""Finds the tests that an issue is about, for a command that names none."""

from bot import exclusions, failures, testnames
from bot.context.invocation import Invocation
from bot.context.repo import Declined, Repo
from bot.exclusions import Test
from bot.failures.mentions import Mention, Place, mentions_in
from bot.tree import Tree
from bot.wording import say

MAX_LOOKUPS = 60  # Each one searches the repository.


def find(repo: Repo, invocation: Invocation) -> list[str]:
    """Return the names that can only be tests. If the body has none, also the words that the repository defines."""
    if not (issue := repo.github.issues.one(invocation.thread.number)):
        return []
    text = f"{issue.title}\n\n{issue.body}"
    certain, in_body = failures.names_in(text), failures.names_in(f"\n{issue.body}")
    if in_body and set(certain) <= set(in_body):
        return certain
    tree = repo.tree(invocation.base)
    # A title shortens names, so there a name that is not defined gives way to those in the body.
    found = [name for name in certain if name in in_body or _is_defined(tree, name)]
    if not in_body:
        found = testnames.without_short_forms([*found, *_mentioned(tree, mentions_in(text), found)])
    return found or certain


def _is_defined(tree: Tree, name: str) -> bool:
    return exclusions.is_defined(tree, Test(name, literal=True))


def _mentioned(tree: Tree, mentions: list[Mention], in_title: list[str]) -> list[str]:
    known: dict[str, bool] = {}

    def defined(*places: Place) -> list[str]:
        found = []
        for mention in (mention for mention in mentions if mention.place in places):
            for name in mention.spellings:
                if name not in known and len(known) < MAX_LOOKUPS:
                    known[name] = _is_defined(tree, name)
                if name not in known:
                    raise Declined(say("disable", "too_many_words"))
                if known[name]:
                    found.append(name)
                    break
        return found

    if named := [*in_title, *defined(Place.TITLE, Place.LIST)]:
        # Sentences also speak of other tests, so they only supply the full form of a short name.
        mentions = [
            mention
            for mention in mentions
            if any(testnames.is_short_for(name, full) for name in named for full in mention.spellings)
        ]
        return [*named, *defined(Place.PROSE)]
    in_prose = testnames.without_short_forms(defined(Place.PROSE))
    if len(in_prose) > 1:
        raise Declined(say("disable", "which_in_issue", tests=in_prose))
    return in_prose
