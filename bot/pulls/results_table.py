"""Words the table of a PR's failures and passes, in as much detail as its share of the body allows."""

from collections.abc import Iterator, Mapping, Sequence

from bot.model.history import TestRun
from bot.policy import evidence
from bot.pulls import brevity
from bot.wording import Markdown, say

MAX_ROWS = 90


def table(
    histories: Mapping[str, Sequence[TestRun]],
    days: int,
    *,
    origin: int = 0,
    origin_url: str = "",
    has_failed: bool = False,
    more: int = 0,
) -> Markdown:
    """`histories` has each test's runs, and `more` tests are left out. `has_failed` if a failure is known besides."""
    by_test = [(test, tally) for test, runs in histories.items() for tally in evidence.by_platform(runs)]
    if not by_test:
        return say("description", "no_results", days=days, has_failed=has_failed, first=len(histories) if more else 0)
    failed_on = {test: {run.job.pull for run in runs if run.failed} for test, runs in histories.items()}
    only_there = [test for test, pulls in failed_on.items() if origin and pulls == {origin}]
    by_suite = evidence.by_suite(histories)
    merged = [("", tally) for tally in evidence.by_platform({run for runs in histories.values() for run in runs})]

    def form(rows: Sequence[tuple[str, evidence.Tally]], *, is_wide: bool) -> Markdown:
        is_whole = is_wide and not more and len(rows) == len(by_test) and (rows is by_suite or len(histories) == 1)
        return say(
            "description",
            "evidence",
            rows=rows,
            is_wide=is_wide,
            folded=[] if is_whole else by_test[:MAX_ROWS],
            is_cut=bool(more) or len(by_test) > MAX_ROWS,
            days=days,
            tests=len(histories),
            only_there=only_there,
            origin_url=origin_url,
        )

    def forms() -> Iterator[Markdown]:
        if len(histories) > 1:
            yield form(by_suite, is_wide=True)
            yield form(by_suite, is_wide=False)
        yield form(merged, is_wide=True)
        for count in range(min(len(merged), MAX_ROWS // 3), 0, -1):
            yield form(merged[:count], is_wide=False)

    return brevity.first_that_fits(forms(), brevity.budget_for(len(histories)).table)
