import pytest

from bot.exclusions import Change
from bot.model.disable import BranchRef, ChangeRequest, Target
from bot.platforms import from_stored
from bot.policy import reach
from bot.wording import Message

MAIN = BranchRef(repo_id=1, branch="main")


@pytest.mark.parametrize(
    ("asked", "real", "per_job", "named"),
    [
        ("gfx942", "gfx94X", False, "gfx942"),
        ("gfx942,gfx950", "rocm", False, "rocm"),
        ("gfx942", "rocm", True, "rocm"),
        ("gfx942", "all", False, "all"),
        ("gfx942", "all", True, "gfx942"),
        ("gfx942", "if SLOW", False, "gfx942"),
        ("gfx942", "gfx942,cuda", False, "gfx942,cuda"),
        ("windows+gfx1151", "windows+rocm", False, "windows+rocm"),
        ("windows", "windows+rocm", False, "windows"),
        ("rocm", "gfx942", False, "gfx942"),
        ("gfx942,gfx90a", "gfx94X", False, "gfx942"),
    ],
)
def test_the_platforms_that_a_title_names(asked, real, per_job, named):
    targets = [Target(test="A.B", on=asked.split(","))]
    request = ChangeRequest(action="disable", observed=MAIN, edited=MAIN, targets=targets)
    platforms = tuple(map(from_stored, real.split(",")))
    change = Change("A.B", "A.B", platforms, "list", "skips.txt", 1, Message("", ""), per_job=per_job)
    assert ",".join(map(str, reach.of_all(request, [change]))) == named
