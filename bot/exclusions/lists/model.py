"""The lists that a format reads from a file, their items, and the places where a new item could go."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.exclusions import rule_matching
from bot.exclusions.conditions.truth import ALWAYS, Truth
from bot.exclusions.matching import Matching
from bot.exclusions.mechanism import Preference, ResolvedTest
from bot.exclusions.model import Effect
from bot.exclusions.syntax import counts
from bot.exclusions.syntax.text import Note, SourceText, Unshared
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import ALL, Platform, PlatformSet, exact, mentioned_in
from bot.wording import Message

SKIP_WORDS = ("skip", "exclu", "ignore", "disable", "blacklist", "blocklist", "denylist", "negative", "flaky", "broken")
SKIP_LITERALS = tuple(spelt for word in SKIP_WORDS for spelt in (word, word.upper(), word.title()))
_SKIPS = re.compile("|".join([*SKIP_WORDS, "deselect", "quarantin", "known_?fail"]), re.IGNORECASE)
_EXPECTS_FAILURE = re.compile(r"(?i)xfail|expect\w*[-_](?:[a-z]+[-_])?fail")
_NOT_TESTS = re.compile(
    r"(?i)(?<![a-z])(except|labels?|tags?|markers?|dirs?|paths?|famil\w+|targets?_?arch\w*|archs?|env|warnings?"
    r"|packages?|args|flags|regex|reasons?|message|modules?|suffix|code|not?|users?|authors?|branch(es)?|words?)(?![a-z])"
)


@dataclass(frozen=True)
class Item:
    text: str
    where: Truth
    offset: int
    note: Note
    remove: Callable[[], str]  # returns the file without the item, and without a guard that this leaves empty
    within: str = ""  # if the item applies to only one test file, the end of that file's path
    effect: Effect | None = None  # where it differs from that of its list
    stem: str = ""  # the one test that its closing wildcard was written for, as `A.B` in `A.B/*`
    instances: str = ""  # a tag that limits it to the instances with this word in their parameter


@dataclass(frozen=True)
class Slot:
    where: Truth
    add: Callable[[str, str], str | None]  # returns the file with an entry and its note, or None if unquotable
    guard: str = ""  # as the file spells it
    within: str = ""  # see `Item.within`
    fill: Callable[[str, Note], str | None] | None = None  # replaces `add` where the tracker has a field of its own
    without_tracker: Message | None = None  # what to tell people when that field has to stay without a tracker

    @classmethod
    def with_fields(
        cls, where: Truth, fill: Callable[[str, Note], str | None], guard: str, without_tracker: Message | None
    ) -> "Slot":
        return cls(where, lambda entry, note: fill(entry, Note.read(note)), guard, "", fill, without_tracker)

    def written(self, entry: str, note: Note, *, may_share: bool = True) -> str | None:
        may_share &= counts.entries_named(str(note)) is None  # "This test hangs" would be read as about one entry.
        return self.fill(entry, note) if self.fill else self.add(entry, str(note) if may_share else Unshared(note))


@dataclass(frozen=True)
class NameList:
    source: SourceText
    name: str
    mechanism: str
    matching: Matching
    reach: Truth  # the platforms that read it
    items: Sequence[Item]
    slots: Callable[[PlatformSet, str], Iterable[Slot]]  # for these platforms and this test, the more customary first
    preference: Preference = Preference.CUSTOM
    home: str | None = None  # the folder whose tests it serves, when the syntax settles that
    read_when: Truth = ALWAYS  # the guard around the commands that read its file
    containers: tuple[str, ...] = ()  # globs for the CTest tests whose filter it feeds, where that is known
    effect: Effect = Effect.SKIP  # of a new entry
    respell: Callable[[str], str] = str  # gives an entry the anchors or the wildcard that its neighbours have
    runs: Callable[[ResolvedTest], bool] | None = None  # whether its command would run a test, where the syntax tells
    known: frozenset[str] = frozenset()  # all tests that it can take, where the file names those that run too
    jobs: frozenset[str] = frozenset()  # in a workflow, the ids of the jobs whose steps hold it
    action: str = "added"  # the macro in `lists.md.j2` that describes a new entry
    failure_slots: Callable[[PlatformSet, str], Iterable[Slot]] | None = None  # in a list of skips that has both kinds

    def having(self, effect: Effect) -> "NameList | None":
        """The list with the slots in which a new entry has this effect, or None if it has no such entries."""
        if effect is not Effect.EXPECT_FAILURE:
            return self if effect is self.effect else None
        slots = self.slots if effect is self.effect else self.failure_slots
        return replace(self, slots=slots, effect=effect, preference=Preference.CUSTOM) if slots else None


def says_skip(name: str) -> bool:
    """True if a variable or key is named like a list of tests that do not run."""
    return bool(_SKIPS.search(name)) and not _NOT_TESTS.search(name)


def says_failure(name: str) -> bool:
    """True if a file or a key is named like a list of tests that run and are allowed to fail."""
    return bool(_EXPECTS_FAILURE.search(name))


def holds_tests(key: str) -> bool:
    """True if a data file's key names a skip list. It must also mention tests, as `skip_tests` does."""
    return says_skip(key) and bool(re.search("(?i)test|case|list", key))


def is_list(workspace: Workspace, path: str, name: str, *, by_name: bool | None = None) -> bool:
    named = [rule.list for rule in rule_matching.describing(workspace.rules, path) if rule.list]
    return name in named if named else says_skip(name) if by_name is None else by_name


def reach_of(workspace: Workspace, path: str, name: str = "") -> Truth:
    """Return the platforms that read a list, as a rule says or else as its path and its name suggest."""
    for rule in rule_matching.describing(workspace.rules, path):
        if rule.platforms and rule.list in ("", name) and not rule.guard:
            return Truth.on(rule_matching.platforms_of(rule))
    inner = path.removeprefix(workspace.project_of(path))
    # A folder such as `cuda` or `linux` may be about the code under test. Only a folder of CI files names a platform.
    in_ci = re.search(r"(^|/)\.?(ci|build\w*|tools|kokoro)/", inner)
    folder = mentioned_in(folder_of(inner)) if in_ci else ALL
    file = mentioned_in(f"{inner.rpartition('/')[2]} {name}")
    reach = Truth.on(PlatformSet.of(Platform(folder.gpu, folder.os)) & [file] or [file])
    sanitizer = re.search(r"(?i)(?<![a-z])(a|t|m|ub)san(?![a-z])", f"{inner} {name}")
    return reach & Truth.unknown(sanitizer[0].lower()) if sanitizer else reach


def matching_of(workspace: Workspace, path: str, name: str, learned: Matching) -> Matching:
    said = (rule.match for rule in rule_matching.describing(workspace.rules, path) if rule.list in ("", name))
    return Matching(next(filter(None, said), learned))


def consumed_as(text: str, name: str = "") -> Matching | None:
    """Return how a script's runner matches names, judging by its flags. Flags on a line with `name` count first."""
    signs = {
        Matching.GLOB: r"(?i)gtest_filter|--test_filter|[\"']:[\"']\.join",
        Matching.REGEX: r"--exclude-regex|--filter-out|LIT_FILTER_OUT|(?<!grep)(?<!sed)(?<!sudo)\s-E\s"
        r"|[\"']-E[\"']|[\"']\|[\"']\.join",
        Matching.NODE: r"--deselect",
        Matching.SUBSTRING: r"\s-k\s|[\"']-k[\"']|[\"'}] and not |[\"'] ?(and )?not [{\"'$%]|\w and not \$",
    }
    near = "\n".join(line for line in text.split("\n") if name and name in line)
    found = next((kind for part in (near, text) for kind, sign in signs.items() if re.search(sign, part)), None)
    anchors = re.search(r"/#/\^|[\"'(]\^\(?(\$|\{|%s|[\"'] *\+)", text)
    return Matching.WHOLE_REGEX if found is Matching.REGEX and anchors else found


def key_truth(key: str) -> Truth:
    """Return where the entries under a key apply: on the platform that it names, or else under an unknown condition."""
    return Truth.on(exact(key)) or Truth.unknown(key)
