"""Marks on a Bazel rule: `tags`, `backend_tags`, `tags_override` and `disabled_backends`."""

import ast
from collections.abc import Iterable, Iterator
from itertools import islice

from bot.exclusions import scope
from bot.exclusions.bazel.backends import backend_platform, backends_of, reach_of_backend
from bot.exclusions.bazel.build_file import Target
from bot.exclusions.bazel.labels import Found, build_file_of, find, sources_of, suites_naming, tests_in
from bot.exclusions.bazel.tags import best_tag, filtered_tags, names_a_platform
from bot.exclusions.bazel.usage import takes, uses
from bot.exclusions.matching import glob_matches, shape
from bot.exclusions.mechanism import (
    Ask,
    Cannot,
    Definition,
    Entry,
    Mechanism,
    Offer,
    Subject,
    cannot_split,
    messages,
    under_wildcard,
)
from bot.exclusions.model import Why
from bot.exclusions.python_syntax import brackets
from bot.exclusions.repository import Repository, folder_of
from bot.exclusions.table import BUILD_FILES
from bot.platforms import ALL, Platform

_IDS = {
    "tags": "bazel-tags",
    "tags_override": "bazel-tags",
    "backend_tags": "bazel-backend-tags",
    "disabled_backends": "bazel-disabled-backends",
}

_message = messages("bazel")


class BazelMarks(Mechanism):
    def files(self, repo: Repository, subject: Subject | None) -> Iterable[str]:
        if subject:
            return [one.file for one in subject.definitions if one.name.startswith("//")]
        return repo.select(*BUILD_FILES)

    def definitions(self, repo: Repository, name: str) -> Iterable[Definition]:
        for found in find(repo, name):
            target = found.target
            backends = [] if found.backend or found.lit_file else backends_of(repo, target)
            aliases = [f"{target.label}_{one}" for one in backends if one != "cpu"]
            yield Definition(found.label, target.source.path, (target.label, *aliases))

    def known(self, repo: Repository, pattern: str) -> Iterable[str]:
        if shape(pattern) != "label":
            return []
        paths = [
            path
            for path in repo.select(*BUILD_FILES)
            if glob_matches(pattern.partition(":")[0], f"//{folder_of(path)[:-1]}")
        ]
        labels = (one.label for source in repo.sources(paths) for one in tests_in(repo, source.path).values())
        return [label for label in labels if glob_matches(pattern, label)]

    def containers(self, repo: Repository, definition: Definition) -> Iterable[str]:
        package = definition.file
        while package:
            package = package.rpartition("/")[0]
            if path := build_file_of(repo, package):
                file = definition.file.removeprefix(folder_of(path))
                return [one.label for one in tests_in(repo, path).values() if file in sources_of(one)]
        return []

    def entries(self, repo: Repository, path: str) -> Iterable[Entry]:
        for target in tests_in(repo, path).values():
            tags = repo.learned(filtered_tags)
            keyed = [
                (attribute, key) for attribute in ("backend_tags", "tags_override") for key in target.keys(attribute)
            ]
            for attribute, key in [("tags", ""), ("disabled_backends", ""), *keyed]:
                for item, node, index in target.items(attribute, key):
                    backend = {"disabled_backends": item, "backend_tags": key}.get(attribute, "")
                    platforms = (ALL,) if attribute == "disabled_backends" else tags.get(item, ())
                    if backend and platforms:
                        platforms = scope.both(platforms, reach_of_backend(repo, target, backend))
                    if platforms and not (item == "manual" and suites_naming(repo, target)):
                        found = Found(target, backend, key if attribute == "tags_override" else "")
                        yield Entry(
                            found.label,
                            platforms,
                            _IDS[attribute],
                            path,
                            node.elts[index].lineno,
                            brackets(target.source, node).note(index, item),
                            what=item,
                            requirement=item.startswith("requires-"),
                            handle=(target, attribute, key),
                        )

    def covers(self, repo: Repository, entry: Entry, subject: Subject) -> bool:
        return self.owns(entry, subject)

    def owns(self, entry: Entry, subject: Subject) -> bool:
        target, attribute, _ = _handle(entry)
        whole = any(one.name == target.label for one in subject.definitions)
        shared = attribute == "backend_tags" and entry.test == f"{target.label}_gpu" and target.label in subject.names
        return entry.test in subject.names or whole or shared

    def offers(self, repo: Repository, ask: Ask) -> Iterable[Offer]:
        labels = [one.name for one in ask.subject.definitions if one.name.startswith("//")]
        for found in find(repo, labels[0]) if labels and not ask.subject.is_pattern else ():
            steered = any(rule.mechanism.startswith("bazel-") for rule in repo.rules)
            offers = list(islice(self._offers(repo, found, ask), None if steered else 1))
            if not offers:
                words = _message("no_tag", test=found.label, platforms=ask.platforms)
                raise Cannot(Why.UNSUPPORTED, words)
            yield from offers

    def _offers(self, repo: Repository, found: Found, ask: Ask) -> Iterator[Offer]:
        """The most customary first."""
        target, asked = found.target, ask.platforms[0]
        gpu = next((one for one in backend_platform(found.backend) if one.gpu), None) if found.backend else None
        asked = (gpu and asked & gpu) or asked
        tag = best_tag(repo, asked, general=asked == ALL)
        if found.lit_file:
            yield from self._offer(repo, found, ask, "tags_override", tag, found.lit_file) if tag else ()
            return
        # A generated name says which backend failed, so no narrower one need be looked for.
        vendors = bool(tag and gpu and gpu.gpu == gpu.vendor and not scope.covers([asked], [gpu]))
        backends = [] if asked.os or asked == ALL or vendors else backends_of(repo, target)
        inside = [one for one in backends if scope.covers([asked], backend_platform(one) or [ALL])]
        around = [one for one in backends if one != "gpu" and scope.covers(backend_platform(one), [asked])]
        if found.backend and (not gpu or not gpu.overlaps(asked)) and found.backend != "gpu":
            yield from self._offer(repo, found, ask, "backend_tags", tag, found.backend) if tag else ()
            return
        exact = tag and scope.covers([asked], repo.learned(filtered_tags)[tag])
        by_tag = list(self._offer(repo, found, ask, "tags", tag)) if tag else []
        if exact or not inside or asked.gpu == asked.vendor:
            yield from by_tag
        taken = {entry.test for entry in self.entries(repo, target.source.path) if scope.both(entry.platforms, [asked])}
        for backend in [one for one in inside or around if f"{target.label}_{one}" not in taken][:1] or inside[:1]:
            one = Found(target, backend)
            # On one backend's target, the tag need not name a platform.
            general = best_tag(repo, ALL, general=True)
            general = best_tag(repo, asked, general=True) if general == "manual" else general
            ways = [
                self._offer(repo, one, ask, "disabled_backends", backend),
                self._offer(repo, one, ask, "backend_tags", general, backend) if general else (),
            ]
            # A label that is named elsewhere must go on existing.
            mentions = repo.learned(uses, f':{target.name}_{backend}"')
            keep = bool(mentions or target.keys("backend_tags"))
            yield from (offer for way in (ways[::-1] if keep else ways) for offer in way)
        yield from by_tag

    def _offer(
        self, repo: Repository, found: Found, ask: Ask, attribute: str, item: str, key: str = ""
    ) -> Iterator[Offer]:
        target = found.target
        if attribute != "tags" and not target.value(attribute) and not repo.learned(takes, target.kind, attribute):
            return
        if item == "manual" and (suites := suites_naming(repo, target)):
            raise Cannot(Why.UNSUPPORTED, _message("in_suite", test=target.label, suites=suites))
        platforms = (ALL,) if attribute == "disabled_backends" else repo.learned(filtered_tags)[item]
        if attribute in ("backend_tags", "disabled_backends"):
            platforms = scope.both(platforms, reach_of_backend(repo, target, found.backend))
        # A backend's own key replaces the tags of the key "gpu".
        inherited = target.strings(attribute, "gpu") if key and key != "cpu" else []
        text = target.adding(attribute, [*(one for one in inherited if one != item), item], str(ask.note), key)
        if text is None:
            raise Cannot(Why.UNSUPPORTED, _message("computed", test=found.label, attribute=attribute))
        subject = target.label if attribute == "tags" else found.label
        how = _message("added", attribute=attribute, item=item, key=key, target=target.label, platforms=platforms)
        path = target.source.path
        yield Offer(_IDS[attribute], path, platforms, lambda: {path: text}, how, subject, family="bazel")

    def lift(self, repo: Repository, entry: Entry, ask: Ask) -> Offer:
        target, attribute, key = _handle(entry)
        if not scope.covers(ask.platforms, entry.platforms) and not self._is_narrowest(repo, entry, ask):
            raise cannot_split(entry, ask)
        if attribute == "tags" and any(one.name.endswith(".test") for one in ask.subject.definitions):
            raise under_wildcard(entry, ask)
        rest = {*target.strings(attribute, key)} - {entry.what, "broken"}
        copied = attribute == "backend_tags" and key != "gpu" and rest == {*target.strings(attribute, "gpu")}
        text = target.removing(
            attribute, entry.what, key, whole_key=copied and isinstance(target.value(attribute, key), ast.List)
        )
        how = _message("removed", attribute=attribute, item=entry.what, target=target.label)
        return Offer(entry.mechanism, entry.file, entry.platforms, lambda: {entry.file: text}, how, entry.test)

    def _is_narrowest(self, repo: Repository, entry: Entry, ask: Ask) -> bool:
        """Whether a disable on the asked platforms could have made this entry."""
        _, attribute, key = _handle(entry)
        if attribute == "disabled_backends" or (attribute == "backend_tags" and key != "gpu"):
            return True
        if any(one.name != entry.test and one.name.startswith(entry.test) for one in ask.subject.definitions):
            return names_a_platform(entry.what) or ALL in ask.platforms
        tags = repo.learned(filtered_tags)
        best = (tags[tag] for one in ask.platforms if (tag := best_tag(repo, one, general=False)))
        vendors = [Platform(one.vendor, one.os) for one in ask.platforms]
        return scope.covers([one for platforms in best for one in platforms], entry.platforms) or (
            names_a_platform(entry.what) and scope.covers(ask.platforms, vendors)
        )

    def conventions(self, repo: Repository) -> Iterable[dict[str, object]]:
        tags = repo.learned(filtered_tags)
        places = dict.fromkeys(one for platforms in tags.values() for one in platforms)
        for tag in dict.fromkeys(best_tag(repo, one, general=one == ALL) for one in places):
            if tag and tag != "manual":
                yield {"tag": tag, "platforms": list(map(str, tags[tag]))}


def _handle(entry: Entry) -> tuple[Target, str, str]:
    assert isinstance(entry.handle, tuple)
    return entry.handle


MECHANISM = BazelMarks()
