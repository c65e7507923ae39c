"""Properties that hold for every mechanism."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import Plan, RefusalKind, Request, Test, exclusions_changed, formats, plan_enable
from bot.exclusions.formats.registry import TABLE, mechanism_ids
from bot.tree import MemoryTree
from tests import judges
from tests.exclusions import build_samples, cpp_samples, list_samples, python_samples, samples
from tests.exclusions.plans import after, disable, disabled, enable, enabled, listed
from tests.properties import examples

SAMPLES = [
    sample
    for module in (samples, build_samples, cpp_samples, list_samples, python_samples)
    for sample in module.SAMPLES
]
every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=str)

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("    ", "\t"),
    "no last newline": lambda text: text.rstrip("\r\n"),
}
HOSTILE = "a \"b\" 'c' $(false) `false` ${X} [[ ( */ ;\nexit 1\r#endif é \\"
awkward = st.text(st.sampled_from([*"ab_./ -:;,#*?+$\\\"'`()[]{}<>|\n\té"]), max_size=8)


def saved_as(sample, habits):
    files = dict(sample.files)
    for edit in disable(files, sample.test, sample.on).edits:
        for habit in sorted(habits):
            # Neither buildifier nor YAML allows tabs.
            if not (habit == "tabs" and edit.path.endswith(("BUILD", ".yaml"))):
                files[edit.path] = SAVED_AS[habit](files[edit.path])
    return files


@every_sample
def test_the_real_consumer_drops_that_test_there_and_nothing_else(sample, tmp_path):
    plan = disable(sample.files, sample.test, sample.on, reason=HOSTILE, tracker="ACME-99")
    changed = after(sample.files, plan)
    platforms = list(filter(None, [sample.on, sample.elsewhere]))
    before = [sample.judge(judges.write(tmp_path, sample.files), platform) for platform in platforms]
    now = [sample.judge(judges.write(tmp_path, changed), platform) for platform in platforms]

    lost = sample.lost or {sample.test}
    assert {change.mechanism for change in plan.changes} == {sample.mechanism}
    assert lost <= before[0]
    assert now == [before[0] - lost, *before[1:]]
    assert all(str(change.how) for change in plan.changes)


def test_every_format_has_a_readme_that_names_its_mechanisms():
    for row in TABLE:
        readme = (Path(formats.__file__).parent / row.module.partition(".")[0] / "README.md").read_text()
        assert [name for name in row.mechanism.ids if f"`{name}`" not in readme] == []
    assert {sample.mechanism for sample in SAMPLES} <= {*mechanism_ids()}


@every_sample
def test_a_disable_is_taken_back_by_the_platforms_of_its_changes(sample):
    plan = disable(sample.files, sample.test, sample.on)
    off, where = after(sample.files, plan), tuple(platform for change in plan.changes for platform in change.platforms)
    undo = Request((Test(plan.changes[0].subject),), where, undoing=True)
    assert after(off, plan_enable(MemoryTree(off), undo)) == sample.files


@every_sample
@examples(15)
@given(habits=st.sets(st.sampled_from(sorted(SAVED_AS))), reason=awkward, tracker=st.sampled_from(["", "ACME-99"]))
def test_disabling_twice_is_once_and_enabling_gives_the_same_bytes(sample, habits, reason, tracker):
    files = saved_as(sample, habits)
    off = disabled(files, sample.test, sample.on, reason=reason, tracker=tracker)

    assert listed(off, sample.test, on=sample.on)
    assert disable(off, sample.test, sample.on).why is RefusalKind.ALREADY
    assert disable(off, sample.test, sample.on, force=True).why is RefusalKind.ALREADY
    assert enabled(off, sample.test, sample.on) == files
    assert enable(files, sample.test, sample.on).why is RefusalKind.ALREADY
    if "crlf" in habits:
        assert all("\n" not in off[path].replace("\r\n", "") for path in off if off[path] != files[path])


@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if sample.any_name], ids=str)
@examples(30)
@given(tail=awkward)
def test_an_awkward_name_is_refused_or_stays_in_its_place(sample, tail):
    name = f"{sample.test}x{tail}z"
    plan = disable(sample.files, name, sample.on, force=True)
    if isinstance(plan, Plan) or set(tail) <= set("ab_"):
        off = after(sample.files, plan)
        assert len(listed(off)) == len(listed(sample.files)) + 1
        assert listed(off, name, on=sample.on)
        assert enabled(off, name, sample.on) == sample.files


@every_sample
def test_a_commit_is_read_by_its_meaning(sample):
    off = disabled(sample.files, sample.test, sample.on, reason="hangs now and then")
    paths = [path for path in off if off[path] != sample.files[path]]
    before, now = MemoryTree(sample.files), MemoryTree(off)

    added, removed = exclusions_changed(before, now, paths)
    assert [(exclusion.mechanism, exclusion.reason) for exclusion in added] == [
        (sample.mechanism, "hangs now and then")
    ]
    assert len(removed) == 0
    assert [exclusion.test for exclusion in exclusions_changed(now, before, paths).removed] == [added[0].test]
    more = MemoryTree(off | {"extra.c": "int b;"})
    assert exclusions_changed(MemoryTree(sample.files | {"extra.c": "int a;"}), more, [*paths, "extra.c"]) is None
