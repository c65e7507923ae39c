"""The `rules:` of a config file, which override what the bot learns from a repository."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bot import platforms
from bot.exclusions.model import Request
from bot.exclusions.rule_matching import applies


class Rule(BaseModel):
    """Where tests are disabled. `tests`, `paths`, `jobs` and `platforms` say when; the other keys say how."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tests: tuple[str, ...] = Field((), description="Only for tests whose names match one of these globs.")
    paths: tuple[str, ...] = Field((), description="Only for tests defined in a file that matches one of these globs.")
    jobs: tuple[str, ...] = Field((), description="Only for failures in a job whose name matches one of these globs.")
    platforms: tuple[str, ...] = Field(
        (), description="Only for these platforms. With `file`, they are also the platforms that read the list."
    )
    file: str = Field("", description="The file to edit, from the repository's root. A glob may name several.")
    list: str = Field("", description="The variable, key or function in `file` that holds the names.")
    syntax: Literal["cmake", "json", "python", "shell", "text", "yaml"] | None = Field(
        None, description="How `file` is written, where its name does not tell."
    )
    match: Literal["exact", "glob", "regex", "whole-regex", "substring"] | None = Field(
        None, description="How the test runner compares an entry of the list with a test's name."
    )
    guard: str = Field(
        "", description="The CMake or preprocessor condition that holds on `platforms`, such as `BUILD_FOR_MI300`."
    )
    tag: str = Field("", description="The Bazel tag that the jobs on `platforms` filter out.")
    mechanism: str = Field("", description="Use only this mechanism, such as `bazel-tags`. A prefix names several.")
    base: str = Field("", description="Open the pull request against this branch, where the list is kept.")
    repo: str = Field(
        "",
        pattern=r"^([\w-]+/[\w.-]+)?$",
        description="Open the pull request in this repository, as `OWNER/NAME`. The other keys describe its files.",
    )

    @field_validator("tests", "paths", "jobs", "platforms", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("platforms")
    @classmethod
    def _known_platforms(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            platforms.parse(name)
        return names

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.list or self.syntax or self.match) and not self.file:
            raise ValueError("`list`, `syntax` and `match` describe a file: add `file`")
        if self.guard and not self.platforms:
            raise ValueError("`guard` needs `platforms`, to say where it holds")
        if (self.base or self.repo) and self.paths:
            key = "base" if self.base else "repo"
            raise ValueError(f"`{key}` is chosen before any file is read: use `tests` or `jobs` in place of `paths`")
        if not (self.file or self.guard or self.tag or self.mechanism or self.base or self.repo):
            raise ValueError("a rule needs one of `file`, `mechanism`, `tag`, `guard`, `base` and `repo`")
        return self


def base_branch(rules: Sequence[Rule], request: Request) -> str | None:
    """The branch that holds the list for all of the request's tests, when a rule names one."""
    for rule in rules:
        if rule.base and all(applies(rule, test.name, request.platforms, request.jobs) for test in request.tests):
            return rule.base
    return None
