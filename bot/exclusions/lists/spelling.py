"""How a list spells a test's name, and whether an entry with a wildcard was written for a test."""

import re

from bot.exclusions.discovery import finders
from bot.exclusions.lists.model import Item, NameList
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import ResolvedTest
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, mentioned_in
from bot.testnames import Framework, Shape, shape


def is_stem_of(item: Item, subject: ResolvedTest) -> bool:
    return bool(item.stem) and any(name == item.stem or name.startswith(f"{item.stem}/") for name in subject.names)


def instance_has(name: str, tag: str) -> bool:
    """True if the parameter of `Suite.Case/ES3_OpenGLES` has a word that ends like the tag `GLES`."""
    parameter = name.partition(".")[2].partition("/")[2]
    return any(word.endswith(tag.lower()) for word in re.split("[_/]", parameter.lower()))


def is_instance_of(item: Item, subject: ResolvedTest) -> bool:
    """False if the item's tag selects other instances of the test than the one that is named."""
    names_one = not subject.is_pattern and "/" in subject.name.partition(".")[2]
    return not item.instances or not names_one or instance_has(subject.name, item.instances)


def _label_for(names: NameList, subject: ResolvedTest) -> str:
    """A list of target patterns needs the generated name, such as `rnn_test_amdgpu_any` in a list for ROCm."""
    labels = [name for name in subject.names if shape(name) is Shape.LABEL] or [subject.name]
    suffixes = {label: mentioned_in(label.removeprefix(labels[0])) for label in labels if label.startswith(labels[0])}
    return next((label for label, own in suffixes.items() if own != ALL and names.reach <= [own]), labels[0])


def _like_other_nodes(workspace: Workspace, names: NameList, subject: ResolvedTest) -> str:
    """A node id with its path from the folder that the list's others start in. pytest prints it from its own folder."""
    listed = (item.text.partition("::")[0] for item in names.items if ".py::" in item.text)
    files = subject.files(Framework.PYTEST)
    for other in dict.fromkeys(listed) if ".py::" in subject.name and len(files) == 1 else ():
        paths = [other] if workspace.has(other) else workspace.select(f"*/{other}")
        if len(paths) == 1 and files[0].startswith(root := paths[0].removesuffix(other)):
            return f"{files[0].removeprefix(root)}::{subject.name.partition('::')[2]}"
    return subject.name


def spelling(workspace: Workspace, names: NameList, subject: ResolvedTest) -> tuple[str | None, list[str]]:
    """The entry to write, and the other known tests that it would catch."""
    matching, name = names.matching, subject.name
    if matching is Matching.TARGET:
        return matching.spell(_label_for(names, subject), pattern=subject.is_pattern), []
    globs = [] if subject.is_pattern else [found.glob for found in subject.definitions if found.glob]
    if matching is Matching.GLOB and globs:
        return globs[0], []
    if matching is Matching.REGEX and not any(" :: " in item.text for item in names.items):
        # lit's `--filter-out` is given paths below the suite's root, without the suite's name.
        in_suite = (found.aliases[0] for found in subject.definitions if found.id.framework is Framework.LIT)
        name = name if subject.is_pattern else next(in_suite, name.rpartition(" :: ")[2])
    if matching in (Matching.EXACT, Matching.NODE, Matching.BELOW) and not subject.is_pattern:
        name = _like_other_nodes(workspace, names, subject)
    entry = matching.spell(name, pattern=subject.is_pattern)
    if not entry or subject.is_pattern or matching not in (Matching.REGEX, Matching.SUBSTRING):
        return entry, []
    files = subject.files(Framework.GTEST, Framework.CATCH2, Framework.PYTEST)
    neighbours = (case.name for file in files for case in finders.cases_in(workspace, file))
    known = {*(item.text for item in names.items), *neighbours} - {name, entry}
    caught = sorted(other for other in known if matching.matches(entry, other) and not matching.names(other, name))
    return (f"^{entry}$", []) if caught and matching is Matching.REGEX else (entry, caught)
