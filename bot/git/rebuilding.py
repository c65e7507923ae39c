"""git in one of the server's clones. A command that meets damage gets a new clone, and is run again."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import structlog

from bot.git import damage, folder
from bot.git.damage import Done
from bot.git.process import NO_LAZY_FETCH, OFFLINE, Git, GitError

FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
_REMOTE_COMMANDS = ("fetch", "push", "ls-remote")

log = structlog.get_logger()


def _only_lacks_objects(done: Done) -> bool:
    return b"lazy fetching disabled" in done.stderr and b"error: " not in done.stderr


@dataclass
class _Fetched:
    """The commits that one user of a clone counts on, with their depths, and the generation that holds them."""

    depths: dict[str, int] = field(default_factory=dict)
    generation: bytes = b""
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class CloneGit(Git):
    """Any thread or process may replace the clone at any time, so each command first gets back what it counts on."""

    url: str = ""
    is_git_dir: bool = True
    _fetched: _Fetched = field(default_factory=_Fetched, compare=False)

    @contextmanager
    def prepared(self) -> Iterator[None]:
        with folder.locked(self.directory):
            folder.prepare(self.directory, self.url)
            yield

    def count_on(self, sha: str, depth: int = 1) -> None:
        """This commit has been fetched, and must be fetched again into any later clone."""
        self._fetched.depths[sha] = max(depth, self._fetched.depths.get(sha, 0))

    def has_fetched(self, sha: str) -> bool:
        """git lists the commits at which a fetch has cut the history, which saves asking it."""
        return f"{sha}\n".encode() in folder.content(self.directory, "shallow")

    def generation(self) -> bytes:
        return folder.generation(self.directory)

    def attempt(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Done:
        for is_last in (False, True):
            generation, failure = self._restore()
            if failure:  # the command would take the commits for absent
                if is_last or not (damage.may_show_damage(failure) and self.repair(generation)):
                    raise GitError("fetch", failure.stderr.decode(errors="replace").strip()[-2000:])
                continue
            done = self._once(*args, stdin=stdin, env=env)
            is_replaced = self.generation() != generation and (args[0] != "push" or done.returncode)
            if is_last or not (is_replaced or (damage.may_show_damage(done, stdin) and self.repair(generation))):
                break
        if damage.has_complaint(done) and done.returncode in (0, 1) and not set(args) & set(_REMOTE_COMMANDS):
            raise GitError(args[0], done.stderr.decode(errors="replace").strip()[-2000:])  # its output is incomplete
        return done

    def _once(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Done:
        # A fetch of commits changes the refs and the list of shallow commits, so those run one at a time.
        with self.prepared() if args[0] == "fetch" else nullcontext():
            if args[0] != "push":
                done = super().attempt(*args, stdin=stdin, env=NO_LAZY_FETCH | dict(env or {}))
                if not _only_lacks_objects(done) or "fetch" in args or NO_LAZY_FETCH.keys() & (env or {}).keys():
                    return done
            # Downloading is safe only while each ref has its commit.
            refs = super().attempt("rev-list", "--no-walk", "--all", "--quiet", env=OFFLINE)
            return refs if refs.returncode else super().attempt(*args, stdin=stdin, env=env)

    def _restore(self) -> tuple[bytes, Done | None]:
        """Returns the clone's generation, and the fetch that failed if it could not be given the commits back."""
        with self._fetched.lock:
            if not (generation := self.generation()):
                with self.prepared():
                    generation = self.generation()
            if generation != self._fetched.generation:
                for sha, depth in sorted(self._fetched.depths.copy().items(), key=lambda pair: pair[1]):
                    if depth > 1 or not self.has_fetched(sha):
                        done = self._once(*FETCH, f"--depth={depth}", "--", "origin", sha)
                        if done.returncode and b"not our ref" not in done.stderr:  # then only its readers fail
                            return generation, done
                self._fetched.generation = generation
        return generation, None

    def repair(self, generation: bytes) -> bool:
        with self.prepared():
            if self.generation() != generation:
                return True
            if found := damage.found_in(folder.git_in(self.directory)):
                log.warning("a damaged clone is rebuilt", clone=self.directory.name, damage=found)
                folder.discard(self.directory)
                folder.prepare(self.directory, self.url)
            return bool(found)
