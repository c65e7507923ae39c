"""Asks every mechanism for its edits, within what the asker or a rule insists on."""

from dataclasses import replace
from fnmatch import fnmatchcase

from bot.exclusions import choosing, steering
from bot.exclusions.mechanism import Ask, Cannot, Mechanism, Offer
from bot.exclusions.repository import Repository
from bot.exclusions.table import mechanisms


def insisted_on(repo: Repository, ask: Ask) -> tuple[tuple[str, ...], str]:
    """The files and the kind of mechanism that the asker or a rule insists on."""
    if not ask.request.files and (rule := steering.rule_for(repo.rules, ask)):
        return tuple(filter(None, [rule.file])), rule.mechanism
    return ask.request.files, ""


def is_among(path: str, files: tuple[str, ...]) -> bool:
    return any(path == file or fnmatchcase(path, file) for file in files)


def offers_for(repo: Repository, ask: Ask) -> tuple[list[tuple[Mechanism, Offer]], list[Cannot]]:
    """Every usable edit, and the objections of mechanisms that know the test and cannot do it."""
    files, kind = insisted_on(repo, ask)
    ask = replace(ask, steered=bool(files))
    found, objections = [], []
    for way in mechanisms(repo, ask.subject.name):
        try:
            found += [
                (way, offer)
                for offer in way.offers(repo, ask)
                if choosing.usable(offer, ask)
                and (not files or is_among(offer.file, files))
                and offer.mechanism.startswith(kind)
            ]
        except Cannot as objection:
            objections.append(objection)
    return found, objections
