"""From a comment to its PR, and one edit on the command line, each beside what cannot be avoided."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bot.git import CommitTree, Git
from bot.github.app import App
from bot.github.commits import File
from bot.github.repository import Repository as Api
from bot.sandbox import sample
from bot.sandbox.github import GitHub, Pull, Repository
from bot.sandbox.stage import settings_for
from tests.processes import Serve, answers, eventually, serve

ROUNDS, LATENCY = 5, 0.1
QUIET = {"writes_per_minute": 10**6, "dashboard": False}


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def show(what: str, ours: list[float], floor: list[float], more: str = "") -> None:
    took, other = statistics.median(ours), statistics.median(floor)
    print(f"{what}: {took:.3f} s against {other:.3f} s, {took / other:.2f} times{more}", flush=True)


def comment_to_pull(github: GitHub, pull: Pull, command: str) -> tuple[float, int]:
    """The seconds to the PR, and the requests up to the reply."""
    opened: list[float] = []
    github.after_request = lambda request: (
        request.method == "POST" and request.path.endswith("/pulls") and opened.append(time.perf_counter())
    )
    first, started = len(github.requests), time.perf_counter()
    pull.comment(command)
    eventually(lambda: any("disablebot:reply" in answer for answer in answers(pull)), 600)
    assert opened, answers(pull)
    since = [request for request in github.requests[first:] if not request.path.startswith("/app/hook")]
    reply = next(
        at
        for at, request in enumerate(since, 1)
        if request.method == "POST" and request.path.endswith(f"/{pull.number}/comments")
    )
    return opened[0] - started, reply


def unavoidable(api: Api, repo: Repository, pull: Pull) -> None:
    """Each needs the one before: the PR's head, its checks, the tracker, then a tree, a commit, a branch and a PR."""
    head = api.pulls.one(pull.number).head_sha
    api.checks.on_commit(head)
    api.issues.create("-", "-")
    parent = repo.head()
    tree = Git(repo.git_dir).text("rev-parse", f"{parent}^{{tree}}")
    sha = api.commits.create(
        parent=parent, parent_tree=tree, files=[File("floor", "100644", head.encode())], message="-"
    )
    api.commits.create_branch(f"floor-{pull.number}", sha)
    api.pulls.create(title="-", body="-", head=f"floor-{pull.number}", base=repo.default_branch)


def rest(github: GitHub, server: Serve) -> None:
    for _ in range(2):
        github.flush()
        eventually(server.is_idle, 600)


def gpu_targets(xla: Path) -> list[str]:
    build = CommitTree(Git(xla), "main").read("xla/service/gpu/BUILD") or b""
    rules = re.findall(r'^xla_test\(\n    name = "(\w+)",\n(.*?)^\)', build.decode(), re.DOTALL | re.MULTILINE)
    plain = (name for name, rule in rules if not re.search(r'"(?:cuda-only|no_oss|manual)"', rule) and '"gpu"' in rule)
    return [f"//xla/service/gpu:{name}_amdgpu_any" for name in plain]


def warm(scratch: Path, xla: Path) -> None:
    with GitHub(scratch) as github, serve(github, scratch / "warm", **QUIET) as server:
        repo = github.import_repo("bench/xla", xla, "main")
        assert repo.installation
        api = Api(App(settings_for(github, scratch)).installation(repo.installation.id), repo.full_name)
        ours, floor, requests = [], [], []
        for number, target in enumerate(gpu_targets(xla)[: ROUNDS + 1]):
            pull = repo.open_pull({"change.txt": f"{number}\n"})
            pull.run_job("test (gfx942)", f"{target}      FAILED in 1.0s\n")
            rest(github, server)
            github.latency = LATENCY
            seconds, count = comment_to_pull(github, pull, "/disable gfx942")
            rest(github, server)
            alone = timed(lambda pull=pull: unavoidable(api, repo, pull))
            github.latency = 0
            if number:  # the first round warms the clone
                ours, floor, requests = [*ours, seconds], [*floor, alone], [*requests, count]
        show("Comment to PR on ROCm/xla, warm", ours, floor, f"; {max(requests)} requests up to the reply")


def monorepo(directory: Path) -> Path:
    """100 projects of 1,000 files, a tenth of them tests."""
    stream = [b"commit refs/heads/main\ncommitter B <b@example.invalid> 0 +0000\ndata 0\n"]
    for project in range(100):
        files = {
            f"src/part{n // 100}/file{n}.cpp": f"// {project} {n}\n" + f"int f{n}_{project}();\n" * 60
            for n in range(899)
        }
        files |= {
            f"test/unit{n}_test.cpp": f"TEST(P{project}Unit{n}, Works) {{}}\n" + f"// {project} {n}\n" * 60
            for n in range(100)
        }
        files["CMakeLists.txt"] = (
            sample.CMAKE.replace("widget_test.cpp", "${SOURCES}")
            .replace("widget_test", f"p{project}_test")
            .replace("add_executable", "file(GLOB SOURCES test/*.cpp)\nadd_executable")
        )
        stream += [
            f"M 100644 inline projects/p{project}/{path}\ndata {len(text)}\n{text}\n".encode()
            for path, text in files.items()
        ]
    directory.mkdir()
    Git(directory).run("init", "--quiet", "--bare", "--initial-branch=main")
    Git(directory).run("fast-import", "--quiet", stdin=b"".join(stream))
    return directory


def cold(scratch: Path) -> None:
    source = monorepo(scratch / "monorepo.git")
    with GitHub(scratch) as github, serve(github, scratch / "cold", **QUIET) as server:
        ours, floor = [], []
        for number in range(ROUNDS):
            rest(github, server)
            with github.holding_webhooks() as held:  # any event would start the clone early
                repo = github.import_repo(f"bench{number}/monorepo", source)
                pull = repo.open_pull({"change.txt": "\n"})
                pull.run_job("test (gfx942)", sample.gtest_log("P42Unit7.Works", tests=()))
                held.clear()
            github.latency = LATENCY
            ours.append(comment_to_pull(github, pull, "/disable gfx942")[0])
            rest(github, server)

            def clone_and_fetch(url: str = f"{repo.url}.git", into: Path = scratch / f"floor{number}.git") -> None:
                Git(scratch).run("clone", "--quiet", "--bare", "--depth=1", "--filter=blob:none", url, str(into))
                rows = Git(into).run("ls-tree", "-r", "HEAD").splitlines()
                blobs = b"\n".join(row.split()[2] for row in rows if row.endswith(b"_test.cpp"))
                flags = ("--no-tags", "--no-write-fetch-head", "--filter=blob:none", "--stdin")
                Git(into).run("-c", "fetch.negotiationAlgorithm=noop", "fetch", "origin", *flags, stdin=blobs)

            floor.append(timed(clone_and_fetch))
            github.latency = 0
        show("Comment to PR on 100,000 files, cold", ours, floor)


def command_line(xla: Path) -> None:
    ours = [
        sys.executable,
        "-m",
        "bot",
        "disable",
        "-C",
        str(xla),
        "--rev",
        "main",
        "--on",
        "gfx942",
        gpu_targets(xla)[0],
    ]
    grep = ["git", "-C", str(xla), "grep", "-l", "-F", "cuda-only", "main", "--", "*/BUILD", "BUILD"]
    pairs = [
        [
            timed(lambda command=command: subprocess.run(command, check=True, capture_output=True))
            for command in (ours, grep)
        ]
        for _ in range(11)
    ]
    show("disable --rev on ROCm/xla, against git grep", [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xla", type=Path, help="a clone of ROCm/xla with the branch main")
    parser.add_argument("--no-cold", action="store_true", help="leave out the generated monorepo")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.xla:
            warm(Path(scratch), arguments.xla)
            command_line(arguments.xla)
        else:
            print("Two figures need --xla.")
        if not arguments.no_cold:
            cold(Path(scratch))


if __name__ == "__main__":
    main()
