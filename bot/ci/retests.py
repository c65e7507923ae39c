"""Records what has been re-run at a commit, to enforce limits and to avoid starting a build twice."""

from bot.context.repo import Repo
from bot.model.record import Record, Retention


class Retests(Record):
    kind = "retests"  # The key is the commit.
    retention = Retention.WITH_HISTORY

    by_author: list[str] = []  # The commands that count against the author's limit.
    restarted: list[int] = []  # Earlier releases named a restarted build by the id of its check run or status.
    restarted_at: list[str] = []  # The URLs of the builds and jobs that were restarted.
    automatic: bool = False
    answers: dict[str, str] = {}  # By command, so that a job which starts again re-runs nothing.


def at(repo: Repo, sha: str) -> Retests:
    return repo.records.get(Retests, sha) or Retests(key=sha)
