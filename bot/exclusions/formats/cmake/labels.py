"""CTest labels that CI leaves out, as in `ctest -LE broken` or `ctest -LE windows_fail`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.terms import platforms_of_value
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.discovery.cmake_project import is_cmake
from bot.exclusions.discovery.cmake_reading.folder import Setting, list_file_of, read_folder
from bot.exclusions.discovery.cmake_reading.names import registered_as
from bot.exclusions.discovery.cmake_reading.values import HOLE
from bot.exclusions.formats.cmake import ci_labels
from bot.exclusions.formats.cmake.disabled_property import after_registration, names_in
from bot.exclusions.formats.cmake.guards import guards
from bot.exclusions.job_inputs.evidence import Finding
from bot.exclusions.mechanism import Candidate, Entry, Goal, Mechanism, ResolvedTest, cannot_split, messages
from bot.exclusions.model import Evidence
from bot.exclusions.syntax.text import Splice
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL
from bot.testnames import Framework

_ID = "ctest-label"
_BAD = re.compile(
    r"(?i)(known[_-]?)?(x?fail(s|ing|ures?)?|broken|flaky|disabled?|skip|unstable|quarantined?)|^no(?=[_-])"
)

_message = messages("cmake")


@dataclass(frozen=True, kw_only=True)
class Label(Entry):
    setting: Setting
    is_shared: bool  # its command labels other tests too


def _meanings(workspace: Workspace) -> dict[str, Truth]:
    """The left-out labels that mark a test as bad, and where. A label such as `long` only splits tests between jobs."""
    runs, found = workspace.learned(ci_labels.runs), {}
    for label in dict.fromkeys(label for run in runs for label in run.excludes if _BAD.search(label)):
        rest = re.sub(r"^[_-]*(on[_-])?|[_-]+$", "", _BAD.sub("", label))
        known = Truth.on(platforms_of_value("windows" if rest == "win" else rest)) if rest else ALWAYS
        if known or not label.lower().startswith("no"):
            found[label] = own_words.named(known or Truth.unknown(rest), workspace.own_words)
    return found


def _without(entry: Label) -> list[Splice]:
    """The splices that take the label from this test alone, or none."""
    command, label = entry.setting.site, entry.what
    names, values = names_in(command), command.values
    if names and entry.test in values[: names.stop] and values[names.stop + 1 :] == ["LABELS", label]:
        is_last = sum(values[at] != "APPEND" for at in names) == 1
        return [command.removal()] if is_last else command.brackets.remove(values.index(entry.test))
    places = [at for at, value in enumerate(values) if label in value.split(";")]
    if entry.is_shared or len(places) != 1:
        return []
    at, others = places[0], [own for own in values[places[0]].split(";") if own != label]
    if others or (names and command.name == "set_tests_properties"):
        return [(*command.spans[at], '"' + ";".join(others) + '"')] if '"' not in command.values[at] else []
    if names or values[at - 1] != "LABELS" or not all(map(str.isupper, values[at + 1 : at + 2])):
        return command.brackets.remove(at)
    spans = (*command.spans[: at - 1], (command.spans[at - 1][0], command.spans[at][1]), *command.spans[at + 1 :])
    return replace(command.brackets, spans=spans).remove(at - 1)


class Labels(Mechanism[Label]):
    ids = (_ID,)

    def files(self, workspace: Workspace, subject: ResolvedTest | None) -> Iterable[str]:
        if subject:
            return subject.files(Framework.CTEST)
        paths = workspace.learned(ci_labels.labelled_files)
        return workspace.search(labels, paths) if paths and (labels := workspace.learned(_meanings)) else ()

    def read(self, workspace: Workspace, path: str) -> Iterator[Label]:
        source = workspace.source(path) if is_cmake(path) else None
        meanings = workspace.learned(_meanings) if source and "LABELS" in source.text else {}
        if not source or not any(label in source.text for label in meanings):
            return
        folder = read_folder(workspace, list_file_of(workspace, path))
        every = [
            (label, setting)
            for own in ci_labels.labels(folder).values()
            for label in own.keys() & meanings.keys()
            for setting in {setting.site: setting for setting in own[label]}.values()
            if setting.site.source.path == path and HOLE not in setting.test
        ]
        for label, setting in sorted(every, key=lambda pair: (pair[1].site.start, pair[0])):
            shared = {block for test in folder.tests if test.name == setting.test for block in test.site.blocks}
            inside = guards(workspace, path).inside([own for own in setting.site.blocks if own not in shared])
            yield Label(
                test=setting.test,
                where=meanings[label] & inside,
                mechanism=_ID,
                file=path,
                line=source.line(setting.site.start),
                note=setting.site.note,
                what=label,
                per_job=True,
                setting=setting,
                is_shared=any(own.site is setting.site and own.test != setting.test for _, own in every),
            )

    def finding(self, workspace: Workspace, entry: Label, goal: Goal) -> Finding:
        return ci_labels.obeyed(workspace, entry.what, goal, selects=False)

    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate]:
        name = goal.subject.name
        for path in () if goal.subject.is_pattern else self.files(workspace, goal.subject):
            if not (meanings := workspace.learned(_meanings)):
                return
            list_file = list_file_of(workspace, path)
            sites = list(dict.fromkeys(test.site for test in registered_as(workspace, name, [list_file])))
            settings = read_folder(workspace, list_file).settings
            resets = [own.site for own in settings if (own.test, own.key, own.appends) == (name, "LABELS", False)]
            if not sites or any(command.source.path != path for command in (*sites, *resets)):
                continue
            for label, where in meanings.items():
                found = ci_labels.obeyed(workspace, label, goal, selects=False)
                # A wider label would be a poor choice beside the DISABLED property, which any guard can narrow.
                is_apt = where <= goal.platforms and (ALL not in goal.platforms or where == ALWAYS)
                if is_apt and found.evidence > Evidence.UNKNOWN:
                    statement = f"set_property(TEST {{}} APPEND PROPERTY LABELS {label})"
                    apply = partial(after_registration, sites, resets, name, statement, "", str(goal.note))
                    how = _message("label_added", test=name, label=label)
                    yield Candidate(_ID, path, where, apply, how, finding=found, per_job=True)

    def remove(self, workspace: Workspace, entry: Label, goal: Goal) -> Candidate:
        if not (splices := _without(entry)):
            raise cannot_split(entry, goal)
        text, how = (
            entry.setting.site.source.spliced(*splices),
            _message("label_removed", test=entry.test, label=entry.what),
        )
        return Candidate(_ID, entry.file, entry.where, lambda: {entry.file: text}, how, per_job=True)


MECHANISM = Labels()
