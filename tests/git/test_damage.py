"""A damaged clone is rebuilt, and what could not be read is never taken for absent."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.cli import main
from bot.git import CommitTree, Git, GitError, cherry_pick
from bot.git.clone import Clone
from bot.git.damage import Damaged
from tests.git.damage import KINDS, damage_clone

LINES = "".join(f"{n}\n" for n in range(30))
PIN = "1" * 40


def shell(folder, script):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def opened(folder, origin):
    """As in a new job of a new process, which has none of the files in memory."""
    return Clone(folder / "clones/1.git", origin.as_uri(), lambda: "token")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("origin")
    (folder / "src").mkdir()
    (folder / "src/list.txt").write_text(LINES)
    shell(
        folder,
        f"""git init -q -b main .; git config user.name A; git config user.email a@example.invalid
        git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
        git commit -q --allow-empty -m root; echo notes > NOTES; git add .
        git update-index --add --cacheinfo 160000,{PIN},sub; git commit -qm first
        git switch -qc release; sed -i 1s/0/top/ src/list.txt; git commit -qm top src; git switch -q main
        echo end >> src/list.txt; git commit -qm end src""",
    )
    return folder


@pytest.fixture(scope="module")
def used(origin, tmp_path_factory):
    clone = opened(tmp_path_factory.mktemp("used"), origin)
    clone.tree("release").prefetch(["src/list.txt"])
    clone.tree("main").prefetch(["src/list.txt", "NOTES"])
    return clone.directory


@pytest.fixture
def folder(used, tmp_path):
    """Holds a clone that has been used, inside another repository, which git must not fall back on."""
    shell(tmp_path, "git init -q .")
    shutil.copytree(used, tmp_path / "clones/1.git")
    return tmp_path


@pytest.mark.parametrize("kind", KINDS)
def test_each_reader_gets_the_truth_whether_it_began_before_the_damage_or_after(origin, folder, kind):
    before = opened(folder, origin)
    listed, onto = before.tree("main"), before.tree("release").sha
    listed.download(["NOTES"])
    before.fetch(listed.sha, depth=2)
    commit = cherry_pick.read_commit(before.git, listed.sha)

    damage_clone(before.directory, kind)
    assert listed.read("NOTES") == b"notes\n"
    damage_clone(before.directory, kind)
    tree = opened(folder, origin).tree("main")
    assert tree.search(["end"], tree.paths()) == ["src/list.txt"] and tree.gitlinks() == {"sub": PIN}
    damage_clone(before.directory, kind)
    head = cherry_pick.cherry_pick(before.git, [commit], onto, ("bot", "bot@example.invalid"))
    assert CommitTree(before.git, head).read("src/list.txt").decode() == f"top{LINES[1:]}end\n"
    assert "origin" not in (folder / ".git/config").read_text()


def test_jobs_that_meet_the_same_damage_rebuild_the_clone_once(origin, folder, tmp_path, monkeypatch):
    trees = [opened(folder, origin).tree("main") for _ in range(4)]
    damage_clone(folder / "clones/1.git", "short packs")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda tree: tree.read("NOTES"), trees)) == {b"notes\n"}
    assert trace.read_text().count("built-in: git init") == 1


def test_a_refused_token_and_an_outage_leave_the_clone_as_it_is(github, tmp_path):
    from tests.sandbox.clients import mint

    repo = github.create_repo("acme/widgets", {"a": "1\n"}, private=True)
    tokens = [mint(repo)]
    clone = Clone(tmp_path / "clones/1.git", f"{repo.url}.git", lambda: tokens[-1])
    tree, generation = clone.tree("main"), clone.git.generation()
    for token, github.down in (("expired", False), (tokens[0], True)):
        tokens.append(token)
        for read in (lambda: clone.tree("main"), lambda: tree.read("a"), clone.branches):
            with pytest.raises(GitError):
                read()
    github.down = False
    assert tree.read("a") == b"1\n" and clone.git.generation() == generation


def test_damage_during_an_outage_is_an_error_until_the_remote_is_back(origin, folder):
    tree = opened(folder, origin).tree("main")
    damage_clone(folder / "clones/1.git", "short packs of blobs")
    away = origin.rename(origin.with_name("away"))
    try:
        with pytest.raises(GitError):
            tree.read("NOTES")
    finally:
        away.rename(origin)
    assert tree.read("NOTES") == b"notes\n"


def test_a_commit_is_fetched_once_and_one_that_the_remote_lacks_is_asked_for_once(origin, folder, monkeypatch):
    first, clone = shell(origin, "git rev-parse main~"), opened(folder, origin)
    monkeypatch.setenv("GIT_TRACE", str(trace := folder / "trace"))
    for _ in range(2):
        assert "NOTES" in opened(folder, origin).tree_at(first).paths()
        with pytest.raises(GitError, match="not our ref"):
            clone.tree_at(PIN)
    assert trace.read_text().count("built-in: git fetch") == 2


@pytest.mark.parametrize(
    "script",
    [
        "rm -f $BLOB",
        "rm -f $BLOB; echo junk > $BLOB",
        "cp -f $(ls .git/objects/??/* | grep -v $BLOB | head -1) $BLOB",
        "git repack -adq; chmod u+w .git/objects/pack/*; truncate -s 200 .git/objects/pack/*.pack",
    ],
)
def test_a_persons_own_repository_gets_an_error_and_is_left_alone(origin, tmp_path, script):
    shutil.copytree(origin, own := tmp_path / "own")
    shell(own, f"BLOB=.git/objects/$(git rev-parse HEAD:NOTES | sed 's,..,&/,'); {script}")
    files = sorted(own.rglob("*"))
    with pytest.raises(Damaged, match="clone it again"):
        CommitTree(Git(own), "HEAD").read("NOTES")
    assert sorted(own.rglob("*")) == files


def test_a_persons_partial_clone_that_is_offline_says_what_it_left_out(origin, tmp_path, caplog):
    shell(tmp_path, f"git clone -q --bare --filter=blob:none {origin.as_uri()} own")
    for change in ("git -C own config remote.origin.url /nowhere", "git -C own remote remove origin"):
        shell(tmp_path, change)
        caplog.clear()
        assert CommitTree(Git(tmp_path / "own"), "HEAD").read("NOTES") is None and "'NOTES'" in caplog.text


@pytest.mark.parametrize(
    ("script", "options"),
    [("echo junk > .git/index", []), ("rm -f .git/objects/$(git rev-parse HEAD:src | sed 's,..,&/,')", ["--rev=HEAD"])],
)
def test_the_command_line_says_that_a_checkout_is_damaged(origin, tmp_path, capsys, script, options):
    shutil.copytree(origin, own := tmp_path / "own")
    shell(own, script)
    assert main(["list", "-C", str(own), *options]) == 1
    assert "the repository is damaged" in capsys.readouterr().err
