import re

from bot import config
from tests.references import TABLES, current
from tests.tools import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_references_are_not_stale():
    assert [path.name for path, text in current().items() if path.read_text() != text] == [], "run `make docs`"
    assert all(any(table in page.read_text() for page in PAGES) for table in TABLES.values())


def test_each_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_example_configs_parse():
    pages = (ROOT / "docs" / name for name in ("configuration.md", "backports.md"))
    examples = [text for page in pages for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    assert examples and all(config.parse(text.encode()) != config.Config() for text in examples)
