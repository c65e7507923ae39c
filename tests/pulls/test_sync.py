import json

import pytest

from bot import markers
from bot.pulls.description import Description
from bot.pulls.sync import revised_text
from bot.wording import Markdown
from tests.pulls.reading import shown
from tests.tools import ROOT


def wanted(**blocks):
    return Description("New title", "", {name: Markdown(text) for name, text in blocks.items()})


BLOCKS = ("targets", "tracker", "excerpts", "edit", "evidence", "test-plan", "result")


def frozen(number):
    return json.loads((ROOT / f"tests/formats/{number}/markers.json").read_text())["pull"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("number", [1, 2])
def test_a_pull_of_an_earlier_release_shows_only_the_new_request(number, line_end):
    new = wanted(**{name: f"New-{name}" for name in BLOCKS})
    body = frozen(number).replace("No reason was given.", "Reason: old\\, and a person's word").replace("\n", line_end)
    title, revised = revised_text("Old title", f"My note.{line_end * 2}{body}", new)

    assert title == "Old title" and "Reason: old\\, and a person's word" in revised
    assert " ".join(shown(revised).split()) == (
        "My note. Motivation New-targets maintainer asked for this in a comment on PR 1. New-tracker Technical Details "
        "New-excerpts New-edit New-evidence Test Plan New-test-plan Test Result New-result Earlier description"
    )
    assert revised_text(title, revised, new) == (title, revised)


@pytest.mark.parametrize(
    ("title", "is_replaced"),
    [
        ("Disable Rope.Rotate on gfx942", True),
        ("[ROCM-1] [miopen] Disable Rope.Rotate on gfx942", True),
        ("Disable Rope.Rotate on gfx942 until Monday", False),
    ],
)
def test_the_first_releases_own_title_follows_the_request(title, is_replaced):
    assert revised_text(title, frozen(1), wanted())[0] == ("New title" if is_replaced else title)


def test_what_a_person_wrote_inside_a_block_stays():
    body = markers.block("edit", "The old edit").replace("The old edit", "The old edit, checked by hand")
    assert revised_text("Title", body, wanted(edit="A new edit"))[1].startswith("The old edit, checked by hand\n\n")
