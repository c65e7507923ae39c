"""How a command changes the tests and platforms of an open PR."""

from collections.abc import Iterable, Sequence

from bot import platforms, testnames
from bot.model.disable import Target
from bot.platforms import Platform, PlatformSet
from bot.policy import evidence


class CannotDrop(Exception):
    """No list of platforms says what would remain, as with `rocm` without `opencl`."""

    def __init__(self, target: Target) -> None:
        super().__init__(target.test)
        self.target = target


def is_named(target: Target, name: str) -> bool:
    """True if `name`, which may be a pattern, means the target's test."""
    return any(testnames.matches(name, own) or own == name for own in (target.test, *target.log_names))


def named(targets: Sequence[Target], name: str) -> list[Target]:
    """The targets that `name` means. A short form counts where it fits just one of them."""
    if exact := [target for target in targets if is_named(target, name)]:
        return exact
    short = [target for target in targets if testnames.is_short_for(name, target.test)]
    return short if len({target.test for target in short}) == 1 else []


def moved_to(target: Target, where: Iterable[Platform]) -> Target:
    """The target on these platforms, with only those of its failing jobs that ran there."""
    kept = platforms.widest(where)
    jobs = [
        job
        for job in target.jobs
        if any(evidence.may_be_on(platform, platforms.from_stored(job.platform)) for platform in kept)
        or (job.platform == "all" and any(platform in target.platforms for platform in kept))
    ]
    return target.model_copy(update={"on": list(map(str, kept)), "jobs": jobs})


def added(targets: Sequence[Target], more: Iterable[Target]) -> list[Target]:
    """The targets with more of them. One that is there already gains the new platforms and jobs."""
    result = list(targets)
    for new in more:
        same = [at for at, old in enumerate(result) if _is_same(old, new)]
        for at in same:
            old = result[at]
            jobs = [*old.jobs, *(job for job in new.jobs if job.name not in {own.name for own in old.jobs})]
            on = list(map(str, platforms.widest([*old.platforms, *new.platforms])))
            result[at] = old if {*on} == {*old.on} else old.model_copy(update={"on": on, "jobs": jobs})
        result += [] if same else [new]
    return result


def _is_same(old: Target, new: Target) -> bool:
    is_name = new.test == old.test or ("*" not in new.test and is_named(old, new.test))
    return is_name and (not new.container or old.container in ("", new.container))


def dropped(targets: Sequence[Target], which: Sequence[Target], where: Sequence[Platform]) -> list[Target]:
    """The targets after `which` have lost these platforms, or all of theirs if none is given. Raises `CannotDrop`."""
    result = []
    for target in targets:
        if target not in which or (where and not PlatformSet(target.platforms) & where):
            result.append(target)
        elif rest := PlatformSet(target.platforms) - where if where else None:
            # What remains of a vendor is a list of today's GPUs, which would silently leave out tomorrow's.
            if any(platform not in target.platforms for platform in rest) or rest & where:
                raise CannotDrop(target)
            result.append(moved_to(target, rest))
    return result


def shared_platforms(targets: Sequence[Target]) -> tuple[Platform, ...]:
    """The platforms of the targets if all have the same, and otherwise none."""
    return targets[0].platforms if len({frozenset(target.on) for target in targets}) == 1 else ()
