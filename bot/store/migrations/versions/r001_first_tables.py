"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "001"
down_revision = None


def _columns(kind: type[sa.types.TypeEngine[Any]], names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _serial() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "repositories",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        *_columns(sa.BigInteger, "installation_id"),
        *_columns(sa.Text, "full_name default_branch state"),
        *_columns(sa.Boolean, "private"),
    )
    op.create_table(
        "ci_jobs",
        _serial(),
        *_columns(sa.BigInteger, "repo_id external_id run_id"),
        *_columns(sa.Integer, "attempt pull failures passes"),
        *_columns(sa.Text, "source workflow name platform sha branch url reading kind cause"),
        *_columns(sa.Boolean, "fork failed"),
        *_columns(sa.DateTime, "finished_at"),
        sa.UniqueConstraint("repo_id", "source", "external_id", name="ci_jobs_identity"),
        sa.Index("ci_jobs_by_commit", "repo_id", "sha"),
        sa.Index("ci_jobs_by_branch", "repo_id", "branch", "finished_at"),
        sa.Index("ci_jobs_by_age", "finished_at"),
    )
    op.create_table(
        "results",
        sa.Column("job_id", sa.BigInteger, sa.ForeignKey("ci_jobs.id", ondelete="CASCADE"), nullable=False),
        *_columns(sa.BigInteger, "repo_id"),
        *_columns(sa.DateTime, "finished_at"),
        *_columns(sa.Text, "test outcome container signature excerpt"),
        sa.PrimaryKeyConstraint("job_id", "test"),
        sa.Index("results_by_test", "repo_id", "test", "finished_at"),
        sa.Index("results_by_outcome", "repo_id", "outcome", "finished_at"),
    )
    op.create_table(
        "records",
        *_columns(sa.BigInteger, "repo_id"),
        *_columns(sa.Text, "kind key document"),
        sa.Column("expires_at", sa.DateTime),
        sa.PrimaryKeyConstraint("repo_id", "kind", "key"),
    )
    op.create_table(
        "activity",
        _serial(),
        *_columns(sa.BigInteger, "repo_id"),
        *_columns(sa.DateTime, "at"),
        *_columns(sa.Text, "outcome text url"),
        sa.Index("activity_by_time", "repo_id", "at"),
    )
