"""How a list is used. A file or a variable is a skip list only if something passes it to a test runner as one."""

import re
from collections.abc import Iterator

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.job_inputs.consumers import Consumer, consumers_of
from bot.exclusions.lists.model import SKIP_WORDS, NameList, consumed_as, says_failure, says_skip
from bot.exclusions.matching import Matching
from bot.exclusions.model import Effect
from bot.exclusions.workspace import Workspace, is_vendored

MAX_ALIASES = 10
MAX_DATA_FILES = 200  # that are searched although their paths do not mention tests
MAX_KEYS = 20

_SELECTS = r"""--g?test_filter|GTEST_FILTER|--tests-regex|(?<![\w-])-R|--filter(?!-)"""
_DESELECTS = r"""--exclude-regex|(?<!grep )(?<!sed )(?<![\w-])-E|--filter-out|--deselect|--ignore"""
# An option's value up to a variable. It continues over lines only inside `$( )`.
_VALUE = r"""["']?[=, ] ?((?:\$\([^()]{0,120}?|(?!\s--?[a-zA-Z])[^\n;|&]){0,80}?)"""


def readers(workspace: Workspace, path: str) -> list[Consumer]:
    """The mentions of a data file. A computed name must be about skipping, because `*.txt` would match any file."""
    mentions = workspace.learned(consumers_of, path)
    about_skipping = re.compile("|".join(SKIP_WORDS), re.IGNORECASE)
    return [found for found in mentions if found.reference.is_exact or about_skipping.search(found.reference.line)]


def read_when(found: list[Consumer]) -> Truth:
    return Truth.union(reference.where for _, reference in found)


def effect_of(workspace: Workspace, path: str, found: list[Consumer]) -> Effect:
    """A file that is named for expected failures holds them, unless an option such as `--skip-file` is given it."""
    name = path.rpartition("/")[2]
    options = (re.findall(rf"([\w-]+)\W+\S*{re.escape(name)}", reference.line) for _, reference in found)
    given = [option for some in options for option in some if option.startswith("-")]
    if any(map(says_failure, given)):
        return Effect.EXPECT_FAILURE
    # A script that loops over the file itself would have to speak of expected failures in order to forgive one.
    loops = [
        user
        for user, _ in found
        if (text := workspace.source(user)) and re.search(rf"done *< *\S*{re.escape(name)}", text.text)
    ]
    if loops and not any(re.search("(?i)xfail|expect", own.text.replace(name, "")) for own in workspace.sources(loops)):
        return Effect.SKIP
    return Effect.EXPECT_FAILURE if says_failure(name) and not any(map(says_skip, given)) else Effect.SKIP


def matching_by(workspace: Workspace, found: list[Consumer], name: str) -> Matching | None:
    """How the scripts that read a file match its names. `name` is the file's name or the list's key."""
    scripts = workspace.sources(list(dict.fromkeys(path for path, _ in found)))
    return next(filter(None, (consumed_as(script.text, name) for script in scripts)), None)


def matching_of_key(workspace: Workspace, path: str, key: str) -> Matching | None:
    """How the names under a key such as `exclude` are matched, if a script reads that key and filters tests."""
    found = [reader for reader in readers(workspace, path) if reader.reference.is_exact] if says_skip(key) else []
    scripts = workspace.sources([path for path, _ in found])
    using = {script.path for script in scripts if re.search(rf"""["'.]{re.escape(key)}\b""", script.text)}
    return matching_by(workspace, [reader for reader in found if reader.path in using], key)


def with_skip_keys(workspace: Workspace, paths: list[str], key: re.Pattern[str]) -> list[str]:
    """The data files that have a key which a script passes to a test runner, though no name mentions tests."""
    visible = [path for path in paths if not path.rpartition("/")[2].startswith(".") and not is_vendored(path)]
    shallow = sorted(visible, key=lambda path: path.count("/"))[:MAX_DATA_FILES]
    sources = workspace.sources(workspace.search(SKIP_WORDS, shallow))
    keyed = [(source.path, name) for source in sources for name in {*key.findall(source.text)} if says_skip(name)]
    return list(
        dict.fromkeys(path for path, name in sorted(keyed)[:MAX_KEYS] if matching_of_key(workspace, path, name))
    )


def _aliases(text: str, variable: str) -> dict[str, bool]:
    """The variables that are made from this one, each with whether it already has a filter's minus sign."""
    found, waiting = {variable: False}, [variable]
    for name in waiting:
        made = re.finditer(
            rf"(?m)(?:\bfor +(\w+) +in|^[ \t]*(?:local +|export +)?(\w+) ?\+?=)(.{{0,200}}?)\b{name}\b", text
        )
        for match in made:
            if (alias := match[1] or match[2]) not in found and len(found) < MAX_ALIASES:
                found[alias] = found[name] or bool(re.search(r"""["'=:]-|^-""", match[3]))
                waiting.append(alias)
    return found


def _uses(text: str, variable: str) -> Iterator[bool]:
    """For each command that gives the variable's names to a runner, whether it leaves them out."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    for name, is_negated in _aliases(text, variable).items():
        for option, value in re.findall(rf"({_SELECTS}|{_DESELECTS}){_VALUE}\b{name}\b", text):
            yield is_negated or "-" in value or not re.fullmatch(_SELECTS, option)
        if re.search(rf"\$\{{{name}\[@\]/#/--(deselect|ignore)", text):
            yield True
        if re.search(rf"""\bpytest(?: +-[\w-]+)* +"?\$\{{?{name}(\[@\])?\}}?"?(\s|$)""", text) and name != variable:
            yield False


def is_left_out(text: str, variable: str) -> bool:
    """True if the script leaves the variable's names out of a run, as in `--test_filter=-${TEST_FILTER[*]}`."""
    return any(_uses(text, variable))


def run_elsewhere(names: NameList) -> set[str]:
    """The entries that the same file runs in another command. They split tests between runs, and disable nothing."""
    text, entries = names.source.text, {item.text for item in names.items}
    if names.name.isidentifier() and {*_uses(text, names.name)} == {True, False}:
        return entries
    if names.matching is not Matching.GLOB:
        return set()
    selected = re.findall(r"""(?m)^(?![ \t]*#).*?--g?test_filter=["']?([^\s"'-]+)""", text)
    return entries & {pattern for value in selected for pattern in value.split(":")} - {"*"}


def only_splits(names: NameList) -> bool:
    """True if the list is kept to move tests into another run, so that a new entry would stop nothing."""
    return 2 * len(run_elsewhere(names)) > len({item.text for item in names.items})
