from bot.git import Git
from bot.git.trees import CommitTree
from bot.sandbox.github import Gitlink


def test_real_git_checks_out_the_pinned_commit_although_no_branch_holds_it(github, tmp_path):
    libs = github.create_repo("acme/libs", {"a.txt": "old"})
    pinned = libs.write_commit(libs.head(), {"a.txt": "pinned"}, "On no branch", "maintainer")
    modules = '[submodule "libs"]\n\tpath = deps/libs\n\turl = ../libs.git\n'
    repo = github.create_repo("acme/super", {".gitmodules": modules, "deps/libs": Gitlink(libs.head())})
    repo.open_pull({"deps/libs": Gitlink(pinned)}).merge()

    Git(tmp_path).run("clone", "--quiet", "--recurse-submodules", f"{repo.url}.git", "super")

    assert (tmp_path / "super/deps/libs/a.txt").read_text() == "pinned"
    tree = CommitTree(Git(tmp_path / "super"), "HEAD")
    assert (tree.gitlinks(), tree.paths()) == ({"deps/libs": pinned}, (".gitmodules",))
