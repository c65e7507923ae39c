"""Scripts that run one test file on each line, in which a line that is commented out disables its file."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.shell_guards import guard_at
from bot.exclusions.conditions.terms import Terms
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.shell.arrays import SCRIPTS
from bot.exclusions.formats.shell.blocks import is_alone_in_block
from bot.exclusions.lists.mechanism import ListMechanism
from bot.exclusions.lists.model import Item, NameList, Slot, reach_of
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference
from bot.exclusions.syntax.brackets import comment_above, named_note, without_comment_above
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.syntax.trees import parse
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import ALL, PlatformSet, mentioned_in

MIN_FILES = 3

_RUNNER = r"python[\d.]*|pytest|torchrun|mpirun|bash|\$\{?\w*(?i:python|pytest)\w*\}?|\w*run_\w+"
_RUN = re.compile(
    rf"(?m)^[ \t\ufeff]*(?P<mark>#+ ?)?[ \t]*(?P<command>(?:\w+=\S* +)*(?:{_RUNNER})(?: +[^\s;&|#<>]+){{0,12}}? +"
    r"""["']?(?:\$\{?\w+\}?"?/|\./)?(?P<file>(?:[\w.-]+/)*(?:test_[\w-]+|[\w-]+_test)\.(?:py|sh))["']?"""
    r"(?: +[^\s;&|#<>\\]+)*)[ \t]*(?:#.*)?\r?$"
)


class _Line(NamedTuple):
    file: str
    match: re.Match[str]
    where: Truth

    @property
    def is_off(self) -> bool:
        return bool(self.match["mark"])


def _search(workspace: Workspace) -> list[str]:
    found = workspace.sources(workspace.search(["test_", "_test."], workspace.select(*SCRIPTS)))
    return [source.path for source in found if len({run["file"] for run in _RUN.finditer(source.text)}) >= MIN_FILES]


def _resolved(workspace: Workspace, script: str, file: str) -> str:
    """The file that a path means, from the script's folder or one above it. It is empty if there is none."""
    folders = [script[: found.end()] for found in re.finditer("/", script)][::-1]
    return next(filter(workspace.has, (folder + file for folder in (*folders, ""))), "")


def _comment_out(source: SourceText, lines: list[_Line], entry: str, note: str) -> str | None:
    starts = [line.match.start("command") for line in lines]
    text = source.spliced(*comment_above(source, starts[0], entry, note), *((start, start, "# ") for start in starts))
    now = SourceText(source.path, text)
    ours = (run for run in _RUN.finditer(text) if run["mark"] and run["file"] == lines[0].match["file"])
    return None if any(is_alone_in_block(now, *run.span("command")) for run in ours) else text


def _put_back(source: SourceText, line: _Line) -> str:
    mark = line.match.start("mark")
    return source.spliced(*without_comment_above(source, mark, line.file), (mark, line.match.end("mark"), ""))


def _read(workspace: Workspace, source: SourceText) -> list[NameList]:
    path = source.path
    runs = [
        run
        for run in _RUN.finditer(source.text)
        if not source.text[: run.start()].rstrip("\r\n").endswith(("\\", "&&", "|"))
    ]
    files = {run: file for run in runs if (file := _resolved(workspace, path, run["file"]))}
    if len({*files.values()}) < MIN_FILES or all(run["mark"] for run in files):
        return []
    root, reach = parse(source, "bash"), reach_of(workspace, path)
    above, _, folder = folder_of(path).rstrip("/").rpartition("/")
    # Beside `test/run.sh`, the script `test/quartz/run.sh` is for some machines only.
    is_variant = folder and workspace.has(f"{above}/{path.rpartition('/')[2]}".lstrip("/")) and above
    own = mentioned_in(folder)
    reach = reach & (Truth.unknown(folder) if is_variant and own == ALL else Truth.on([own])) or reach
    lines = [
        _Line(file, run, reach & evaluate(guard_at(source, root, run.start("command")), Terms()))
        for run, file in files.items()
    ]
    running = {line.file for line in lines if not line.is_off}
    items = [
        Item(line.file, line.where, at, named_note(source, at, line.file), partial(_put_back, source, line))
        for line in lines
        if line.is_off
        and not any(other.file == line.file and other.where & line.where for other in lines if not other.is_off)
        for at in [line.match.start("mark")]
    ]

    def slots(asked: PlatformSet, name: str) -> Iterator[Slot]:
        own = [line for line in lines if line.file == name and not line.is_off and line.where & asked]
        # A line that is not understood may run the file too.
        mentions = re.findall(rf"(?m)^[^#\n]*(?<![\w-]){re.escape(name.rpartition('/')[2])}", source.text)
        alike = [run for run in runs if not run["mark"] and f"/{run['file']}".endswith(f"/{name.rpartition('/')[2]}")]
        if own and len(mentions) <= len(alike):
            yield Slot(Truth.union(line.where for line in own), partial(_comment_out, source, own))
        # Offering a line that is off already lets the planner report it as a duplicate.
        yield from (Slot(item.where, lambda *_: None) for item in items if item.text == name)

    known = frozenset(running | {item.text for item in items})
    preference = Preference.CUSTOM if items else Preference.FALLBACK
    return [
        NameList(
            source,
            "",
            "script-line",
            Matching.EXACT,
            reach,
            items,
            slots,
            preference,
            known=known,
            action="commented_out",
        )
    ]


MECHANISM = ListMechanism(("script-line",), "shell", SCRIPTS, _search, _read)
