import pytest

from bot.pulls import template, ticket_fields
from bot.wording import CLOSING_WORD
from tests.pulls.reading import names_a_tracker, shown

SECTIONS = {"Motivation": "why", "Test Plan": "how"}
TICKET, ISSUE = "ROCM-12", "https://github.com/acme/my_widgets/issues/7"
OURS = "## Motivation\n\n## Test Plan\n\n"


def filled(text, tracker):
    field = ticket_fields.field_for(text, tracker)
    return template.fill(text, SECTIONS, ticket_fields.line(tracker, field), field)


def lines(text, tracker=TICKET):
    return " / ".join(filter(None, shown(filled(text, tracker)).split("\n")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, "Motivation / why / JIRA ID: ROCM-12 / Test Plan / how"),
        (
            "## Motivation\n## JIRA ID\n<!-- as in Resolves ABC-1 -->\n## Test Plan",
            "Motivation / why / JIRA ID / JIRA ID: ROCM-12 / Test Plan / how",
        ),
        ("### Summary:\n### Tickets:\n - *an id*", "Motivation / why / Test Plan / how / Tickets: / JIRA ID: ROCM-12"),
        (
            OURS + "## Related issue(s)\n\n## 🎫 Jira ticket\nPaste it",
            "Motivation / why / Test Plan / how / Related issue(s) / 🎫 Jira ticket / JIRA ID: ROCM-12",
        ),
        ("JIRA ID: <!-- a key,\nor none -->\n" + OURS, "JIRA ID: ROCM-12 / Motivation / why / Test Plan / how"),
        (
            OURS + "## Links\r\nDesign:\r\n**Work item:** _its id_",
            "Motivation / why / Test Plan / how / Links / Design: / Work item: ROCM-12 / JIRA ID: ROCM-12",
        ),
        (
            "## Motivation\n## Test Plan\nTicket: ABC-000",
            "Motivation / why / Test Plan / how / Ticket: ROCM-12 / JIRA ID: ROCM-12",
        ),
        ("Ticket:\n\n## Screenshots", "Motivation / why / Ticket: ROCM-12 / JIRA ID: ROCM-12 / Test Plan / how"),
    ],
)
def test_a_ticket_goes_into_the_templates_own_field(text, expected):
    assert lines(text) == expected
    for tracker in (TICKET, ISSUE, "https://git.acme.test/a/b/issues/7", "https://acme.test/browse/ROCM-12"):
        assert names_a_tracker(body := filled(text, tracker)) and not CLOSING_WORD.search(body)


@pytest.mark.parametrize(
    "text",
    [
        "<!-- Issue: a link -->",
        "<!--\nJIRA ID: ABC-1\n-->",
        "```\nTicket: ABC-1\n```",
        "## Issue description",
        "## Known issues",
        "- [ ] Issue: I have linked one",
        "Describe the issue: briefly",
    ],
)
def test_hints_and_other_sections_are_no_fields(text):
    assert ticket_fields.field_for(text, TICKET) is None


def test_each_kind_of_tracker_finds_its_own_label():
    text = "GitHub issue: #\nJira: KEY-0\n\n" + OURS
    assert lines(text, ISSUE).startswith(f"GitHub issue: {ISSUE} / Jira: KEY-0 / Motivation")
    assert lines(text).startswith("GitHub issue: # / Jira: ROCM-12 / JIRA ID: ROCM-12 / Motivation")


def test_an_odd_address_stays_a_link_and_no_tracker_passes_no_check():
    assert shown(ticket_fields.line("https://a.test/_x_/*/issues/1")).count("_x_/*") == 1
    assert not names_a_tracker(ticket_fields.line(""))
