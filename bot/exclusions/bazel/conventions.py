"""What a repository's CI does with tags, and what it calls its backends."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from bot.exclusions import scope, steering
from bot.exclusions.repository import Repository, is_vendored
from bot.exclusions.scope import Scope
from bot.exclusions.source import Source
from bot.exclusions.table import BUILD_FILES
from bot.platforms import ALL, Platform, widest

_SCRIPTS = ("*.sh", "*bazelrc", "*.bat", "*.ps1", "*.groovy", "Jenkinsfile*", "Makefile", ".*/*.yml", ".*/*.yaml")
_CI_CODE = ("ci/*.py", "*/ci/*.py", "ci/*.yml", "ci/*.yaml", ".github/*.py")
_FILTER = re.compile(
    r"(?im)^(?![ \t]*#)(.{0,400}?)([\w-]{0,60}(?:tags?_filters?|_filters))\b(?:\+?=| \+?= | )[ \t]*(\([^)]*\)|.*)"
)
_TAG = re.compile(r"(?<![\w$/{.:=-])(-?)([a-z][\w:.-]*)")
_SWITCH = re.compile(r"^no|^not|skip|disable|exclu|broken|flaky|fail|quarantin|[-_]only$")
_GENERAL = re.compile(r"^no[-_]?(oss|ci)$|^(oss_excluded|broken|flaky|disabled?|skip(ped)?|quarantined?)$")
_PROCESSOR = re.compile(r"(?<![a-z])(arm(64)?|aarch64|ppc\w*|s390x?|riscv\w*|x86(_64)?)$")
_BACKEND_LISTS = re.compile(r"backend(?:s = \[([^\]]*)\]|_tags = \{([^}]*)\})")
_GENERIC_BACKENDS = ("gpu", "cpu", "tpu", "interpreter")


def _filters(source: Source) -> Iterator[tuple[Platform | None, list[tuple[str, str]]]]:
    """Each tag filter with the platform that it is for, if that shows."""
    for found in _FILTER.finditer(source.text):
        head, name, value = found.groups()
        if "tag" not in name.lower() and not source.path.endswith(".py"):
            continue
        value = re.sub(r"#.*", "", value) if value.startswith("(") else "".join(value.split()[:1])
        config = re.match(r"\w+:(\S+)", head) if "bazelrc" in source.path else None
        jobs = re.findall(r"(?m)^  ([\w-]+):", source.text[: found.start()]) if source.path.endswith("ml") else []
        signs = (scope.named_in(text) for text in (config[1] if config else name, *jobs[-1:], source.path))
        everywhere = source.path == ".bazelrc" and not config
        yield next((one for one in signs if one != ALL), ALL if everywhere else None), _TAG.findall(value)


def _named(tag: str) -> Scope:
    """Where a tag says that it is off: `no_rocm` on rocm, `cuda-only` on the other vendors."""
    if (platform := scope.named_in(re.sub(r"^no(?=[a-z])", "no ", tag))) == ALL:
        return scope.spelt(re.sub(r"^(no|skip)[-_]", "", tag))
    return scope.without((ALL,), [platform]) if tag.endswith("only") else (platform,)


def filtered_tags(repo: Repository) -> dict[str, Scope]:
    """The tags that keep a test from running, and where."""
    scripts = [path for path in repo.select(*_SCRIPTS, *_CI_CODE) if not is_vendored(path)]
    dropped: dict[str, list[Platform | None]] = defaultdict(list)
    selected: dict[str, list[Platform | None]] = defaultdict(list)
    for source in repo.sources(repo.search(["tag_filter", "TAG_FILTER", "TAGS_FILTER"], scripts)):
        for platform, tags in _filters(source):
            for minus, tag in tags:
                (dropped if minus else selected)[tag].append(platform)
    vendors = {one for places in dropped.values() for one in places if one and one.gpu}
    found: dict[str, Scope] = {"manual": (ALL,)}
    for tag, places in dropped.items():
        # A tag that one job drops and its neighbour picks only shares the tests out.
        known = tuple(one for one in places if one and one not in selected[tag])
        named = _named(tag)
        if tag.startswith("requires-"):
            known = tuple(one for one in known if one.gpu and named and not scope.both(named, [one]))
        elif not _SWITCH.search(tag):
            continue
        elif not named and (processor := _PROCESSOR.search(tag)):
            known = scope.condition(processor[0])
        elif _GENERAL.search(tag) and vendors <= {*known} and (None in places or len({*known}) > 1):
            known = (ALL,)
        elif named and not tag.endswith("only"):
            known = named if None in places else scope.both(known, named)
        elif named and not known and None in places:
            known = named
        if known:
            found[tag] = widest(known)
    return found | {rule.tag: steering.platforms_of(rule) for rule in repo.rules if rule.tag}


def build_files(repo: Repository) -> list[Source]:
    return repo.sources(repo.select(*BUILD_FILES))


def uses(repo: Repository, word: str) -> int:
    return sum(source.text.count(word) for source in repo.learned(build_files))


def backend_platform(backend: str) -> Scope:
    if backend in _GENERIC_BACKENDS:
        return scope.spelt(backend) or ((ALL,) if backend == "gpu" else scope.condition(backend))
    platform = scope.named_in(backend)
    return () if platform == ALL else (platform,)


def backends(repo: Repository) -> list[str]:
    """The backends that BUILD files name, most used first."""
    texts = (source.text for source in repo.learned(build_files) if "backend" in source.text)
    found = (one for text in texts for one in _BACKEND_LISTS.findall(text))
    names = Counter(
        name for items, pairs in found for name in re.findall(r'"(\w+)"' + ":" * (not items), items or pairs)
    )
    return [name for name, _ in names.most_common() if len(name) < 16 and backend_platform(name)]


def takes(repo: Repository, kind: str, attribute: str) -> bool:
    """Whether this kind of rule has the attribute, going by its other uses or by its macro."""
    use = re.compile(rf"(?m)^{re.escape(kind)}\(\r?\n(?:[ \t].*\n)*?[ \t]+{attribute} =")
    if any(attribute in source.text and use.search(source.text) for source in repo.learned(build_files)):
        return True
    macros = repo.sources(repo.search([f"def {kind}("], repo.select("*.bzl")))
    return any(re.search(rf"def {re.escape(kind)}\([^)]*\b{attribute}\b", source.text) for source in macros)


def names_a_platform(tag: str) -> bool:
    return bool(_named(tag))
