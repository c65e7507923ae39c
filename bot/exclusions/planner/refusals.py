"""The refusals for a test that cannot be found or cannot be disabled. Each shows where to go on by hand."""

import re
from collections.abc import Iterator

from bot.exclusions.job_inputs import elsewhere
from bot.exclusions.mechanism import Goal, PlanRefused, ResolvedTest, message
from bot.exclusions.model import Choice, RefusalKind
from bot.exclusions.planner.builder import require_readable_mentions, unreadable
from bot.exclusions.planner.candidates import Collected
from bot.exclusions.workspace import Workspace, is_vendored
from bot.testnames import Shape, shape
from bot.wording import Message

MAX_CITED = 2  # lists that a refusal names
MAX_MENTIONS = 3
MAX_SEARCHED = 5000  # files, because a server has to download them

_TEXT = ("*.py", "*.c", "*.c[cu]", "*.cpp", "*.cxx", "*.hip", "*.h", "*.hpp", "*.txt", "*.cmake", "*.sh", "*.y*ml")
_MORE_TEXT = ("*.json", "*.toml", "*.cfg", "*.rs", "*.jl", "*.java", "*.go", "BUILD*", "Makefile", "meson.build")
_TRIED = {
    Shape.LABEL: ("Bazel target",),
    Shape.FUNCTION: ("Python test", "CTest test"),
    Shape.CASE: ("googletest case", "Python test", "CTest test"),
    Shape.PATH: ("lit test", "Python file", "CTest test"),
    Shape.FILE: ("lit test", "Python file", "CTest test"),
    Shape.WORD: ("CTest test", "Bazel target", "Catch2 case", "Python test"),
}


def _parts(name: str) -> Iterator[str]:
    """The name, then its words from the most telling one, and then the longest word with less and less of its end."""
    yield name
    words = [word for word in re.findall(r"[\w-]{4,}", name.partition("[")[0]) if word not in ("test", "tests")]
    yield from (word for word in words[-1:] if len(word) > 8)
    yield from sorted(words, key=len)[::-1][:3]
    longest = max(words, key=len, default="")
    yield from [longest[: cut.start()] for cut in re.finditer("_", longest) if cut.start() >= 8][::-1][:3]


def mentions(workspace: Workspace, name: str) -> Message:
    """Where the name, or else the most telling part of it, is written in the repository."""
    paths = [path for path in workspace.select(*_TEXT, *_MORE_TEXT) if not is_vendored(path)]
    paths = sorted(paths, key=lambda path: "test" not in path.lower())[:MAX_SEARCHED]
    for part in dict.fromkeys(_parts(name)):
        whole = re.compile(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])")
        sources = workspace.sources(workspace.search([part], paths)[:100])
        found = [f"{own.path}:{own.line(at.start())}" for own in sources if (at := whole.search(own.text))]
        if found:
            return message("mentions", part=part, is_whole=part == name, places=found, most=MAX_MENTIONS)
    return message("no_mention")


def not_found(workspace: Workspace, subject: ResolvedTest) -> PlanRefused:
    # Only the start of the name is looked for, because a generated name has a suffix that its file lacks.
    require_readable_mentions(workspace, subject.name.rpartition(":")[2][:12])
    if workspace.has(subject.name):
        return PlanRefused(RefusalKind.NOT_FOUND, message("whole_file", file=subject.name))
    seen = mentions(workspace, subject.name)
    if subject.test.really_ran:
        return PlanRefused(RefusalKind.NOT_FOUND, message("defined_elsewhere", test=subject.name, mentions=seen))
    choices = [Choice(subject.test.container)] if subject.test.container else []
    words = message("not_found", test=subject.name, tried=_TRIED[shape(subject.name)], mentions=seen)
    return PlanRefused(RefusalKind.NOT_FOUND, words, *choices)


def no_edit(workspace: Workspace, goal: Goal, collected: Collected | None = None) -> PlanRefused:
    subject, files = goal.subject, goal.request.files
    if not subject.definitions and (not files or workspace.unreadable):
        return not_found(workspace, subject)
    if problem := next(iter(workspace.unreadable.values()), None):
        return unreadable(problem)
    places = [
        f"{found.file}:{source.line(found.name_span[0])}" if found.name_span else found.file
        for found in subject.definitions
        if (source := workspace.source(found.file))
    ]
    # A rule can only describe a list or a guard that is there, so it is offered when one was passed over.
    may_use_rule = bool(files or (collected and any(not own.is_about_job for own in collected.rejections)))
    facts = {"files": files, "definitions": list(dict.fromkeys(places)), "may_use_rule": may_use_rule}
    return PlanRefused(RefusalKind.UNSUPPORTED, message("no_way", test=subject.name, platforms=goal.platforms, **facts))


def with_rejections(workspace: Workspace, goal: Goal, refused: PlanRefused, collected: Collected) -> PlanRefused:
    """The refusal, followed by the lists that the job does not obey and by where its own list may be kept."""
    in_name = set(re.findall(r"[\w-]+", goal.job.name.lower() if goal.job else ""))
    likeliest = sorted(
        collected.rejections,
        key=lambda own: (len(in_name & {*re.split("[/.]", own.file.lower())}), own.relevance),
        reverse=True,
    )
    ignored = {own.file: own.because for own in likeliest if own.is_about_job}
    hints = elsewhere.hints(workspace, goal.job) if goal.job else []
    if not ignored and not hints:
        return refused
    refusal = refused.refusal
    words = message("with_rejections", refusal=refusal.message, ignored=list(ignored.items())[:MAX_CITED], hints=hints)
    return PlanRefused(refusal.why, words, *refusal.choices)
