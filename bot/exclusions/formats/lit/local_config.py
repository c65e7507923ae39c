"""The tests that a `lit.local.cfg` or a `lit.cfg.py` leaves out, with `config.excludes` or `config.unsupported`."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery import lit as suites
from bot.exclusions.formats.lit import excludes
from bot.exclusions.formats.lit.excludes import Config, Holder
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, Relevance, ResolvedTest, cannot_split, messages
from bot.exclusions.model import Effect
from bot.exclusions.syntax import python
from bot.exclusions.syntax.listing import Listing
from bot.exclusions.syntax.text import Note, SourceText
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.testnames import Framework

_ID = "lit-local-excludes"
_CONFIGS = ("lit.local.cfg", "lit.local.cfg.py", "lit.cfg", "lit.cfg.py")
_MAX_SAMPLE = 20  # files that are read to learn whether an excluded folder holds tests

_message = messages("lit")


@dataclass(frozen=True, kw_only=True)
class Excluded(Entry):
    config: Config
    node: ast.stmt | excludes.Literal
    index: int = 0


def _config(workspace: Workspace, path: str) -> Config | None:
    return workspace.parsed(excludes.read, path) if path.rpartition("/")[2] in _CONFIGS else None


def _configs_above(workspace: Workspace, test: str) -> list[str]:
    """The configs whose excludes reach the test, the nearest first."""
    root, found = suites.root_of(workspace, test) or "", []
    above = [path for path in workspace.select(*_CONFIGS) if path.startswith(root) and test.startswith(folder_of(path))]
    for source in workspace.sources(sorted(above, key=lambda path: -len(folder_of(path)))):
        found.append(source.path)
        if "excludes" in source.text and (config := _config(workspace, source.path)) and config.forgets_inherited:
            break
    return found


def _by_name(workspace: Workspace, folder: str) -> dict[str, list[str]]:
    """The files below a folder, under their own name and that of each folder in between."""
    found: dict[str, list[str]] = {}
    for path in workspace.learned(suites.candidates):
        for part in path.removeprefix(folder).split("/") if path.startswith(folder) else ():
            found.setdefault(part, []).append(path)
    return found


def _excluded_by(workspace: Workspace, config: str, name: str) -> list[str]:
    """The tests, and the patterns for folders of tests, that a name excludes. lit compares it at every depth."""
    folder = folder_of(config)
    sources = workspace.sources(workspace.learned(_by_name, folder).get(name, [])[:_MAX_SAMPLE])
    tests = [own.path for own in sources if suites.is_test(workspace, own)]
    reached = (test for test in tests if config in workspace.learned(_configs_above, test))
    ends = ((test, f"/{test}".find(f"/{name}/", len(folder))) for test in reached)
    return list(dict.fromkeys(test if at < 0 else f"{test[:at]}{name}/*" for test, at in ends))


def _note(source: SourceText, node: ast.stmt | excludes.Literal, index: int = 0, name: str = "") -> Note:
    if not isinstance(node, ast.stmt):
        return _listing(source, node).note(index, name)
    start, end = python.span(source, node)
    return Note.read(source.rest_of_line(end).strip() or source.words(source.comments_above(start)))


def _is_editable(source: SourceText, holder: Holder) -> bool:
    """A tuple may lack its brackets, and needs a comma once it has one item."""
    return isinstance(holder.node, ast.List | ast.Set) or (
        isinstance(holder.node, ast.Expr) and source.starts_line(python.span(source, holder.node)[0])
    )


def _with(source: SourceText, holder: Holder, name: str, note: str) -> dict[str, str]:
    quote = source.text[python.span(source, holder.items[-1])[1] - 1] if holder.items else '"'
    text = f"'{name}'" if quote == "'" else f'"{name}"'
    if not isinstance(holder.node, ast.Expr):
        return {source.path: source.spliced(*_listing(source, holder.node).add(text, note, name))}
    start, end = python.span(source, holder.node)
    statement = f"{source.text[start : source.text.index('(', start)]}({text})"
    lines = [source.indent(start) + line for line in ([f"# {note}", statement] if note else [statement])]
    return {source.path: source.spliced(source.lines_after(end, lines))}


class LocalConfig(Mechanism[Excluded]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            paths = [path for test in subject.files(Framework.LIT) for path in workspace.learned(_configs_above, test)]
        else:
            paths = [path for path in workspace.select(*_CONFIGS) if not is_vendored(path)]
        return workspace.search(["excludes", "config.unsupported"], paths)

    def read(self, workspace: Workspace, path: str) -> Iterator[Excluded]:
        if not (config := _config(workspace, path)):
            return
        entry = partial(Excluded, mechanism=_ID, file=path, config=config)
        for holder in config.excludes:
            for at, item in enumerate(holder.items):
                name = python.string(item) or ""
                for test in workspace.learned(_excluded_by, path, name) if holder.where else ():
                    yield entry(
                        test=test,
                        where=holder.where,
                        line=item.lineno,
                        note=_note(config.source, holder.node, at, name),
                        matching=Matching.GLOB if test.endswith("/*") else Matching.EXACT,
                        effect=Effect.REQUIREMENT if holder.is_requirement else Effect.SKIP,
                        what="config.excludes",
                        node=holder.node,
                        index=at,
                    )
        for statement, where, is_requirement in config.unsupported:
            # A condition that names no platform is about a tool or a library that the tests need.
            if where.certain:
                yield entry(
                    test=f"{folder_of(path)}*",
                    where=Truth.on(where.certain),
                    line=statement.lineno,
                    note=_note(config.source, statement),
                    matching=Matching.GLOB,
                    effect=Effect.REQUIREMENT if is_requirement else Effect.SKIP,
                    what="config.unsupported",
                    node=statement,
                )

    def covers(self, workspace: Workspace, entry: Excluded, subject: ResolvedTest) -> bool:
        tests = subject.files(Framework.LIT)
        return self.owns(entry, subject) or any(entry.matching.matches(entry.test, test) for test in tests)

    def owns(self, entry: Excluded, subject: ResolvedTest) -> bool:
        is_that_pattern = subject.is_pattern and f"/{entry.test}".endswith("/" + subject.name.rpartition(" :: ")[2])
        return is_that_pattern or entry.test in subject.files(Framework.LIT)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        for test in () if goal.subject.is_pattern else goal.subject.files(Framework.LIT):
            name = test.rpartition("/")[2]
            for path in self.files(workspace, goal.subject) if re.fullmatch(r"[\w.+-]+", name) else ():
                config = _config(workspace, path)
                if config and workspace.learned(_excluded_by, path, name) == [test]:
                    yield from _candidates(workspace, config, test, goal)

    def remove(self, workspace: Workspace, entry: Excluded, goal: Goal) -> Candidate:
        source, node, name = entry.config.source, entry.node, entry.test.removesuffix("/*").rpartition("/")[2]
        if isinstance(node, ast.stmt):
            text = entry.config.without(node)
        elif len(node.elts) == 1 and not isinstance(node, ast.List):
            text = source.spliced((*python.span(source, node), "set()" if isinstance(node, ast.Set) else "()"))
        elif isinstance(node, ast.Tuple):
            text = source.spliced((*python.span(source, node), _tuple_without(source, node, entry.index)))
        else:
            text = source.spliced(*_listing(source, node).remove(entry.index, name))
        if text is None or not entry.where <= goal.platforms:
            raise cannot_split(entry, goal)
        how = _message("exclude_removed", name=name, what=entry.what)
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how)


def _listing(source: SourceText, node: ast.List | ast.Set | ast.Tuple) -> Listing:
    return Listing(python.brackets(source, node), may_be_blank=False)


def _tuple_without(source: SourceText, node: ast.Tuple, index: int) -> str:
    kept = [source.text[slice(*python.span(source, item))] for at, item in enumerate(node.elts) if at != index]
    return f"({', '.join(kept)}{'' if kept[1:] else ','})"


def _candidates(workspace: Workspace, config: Config, test: str, goal: Goal) -> Iterator[Candidate]:
    """The lists for exactly the asked platforms, where lists are used at least as much as `UNSUPPORTED` lines."""
    source, name = config.source, test.rpartition("/")[2]
    beside = [path for path in workspace.learned(suites.candidates) if folder_of(path) == folder_of(test)]
    marked = len(workspace.search(["UNSUPPORTED:"], beside))
    for holder in (own for own in reversed(config.excludes) if not own.is_requirement):
        names = (python.string(item) or "" for item in holder.items)
        held = [own for one in names for own in workspace.learned(_excluded_by, source.path, one) if "*" not in own]
        is_waiting = not holder.items and "local" in source.path.rpartition("/")[2]
        is_custom = bool(held or is_waiting) and len(held) >= marked
        where = own_words.named(holder.where, workspace.own_words)
        if (goal.steered or (is_custom and where <= goal.platforms)) and _is_editable(source, holder):
            apply = partial(_with, source, holder, name, str(goal.note))
            relevance = Relevance(kept_for_these_jobs=True, shared_folders=source.path.count("/"))
            how = _message("excluded", name=name)
            yield Candidate(_ID, source.path, where, apply, how, relevance=relevance, size=len(held))


MECHANISM = LocalConfig()
