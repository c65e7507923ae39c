import itertools

import pytest

from bot.jobs.runner import FailedJob
from bot.sandbox.sample import FILES
from bot.store import Records
from tests.features.project import Project
from tests.sandbox.openapi import PACKAGES, violations

_owners = itertools.count(1)


@pytest.fixture
def project(stage):
    """Makes repositories. Afterwards no job may have failed, and every request must fit GitHub's description."""
    first_request = len(stage.github.requests)
    owner = f"acme{next(_owners)}"

    def make(files=None, config=None, name="widgets", **options):
        files = {**FILES, **(files or {})} | ({".github/disablebot.yml": config} if config else {})
        return Project(stage, stage.github.create_repo(f"{owner}/{name}", files, **options))

    yield make
    stage.github.down, stage.github.before_request, stage.github.after_request = False, None, None
    stage.github.faults.clear()
    stage.settle()
    records = Records(stage.server.runtime.database)
    failed = records.all(FailedJob)
    for job in failed:
        records.delete(FailedJob, job.key)
    assert not failed
    if PACKAGES.exists():  # tests/sandbox reports it when the description is missing
        assert not violations(stage.github.requests[first_request:])


@pytest.fixture
def widgets(project):
    return project()
