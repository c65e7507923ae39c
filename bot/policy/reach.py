"""Which platforms a PR's title and text should name, given what was asked and what its edit really does."""

from collections.abc import Sequence

from bot.exclusions import Change
from bot.model.disable import ChangeRequest
from bot.model.history import grouped
from bot.platforms import ALL, Platform, names, widest
from bot.platforms.sets import answers


def by_test(request: ChangeRequest, changes: Sequence[Change]) -> dict[str, tuple[Platform, ...]]:
    """Each test's platforms as they were asked for, unless the edit takes a whole vendor or misses some of them."""
    edits = grouped(changes, lambda change: change.test) if request.action == "disable" else {}
    return {
        test: _named(widest(platform for target in targets for platform in target.platforms), edits.get(test, ()))
        for test, targets in grouped(request.targets, lambda target: target.test).items()
    }


def of_all(request: ChangeRequest, changes: Sequence[Change]) -> tuple[Platform, ...]:
    return widest(platform for platforms in by_test(request, changes).values() for platform in platforms)


def beyond_asked(request: ChangeRequest, changes: Sequence[Change]) -> tuple[Platform, ...]:
    """The platforms on which a test changes although nobody asked for all of that platform."""
    asked = grouped(request.targets, lambda target: target.test)
    return widest(
        platform
        for change in changes
        for platform in change.platforms
        if change.beyond
        and _is_certain(platform, change)
        and not any(own.covers(platform) for target in asked.get(change.test, ()) for own in target.platforms)
    )


def _is_certain(platform: Platform, change: Change) -> bool:
    """False under a condition that is not understood, and for a list that holds in whichever jobs read it."""
    return not any(feature.startswith("if ") for feature in platform.features) and not (
        change.per_job and platform == ALL
    )


def _named(asked: Sequence[Platform], changes: Sequence[Change]) -> tuple[Platform, ...]:
    real = [(platform, _is_certain(platform, change)) for change in changes for platform in change.platforms]
    certain = [platform for platform, is_certain in real if is_certain]
    named: list[Platform] = []
    for platform in asked:
        if answers(certain, platform) or len(certain) < len(real):
            named.append(platform)
        else:
            named += [part for own in certain if (part := own & platform)]
    wide = [own for own in certain if own.gpu in ("", *names.VENDORS) and not any(it.covers(own) for it in asked)]
    return widest([*named, *wide]) or tuple(asked)
