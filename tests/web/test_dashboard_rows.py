from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.dashboard_data.gpu_counts import GpuCounts, count_on
from bot.features.dashboard_data.inventory import Line, Listing
from bot.model.disable import AppliedChange, BranchRef, ChangeRequest, Disable, State, Target
from bot.platforms import Platform
from bot.web.dashboard import by_gpu, charts, exports, filters, grid, rows

THEN = datetime(2026, 1, 5, tzinfo=UTC)
PLATFORMS = st.lists(st.sampled_from(["gfx90a", "gfx942", "gfx94X", "rocm", "windows", "all"]), min_size=1, unique=True)


def joined(listed, added=(), state=State.DISABLED):
    listing = Listing(key="main", sha="a", lines=[Line("A.B", tuple(listed), "text", "skip.txt", 1, "", "", THEN)])
    main, target = BranchRef(repo_id=1, branch="main"), Target(test="A.B", on=list(added))
    request = ChangeRequest(action="disable", observed=main, edited=main, targets=[target])
    applied = [AppliedChange(target=target, subject="A.B", on=list(added), files=["skip.txt"])]
    disable = Disable(number=1, request=request, applied=applied, url="", branch="", state=state, opened_at=THEN)
    return rows.joined(listing, [disable] if added else [])


def test_the_bot_claims_only_the_platform_that_it_added():
    found = joined(["gfx90a", "gfx942"], ["gfx942"])
    assert [(row.state, row.platforms, row.line) for row in found] == [
        ("person", ("gfx90a",), 1),
        ("bot", ("gfx942",), 1),
    ]
    assert rows.count(found, "person", "bot") == 1


@given(PLATFORMS, PLATFORMS, st.sampled_from([State.DISABLED, State.PROPOSED]))
def test_joining_loses_no_entry_and_no_disable(listed, added, state):
    found = joined(listed, added, state)
    assert sorted(name for row in found if row.line for name in row.platforms) == sorted(listed)
    assert any(row.disable for row in found)


def test_a_search_for_a_test_finds_the_pattern_that_disables_it():
    found = [joined(["gfx942"])[0]._replace(test=test) for test in ("Rope.*", "Pool.*", "*")]
    assert [row.test for row in filters.chosen(found, filters.Filters(q="Rope.Rotate MI300"), ())] == ["Rope.*"]


def test_columns_are_the_narrowest_gpus():
    assert grid.columns(["gfx1100", "gfx94X", "linux+gfx942", "rocm", "cuda", "all"]) == ["gfx942", "gfx1100", "cuda"]
    assert grid.columns(["all", "windows"]) == [""]


@pytest.mark.parametrize(
    ("listed", "cell"),
    [
        ("all", "off"),
        ("gfx94X", "off"),
        ("linux+rocm", "off"),
        ("windows+rocm", "on"),
        ("if SLOW", "partly"),
        ("cuda", "on"),
    ],
)
def test_cells(listed, cell):
    assert grid.cell(joined([listed]), "gfx942") == cell


@given(st.dictionaries(st.dates(date(2025, 1, 1), date(2026, 3, 1)), st.integers(0, 20_000), min_size=1))
def test_a_trend_stays_in_its_frame(counts):
    chart = charts.steps(counts, THEN.date() + timedelta(days=1))
    xs, ys = zip(*(map(float, point.split(",")) for point in chart.points.split()), strict=True)
    assert list(xs) == sorted(xs) and (xs[0], xs[-1]) == (0, 100)
    assert all(0 <= y <= 100 for y in ys)
    assert counts[min(counts)] + sum(change for _, _, change in chart.changes) == counts[max(counts)]


@given(st.text("=+-@\t\r\n a1"))
def test_no_cell_starts_a_formula(text):
    cell = exports.inert(text)
    assert cell.endswith(text) and not cell.lstrip().startswith(tuple("=+-@"))


@given(st.lists(st.lists(st.tuples(st.sampled_from("abcd"), PLATFORMS.map(tuple)), max_size=4), min_size=1, max_size=4))
def test_each_gpus_history_has_the_count_that_its_filter_gave_on_each_day(days):
    counts, expected = GpuCounts(key="main", started=THEN.date()), {}
    for number, listed in enumerate(days):
        counts = counts.with_day(day := THEN.date() + timedelta(days=number), listed)
        lines = [Line(test, where, "text", "skip.txt", 1, "", "", THEN) for test, where in listed]
        found = rows.joined(Listing(key="main", sha="a", lines=lines), [])
        for gpu in ("gfx942", "gfx94X", "gfx9XX", "gfx1100", "sm_90"):
            chosen = filters.chosen(found, filters.Filters(on=gpu), on := (Platform(gpu),))
            expected[gpu, day] = rows.count(chosen, "person", on=on)
    assert {(gpu, day): count_on(counts.series(gpu), day) for gpu, day in expected} == expected


def test_a_familys_first_entry_of_its_own_is_a_rise_of_one():
    first, later, wide = date(2026, 1, 1), date(2026, 1, 9), [("a", ("rocm",)), ("b", ("rocm",))]
    counts = GpuCounts(key="main", started=first).with_day(first, wide).with_day(later, [*wide, ("c", ("gfx94X",))])
    assert counts.series("gfx94X") == {first: 2, later: 3}


def test_a_repository_that_joins_later_is_no_rise():
    first, later = date(2026, 1, 1), date(2026, 1, 9)
    assert by_gpu.summed([{first: 2, later: 3}, {later: 10}]) == {first: 12, later: 13}
