"""Calls that only the operator's `doctor` makes. The server never merges, and never deletes a run."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from bot.dry_run import Write
from bot.github.app import MAX_PAGES, App
from bot.github.errors import Rejected
from bot.github.models import Delivery, Issue, Pull
from bot.github.resource import Resource, segment


def installation_on(app: App, full_name: str) -> dict[str, Any] | None:
    """Return None when there is no such repository, or the App is not installed on it."""
    try:
        return dict(app.client.send("GET", f"/repos/{segment(full_name, '/')}/installation").json())
    except Rejected as error:
        if error.status == 404:
            return None
        raise


def deliveries_about(app: App, repository_id: int, since: datetime) -> Iterator[Delivery]:
    """Yield one repository's deliveries, newest first."""
    path, params = "/app/hook/deliveries", dict[str, Any](per_page=100)
    for _ in range(MAX_PAGES):
        response = app.client.send("GET", path, params=params or None)
        for item in response.json():
            if (delivery := Delivery.model_validate(item)).delivered_at < since:
                return
            if item.get("repository_id") == repository_id:
                yield delivery
        if "next" not in response.links:
            return
        path, params = response.links["next"]["url"], {}


class Housekeeping(Resource):
    def every_issue(self) -> Iterator[Issue]:
        """Yield the open and the closed issues."""
        found = self.pages("/issues", state="all")
        return (Issue.model_validate(item) for item in found if "pull_request" not in item)

    def every_pull(self) -> Iterator[Pull]:
        return map(Pull.model_validate, self.pages("/pulls", state="all"))

    def merge(self, pull: Pull, method: str) -> None:
        self.write(Write.PUSH, "PUT", f"/pulls/{pull.number}/merge", sha=pull.head_sha, merge_method=method)

    def cancel_run(self, run_id: int) -> None:
        try:
            self.write(Write.RERUN, "POST", f"/actions/runs/{run_id}/cancel")
        except Rejected as error:
            if error.status != 409:  # The run has just ended.
                raise

    def delete_run(self, run_id: int) -> None:
        self.write(Write.RERUN, "DELETE", f"/actions/runs/{run_id}")
