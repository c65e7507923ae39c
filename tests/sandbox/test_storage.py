"""What the stand-in reads and writes without git is what git would have read and written."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from bot.sandbox.github.storage import Person, Storage

NOON = datetime(2026, 3, 4, 12, 0, 1, 999, UTC)


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path, "main")


def commit(storage, *parents, by="ada", at=NOON, message="Subject\n\nBody\n\n"):
    person = Person.of(by, at)
    return storage.write_commit(storage.write_files(None, {"a/b": "text"}), parents, message, person, person)


def test_git_reads_each_commit_as_it_is_remembered(storage):
    root = commit(storage)
    for options in (
        {"by": "app[bot]"},
        {"by": " <odd>. "},
        {"at": NOON.astimezone(timezone(timedelta(hours=-3.5)))},
        {"at": NOON.replace(tzinfo=None)},
        *({"message": message} for message in ("", "no newline", "\n\nlate \r\n", "é\n")),
    ):
        sha = commit(storage, root, **options)
        remembered = storage.commit(sha), storage.added(root, sha), storage.merge_base(root, sha)
        assert remembered == (*storage.commits("-1", sha), storage.commits(f"{root}..{sha}"), root)
        assert storage.is_ancestor(root, sha) and not storage.is_ancestor(sha, root)
        assert storage.describe([sha]) == {sha: ("commit", len(storage.run("cat-file", "commit", sha)))}
    storage.run("fsck", "--strict")


@pytest.mark.parametrize("packed", [False, True])
def test_refs_are_read_and_refused_as_git_does(storage, packed):
    first = commit(storage)
    second = commit(storage, first)
    assert all(storage.set_ref(f"refs/heads/{name}", second) for name in ("main", "v1", "a/b", "é"))
    assert storage.set_ref("refs/tags/v1", first)
    if packed:
        storage.run("pack-refs", "--all")
    refused = ("a", "a/b/c", "x.lock", "x..y", "../../config", "x.")
    assert not any(storage.set_ref(f"refs/heads/{name}", first) for name in refused)
    assert not storage.set_ref("refs/heads/x", "1" * 40)
    for name in ("main", "v1", "a/b", "é", "absent", "HEAD", "heads/v1", first, *refused):
        assert storage.ref(f"refs/heads/{name}") == storage.refs().get(f"refs/heads/{name}")
        for kind in ("commit", "tree"):
            assert storage.resolve(name, kind) == storage.attempt("rev-parse", "--verify", f"{name}^{{{kind}}}")
