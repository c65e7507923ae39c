"""Carries out the new commands in a comment that was written or edited, and answers each of them."""

from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import Any

from bot import commands, exclusions
from bot.ci.providers import registry
from bot.commands import Access, Call
from bot.config import ConfigError
from bot.context import comments
from bot.context.invocation import Invocation
from bot.context.repo import Declined, OutOfReach, Repo
from bot.dry_run import DryRunRefused
from bot.events import Commented, GaveUp, StillWaiting, Thread
from bot.features.disable import handlers as disable
from bot.git.clone import NoSuchBranch
from bot.github import Rejected
from bot.markers import marker
from bot.wording import Markdown, say

Handlers = Mapping[type, Callable[[Repo, Invocation, Any], Markdown]]

# These change nothing that other jobs change, except for a sweep, which takes the turn once it has chosen its batch.
_WITHOUT_A_TURN = (commands.Help, commands.Status, commands.Summary, commands.Sweep)


def _new_calls(repo: Repo, event: Commented) -> dict[str, Call]:
    """The comment's commands that an earlier version of it did not have, by the marker of their answer."""
    name = repo.runtime.app.slug
    before = {call.key for call in commands.parse(event.earlier_body, name)}
    calls = (call for call in commands.parse(event.body, name) if call.key not in before)
    return {marker("reply", event.thread.comment_id, call.key): call for call in calls}


def _said(repo: Repo, thread: Thread) -> str:
    return "".join(comment.body for comment in comments.own_comments(repo, thread))


def on_comment(repo: Repo, event: Commented, handlers: Handlers) -> None:
    thread = event.thread
    if not (calls := _new_calls(repo, event)):
        return
    repo.forget_config()
    invocation = Invocation(repo, thread)
    guarded = [call.spec for call in calls.values() if call.spec and call.spec.access is not Access.ANYONE]
    if guarded:
        invocation.prefetch()
    said = _said(repo, thread)
    if not (calls := {mark: call for mark, call in calls.items() if mark not in said}):
        return
    if len(calls) > commands.MAX_COMMANDS:
        if (mark := marker("reply", thread.comment_id, "too-many")) not in said:
            comments.reply(repo, thread, say("commands", "too_many_commands", most=commands.MAX_COMMANDS), mark)
        return
    reactions = []
    if any(_may(invocation, spec) for spec in guarded):  # only the answer matters, so a failed reaction is ignored
        place = repo.github.pulls if thread.review_thread else repo.github.issues
        reactions.append(repo.ahead.submit(place.react, thread.comment_id, "eyes"))
    answers = [(call, _answer(repo, invocation, call, handlers)) for call in calls.values()]
    wait(reactions)
    texts = (
        f"{say('commands', 'answer_to', call=call)}\n\n{text}" if len(calls) > 1 else text for call, text in answers
    )
    comments.reply(repo, thread, "\n\n".join(texts), "\n".join(calls))


def _may(invocation: Invocation, spec: commands.Spec) -> bool:
    is_author = invocation.thread.sender == invocation.thread.opener
    return spec.access is Access.ANYONE or (spec.access is Access.AUTHOR and is_author) or invocation.can_write


def _answer(repo: Repo, invocation: Invocation, call: Call, handlers: Handlers) -> Markdown:
    try:
        return _carry_out(repo, invocation, call, handlers)
    except Declined as declined:
        answer = declined.answer
    except commands.Invalid as invalid:
        answer = invalid.message.markdown()
    except ConfigError as error:
        answer = say("commands", "broken_config", error=error)
    except NoSuchBranch as error:
        answer = say("commands", "no_such_branch", branch=error.branch)
    except OutOfReach:
        answer = say("other_repositories", "out_of_reach")
    except DryRunRefused as refused:
        answer = say("commands", "dry_run", write=refused.write)
    except Rejected as error:
        answer = say("commands", "rejected", cause=str(error))
    repo.note(
        "declined",
        say("commands", "declined_note", call=call, thread=invocation.thread, answer=answer),
        invocation.thread.url,
    )
    return answer


def _carry_out(repo: Repo, invocation: Invocation, call: Call, handlers: Handlers) -> Markdown:
    parse = partial(call.command, is_job_url=partial(registry.is_job_url, repo))
    if spec := call.spec:
        if not _may(invocation, spec):
            author_may = spec.access is Access.AUTHOR
            raise Declined(
                say("commands", "no_access", name=spec.name, sender=invocation.thread.sender, author_may=author_may)
            )
        if spec.pulls_only and not invocation.thread.is_pull:
            raise Declined(say("commands", "pulls_only", name=spec.name))
        with suppress(commands.Invalid, Rejected):  # this is only a prefetch; errors are reported below
            disable.prefetch(repo, invocation, parse())
        if spec.access is not Access.ANYONE and not repo.config.enabled:
            raise Declined(say("commands", "not_enabled"))
    command = None
    with suppress(commands.Invalid):
        command = parse()
    if command is None or (isinstance(command, commands.Selection) and command.may_name_feature):
        # A word may be a platform that only this repository knows, such as a lit feature.
        may_look = call.spec and call.spec.name in ("disable", "xfail", "enable", "status", "retest", "sweep")
        words = call.possible_platforms(command) if may_look else ()
        command = parse(exclusions.features(repo.tree(invocation.base), words) if may_look else ())
    invocation.key = f"{invocation.thread.comment_id}-{call.key}"
    if not isinstance(command, _WITHOUT_A_TURN):
        repo.take_turn()
    return handlers[type(command)](repo, invocation, command)


def on_help(_repo: Repo, _ask: Invocation, _command: commands.Help) -> Markdown:
    return say("commands", "help", commands=commands.COMMANDS)


def on_still_waiting(repo: Repo, event: StillWaiting) -> None:
    thread, calls = event.comment.thread, _new_calls(repo, event.comment)
    said = _said(repo, thread) if calls else ""
    if any(answer not in said for answer in calls) and (mark := marker("waits", thread.comment_id)) not in said:
        comments.reply(repo, thread, say("commands", "still_waiting", until=event.until), mark)


def on_gave_up(repo: Repo, event: GaveUp) -> None:
    text, mark = say("commands", "gave_up", cause=event.cause, job_id=event.job_id), marker("gave-up", event.job_id)
    repo.note("failed", text, f"{repo.url}/issues/{event.number}")
    if event.thread is None:
        comments.say_once(repo, event.number, text, "gave-up", event.job_id)
    elif mark not in _said(repo, event.thread):
        comments.reply(repo, event.thread, text, mark)
