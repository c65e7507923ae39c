"""What a repository's rulesets keep the bot from doing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bot.doctor.diagnosis import Diagnosis, fault, fine, warning
from bot.github.rules import SIGNATURES, BranchRule

# On the bot's own branch, each of these stops it from replacing its commit when the base has moved.
_AGAINST_UPDATES = ("update", "non_fast_forward", "pull_request", "required_status_checks")
_AGAINST_EMAILS = ("commit_author_email_pattern", "committer_email_pattern")


class Binding(NamedTuple):
    """A rule that the App may not bypass."""

    rule: BranchRule
    ruleset: str
    branch: str
    is_own: bool  # the branch is one that the bot would create, and not a base


def allows(parameters: Mapping[str, object], text: str) -> bool | None:
    """Whether a pattern rule lets the text through. None if its operator or its regex is not understood."""
    pattern = str(parameters.get("pattern", ""))
    plain = {"starts_with": text.startswith(pattern), "ends_with": text.endswith(pattern), "contains": pattern in text}
    try:
        operator = str(parameters.get("operator"))
        found = bool(re.search(pattern, text)) if operator == "regex" else plain[operator]
    except (re.error, KeyError):
        return None
    return found != bool(parameters.get("negate"))


def diagnose(bindings: Sequence[Binding], title: str, *, is_enterprise_server: bool) -> list[Diagnosis]:
    """`title` is a PR title as the config would have it, which is also the message of the bot's commit."""
    found = [diagnosis for binding in bindings for diagnosis in _obstacles(binding, title)]
    if signed := sorted({binding.ruleset for binding in bindings if binding.rule.type == SIGNATURES}):
        found.append(warning("signatures", rulesets=signed, is_enterprise_server=is_enterprise_server))
    return list(dict.fromkeys(found)) or [fine("no_rules")]


def _obstacles(binding: Binding, title: str) -> Iterator[Diagnosis]:
    rule, facts = binding.rule, {"ruleset": binding.ruleset, "rule": binding.rule}
    if rule.type == "branch_name_pattern" and binding.is_own:
        if (verdict := allows(rule.parameters, binding.branch)) is not True:
            yield fault("branch_name", **facts) if verdict is False else warning("unread_pattern", **facts)
    elif rule.type == "commit_message_pattern":
        if (verdict := allows(rule.parameters, title)) is not True:
            yield fault("message", title=title, **facts) if verdict is False else warning("unread_pattern", **facts)
    elif rule.type in _AGAINST_EMAILS:
        yield warning("email", **facts)
    elif rule.type == "creation" and binding.is_own:
        yield fault("no_creation", **facts)
    elif rule.type in _AGAINST_UPDATES and binding.is_own:
        yield warning("no_update", **facts)
    elif rule.type == "deletion" and binding.is_own:
        yield warning("no_deletion", **facts)
