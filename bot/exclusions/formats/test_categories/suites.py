"""Which of the CTest suites that a `test_categories.yaml` generates a job runs, and whether the file filters it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.job_inputs.evidence import Finding, finding
from bot.exclusions.lists.mechanism import ListEntry, ListMechanism
from bot.exclusions.mechanism import Candidate, Goal, PlanRefused, Rejection, messages
from bot.exclusions.model import Evidence, RefusalKind
from bot.exclusions.workspace import Workspace, folder_of
from bot.platforms import Platform, PlatformSet
from bot.wording import Message

MAX_BUILD_FILES = 50

_FAMILY = re.compile(r"(?<![a-z\d])gfx\d+X")
_BUILT_FAMILY = re.compile(r"\b(gfx\d+X)-(?:all|dcgpu|[di]gpu)\b")
_CALL = re.compile(r"(?im)^[ \t]*apply_test_category_labels\s*\(([^()]*)\)")

_message = messages("evidence")


def _families_in_ci(workspace: Workspace) -> list[str]:
    ci = Workspace(workspace.ci.tree) if workspace.ci else workspace
    sources = ci.sources(ci.select(".github/workflows/*", ".github/scripts/*.py"))
    return sorted({family for source in sources for family in _BUILT_FAMILY.findall(source.text)})


def _is_run_by_labels(workspace: Workspace) -> bool:
    """True if another repository's CI picks suites by their GPU labels. It then runs no other CTest test."""
    if not workspace.ci:
        return False
    ci = Workspace(workspace.ci.tree)
    return bool(ci.search(["ex_gpu_"], ci.select("*runner*.py", "run_*.py", "run_*.sh")))


def _families(workspace: Workspace, goal: Goal) -> list[str]:
    """The GPU families by whose label suites are picked. The runner takes that word from the build, not the device."""
    if not goal.job:
        return workspace.learned(_families_in_ci)
    given = [value for name, value in goal.job.environment if name == "AMDGPU_FAMILIES" and "gfx" in value]
    return _FAMILY.findall(" ".join(given) or goal.job.name)


def _picked(workspace: Workspace, goal: Goal) -> dict[Platform, Platform]:
    """For each asked platform whose suite is that of a whole family, the family."""
    asked = [platform for platform in goal.platforms if platform.gpu.startswith("gfx")]
    families = _families(workspace, goal) if asked else []
    return {
        platform: replace(platform, gpu=family)
        for platform in asked
        for family in families
        if family != platform.gpu and Platform(family).covers(platform)
    }


def _widened(workspace: Workspace, goal: Goal) -> Goal:
    picked = _picked(workspace, goal)
    return replace(goal, platforms=PlatformSet(picked.get(platform, platform) for platform in goal.platforms))


def _passed_over(workspace: Workspace, where: Truth, goal: Goal) -> Message | None:
    """Why the job never picks a block for these GPUs, as a job for `gfx94X` never picks one for `gfx942`."""
    job = [replace(goal.job.platform, features=())] if goal.job else []
    for own in (goal, replace(goal, platforms=PlatformSet(job))):
        for family in (Platform(picked.gpu) for picked in _picked(workspace, own).values()):
            if where & [family] and not any(Platform(other.gpu).covers(family) for other in where.possible):
                return _message("picks_family", job=goal.job and goal.job.name, family=family.gpu)
    return None


def _calls(workspace: Workspace, path: str) -> list[list[str]]:
    """The arguments of each call that makes suites, in the build files above and below the file that name it."""
    folder, name = folder_of(path), path.rpartition("/")[2]
    files = workspace.select("CMakeLists.txt")
    near = [file for file in files if folder.startswith(folder_of(file)) or file.startswith(folder)]
    texts = [re.sub(r"#.*", "", source.text) for source in workspace.sources(sorted(near, key=len)[:MAX_BUILD_FILES])]
    calls = [call.replace('"', "").split() for text in texts if name in text for call in _CALL.findall(text)]
    return [call for call in calls if len(call) > 1 and (call[1].endswith((f"/{name}", "}")) or call[1] == name)]


def _is_for_another_program(workspace: Workspace, path: str, goal: Goal) -> bool:
    calls, container = workspace.learned(_calls, path), goal.subject.test.container
    if not calls or container in ("", goal.subject.name):
        return False
    return not any("$" in call[0] or "TEST_NAME_PREFIX" in call or container.startswith(call[0]) for call in calls)


def _has_own_driver(workspace: Workspace, path: str) -> bool:
    return bool(calls := workspace.learned(_calls, path)) and all("USE_RTEST_DRIVER" in call for call in calls)


def _unused(workspace: Workspace, path: str, goal: Goal) -> Message | None:
    """Why no pattern of this file reaches the failed test's program."""
    if _is_for_another_program(workspace, path, goal):
        return _message("other_container", container=goal.subject.test.container)
    return _message("own_driver") if _has_own_driver(workspace, path) else None


def _by_hand(workspace: Workspace, path: str, goal: Goal) -> PlanRefused:
    """The refusal for when no other mechanism has an edit. It keeps the planner from taking the whole suite."""
    data = workspace.select(f"{folder_of(path)}*known_bugs*.yaml")
    words = _message("only_by_driver", test=goal.subject.name, file=path, data=data[:1])
    return PlanRefused(RefusalKind.UNSUPPORTED, words)


class Suites(ListMechanism):
    def add(self, workspace: Workspace, goal: Goal) -> Iterator[Candidate | Rejection]:
        offers = list(super().add(workspace, _widened(workspace, goal)))
        files = [offer.file for offer in offers if isinstance(offer, Candidate)]
        own = [file for file in files if not _is_for_another_program(workspace, file, goal)]
        if own and not goal.steered and all(_has_own_driver(workspace, file) for file in own):
            raise _by_hand(workspace, own[0], goal)
        for offer in offers:
            if isinstance(offer, Rejection):
                yield offer
            elif not goal.steered and (because := _unused(workspace, offer.file, goal)):
                yield Rejection(offer.file, offer.place, because, is_about_job=True, relevance=offer.relevance)
            elif because := _passed_over(workspace, offer.where, goal):
                yield Rejection(offer.file, offer.place, because)
            else:
                wider = [family for family in _picked(workspace, goal).values() if offer.where & [family]]
                why = [_message("picks_family", job="", family=family.gpu) for family in wider[:1]]
                relevance = offer.relevance._replace(kept_for_these_jobs=workspace.learned(_is_run_by_labels))
                yield replace(offer, beyond=(*why, *offer.beyond), relevance=relevance)

    def finding(self, workspace: Workspace, entry: ListEntry, goal: Goal) -> Finding:
        because = _unused(workspace, entry.file, goal) or _passed_over(workspace, entry.where, goal)
        if because:
            return finding(Evidence.RULED_OUT, because.name, **because.facts)
        return super().finding(workspace, entry, goal)

    def remove(self, workspace: Workspace, entry: ListEntry, goal: Goal) -> Candidate:
        return super().remove(workspace, entry, _widened(workspace, goal))
