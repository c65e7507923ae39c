"""Decides whether a list is meant for a test. A name in a list that the test's runner never reads disables nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import ALWAYS
from bot.exclusions.discovery import finders
from bot.exclusions.lists.model import NameList
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Goal, Preference, Relevance, ResolvedTest, messages
from bot.exclusions.workspace import Workspace, folder_of, shared_folder
from bot.testnames import Shape, shape
from bot.wording import Message

SAMPLE_SIZE = 3  # entries that are looked up to learn where a list's tests live
MIN_BESIDE = 2

_TOOL_FOLDERS = re.compile(r"(^|/)(\.\w+|ci|scripts?|tools|build\w*|cmake|config\w*|utils?)/.*")
_FOR_ALL_VERSIONS = re.compile(r"(^|/)(generic|common|default)\.\w+$")

_message = messages("lists")


def shared_prefix(name: str, others: Iterable[str]) -> int:
    """The length of the longest beginning that the name shares with one of the others."""
    return max((len(commonprefix([name, other])) for other in others), default=0)  # noqa: RUF071 (not paths)


def in_reach(workspace: Workspace, names: NameList, subject: ResolvedTest) -> bool:
    """False when the test lives in another project of a monorepo, or outside the folder that the list serves."""
    project, files = workspace.project_of(names.source.path), subject.files()
    home = f"{project}/" if project else names.home or ""
    return not files or any(file.startswith(home) or home.startswith(folder_of(file)) for file in files)


def may_be_in(file: str, subject: ResolvedTest) -> bool:
    """True if the test may be defined in `file`. An empty `file` matches every test."""
    named = subject.name.rpartition(".py::")[0]
    homes = subject.files() or ([f"{named}.py"] if named else [])
    return not file or not homes or any(f"/{home}".endswith(f"/{file}") or file.endswith(f"/{home}") for home in homes)


def relevance(workspace: Workspace, names: NameList, goal: Goal) -> Relevance | Message:
    """The reasons to put the test into this list, or else a message that says why it does not belong there."""
    subject, holds_labels = goal.subject, names.matching is Matching.TARGET
    if names.known:
        is_known = subject.name in names.known
        return Relevance(named=goal.steered, holds_such_tests=True) if is_known else _message("for_other_tests")
    if names.runs and not names.runs(subject):
        return _message("not_run_there")
    if goal.steered and holds_labels == (shape(subject.name) is Shape.LABEL):
        similar = _is_in_file_name(subject, names)
        return Relevance(named=True, holds_such_tests=_takes_such_names(names, subject), similar_names=similar)
    if not _takes_such_names(names, subject):
        return _message("other_kind_of_name")
    if not in_reach(workspace, names, subject):
        return _message("for_other_tests")
    if names.matching is Matching.GLOB and not goal.request.force and _would_fail_empty(workspace, subject):
        return _message("would_fail_empty")
    if holds_labels and names.preference is Preference.CUSTOM and names.items and names.reach != ALWAYS:
        return Relevance(kept_for_these_jobs=True)
    lead = _leading_word(subject.name)
    alike = any(_leading_word(item.text) == lead for item in names.items) + _is_in_file_name(subject, names)
    return Relevance(
        named=bool(rule_matching.describing(workspace.rules, names.source.path)),
        similar_names=max(alike, _kinship(names, subject)),
    )


def by_location(
    workspace: Workspace, names: NameList, goal: Goal, reasons: Relevance, *, is_read: bool
) -> Relevance | Message:
    """Adds the reasons that come from where the test is defined. `is_read` says that the job reads the list."""
    if goal.steered or reasons.kept_for_these_jobs or names.known:
        return reasons
    if names.runs and not names.items and (goal.subject.definitions or not is_read):
        return _message("no_custom")
    if goal.subject.definitions:
        return _for_defined(workspace, names, goal, reasons, is_read=is_read) or _message("for_other_tests")
    if goal.subject.test.literal and not is_read:
        return _message("not_confirmed")
    if not goal.subject.test.literal and _lies_among_entries(workspace, names, goal.subject.name):
        return reasons._replace(holds_such_tests=True)
    if not goal.subject.test.literal and not _takes_undefined(workspace, names, goal, reasons):
        return _message("for_own_tests")
    return reasons._replace(
        holds_such_tests=_lists_files(workspace, names),
        for_all_versions=bool(_FOR_ALL_VERSIONS.search(names.source.path)),
    )


def _folders_by_name(workspace: Workspace) -> dict[str, set[str]]:
    """For the name of each folder, and of each file without its ending, the folders that hold one."""
    found: dict[str, set[str]] = defaultdict(set)
    for path in workspace.tree.paths():
        folder, _, name = path.rpartition("/")
        above, _, own = folder.rpartition("/")
        found[name.partition(".")[0]].add(folder)
        found[own].add(above)
    return dict(found)


def _lies_among_entries(workspace: Workspace, names: NameList, name: str) -> bool:
    """True if tests are files or folders, and this one lies where several of the list's entries do."""
    entries = {*_plain_entries(names)}
    if workspace.has(name):
        # A top folder such as `tests/` is too wide: several lists for different runs may share it.
        files = [entry for entry in entries if workspace.has(entry)]
        home, ending = shared_folder(files), name.rpartition(".")[2]
        is_its_own = home.count("/") > 1 and shared_folder([home, names.source.path]).count("/") > 1
        return len(files) > 1 and is_its_own and name.startswith(home) and files[0].endswith(f".{ending}")
    if "/" in name or len(entries) < MIN_BESIDE:
        return False
    index = workspace.learned(_folders_by_name)
    beside = Counter(folder for entry in entries - {name} for folder in index.get(entry, ()))
    return any(beside[folder] >= MIN_BESIDE for folder in index.get(name, ()))


def _lists_files(workspace: Workspace, names: NameList) -> bool:
    return bool(plain := _plain_entries(names)) and all(map(workspace.has, plain))


def _takes_undefined(workspace: Workspace, names: NameList, goal: Goal, reasons: Relevance) -> bool:
    """True if the list may be given a typed name that the repository does not define."""
    subject = goal.subject
    if _lists_files(workspace, names):
        # All that is known of a list of files is that its script runs the folders that it names.
        folder, listed = folder_of(subject.name), [*map(folder_of, _plain_entries(names))]
        is_named = folder and re.search(rf"""[\s"']{re.escape(folder[:-1])}/?[\s"'*]""", names.source.text)
        is_above = is_named and any(other.startswith(folder) for other in listed)
        return workspace.has(subject.name) and bool(folder in listed or is_above)
    # A list for tests that live elsewhere must take names on trust. Any other list would take a typo.
    is_alike = any(reasons) and (reasons.named or not workspace.has(subject.name))
    may_be_for_outside = is_alike or any(rule.base for rule in workspace.rules) or subject.test.really_ran
    return bool(
        (goal.request.force and _may_be_forced(workspace, names, goal))
        or (subject.is_pattern and reasons.similar_names)
        or (may_be_for_outside and not _homes(workspace, names))
    )


def _may_be_forced(workspace: Workspace, names: NameList, goal: Goal) -> bool:
    """`force` vouches for a name. It says neither which run has a file, nor that all platforms may lose a test."""
    if workspace.has(goal.subject.name):
        return False
    places = [slot.where for slot in names.slots(goal.platforms, goal.subject.name)]
    is_narrow = any(where != ALWAYS and where.is_certain and where.is_about(goal.platforms) for where in places)
    return is_narrow or goal.platforms >= ALWAYS


def _for_defined(
    workspace: Workspace, names: NameList, goal: Goal, reasons: Relevance, *, is_read: bool
) -> Relevance | None:
    path, files = names.source.path, goal.subject.files()
    modules = {f"*{item.text.partition('::')[0]}" for item in names.items if ".py::" in item.text}
    if modules and not reasons.named and not workspace.select(*modules):
        return None  # its node ids belong to a suite that is kept elsewhere
    home = _TOOL_FOLDERS.sub(r"\1", folder_of(path)) if names.home is None else names.home
    if not reasons.named and not any(file.startswith(home) for file in files):
        homes = _homes(workspace, names)
        home = shared_folder([path, *homes])
        if not any(file.startswith(home) for file in files) and (homes or not (reasons.similar_names or is_read)):
            return None
    depth = max(shared_folder([path, file]).count("/") for file in files)
    # Between lists that serve the whole repository, only a clear likeness of names decides.
    is_alike = not home.strip("/") and not depth and reasons.similar_names == 2
    similar = max(2 if is_alike else 0, _kinship(names, goal.subject))
    return reasons._replace(holds_such_tests=True, shared_folders=depth, similar_names=similar)


def _kinship(names: NameList, subject: ResolvedTest) -> int:
    """4 if a list of node ids has another instance of the test, 3 if it has a test of the same file, or else 0."""
    function = subject.name.partition("[")[0].rpartition("::")[2]
    nodes = (item.text.partition("[")[0].split("::") for item in names.items if "::" in item.text)
    module = subject.name.partition("::")[0]
    functions = {
        parts[-1]
        for parts in nodes
        if "::" in subject.name and (parts[0] == module or (parts[0].endswith(".py") and may_be_in(parts[0], subject)))
    }
    return 4 if function in functions else 3 if functions else 0


def _leading_word(name: str) -> str:
    """The first word that says something about a test: `kfd` in KFDMemoryTest, `scan` in test_scan_ints."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", name)
    return next((word.lower() for word in words if word.lower() not in ("test", "tests")), "")


def _is_in_file_name(subject: ResolvedTest, names: NameList) -> bool:
    lead = _leading_word(subject.name)
    return len(lead) > 3 and lead in names.source.path.rpartition("/")[2].lower()


def _takes_such_names(names: NameList, subject: ResolvedTest) -> bool:
    """True if the test's name has the form that the list's runner compares."""
    kind = shape(subject.name)
    if names.matching is Matching.TARGET or kind is Shape.LABEL:
        return names.matching is Matching.TARGET and any(shape(name) is Shape.LABEL for name in subject.names)
    if names.matching in (Matching.REGEX, Matching.WHOLE_REGEX) and subject.test.container not in ("", subject.name):
        return False  # `ctest -E` sees only the name of the CTest test, and not the cases inside it
    if names.matching is Matching.GLOB:
        return kind is Shape.CASE or subject.is_pattern
    if names.matching is Matching.SUBSTRING:
        return kind is Shape.FUNCTION and not (names.items and all(item.text.endswith(".py") for item in names.items))
    if names.matching is Matching.BELOW and names.runs:
        return subject.name.endswith(".py")  # `--ignore` takes files, and no test within one
    if names.runs and (subject.definitions or not names.items) and names.matching is not Matching.NODE:
        return True  # `runs` has compared the test's framework with the runner
    kinds = {shape(item.text.strip("^$").replace("\\", "")) for item in names.items}
    loose = {Shape.FUNCTION, Shape.WORD}
    return kind in kinds or (kind in loose and bool(kinds & loose)) or (not kinds and kind is not Shape.CASE)


def _plain_entries(names: NameList) -> list[str]:
    return [item.text for item in names.items if not re.search(r"[*^$]", item.text)]


def _homes(workspace: Workspace, names: NameList) -> list[str]:
    """The files that define a sample of the list's tests."""
    plain = _plain_entries(names)
    sample = list(dict.fromkeys(plain[:: max(1, len(plain) // SAMPLE_SIZE)]))[:SAMPLE_SIZE]
    return [found.file for name in sample for found in workspace.learned(finders.find_case, name)]


def _would_fail_empty(workspace: Workspace, subject: ResolvedTest) -> bool:
    """True for a file's only case, where googletest is told to fail when its filter selects nothing."""
    files = [found.file for found in subject.definitions if not found.glob and "/" not in subject.name]
    is_alone = len(files) == 1 and len({case.name for case in finders.cases_in(workspace, files[0])}) == 1
    return is_alone and bool(workspace.search(["fail_if_no_test_selected"], workspace.select("*.bzl", "*bazelrc")))
