"""A test that a platform's CI does not run, because it runs only its own label, as in `ctest -L cuda`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery.cmake_project import is_cmake
from bot.exclusions.discovery.cmake_reading.folder import Folder, list_file_of, read_folder
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.formats.cmake import ci_labels
from bot.exclusions.formats.cmake.disabled_property import after_registration, names_in
from bot.exclusions.formats.cmake.wrappers import value_meaning
from bot.exclusions.job_inputs.evidence import Finding
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, Preference, Relevance, ResolvedTest, messages
from bot.exclusions.model import Evidence
from bot.exclusions.syntax import cmake as script
from bot.exclusions.syntax.cmake import Command
from bot.exclusions.workspace import Workspace
from bot.platforms import mentioned_in
from bot.testnames import Framework

_ID = "ctest-label"

_message = messages("cmake")


@dataclass(frozen=True, kw_only=True)
class Unlabelled(Entry):
    label: str
    folder: Folder
    holder: Command  # the last command that lists the label's tests


def _selected(workspace: Workspace) -> dict[str, Truth]:
    """The labels that name a platform, where no script of that platform runs ctest without them."""
    runs, found = workspace.learned(ci_labels.runs), {}
    for label in dict.fromkeys(run.selects[0] for run in runs if len(run.selects) == 1):
        where = own_words.named(value_meaning(label), workspace.own_words)
        own = (run for run in runs if label in run.file.lower() or where.certain.covers(mentioned_in(run.file)))
        if where.is_certain and all(run.selects == (label,) for run in own):
            found[label] = where
    return found


def _lists(folder: Folder, path: str, label: str) -> list[Command]:
    """The commands in the file that do nothing but give the label to the tests that they name."""
    sites = dict.fromkeys(own.site for own in folder.settings if own.site.source.path == path)
    return [site for site in sites if names_in(site) and site.values[names_in(site).stop + 1 :] == ["LABELS", label]]


def _cut(command: Command, name: str) -> dict[str, str]:
    return {command.source.path: command.source.spliced(*command.brackets.remove(command.values.index(name)))}


class SelectedLabels(Mechanism[Unlabelled]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        # Most tests without such a label were never meant for that platform, so only a named test is looked at.
        return subject.files(Framework.CTEST) if subject else ()

    def read(self, workspace: Workspace, path: str) -> Iterator[Unlabelled]:
        source = workspace.source(path) if is_cmake(path) else None
        for label, where in workspace.learned(_selected).items() if source and "LABELS" in source.text else ():
            folder = read_folder(workspace, list_file_of(workspace, path))
            labels, holders = ci_labels.labels(folder), _lists(folder, path, label)
            names = dict.fromkeys(own.name for own in folder.tests if own.site.source.path == path)
            for name in names if holders else ():
                # `-L` takes a regex, which any part of a label may match.
                if HOLE not in name and not any(label in own or HOLE in own for own in labels.get(name, ())):
                    yield Unlabelled(
                        test=name,
                        where=where,
                        mechanism=_ID,
                        file=path,
                        line=holders[-1].source.line(holders[-1].start),
                        what=f"no label {label}",
                        is_intended=True,
                        per_job=True,
                        label=label,
                        folder=folder,
                        holder=holders[-1],
                    )

    def finding(self, workspace: Workspace, entry: Unlabelled, goal: Goal) -> Finding:
        return ci_labels.obeyed(workspace, entry.label, goal, selects=True)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        name = goal.subject.name
        for path in workspace.search(
            ["LABELS"], [] if goal.subject.is_pattern else [*self.files(workspace, goal.subject)]
        ):
            for label, where in workspace.learned(_selected).items():
                folder = read_folder(workspace, list_file_of(workspace, path))
                own = ci_labels.labels(folder).get(name, {})
                givers = list({setting.site for other in own if label in other for setting in own[other]})
                found = ci_labels.obeyed(workspace, label, goal, selects=True)
                if (
                    len(givers) != 1
                    or givers[0] not in _lists(folder, path, label)
                    or found.evidence <= Evidence.UNKNOWN
                ):
                    continue
                listed = [givers[0].values[at] for at in names_in(givers[0]) if givers[0].values[at] != "APPEND"]
                if listed.count(name) == 1 and listed[1:]:
                    yield Candidate(
                        _ID,
                        path,
                        where,
                        partial(_cut, givers[0], name),
                        _message("label_taken", test=name, label=label),
                        preference=Preference.CUSTOM
                        if found.is_confirmed and where <= goal.platforms
                        else Preference.FALLBACK,
                        relevance=Relevance(holds_such_tests=True),
                        finding=found,
                        per_job=True,
                    )

    def remove(self, workspace: Workspace, entry: Unlabelled, goal: Goal) -> Candidate:
        name, holder, folder = entry.test, entry.holder, entry.folder
        sites = list(
            dict.fromkeys(own.site for own in folder.tests if own.name == name and own.site.source is holder.source)
        )
        resets = [own.site for own in folder.settings if (own.test, own.key, own.appends) == (name, "LABELS", False)]
        # Naming a test that does not exist stops CMake, so only a test that is sure to exist joins the others.
        exists = any(site.name == "add_test" and {*site.blocks} <= {*holder.blocks} for site in sites)
        is_last = all(other.start < holder.start for other in (*sites, *resets))
        if exists and is_last and "APPEND" in holder.values and (word := script.word(name)):
            last = max(at for at in names_in(holder) if holder.values[at] != "APPEND")
            source, (start, end) = holder.source, holder.spans[last]
            is_alone = source.starts_line(start) and source.rest_of_line(end).lstrip()[:1] in ("", "#")
            splice = source.lines_after(end, [source.indent(start) + word]) if is_alone else (end, end, f" {word}")
            texts = {entry.file: source.spliced(splice)}
        else:
            statement = f"set_property(TEST {{}} APPEND PROPERTY LABELS {entry.label})"
            texts = after_registration(sites, resets, name, statement, "", "")
        how = _message("label_given", test=name, label=entry.label)
        return Candidate(_ID, entry.file, entry.where, texts.copy, how, per_job=True)


MECHANISM = SelectedLabels()
