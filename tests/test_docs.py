import re

from bot import config
from tests.references import PAGES, current, parts
from tests.tools import ROOT


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_references_are_not_stale(stage):
    made = parts(stage)
    assert [path.name for path, text in current(made).items() if path.read_text() != text] == [], "run `make docs`"
    assert all(any(part in page.read_text() for page in PAGES) for part in made.values())
    assert "```diff" in made["pull"] and "127.0.0.1" not in made["pull"]


def test_each_link_leads_to_a_file_and_its_heading():
    links = [
        (page.parent / (file or page.name), anchor)
        for page in [*PAGES, *(ROOT / "bot").rglob("README.md")]
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links and [file for file, _ in links if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links if anchor and anchor not in anchors(file)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"](docs/{page.name})" not in readme] == []


def test_the_example_configs_parse():
    pages = (ROOT / "docs" / name for name in ("configuration.md", "backports.md", "getting-started.md"))
    examples = [text for page in pages for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    assert examples and all(config.parse(text.encode()) != config.Config() for text in examples)


def test_troubleshooting_quotes_the_real_messages():
    sources = [*(ROOT / "templates").rglob("*.j2"), *(ROOT / "bot").rglob("*.py")]
    said = "\n".join(source.read_text() for source in sources)
    quotes = re.findall(r'"([^"\n]+)"', (ROOT / "docs/troubleshooting.md").read_text())
    assert quotes and [piece for quote in quotes for piece in quote.split("…") if piece.strip() not in said] == []
