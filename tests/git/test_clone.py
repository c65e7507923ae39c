from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.git import CommitTree, GitError
from bot.git.clone import Clone, NoSuchBranch


@pytest.fixture
def repo(github):
    return github.create_repo("acme/widgets", {f"file{n}": f"{n}\n" for n in range(9)}, private=True)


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


@pytest.mark.parametrize(
    "name", ["GIT_CONFIG", "GIT_COMMON_DIR", "GIT_SHALLOW_FILE", "GIT_ICASE_PATHSPECS", "GIT_GLOB_PATHSPECS"]
)
def test_nor_do_variables_that_were_meant_for_another_repository(clone, tmp_path, monkeypatch, name):
    tree = clone.tree("main")  # the stand-in's git shares this environment, so it gets its turn first
    tree.prefetch(["file3"])
    monkeypatch.setenv(name, "1" if name.endswith("PATHSPECS") else str(tmp_path / "elsewhere"))
    assert CommitTree(clone.git, tree.sha, ["file3"]).read("file3") == b"3\n"
    assert clone.git.text("config", "remote.origin.url") == clone.url
    assert clone.git.text("rev-parse", "--is-shallow-repository") == "true"


def test_a_refused_token_asks_nobody_for_a_password(repo, tmp_path, monkeypatch):
    (askpass := tmp_path / "askpass").write_text(f"#!/bin/sh\ntouch '{tmp_path}/asked'\n")
    askpass.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(askpass))
    with pytest.raises(GitError):
        Clone(tmp_path / "clones/1.git", f"{repo.url}.git", lambda: "expired").tree("main")
    assert not (tmp_path / "asked").exists()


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
