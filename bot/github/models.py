"""The few fields of GitHub's answers and webhooks that we use. Anything else is ignored."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from bot.redaction import redact

Text = Annotated[str, BeforeValidator(lambda value: value or "")]
Redacted = Annotated[str, BeforeValidator(lambda value: redact(value or ""))]  # for free text that is stored
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda items: [item if isinstance(item, str) else item["name"] for item in items])
]


def _at(*path: str, default: Any = "") -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class Model(BaseModel):
    # Stored events use our field names rather than GitHub's, so both are accepted.
    model_config = ConfigDict(frozen=True, populate_by_name=True)


class Comment(Model):
    id: int
    body: Text = ""
    author: str = _at("user", "login")
    html_url: str


class Issue(Model):
    number: int
    title: str
    body: Text = ""
    state: str
    author: str = _at("user", "login")
    labels: Names = ()
    html_url: str
    pull_request: dict[str, Any] | None = None  # It is set when the issue is a PR.

    @property
    def is_open(self) -> bool:
        return self.state == "open"


class Pull(Issue):
    node_id: str = ""
    draft: bool = False
    base_branch: str = _at("base", "ref")
    head_branch: str = _at("head", "ref")
    head_sha: str = _at("head", "sha")
    head_repository_id: int = _at("head", "repo", "id", default=0)  # It is 0 once a fork is deleted.
    merged_at: datetime | None = None
    merge_commit_sha: Text = ""
    mergeable: bool | None = None  # It is None until GitHub has computed it.
    commits: int = 0


class PullCommit(Model):
    sha: str
    message: str = _at("commit", "message")
    authored_at: datetime = _at("commit", "author", "date", default=datetime.fromtimestamp(0, UTC))


class BlamedCommit(Model):
    oid: str
    authored_at: datetime = Field(validation_alias="authoredDate")
    name: Text = _at("author", "name")
    login: str = _at("author", "user", "login")


class RunPull(Model):
    number: int
    head_sha: str = _at("head", "sha")
    base_repository_id: int = _at("base", "repo", "id", default=0)


class Run(Model):
    id: int
    run_attempt: int = 1
    run_started_at: datetime | None = None
    created_at: datetime | None = None
    name: Redacted = ""  # Where the workflow sets `run-name`, it differs from run to run.
    display_title: Redacted = ""
    path: Text = ""  # It names the workflow's file, and may have a repository before it and a ref after it.
    event: str
    status: Text = ""
    conclusion: Text = ""
    head_sha: str
    head_branch: Text = ""
    head_repository_id: int = _at("head_repository", "id", default=0)
    head_owner: str = _at("head_repository", "owner", "login")
    pull_requests: Annotated[tuple[RunPull, ...], BeforeValidator(lambda pulls: list(filter(None, pulls or ())))] = ()
    html_url: str


class Job(Model):
    id: int
    run_id: int
    run_attempt: int = 1
    name: str
    labels: tuple[str, ...] = ()
    status: str
    conclusion: Text = ""
    head_sha: str
    html_url: Text = ""
    started_at: datetime | None = None
    completed_at: datetime | None = None
    is_report: bool = False  # It is only a check run that a step created, as test reporters do.

    @model_validator(mode="before")
    @classmethod
    def _tell_reports(cls, given: Any) -> Any:
        """Every real job asks for a runner by labels, or has had one. Stored events have no `steps`."""
        if isinstance(given, dict) and "steps" in given and given.get("conclusion") != "skipped":
            return given | {"is_report": not any(map(given.get, ("labels", "steps", "runner_name")))}
        return given


class Check(Model):
    id: int
    name: str
    status: str
    conclusion: Text = ""
    head_sha: str
    html_url: Text = ""
    details_url: Text = ""
    completed_at: datetime | None = None
    app_slug: Text = _at("app", "slug")

    @property
    def is_actions(self) -> bool:
        return self.app_slug == "github-actions"


class Status(Model):
    id: int
    context: str
    state: str
    target_url: Text = ""
    updated_at: datetime


class Delivery(Model):
    id: int
    guid: str  # A redelivery keeps it.
    event: str
    action: Text = ""
    status_code: int
    delivered_at: datetime

    @property
    def arrived(self) -> bool:
        return 200 <= self.status_code < 300


class Artifact(Model):
    id: int
    name: str
    size_in_bytes: int
    expired: bool = False
    created_at: datetime | None = None
