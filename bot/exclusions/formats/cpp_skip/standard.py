"""Conditions that need no example: the compiler's macros, and the device query of the runtime that a test uses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.exclusions.conditions.expression import Atom
from bot.exclusions.conditions.preprocessor import PREPROCESSOR
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.formats.cpp_skip.bodies import Kind
from bot.exclusions.formats.cpp_skip.meaning import Interpreter
from bot.exclusions.formats.cpp_skip.reading import branch_condition
from bot.exclusions.formats.cpp_skip.scope import Scope
from bot.exclusions.syntax.cpp import code_of
from bot.exclusions.workspace import Workspace
from bot.platforms import Platform

_COMPILERS = {
    "windows": "defined(_WIN32)",
    "linux": "defined(__linux__)",
    "macos": "defined(__APPLE__)",
    "aarch64": "defined(__aarch64__) || defined(_M_ARM64)",
    "x86_64": "defined(__x86_64__) || defined(_M_X64)",
    "riscv": "defined(__riscv)",
}
_AMD, _NVIDIA = "defined(__HIP_PLATFORM_AMD__)", "defined(__HIP_PLATFORM_NVIDIA__)"
_HEADERS = {"hip": r"hip/hip_runtime(_api)?\.h", "cuda": r"cuda_runtime(_api)?\.h"}
_SUFFIXES = {"hip": ".hip", "cuda": ".cu"}  # their compilers include the runtime's header
_CALLS = (
    r"\b{}(?:Malloc\w*|Free|Memcpy\w*|Memset\w*|[GS]etDevice\w*|DeviceSynchronize|Stream(?:Create|Synchronize)\w*)\("
)


class Condition(NamedTuple):
    """A way to ask for a platform. All of its parts must be true."""

    where: Truth
    macros: tuple[str, ...] = ()  # for `#if`
    operands: tuple[str, ...] = ()  # for `if`
    declarations: tuple[str, ...] = ()  # the statements that the operands need
    after: int = 0  # the offset in the test before which it cannot be asked


def fresh_name(scope: Scope, name: str) -> str:
    """A name for a variable that hides nothing in the test."""
    body = scope.body
    text = body.code.masked[slice(*body.braces)]
    names = (f"{name}{number if number > 1 else ''}" for number in range(1, len(text) + 3))
    return next(own for own in names if not re.search(rf"\b{own}\b", text) and not scope.declarations(own))


def _runtime(scope: Scope, runtime: str, vendor: str) -> tuple[str, ...] | None:
    """The `#if` conditions under which the runtime's API is declared, or None if it may not be."""
    body = scope.body
    includes = [include for include in scope.includes if re.fullmatch(_HEADERS[runtime], include.name)]
    own = {*body.code.branches_around(body.start)}
    calls = re.finditer(_CALLS.format(runtime), body.code.masked[: body.braces[1]])
    is_called = any({*body.code.branches_around(call.start())} <= own for call in calls)
    # A file may call `cudaMalloc` through macros of its own that stand for HIP's functions.
    is_renamed = any(scope.macros(f"{runtime}{name}") for name in ("Malloc", "Free", "Success"))
    is_implied = (is_called or body.source.path.endswith(_SUFFIXES[runtime])) and not is_renamed
    if is_implied or any(not scope.open_guards(include) for include in includes):
        return ()
    for (source, branch), *more in map(scope.open_guards, includes):
        code = code_of(source)
        condition = branch_condition(code, branch._replace(chain=branch.chain[branch.at :], at=0))
        is_simple = not more and isinstance(condition, Atom) and branch.chain[branch.at].name != "else"
        if is_simple and Interpreter(scope).truth(condition, is_macro=True).certain.covers(Platform(vendor)):
            text = PREPROCESSOR.render(condition)
            return (f"defined({text})" if branch.chain[branch.at].name.endswith("def") else text,)
    return None


def _may_be_hipified(workspace: Workspace) -> bool:
    return any(re.search(r"(?i)(?<![a-z])(?:hip(?:ify)?|rocm)(?![a-z])", path) for path in workspace.tree.paths())


def _has_strings(scope: Scope) -> bool:
    names = (include.name for include in scope.includes if not scope.open_guards(include))
    return scope.body.kind is not Kind.MAIN or any(name in ("string", "iostream", "sstream") for name in names)


def _query(scope: Scope, part: Platform, runtime: str, macros: tuple[str, ...]) -> Iterator[Condition]:
    name = fresh_name(scope, "gpu_props")
    asked = f"{runtime}GetDeviceProperties(&{name}, 0) == {runtime}Success"
    declaration = f"{'hipDeviceProp_t' if runtime == 'hip' else 'cudaDeviceProp'} {name}{{}};"
    if part.gpu.startswith("gfx") and _has_strings(scope):
        # The name goes on with the target's features, as in `gfx90a:sramecc+:xnack-`.
        begins = f'std::string({name}.gcnArchName).find("{part.gpu.rstrip("X")}") == 0'
        yield Condition(Truth.on([part]), macros, (asked, begins), (declaration,))
    elif found := re.fullmatch(r"sm_(\d+)(\d)", part.gpu):
        numbers = f"{name}.major == {found[1]}", f"{name}.minor == {found[2]}"
        yield Condition(Truth.on([part]), macros, (asked, *numbers), (declaration,))


def conditions(scope: Scope, part: Platform) -> Iterator[Condition]:
    """The conditions for a system, a CPU architecture or a GPU, the narrowest first."""
    if macro := _COMPILERS.get(str(part)):
        yield Condition(Truth.on([part]), (macro,))
    if part.vendor not in ("rocm", "cuda"):
        return
    vendor = Truth.on([Platform(part.vendor)])
    if part.vendor == "cuda" and (guards := _runtime(scope, "cuda", "cuda")) is not None:
        # AMD's GPUs report a compute capability too: gfx90a has that of an H100.
        is_portable = not guards and scope.workspace.learned(_may_be_hipified)
        yield from _query(scope, part, "cuda", ("defined(CUDART_VERSION)",) if is_portable else guards)
        yield Condition(vendor, guards or ("defined(CUDART_VERSION)",))
    elif (guards := _runtime(scope, "hip", part.vendor)) is not None:
        yield from _query(scope, part, "hip", guards if part.vendor == "rocm" else (_NVIDIA,))
        yield Condition(vendor, (_AMD if part.vendor == "rocm" else _NVIDIA,))
