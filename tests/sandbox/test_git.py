"""Real git against the sandbox, and what merging and importing do to its repositories."""

import pytest

from bot.git import Git, GitError
from bot.sandbox.github import Refusal
from tests.sandbox.clients import mint

IDENTITY = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")


def clone(repo, directory, *flags):
    secret = mint(repo)
    Git(directory, lambda: secret).run("clone", "--quiet", *flags, f"{repo.url}.git", "clone")
    return Git(directory / "clone", lambda: secret)


def commit(git, path, text):
    (git.directory / path).parent.mkdir(parents=True, exist_ok=True)
    (git.directory / path).write_text(text)
    git.run("add", path)
    git.run(*IDENTITY, "commit", "-m", f"Write {path}")


def test_a_blobless_shallow_clone_fetches_blobs_and_forks_commits_later(repo, tmp_path):
    pull = repo.open_pull({"src/a.txt": "forked\n"}, fork=True)
    git = clone(repo, tmp_path, "--bare", "--depth=1", "--filter=blob:none")
    assert git.text("rev-list", "--objects", "--missing=print", "main").count("?") == 3
    assert git.text("show", "main:README.md") == "one"
    git.run("fetch", "--depth=2", "origin", pull.head_sha, "refs/pull/1/head:refs/theirs")
    assert git.text("show", "refs/theirs:src/a.txt") == "forked"
    assert repo.branches() == ["main"]


def test_a_push_moves_the_pull_request_and_is_announced(github, repo, tmp_path):
    pull = repo.open_pull({"x": "1"}, branch="topic")
    git = clone(repo, tmp_path, "--depth=1", "-b", "topic")
    commit(git, "y", "2")
    git.run("push", "origin", "topic")
    github.flush()
    push, moved = github.deliveries[-2:]
    assert pull.head_sha == git.text("rev-parse", "HEAD") == push.payload["after"]
    assert (push.payload["commits"][0]["added"], moved.action) == (["y"], "synchronize")
    assert (pull.checkout(tmp_path / "tree") / "y").read_text() == "2"
    with pytest.raises(GitError, match="hidden ref"):
        git.run("push", "--force", "origin", "HEAD:refs/pull/1/head")
    git.run("push", "origin", ":topic")
    assert pull.state == "closed"


def test_workflow_files_need_their_own_permission(github, repo, tmp_path):
    git = clone(repo, tmp_path)
    commit(git, ".github/workflows/ci.yml", "on: push")
    with pytest.raises(GitError, match=r"ci\.yml` without `workflows` permission"):
        git.run("push", "origin", "HEAD:refs/heads/new")
    assert repo.branches() == ["main"]
    github.app.permissions["workflows"] = "write"
    git.run("push", "origin", "HEAD:refs/heads/new")
    assert repo.branches() == ["main", "new"]


def test_git_needs_a_live_token_with_enough_rights(github, tmp_path):
    repo = github.create_repo("acme/secret", {"a": "1"}, private=True)
    with pytest.raises(GitError):
        Git(tmp_path).run("ls-remote", repo.url)
    github.app.permissions["contents"] = "read"
    git = clone(repo, tmp_path)
    with pytest.raises(GitError, match="403"):
        git.run("push", "origin", "HEAD:refs/heads/new")
    github.expire_tokens()
    with pytest.raises(GitError):
        git.run("fetch")


@pytest.mark.parametrize(("method", "parents", "added"), [("squash", 1, 1), ("rebase", 1, 2), ("merge", 2, 3)])
def test_merge_methods(repo, method, parents, added):
    issue = repo.open_issue("Bug")
    pull = repo.open_pull({"src/a.txt": "new\n"}, body="Fixes #1")
    pull.push({"src/b.txt": None})
    before = repo.commit({"README.md": "two\n"})
    sha = pull.merge(method)
    assert (repo.head(), pull.merged, pull.state, issue.state) == (sha, True, "closed", "closed")
    assert len(repo.storage.commit(sha).parents) == parents
    assert len(repo.storage.commits(f"{before}..{sha}")) == added
    assert (repo.read("README.md"), repo.read("src/a.txt")) == ("two\n", "new\n")
    assert not repo.storage.entries(sha, "src/b.txt")


def test_closing_keywords_do_nothing_on_other_branches(repo):
    issue = repo.open_issue("Bug")
    repo.create_branch("release")
    repo.open_pull({"x": "1"}, body="Fixes #1", base="release").merge()
    assert issue.state == "open"


def test_a_conflict_is_seen(repo, api):
    pull = repo.open_pull({"README.md": "mine\n"})
    assert api.get("/pulls/1").json()["mergeable"] is True
    repo.commit({"README.md": "theirs\n"})
    assert api.get("/pulls/1").json()["mergeable"] is False
    with pytest.raises(Refusal, match="not mergeable"):
        pull.merge()


def test_a_shallow_checkout_that_lacks_blobs_is_served_and_left_alone(github, repo, tmp_path):
    repo.commit({"big": "x" * 5000})
    repo.create_branch("release/1", repo.commit({"small": "x"}))
    source = clone(repo, tmp_path, "--depth=2", "--no-single-branch", "--no-checkout", "--filter=blob:limit=1k")
    files = {path: path.read_bytes() for path in source.directory.rglob("*") if path.is_file()}

    copy = github.import_repo("acme/copy", source.directory)
    assert copy.branches() == ["main", "release/1"]
    copy.open_pull({"README.md": "two\n"}).merge()
    (tmp_path / "second").mkdir()
    git = clone(copy, tmp_path / "second", "--bare", "--filter=blob:none")
    assert git.text("show", "main:README.md") == "two"
    assert git.text("rev-list", "--count", "main") == "3"
    assert files == {path: path.read_bytes() for path in source.directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("author", [None, {"name": "Tester", "email": "tester@example.com"}])
def test_only_commits_without_an_author_are_signed(repo, api, author):
    body = {"message": "M", "tree": repo.storage.commit("main").tree, **({"author": author} if author else {})}
    made = api.post("/git/commits", json=body).json()
    expected = (False, "Tester") if author else (True, "disablebot[bot]")
    assert (made["verification"]["verified"], made["author"]["name"]) == expected


def test_refs_and_trees_refuse_what_github_refuses(repo, api):
    first, second = repo.head(), repo.commit({"x": "1"})
    repo.create_branch("a")
    for name in ("a", "a/b", "a..b", "f" * 40, "refs/x"):
        assert api.post("/git/refs", json={"ref": f"refs/heads/{name}", "sha": first}).status_code == 422
    assert api.patch("/git/refs/heads/a", json={"sha": first}).json()["message"] == "Update is not a fast forward"
    assert api.patch("/git/refs/heads/a", json={"sha": first, "force": True}).status_code == 200
    entry = {"path": "absent", "mode": "100644", "type": "blob"}
    assert api.post("/git/trees", json={"base_tree": second, "tree": [entry | {"sha": None}]}).status_code == 422
    baseless = api.post("/git/trees", json={"tree": [entry | {"content": "x"}]}).json()
    assert [each["path"] for each in baseless["tree"]] == ["absent"]
