"""Reads back what this release or an earlier one wrote in PRs and trackers. People may have edited any of it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from bot import markers
from bot.model.disable import Cause, Disable, Target

MAX_TARGETS = 50

_DAY = r"(\d{4}-\d\d-\d\d)"
_CAUSES: dict[str, Cause] = {"flaky": "flaky", "relapse": "flaky", "broken": "broken", "backport": "backport"}


class TrialKey(NamedTuple):
    first: int  # the PR of the disable that the trial was opened for
    earlier: int  # how many trials that one had before


class Row(NamedTuple):
    """What a tracker's table says about a disable that it shows as proposed or in force."""

    pinned: bool
    due_at: datetime | None
    failed_trials: int


def key_of(body: str) -> str:
    """The idempotency key that the PR was opened with."""
    return next(reversed(re.findall(r"<!-- disablebot:pull ([\w.:/#-]{1,2000}) -->", body)), "")


def cause_of(key: str) -> Cause:
    return _CAUSES.get(key.partition("-")[0], "asked")


def trial_of(key: str) -> TrialKey | None:
    found = re.fullmatch(r"probe-(\d{1,9})-(\d{1,3})", key)
    return TrialKey(int(found[1]), int(found[2])) if found else None


def comment_of(key: str) -> int:
    """The id of the comment whose command has this key, or 0."""
    return int(found[1]) if (found := re.fullmatch(r"(\d{1,18})-[0-9a-f]{12}", key)) else 0


def thread_of(body: str, comment: int, is_here: Callable[[str], bool]) -> tuple[int, bool]:
    """The PR or issue whose comment the body links to, or 0, and whether that is a review comment."""
    link = rf"/([\w.-]+/[\w.-]+)/(?:pull|issues)/(\d{{1,9}})#(issuecomment-|discussion_r){comment}\)"
    found = re.search(link, body)
    return (int(found[2]), found[3] == "discussion_r") if found and is_here(found[1]) else (0, False)


def tracker_of(body: str) -> str:
    text = (markers.text_of(body, "tracker") or "").replace("\u2060", "")
    # A link's label is escaped, so its address is preferred.
    forms = (r"\]\((https?://[^\s()<>]{1,500})\)", r"(https?://[^\s()<>\[\]]{1,500})", r"\b([A-Z][A-Z0-9_]+-\d+)\b")
    return next((found[1] for form in forms if (found := re.search(form, text))), "")


def targets_of(body: str) -> list[Target]:
    """The tests as they were asked for, as far as the top of the body names them."""
    first_release = re.search(r"(?m)^Switch off:\n\n((?:- .+\n)+)", body.replace("\r\n", "\n"))
    text = first_release[1] if first_release else markers.text_of(body, "targets") or ""
    names = r"`[^`\n]{1,1000}`(?:(?:, | and )`[^`\n]{1,1000}`){0,20}"
    return [
        Target(test=test, on=re.findall(r"`([\w+.:-]+)`", on) or ["all"])
        for tests, on in dict.fromkeys(re.findall(rf"({names}) on ({names}|every platform)", text))
        for test in re.findall("`(.+?)`", tests)
    ][:MAX_TARGETS]


def _day(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    return None


def row_of(table: str, number: int, is_here: Callable[[str], bool]) -> Row | None:
    """`is_here` knows the names of the PR's repository."""
    link = rf"\| [^|\n]*\[PR {number}\]\([^\s)]*/([\w.-]+/[\w.-]+)/pull/{number}\) \| (.*)"
    if not (plan := next((rest for name, rest in re.findall(link, table) if is_here(name)), "")):
        return None
    due, failed = re.search(f"tried again on {_DAY}", plan), re.search(r"after (\d{1,3}) (?:failed )?tr", plan)
    return Row("pinned by `/keep`" in plan, _day(due[1]) if due else None, int(failed[1]) if failed else 0)


def ended_on(table: str, disable: Disable) -> datetime | None:
    """The day from which the table shows these tests as running again. Such a row names no PR."""
    branch, test = disable.request.edited.branch, disable.applied_request.tests[0]
    row = rf"(?m)^\| `{re.escape(branch)}`[^|]*\| `{re.escape(test)}`.*\| no longer (?:off|disabled) since {_DAY} \|"
    days = filter(None, map(_day, re.findall(row, table)))
    return min((day for day in days if day.date() >= (disable.merged_at or disable.opened_at).date()), default=None)


def pins_in(answer: str, disable: Disable) -> list[bool]:
    """What an answer to `/keep` or `/unkeep` says about this disable: True where it was pinned."""
    branch, test = disable.request.edited.branch, disable.applied_request.tests[0]
    line = rf"(?m)^- `{re.escape(test)}`.* on `{re.escape(branch)}` .* someone says `/(un)?keep`"
    return [bool(undoes) for undoes in re.findall(line, answer)]


def links_to(body: str, url: str) -> bool:
    return f"]({url})" in body
