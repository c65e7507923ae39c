"""Every command, once. The parser, `/help` and the reference in the docs all read this table."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from bot.commands import model
from bot.commands.markdown import Utterance
from bot.commands.selection import selection
from bot.config.schema import MAX_SWEEP


class Access(StrEnum):
    ANYONE = "anyone"
    AUTHOR = "write access, or the PR's author"
    WRITE = "write access"


@dataclass(frozen=True)
class Spec:
    name: str
    usage: str
    does: str
    examples: tuple[str, ...]
    read: Callable[[Utterance, Collection[str]], object]
    access: Access = Access.WRITE
    aliases: tuple[str, ...] = ()
    pulls_only: bool = False


def _xfail(said: Utterance, features: Collection[str]) -> model.Disable:
    return replace(selection(model.Disable, said, features), xfail=True)


def _sweep(said: Utterance, features: Collection[str]) -> model.Sweep:
    """A number counts only at the start, because `RTX 4090` ends in one."""
    size = re.match(r"\s*(\d{1,9})(?!\S)", said.rest)
    if size and not 0 < int(size[1]) <= MAX_SWEEP:
        raise model.Invalid("odd_sweep", most=MAX_SWEEP)
    read = selection(model.Selection, replace(said, rest=said.rest[size.end() if size else 0 :]), features)
    if read.tests or read.doubtful or read.repo or read.here or read.job_url:
        raise model.Invalid("odd_sweep", most=MAX_SWEEP)
    return model.Sweep(read.platforms, read.files, read.base, int(size[1]) if size else 0)


def _retest(said: Utterance, features: Collection[str]) -> model.Retest:
    return model.Retest(selection(model.Selection, said, features).platforms)


def _summary(said: Utterance, _features: Collection[str]) -> model.Summary:
    choices = {"on": model.Summary(True), "off": model.Summary(False)}
    choices |= {"always": model.Summary(True, for_good=True), "never": model.Summary(False, for_good=True)}
    if (word := said.rest.lower().partition(" ")[0].strip(".!,")) not in choices:
        raise model.Invalid("one_of", choices=[f"/summary {choice}" for choice in choices])
    return choices[word]


def _keep(said: Utterance, features: Collection[str]) -> model.Keep:
    names = [test.name for test in selection(model.Selection, said, features).tests]
    return model.Keep(tuple(names), pinned=said.word == "keep")


def _backport(said: Utterance, _features: Collection[str]) -> model.Backport:
    words = (word.strip("`'\"").rstrip(".!") for word in " ".join([said.rest, *said.items]).replace(",", " ").split())
    branches = tuple(word for word in words if word.lower() not in ("", "to", "onto", "and", "this", "please"))
    return model.Backport(cancel=True) if branches == ("cancel",) else model.Backport(branches)


COMMANDS = (
    Spec(
        "disable",
        "[PLATFORM] [TEST...] [in FILE] [for 2w] [force] [--base BRANCH] [--repo OWNER/NAME] [--here] [--replace] "
        "[TICKET] [reason]",
        "Opens a PR that disables tests. Without names, it takes the tests that failed there on this PR. "
        "On the bot's own open PR, it changes that PR.",
        ("/disable gfx942", "/disable gfx950 Rope.Rotate ROCM-1234 flaky since the driver update"),
        partial(selection, model.Disable),
    ),
    Spec(
        "xfail",
        "[PLATFORM] [TEST...] ...",
        "Like `/disable`, but marks the tests as expected failures, so that they still run.",
        ("/xfail gfx942",),
        _xfail,
    ),
    Spec(
        "enable",
        "[TEST...] [PLATFORM] [in FILE] [--base BRANCH] [--repo OWNER/NAME] [--here]",
        "Opens a PR that re-enables tests, whoever disabled them. On the bot's own open PR, it drops them from it.",
        ("/enable Rope.Rotate on gfx950",),
        partial(selection, model.Enable),
        aliases=("re-enable", "reenable"),
    ),
    Spec(
        "retest",
        "[PLATFORM]",
        "Re-runs only the failed jobs.",
        ("/retest", "/retest gfx942"),
        _retest,
        Access.AUTHOR,
        pulls_only=True,
    ),
    Spec(
        "backport",
        "[BRANCH...|cancel]",
        "Backports this PR to other branches once it is merged. Without names, to the newest release branch.",
        ("/backport release/7.0", "/cherry-pick release/7.0 release/6.4"),
        _backport,
        aliases=("cherry-pick", "cherrypick"),
        pulls_only=True,
    ),
    Spec(
        "status",
        "[TEST...]",
        "Says where a test is disabled, since when, why, and what happens next. "
        "With no name on an issue, it gives the repository's state.",
        ("/status Rope.Rotate",),
        partial(selection, model.Status),
    ),
    Spec(
        "sweep",
        "[COUNT] [PLATFORM] [in FILE] [--base BRANCH]",
        "Tries a batch of people's old entries again in a trial PR, and removes dead ones in another.",
        ("/sweep gfx942", "/sweep 5 in ci/skips.txt"),
        _sweep,
    ),
    Spec(
        "keep",
        "[TEST...]",
        "Pins a disabled test, so that neither a trial nor a sweep tries it again.",
        ("/keep",),
        _keep,
    ),
    Spec("unkeep", "[TEST...]", "Removes that pin.", ("/unkeep",), _keep),
    Spec(
        "summary",
        "off|on|never|always",
        "Turns the CI summary off or on for this PR, or for all of your PRs.",
        ("/summary off",),
        _summary,
        Access.AUTHOR,
        pulls_only=True,
    ),
    Spec("help", "", "Lists the commands.", ("/help",), lambda *_: model.Help(), Access.ANYONE),
)
BY_NAME = {name: spec for spec in COMMANDS for name in (spec.name, *spec.aliases)}
