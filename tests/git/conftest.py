import pytest

from bot.git.clone import Clone
from tests.sandbox.clients import mint


@pytest.fixture
def clone(repo, tmp_path):
    token = mint(repo)
    return Clone(tmp_path / "clones" / "1.git", f"{repo.url}.git", lambda: token)
