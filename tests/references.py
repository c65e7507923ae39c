"""The parts of the docs that are made from the code. `make docs` writes them; a test fails when they are stale."""

import json
import re
import tempfile
import textwrap
from pathlib import Path

from pydantic import BaseModel

from bot import logs
from bot.commands import COMMANDS
from bot.config import Config
from bot.exclusions.rules import Rule
from bot.github.permissions import PERMISSIONS
from bot.sandbox.sample import FILES, gtest_log
from bot.sandbox.stage import Stage
from bot.settings import PREFIX, Settings
from tests.tools import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
WORKFLOW = """\
on: [push, pull_request]
jobs:
  test:
    strategy:
      matrix:
        arch: [gfx90a, gfx942]
    runs-on: [self-hosted, "${{ matrix.arch }}"]
    steps:
      - uses: actions/checkout@v4
      - run: cmake -B build && cmake --build build && ctest --test-dir build -V
"""


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def default(field):
    value = field.default
    if isinstance(value, dict):
        value = {key: item.model_dump(exclude_defaults=True) for key, item in value.items()}
    return (
        f"`{json.dumps(value)}`"
        if isinstance(value, int | float | str | tuple | dict) and value not in ("", (), {})
        else ""
    )


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from keys(type(field.default), f"{prefix}{name}.")
        else:
            yield [f"`{prefix}{name}`", default(field), field.description]


def command(spec):
    names = " or ".join(f"`/{name}`" for name in (spec.name, *spec.aliases[:1]))
    return [f"{names} {f'`{spec.usage}`' if spec.usage else ''}", spec.does, spec.access]


TABLES = {
    "commands": table(["Command", "What it does", "Who may"], map(command, COMMANDS)),
    "config": table(["Key", "Default", "Meaning"], keys(Config)),
    "rules": table(["Key", "Meaning"], ([name, meaning] for name, _, meaning in keys(Rule))),
    "settings": table(
        ["Setting", "Default", "Meaning"],
        (
            [f"`{PREFIX}{name.upper()}`", default(field), field.description]
            for name, field in Settings.model_fields.items()
        ),
    ),
    "permissions": table(
        ["Permission", "Is for"], ([f"`{name}: {level}`", use] for name, (level, use) in PERMISSIONS.items())
    ),
}


def example_pull(stage):
    """The README's PR, as the bot has it once its CI has run."""
    repo = stage.github.create_repo("readme/widgets", FILES | {".github/workflows/ci.yml": WORKFLOW})

    def run_ci(where, log):
        where.run_job("test (gfx942)", log, "failure" if "FAILED" in log else "success")
        stage.settle()

    run_ci(repo, gtest_log("Rope.Rotate"))
    run_ci(repo, gtest_log())
    asking = repo.open_pull({"usage.md": "# Usage\n"})
    run_ci(asking, gtest_log("Rope.Rotate"))
    asking.comment("/disable gfx942")
    stage.settle()
    pull = repo.pulls[-1]
    run_ci(pull, gtest_log(without=["Rope.Rotate"]))

    patch = pull.patch()
    text = f"**{pull.title}**\n\n{pull.body}\n\n```diff\n{patch[patch.index('--- a/') :]}```\n"
    # Markers are hidden on GitHub too. Addresses, commits and dates differ from run to run.
    text = re.sub(r"<!--.*?-->\n?", "", text)
    text = re.sub(rf"\[([^][]*)\]\({re.escape(stage.github.url)}[^)]*\)", r"\1", text)
    text = text.replace(f"{stage.github.url}/{repo.full_name}", "https://github.example.com/acme/widgets")
    text = text.replace(pull.head_sha[:7], "3372e48")
    text = re.sub(r"\d{4}-\d\d-\d\d", "2026-01-05", re.sub(r"\n{3,}", "\n\n", text))
    return re.sub(r"(?m) +$", "", textwrap.indent(text, "> ", lambda _: True))


def parts(stage):
    return TABLES | {"pull": example_pull(stage)}


def current(made):
    """Each file with what it should hold."""
    region = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    pages = {page: region.sub(lambda found: found[1] + made[found[2]] + found[3], page.read_text()) for page in PAGES}
    return pages | {ROOT / "docs/disablebot.schema.json": json.dumps(Config.model_json_schema(), indent=2) + "\n"}


if __name__ == "__main__":
    logs.configure("warning")
    with tempfile.TemporaryDirectory() as scratch, Stage(Path(scratch), dashboard=False) as stage:
        for path, text in current(parts(stage)).items():
            path.write_text(text)
