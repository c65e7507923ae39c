"""Which of several possible edits the maintainers would make."""

import re
from collections.abc import Sequence

from bot.exclusions import scope
from bot.exclusions.mechanism import Ask, Cannot, Offer
from bot.exclusions.model import Choice, Why
from bot.exclusions.repository import Repository
from bot.platforms import ALL, Platform
from bot.wording import Message

_COMMON_WORDS = {"test", "tests", "build", "run", "config", "skip", "list", "cmakelists", "exclude", "gpu", "unit"}


def _words(text: str) -> set[str]:
    return {word for word in re.findall("[a-z0-9]{3,}", text.lower()) if not scope.spelt(word)} - _COMMON_WORDS


def _own_names(repo: Repository) -> set[str]:
    """A top folder is often named after the project, and so are all its jobs and scripts."""
    return {path.partition("/")[0].lower() for path in repo.tree.paths() if "/" in path} | {"common", "generic"}


def job_reads(repo: Repository, path: str, jobs: Sequence[str]) -> bool:
    """Whether a failing job is named after this file, or its workflow names the file."""
    name = path.rpartition("/")[2]
    own = _words(name.partition(".")[0]) - repo.learned(_own_names) if jobs else set()
    if not jobs or (own and any(own <= _words(job) for job in jobs)):
        return bool(jobs)
    titles = [title for job in jobs for part in job.split(" / ") if (title := part.partition(" (")[0].strip())]
    workflows = repo.sources(repo.search([path], repo.select(".github/workflows/*")))
    heading = rf"(?m)^\s*(?:name:\s*[\"']?)?(?:{'|'.join(map(re.escape, titles))})(?![\w-])"
    return bool(titles) and any(re.search(heading, workflow.text) for workflow in workflows)


def answers(offered: Platform, asked: Platform) -> bool:
    """Whether it is off wherever the asker said. A list for one vendor or one system may leave the rest open."""
    system = asked.os or (offered.os if offered.gpu or not asked.gpu else "")
    return offered.covers(Platform(asked.gpu or offered.vendor, system, asked.features))


def excess(offer: Offer, asked: scope.Scope) -> float:
    return scope.size(scope.without(offer.platforms, asked))


def _rank(repo: Repository, offer: Offer, ask: Ask) -> tuple[float, ...]:
    answered = [one for one in ask.platforms if any(answers(offered, one) for offered in offer.platforms)]
    return (
        not scope.both(filter(lambda one: not scope.is_conditional(one), offer.platforms), ask.platforms),
        not job_reads(repo, offer.file, ask.request.jobs),
        offer.standing,
        -offer.fit,
        not answered,
        excess(offer, ask.request.platforms),
        not scope.covers(offer.platforms, ask.platforms),
        -len(answered),
        -offer.size,
    )


def usable(offer: Offer, ask: Ask) -> bool:
    """An entry under a condition that we cannot evaluate may do nothing, so it is made only on demand."""
    sure = [one for one in offer.platforms if ask.steered or not scope.is_conditional(one)]
    sure = [scope.unconditional(one) for one in sure]
    return any(scope.speaks_of(one, asked) and one.overlaps(asked) for one in sure for asked in ask.platforms)


def best(repo: Repository, offers: Sequence[Offer], ask: Ask) -> Offer:
    """Raises Cannot when two files have an equal claim."""
    ranked = sorted(((_rank(repo, offer, ask), offer) for offer in offers), key=lambda pair: pair[0])
    top, winner = ranked[0]
    # With nothing to tie the test to a list, the list's length is no reason to take it.
    telling = len(top) if winner.fit else -1
    rivals = {
        offer.file
        for rank, offer in ranked
        if rank[:telling] == top[:telling] and scope.both(offer.platforms, winner.platforms)
    }
    if len(rivals) > 1 and not rivals <= {*ask.request.files}:
        name, files = ask.subject.name, sorted(rivals)
        message = Message("exclusions/plan", "two_places", {"test": name, "files": files})
        raise Cannot(Why.AMBIGUOUS, message, *(Choice(name, file) for file in files))
    return winner


def adds_to(first: Offer, offer: Offer, ask: Ask) -> bool:
    """Whether to go on with this offer, when the first left part of an asked platform."""
    if not first.family or offer.family != first.family:
        return False
    wanted = ask.request.platforms
    if excess(offer, wanted) > excess(first, wanted):
        return False
    # Who names only a system means the vendor whose list is the main one.
    vendors = {one.vendor for one in first.platforms}
    return any(one.gpu or one == ALL for one in wanted) or all(one.vendor in vendors for one in offer.platforms)
