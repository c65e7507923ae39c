import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import platforms
from bot.model.disable import Target
from bot.policy import amendments
from bot.policy.privacy import Audience, needs_consent

GPUS = ("gfx90a", "gfx942", "gfx950", "sm_90")
TESTS = ("A.x", "A.y", "B.x")
gpus = st.lists(st.sampled_from(GPUS), min_size=1, unique=True)
targets = st.dictionaries(st.sampled_from(TESTS), gpus).map(
    lambda on: [Target(test=test, on=names) for test, names in on.items()]
)


def pairs(found):
    return {(target.test, name) for target in found for name in target.on}


@given(targets, targets)
def test_adding_is_a_union_with_one_target_for_each_test(old, new):
    both = amendments.added(old, new)
    assert pairs(both) == pairs(old) | pairs(new) and len(both) == len({target.test for target in both})
    assert amendments.added(both, new) == both


@given(targets, st.sampled_from(TESTS), st.lists(st.sampled_from(GPUS)))
def test_dropping_takes_just_what_is_named(old, test, names):
    left = amendments.dropped(old, amendments.named(old, test), list(map(platforms.from_stored, names)))
    assert pairs(left) == pairs(old) - {(test, name) for name in names or GPUS}


@pytest.mark.parametrize(("has", "asked"), [("rocm", "gfx942"), ("all", "windows"), ("gfx942", "linux")])
def test_a_part_of_a_platform_is_not_dropped(has, asked):
    old = [Target(test="A.x", on=[has])]
    with pytest.raises(amendments.CannotDrop):
        amendments.dropped(old, old, platforms.parse(asked))


def test_a_short_name_counts_only_where_it_is_clear():
    old = [Target(test=test, on=["all"]) for test in ("Full/A.x/1", "Full/A.x/2", "Full/A.y/1")]
    assert [len(amendments.named(old, name)) for name in ("A.y", "A.x", "*A.x*")] == [1, 0, 2]


@pytest.mark.parametrize(
    ("source", "target", "is_needed"),
    [
        (("a/x", "public"), ("b/y", "public"), False),
        (("a/x", "private"), ("A/y", "private"), False),
        (("a/x", "internal"), ("a/y", "private"), False),
        (("a/x", "private"), ("a/y", "internal"), True),
        (("a/x", "internal"), ("a/y", "public"), True),
        (("a/x", "private"), ("b/y", "private"), True),
    ],
)
def test_a_less_private_repository_needs_consent(source, target, is_needed):
    assert needs_consent(Audience(*source), Audience(*target)) is is_needed
