"""Decides which stage of a Jenkins Pipeline a commit status is about, from their names."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot import platforms
from bot.platforms.model import gpu_covers

State = Literal["running", "passed", "failed", "aborted", "skipped"]

_WHOLE_BUILD = re.compile(r"continuous-integration/jenkins/(?:pr-merge|pr-head|branch)|Jenkins")


@dataclass(frozen=True)
class Stage:
    """A stage or a parallel branch."""

    id: str
    path: tuple[str, ...]  # The names of the stages around it, and then its own.
    state: State
    children: tuple["Stage", ...] = ()

    @property
    def title(self) -> str:
        return " / ".join(dict.fromkeys(self.path))

    @property
    def gpu(self) -> str:
        """The GPU that the innermost name gives. `Build for gfx90a` may well hold `Test on gfx942`."""
        return next(filter(None, map(gpu_of, reversed(self.path))), "")

    @property
    def is_on_one_gpu(self) -> bool:
        return not are_mixed(stage.gpu for stage in flattened([self]))


def flattened(stages: Iterable[Stage]) -> Iterator[Stage]:
    for stage in stages:
        yield stage
        yield from flattened(stage.children)


def is_whole_build(context: str) -> bool:
    """True for the names under which the branch source and checks plugins report a build."""
    return bool(_WHOLE_BUILD.fullmatch(context))


def gpu_of(name: str) -> str:
    return platforms.of_job(name).platform.gpu


def _agree(first: str, second: str) -> bool:
    return gpu_covers(first, second) or gpu_covers(second, first)


def are_mixed(gpus: Iterable[str]) -> bool:
    """True if no machine has all these GPUs. `rocm` and `gfx942` are not mixed."""
    named = set(filter(None, gpus))
    return any(not _agree(first, second) for first in named for second in named)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def stage_of(context: str, stages: Sequence[Stage]) -> Stage | None:
    """Return the one stage that the status is named after, as `Jenkins - Fp32 gfx90a` is, or its GPU's only one."""
    if is_whole_build(context):
        return None
    words, gpu = _words(context), gpu_of(context)
    is_chip = bool(platforms.of_job(context).gpus)

    def fits(stage: Stage) -> bool:
        inside = [inner.gpu for inner in flattened([stage])]
        if is_chip and stage.children and not stage.gpu:  # Its stages may be on GPUs that the bot has no name for.
            return False
        return stage.state != "skipped" and not are_mixed([gpu, *inside])

    def shared_words(stage: Stage) -> tuple[int, int]:
        return len({*words} & {*_words(" ".join(stage.path))}), len(_words(stage.path[-1]))

    fitting = list(filter(fits, flattened(stages)))
    named = [stage for stage in fitting if _is_in(_words(stage.path[-1]), words)]
    on_gpu = [stage for stage in fitting if is_chip and stage.gpu == gpu]
    # `Build gfx90a` is about the stage that names the GPU, and not about a common stage called `Build`.
    if on_gpu:
        named = [stage for stage in named if stage.gpu]
    best = max(map(shared_words, named), default=None)
    return _outermost([stage for stage in named if shared_words(stage) == best] or on_gpu)


def _is_in(part: list[str], whole: list[str]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(whole)} "


def _outermost(stages: Sequence[Stage]) -> Stage | None:
    """Return the stage that holds all the others, if one does."""
    ids = {stage.id for stage in stages}
    return next((stage for stage in stages if ids <= {inner.id for inner in flattened([stage])}), None)


def units(stages: Iterable[Stage], taken: Collection[str]) -> Iterator[Stage]:
    """Divide a build into jobs: all stages below one that names a chip, or else each innermost stage.

    `taken` are the ids of the stages that have a status of their own. They are left out.
    """
    for stage in stages:
        if stage.id in taken:
            continue
        is_whole = not any(inner.id in taken for inner in flattened(stage.children))
        if not stage.children or (is_whole and stage.is_on_one_gpu and platforms.of_job(stage.path[-1]).gpus):
            yield stage
        else:
            yield from units(stage.children, taken)
