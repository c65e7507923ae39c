"""`rehearse --other` serves a second checkout so that the first one's `.gitmodules` leads to it."""

import pytest

from bot.exclusions.submodules import submodules_of
from bot.git import CommitTree
from bot.sandbox.checkouts import Neighbours, Other, RehearsalError, copy
from tests import judges

ELSEWHERE = "1" * 40


def committed(root, files, *commands):
    judges.write(root, files)
    for command in ("init -qb main", "add .", *commands, "commit -qm a"):
        judges.git(root, *command.split())
    return root


def superproject(root, url="https://github.com/acme/gpu-libs.git", pin=ELSEWHERE, branch="develop"):
    modules = f'[submodule "a"]\n\tpath = deps/libs\n\turl = {url}\n\tbranch = {branch}\n'
    modules += '[submodule "b"]\n\tpath = llvm\n\turl = https://gitlab.example/llvm/llvm.git\n'
    link = f"update-index --add --cacheinfo 160000,{pin},deps/libs"
    return committed(root / "top", {".gitmodules": modules}, link, "remote add origin git@github.com:acme/stack.git")


def served(github, top, *others, comment=""):
    others = [Other.parse(str(other)) for other in others]
    repo = copy(github, top, None, others)
    neighbours = Neighbours(repo, top, None, comment)
    return repo, *map(neighbours.add, others)


def pinned(repo):
    return CommitTree(repo.storage.git, repo.head()).gitlinks()["deps/libs"]


@pytest.mark.parametrize(
    ("name", "folder", "remote"),
    [
        ("deps/libs=", "x", ""),
        ("acme/gpu-libs=", "x", ""),
        ("", "libs", ""),
        ("", "gpu-libs", ""),
        ("", "a=b", "https://github.com/acme/gpu-libs"),
        ("", "x", "git@github.com:me/gpu-libs.git"),
    ],
)
def test_a_checkout_becomes_the_submodule_with_its_branch_and_pin(github, tmp_path, name, folder, remote):
    source = committed(tmp_path / folder, {"a": "1"}, *([f"remote add origin {remote}"] if remote else []))
    repo, libs = served(github, superproject(tmp_path), f"{name}{source}")
    assert (repo.full_name, libs.full_name, bool(libs.installation)) == ("acme/stack", "acme/gpu-libs", True)
    assert pinned(repo) == libs.head("develop") == judges.git(source, "rev-parse", "HEAD").strip()


def test_a_pin_that_the_checkout_has_is_kept_and_tells_which_submodule_it_is(github, tmp_path):
    source = committed(tmp_path / "x", {"a": "1"})
    old = judges.git(source, "rev-parse", "HEAD").strip()
    repo, libs = served(github, superproject(tmp_path, pin=old, branch="."), committed(source, {"a": "2"}))
    assert (pinned(repo), libs.branches(), libs.read("a")) == (old, ["main"], "2")


@pytest.mark.parametrize("url", ["../libs.git", "/srv/libs"])
def test_real_git_checks_out_a_shallow_clone_through_the_served_superproject(github, tmp_path, url):
    full = committed(committed(tmp_path / "full", {"a": "1"}), {"a": "2"})
    judges.git(tmp_path, "clone", "-q", "--depth=1", full.as_uri(), "libs")
    repo, libs = served(github, superproject(tmp_path, url), tmp_path / "libs")
    module = submodules_of(CommitTree(repo.storage.git, repo.head()))[0]
    assert module.repository(github.url, repo.full_name) == libs.full_name == "acme/libs"
    judges.git(tmp_path, "clone", "-q", "--recurse-submodules", f"{repo.url}.git", "again")
    assert (tmp_path / "again/deps/libs/a").read_text() == "2"


@pytest.mark.parametrize(
    ("comment", "config"), [("/disable rocm --repo fork/lists", ""), ("", "rules:\n  - repo: fork/lists\n")]
)
def test_a_checkout_takes_the_name_that_the_comment_or_a_rule_uses(github, tmp_path, comment, config):
    top = judges.write(superproject(tmp_path), {".github/disablebot.yml": config})
    _, lists = served(github, top, committed(tmp_path / "x", {"a": "1"}), comment=comment)
    assert lists.full_name == "fork/lists"


@pytest.mark.parametrize(
    ("others", "said"),
    [
        (["{}/x"], "can't tell which repository .* as in deps/libs="),
        (["libs={}/x"], r"neither OWNER/NAME nor the path of a submodule \(deps/libs, llvm\)"),
        (["llvm={}/x"], "on another host"),
        (["a/b={}/x", "a/b={}/x"], "two checkouts stand for a/b"),
        (["{}/missing"], "not the top folder of a git repository"),
        (["{}/top/deps/libs"], "not the top folder of a git repository"),
    ],
)
def test_a_checkout_that_cannot_be_placed_is_refused_with_the_reason(github, tmp_path, others, said):
    committed(tmp_path / "x", {"a": "1"})
    top = superproject(tmp_path)
    (top / "deps/libs").mkdir(parents=True)
    with pytest.raises(RehearsalError, match=said):
        served(github, top, *(other.format(tmp_path) for other in others))
