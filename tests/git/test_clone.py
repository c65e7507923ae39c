from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.git.clone import Clone, NoSuchBranch
from bot.sandbox.github import GitHub
from tests.sandbox.clients import mint


@pytest.fixture
def repo(tmp_path):
    with GitHub(tmp_path) as github:
        yield github.create_repo("acme/widgets", {f"file{n}": f"{n}\n" for n in range(9)}, private=True)


@pytest.fixture
def clone(repo, tmp_path):
    token = mint(repo)
    return Clone(tmp_path / "clones/1.git", f"{repo.url}.git", lambda: token)


@pytest.mark.parametrize("branch", ["a\u2028b", "/".join(["abcdefghi"] * 23), "-x", "100%"])
def test_any_branch_name(repo, clone, branch):
    repo.create_branch(branch)
    assert clone.branches()[branch] == clone.tree(branch).sha == repo.head()


def test_the_operators_git_settings_do_not_break_it(clone, tmp_path, monkeypatch):
    settings = tmp_path / "gitconfig"
    settings.write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    assert clone.tree("main").read("file3") == b"3\n"


def test_a_known_head_saves_the_fetch_and_any_other_does_not(repo, clone):
    first = clone.tree("main").sha
    second = repo.commit({"file0": "new\n"})
    assert clone.tree("main", lambda _: first).sha == first
    assert clone.tree("main", lambda _: second).sha == second
    with pytest.raises(NoSuchBranch):
        clone.tree("gone", lambda _: None)


def test_threads_that_want_the_same_files_download_them_once(clone, tmp_path, monkeypatch):
    tree = clone.tree("main")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(lambda _: tree.search(["3"], tree.paths()), range(4)))
    assert found == [["file3"]] * 4 and trace.read_text().count("built-in: git fetch --no-tags") == 1
