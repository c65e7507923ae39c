"""Lines that may keep a test from running in a way that no format reads. An enable points at them."""

import re
from collections.abc import Iterator, Sequence

from bot.exclusions.conditions.terms import words_of
from bot.exclusions.mechanism import Entry, ResolvedTest
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.platforms import ALL, Platform, PlatformSet, mentioned_in
from bot.testnames import Framework

MAX_FILES = 3000
MAX_LINE = 2000  # characters

_SETTINGS = ("*.sh", "*.bash", "*.y*ml", "*.groovy", "Jenkinsfile*", "*.ps1", "*.bat", "*.xml", "*.toml", "*.ini")
_MORE_SETTINGS = ("*.cfg", "*.cmake", "CMakeLists.txt", "Makefile", "conftest.py", "*.bzl")
_LEAVES_OUT = re.compile(
    r"(?i)exclu[ds]|skip|disabl|deselect|ignore|(black|block|deny)_?list|known_?fail|xfail|\bnot |no_?test"
    r"|(?-i:\s-E\s|filter.{0,3}=.{0,3}-|\s-tce\b)"
)
_STOPS = re.compile(r"(?i)skip|disabl|exclude|xfail|(?-i:_GUARD\b|& ?~)")
_COMMENT = re.compile(r"\s*(//|#(?!\s*(if|el))|/?\*)")


def _is_about(text: str, asked: PlatformSet) -> bool:
    """True if the text may name one of the platforms. A bound such as `ARCH_GUARD(8, 0)` may be about any GPU."""
    words = words_of(text)
    named = mentioned_in(" ".join(words))
    is_bound = bool({"arch", "capability"} & {*words}) and not {"less", "least"} & {*words}

    def fits(platform: Platform) -> bool:
        is_named = any("".join(words_of(own)) in "".join(words) for own in platform.features)
        return is_named or (platform.gpu != platform.vendor and is_bound) or (named != ALL and named.covers(platform))

    return any(fits(platform) or (platform == ALL and named != ALL) for platform in asked)


def _lines(source: SourceText, first: int, last: int) -> Iterator[tuple[int, str, str]]:
    """Each line of code in a range, with its number, and joined to the line that it is indented under."""
    openers: list[tuple[int, str]] = []
    for number, line in enumerate(source.text.split("\n")[first - 1 : last], first):
        if line.strip("{ \t\r") and not _COMMENT.match(line):
            depth = len(line) - len(line.lstrip(" \t-"))
            openers = [*(own for own in openers if own[0] < depth), (depth, line[:MAX_LINE])]
            yield number, line[:MAX_LINE], " ".join(text for _, text in openers[-2:])


def _in_definition(workspace: Workspace, subject: ResolvedTest, asked: PlatformSet) -> Iterator[tuple[str, int]]:
    for found in subject.definitions:
        if found.name_span and found.body_span and (source := workspace.source(found.file)):
            for number, line, context in _lines(
                source, source.line(found.name_span[0]), source.line(found.body_span[1])
            ):
                # Which instances a condition picks is seldom known, so any skip may be the one.
                is_instance = ALL in asked and bool(re.search(r"/\d|\[.*\]$|_\d+_", subject.name))
                if _STOPS.search(line) and (is_instance or _is_about(context, asked)):
                    yield found.file, number


def _in_settings(workspace: Workspace, subject: ResolvedTest, asked: PlatformSet) -> Iterator[tuple[str, int]]:
    word = subject.name.partition("[")[0].rpartition("::")[2]
    whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
    paths = [path for path in workspace.select(*_SETTINGS, *_MORE_SETTINGS) if not is_vendored(path)][:MAX_FILES]
    for source in workspace.sources(workspace.search([word], paths)):
        for number, line, context in _lines(source, 1, len(source.line_starts)):
            is_there = whole.search(line) and asked & [mentioned_in(f"{source.path} {context}")]
            if is_there and _LEAVES_OUT.search(whole.sub("", f"{source.path} {context}")):
                yield source.path, number


def _in_build(workspace: Workspace, subject: ResolvedTest) -> Iterator[tuple[str, int]]:
    """The comments that name the test's source in the CMake files above it, if no live line does."""
    for file in subject.files(Framework.GTEST, Framework.CATCH2):
        above = [path for path in workspace.select("CMakeLists.txt") if file.startswith(folder_of(path))]
        name = re.compile(rf"(?m)^(.*?)(?<![\w.-]){re.escape(file.rpartition('/')[2])}\b")
        found = [(source, own) for source in workspace.sources(above) for own in name.finditer(source.text)]
        if all("#" in own[1] for _, own in found):
            yield from ((source.path, source.line(own.start())) for source, own in found)


def _in_script(workspace: Workspace, subject: ResolvedTest) -> Iterator[tuple[str, int]]:
    """An `exit 0` outside any condition, in the shell script that a CTest test runs and before its end."""
    for found in (own for own in subject.definitions if own.id.framework is Framework.CTEST):
        source = workspace.source(found.file)
        names = (
            re.findall(r"[\w.-]+\.(?:ba)?sh\b", source.text[slice(*found.body_span)])
            if source and found.body_span
            else []
        )
        for script in workspace.sources([folder_of(found.file) + name for name in names]):
            if early := re.search(r"(?m)^exit(?: 0| 77)?\s*$(?=\s*\S)", script.text):
                yield script.path, script.line(early.start())


def places(workspace: Workspace, subject: ResolvedTest, asked: PlatformSet, known: Sequence[Entry]) -> list[str]:
    """The lines, as `file:line`, outside the files in which a format has read an entry for the test."""
    if subject.is_pattern:
        return []
    found = (
        *_in_definition(workspace, subject, asked),
        *_in_settings(workspace, subject, asked),
        *_in_build(workspace, subject),
        *_in_script(workspace, subject),
    )
    return [f"{file}:{line}" for file, line in dict.fromkeys(found) if all(entry.file != file for entry in known)]
