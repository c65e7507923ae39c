"""A repository's submodules, and which of them may hold a test."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from bot.exclusions.job_inputs.gitmodules import Submodule, submodules_of
from bot.exclusions.job_inputs.scripts import may_be_script
from bot.exclusions.job_inputs.trace import trace_of
from bot.exclusions.model import Job, Test
from bot.exclusions.workspace import Workspace, is_vendored
from bot.platforms import exact
from bot.tree import Tree

__all__ = ["Submodule", "likely_homes", "submodules_of"]

MAX_JOBS = 5
MAX_BUILD_FILES = 400
MAX_SCRIPTS = 50
MAX_PATH = 300

_BUILD_FILES = ("CMakeLists.txt", "*.cmake", "Makefile", "meson.build", "*.bazel", "WORKSPACE", "setup.py", "*.toml")
_COMMON = re.compile(
    r"tests?|g?test\w*|suite|shard|ci|[cg]pu|src|source|build|linux|windows|release|projects?|shared|third|party|git"
    r"|libs?|include|cmake\w*|txt|quick|standard|full|smoke|unit|\d+|.{1,2}"
)
_VARIABLE = re.compile(r"(\w+?)_(?:source_|src_)?(?:dir|root|path)")
_TOOLCHAIN = re.compile(r"(?i)llvm|clang|gcc|compiler|toolchain")


class _Likelihood(NamedTuple):
    """The reasons to look into a submodule, compared in this order."""

    holds_its_file: bool  # the test's name begins with the submodule's path
    named_alike: float  # the words of job, container and test that name the submodule or a folder in it
    run_by_job: bool  # a step or a script of the job names its path
    is_own_work: bool  # neither vendored nor a toolchain, which is large and is seldom what CI tests
    folders: int  # that the build files name in it


def _words(text: str) -> set[str]:
    """The telling words. `hip-tests` gives `hip` and `hiptests`, and `RocprimScan` gives `rocprim` too."""
    whole = re.findall(r"[a-z\d]+", text.lower())
    joined = [re.sub(r"[-_]", "", word) for word in re.findall(r"[\w-]+", text.lower())]
    leading = [word.lower() for word in re.findall(r"\b[A-Z][a-z]{3,}(?=[A-Z])", text)]
    return {word for word in (*whole, *joined, *leading) if not _COMMON.fullmatch(word)}


def _is_toolchain(module: Submodule) -> bool:
    return bool(_TOOLCHAIN.search(f"{module.path} {module.url.rstrip('/').rpartition('/')[2]}"))


def _build_text(workspace: Workspace) -> str:
    files = sorted(workspace.select(*_BUILD_FILES), key=lambda path: path.count("/"))[:MAX_BUILD_FILES]
    return "\n".join(source.text for source in workspace.sources(files))


def _below(text: str) -> dict[str, set[str]]:
    """What follows each folder's name in a text's paths. `${TOP_GPU_LIBS_SOURCE_DIR}` stands for `gpu-libs` too."""
    found: dict[str, set[str]] = defaultdict(set)
    for path in {path for path in re.findall(r"[\w./-]+", re.sub(r"[})]/", "/", text.lower())) if len(path) < MAX_PATH}:
        parts = path.split("/")
        for at, part in enumerate(parts[:-1], 1):
            words = variable[1].split("_") if (variable := _VARIABLE.fullmatch(part)) else []
            for name in (part.replace("_", "-"), *("-".join(words[start:]) for start in range(len(words)))):
                found[name].add("/".join(parts[at:]))
    return found


def _folders(below: dict[str, set[str]], module: Submodule) -> set[str]:
    """The paths that are named in a submodule. One at `rocgdb/source` is known by the folder above."""
    *above, name = module.path.lower().split("/")
    if not above or _words(name):
        return below.get(name.replace("_", "-"), set())
    return {rest for rest in below.get(above[-1].replace("_", "-"), ()) if rest.startswith(f"{name}/")}


def _job_text(workspace: Workspace, job: Job) -> str:
    trace = trace_of(workspace, job)
    scripts = [path for path, route in trace.files.items() if route.is_certain and may_be_script(path)]
    texts = [*trace.steps, *(source.text for source in workspace.sources(scripts[:MAX_SCRIPTS]))]
    return re.sub(r"(?m)^\s*#.*|.*\bgit submodule\b.*", "", "\n".join(texts))


def likely_homes(tree: Tree, test: Test) -> list[Submodule]:
    """Every submodule, those that are more likely to hold the test first. Only the superproject is read."""
    modules, workspace, jobs = submodules_of(tree), Workspace(tree), test.jobs[:MAX_JOBS]
    if len(modules) < 2:
        return modules
    build, scripts = _build_text(workspace), "\n".join(_job_text(workspace, job) for job in jobs)
    below = _below(f"{build}\n{scripts}")
    folders = {module: _folders(below, module) for module in modules}
    known = {
        module: _words(" ".join([module.path, module.url.rstrip("/").rpartition("/")[2], *folders[module]]))
        for module in modules
    }
    owners = Counter(word for words in known.values() for word in words)
    # A job's name and its CTest test name a component more often than the test's own name does.
    around = {word for word in _words(" ".join([test.container, *(job.name for job in jobs)])) if not exact(word)}
    weights = dict.fromkeys(_words(test.name), 0.5) | dict.fromkeys(around, 1.0)

    def likelihood(module: Submodule) -> _Likelihood:
        return _Likelihood(
            holds_its_file=test.name.lstrip("/@").startswith((f"{module.path}/", f"{module.path}:")),
            named_alike=sum(weights[word] / owners[word] for word in sorted(known[module] & weights.keys())),
            run_by_job=module.path in scripts
            and bool(re.search(rf"(?<![\w.-]){re.escape(module.path)}(?![\w.-])", scripts)),
            is_own_work=not is_vendored(module.path) and not _is_toolchain(module),
            folders=len(folders[module]),
        )

    first, *rest = sorted(modules, key=likelihood, reverse=True)
    # A compiler shares a word such as `device` with many tests, so it is cloned last unless it fits best.
    return [first, *sorted(rest, key=_is_toolchain)]
