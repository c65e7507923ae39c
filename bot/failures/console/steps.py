"""Decides which of several failed steps made a job red. A log does not show `continue-on-error` or `if: always()`."""

import re
from dataclasses import dataclass, field

from bot.failures.causes import Cause
from bot.failures.console import echo
from bot.lazy import cached_property

_RUNS_A_TOOL = re.compile(
    r"(?m)^[ \t]*(?>\w+=\S* |timeout \S+ |python\S* -m |uv run )*+"
    r"(?:pytest|unittest|ctest|cmake|make|ninja|bazel(?:isk)?|cargo|meson|(?:llvm-)?lit|tox|nox|pip3? install)\b"
)
_WINDS_UP = re.compile(
    r"(?i)upload|publish|report|notif|slack|webhook|comment|codecov|coveralls|metrics|telemetry|summar|collect|archive"
    r"|clean|tear.?down|prune|log.?out|credentials|cache/save|github-script|finaliz|(?<![a-z])(?:post|stats|stop|kill"
    r"|push|send|save|rm|chown|scp|rsync|gsutil|s3|logs?)(?![a-z])"
)
_SENDS = re.compile(r"\b(?:curl|wget)\b.* (?:-T|-F|-d|-X ?(?:POST|PUT)|--upload-file|--form|--data|--post)")
_CHECKS = re.compile(r"(?i)test|lint|format|tidy|check(?!out)|build|compil|bench|verif|pre-commit|ruff|mypy|flake8")
_SETS_UP = re.compile(r"(?i)pull|download|install|checkout|set.?up|fetch|clone|docker (?:run|exec)")
_RERUNS = re.compile(r" --(?:rerun-failed|last-failed|lf)\b")


@dataclass
class Step:
    title: str = ""
    group: bytes = b""  # The lines in which Actions echoes the step.
    start: int = 0
    mark: int = 0  # The `Collector.mark` at its start.
    is_cleanup: bool = False  # True if the CI system itself runs it after the job's own steps.
    failed: bool = False
    lacks_input: bool = False  # True if it ended for want of a file, a program or a module.
    causes: dict[Cause, tuple[int, str]] = field(default_factory=dict)  # Each one's last position, and first lines.

    @property
    def cause(self) -> Cause | None:
        return max(self.causes, default=None)

    @cached_property
    def _echoed(self) -> echo.Step:
        return echo.step_of(self.title, self.group.decode(errors="replace").split("\n")[1:-1])

    @cached_property
    def _script(self) -> str:
        return "\n".join(self._echoed.scripts)

    @cached_property
    def winds_up(self) -> bool:
        """True if the step uploads, reports or cleans up, which a job also does after a failure."""
        if self.is_cleanup or _RUNS_A_TOOL.search(self._script):
            return self.is_cleanup
        lines = [line for line in self._script.splitlines() if not re.match(r"\s*(?:$|#|set |cd |echo |export )", line)]
        # Only a command's first words say what it does. `./bench.sh --report x` reports nothing.
        commands = [(re.split(r" -|[|>]", line[:200])[0], line[:2000]) for line in lines]
        closing = [bool(_WINDS_UP.search(words) or _SENDS.search(line)) for words, line in commands]
        works = (
            _CHECKS.search(re.sub(r"^\s*(?:(?:python\S*|bash|sh) )?(\S*).*", r"\1", words)) for words, _ in commands
        )
        return any(closing) and not any(work and not closes for work, closes in zip(works, closing, strict=True))

    @cached_property
    def _checks(self) -> bool:
        """True if the step builds, tests or lints. `cp hints.json build/` does not."""
        commands = (" ".join(line.split()[:2]) for line in self._script.splitlines()) if self.group else [self.title]
        return bool(_RUNS_A_TOOL.search(self._script)) or any(map(_CHECKS.search, commands))

    def repeats(self, earlier: "Step") -> bool:
        """True if the step runs the earlier one again, or the tests that failed in it."""
        return bool(self.group) and (self._echoed == earlier._echoed or bool(_RERUNS.search(self._script)))

    def overrules(self, earlier: "Step") -> bool:
        """True if this failed step made the job red, and the earlier one was allowed to fail."""
        if self.winds_up:
            return False
        if earlier.cause is None:
            return self._checks or not earlier._checks or bool(_SETS_UP.search(self._script))
        if self.cause in (None, Cause.BUILD_STOPPED):
            return earlier.cause is Cause.ENVIRONMENT and self._checks and not self.lacks_input
        return self._checks
