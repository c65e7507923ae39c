"""Standard conditions for a platform, through the standard library and the GPU stack that a test already uses."""

import re
from collections.abc import Iterator, Mapping

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.formats.python_skip.imports import Import, bindings
from bot.exclusions.formats.python_skip.machines import TORCH_DEVICES
from bot.exclusions.formats.python_skip.spellings import Spelling
from bot.platforms import Platform, names

STACKS = ("torch", "cupy", "jax", "numba")
MAX_MODULES = 30  # of the repository, that are looked at for a stack which the test gets through them

_SYSTEMS = {"linux": "linux", "windows": "win32", "macos": "darwin"}
_MACHINES = {"riscv": ("riscv64",), "ppc64le": ("ppc64le",)}  # `platform.machine()`, where that is not the aliases

# Each asks for the vendor first, because AMD's GPUs report capabilities too, and then whether there is a device.
_QUERIES = {
    "torch": {
        "rocm": "{m}.version.hip is not None",
        "gfx": "{m}.version.hip and {m}.cuda.is_available()"
        " and {m}.cuda.get_device_properties(0).gcnArchName.startswith('{gfx}')",
        "cuda": "{m}.version.cuda and {m}.cuda.is_available()",
        "sm": "{m}.version.cuda and {m}.cuda.is_available() and {m}.cuda.get_device_capability() == ({major}, {minor})",
        "intel": "hasattr({m}, 'xpu') and {m}.xpu.is_available()",
        **{word: f"hasattr({{m}}, '{word}') and {{m}}.{word}.is_available()" for word in TORCH_DEVICES},
        "mps": "{m}.backends.mps.is_available()",
    },
    "cupy": {
        "rocm": "{m}.cuda.runtime.is_hip",
        "gfx": "{m}.cuda.runtime.is_hip and {m}.cuda.is_available()"
        " and '{gfx}' in str({m}.cuda.runtime.getDeviceProperties(0)['gcnArchName'])",
        "cuda": "not {m}.cuda.runtime.is_hip and {m}.cuda.is_available()",
        "sm": "not {m}.cuda.runtime.is_hip and {m}.cuda.is_available()"
        " and {m}.cuda.Device().compute_capability == '{major}{minor}'",
    },
    "jax": {
        "rocm": "'rocm' in {m}.devices()[0].client.platform_version",
        "cuda": "'cuda' in {m}.devices()[0].client.platform_version",
        "sm": "'cuda' in {m}.devices()[0].client.platform_version"
        " and {m}.devices()[0].compute_capability == '{major}.{minor}'",
        "cpu": "{m}.default_backend() == 'cpu'",
        "tpu": "{m}.default_backend() == 'tpu'",
    },
    "numba": {
        "cuda": "{m}.cuda.is_available()",
        "sm": "{m}.cuda.is_available() and {m}.cuda.get_current_device().compute_capability == ({major}, {minor})",
    },
}


def _stacks(scope: Scope) -> dict[str, Import]:
    """The stacks that importing the file imports anyway, each with the import that names it."""
    found: dict[str, Import] = {}
    scopes = [scope]
    for current in scopes:
        for imported in filter(None, bindings(current.tree, len(current.source.line_starts) + 1).values()):
            module = imported.module or imported.name.partition(" ")[0]
            if (top := module.partition(".")[0]) == "numba":  # which is no GPU stack until its `cuda` is imported
                is_for_cuda = re.search(r"numba(\.| import )cuda", str(imported))
                found |= {top: Import("", "numba.cuda")} if is_for_cuda else {}
            elif top in STACKS:
                is_named_here = current is scope and module == top and not imported.module
                found[top] = imported if is_named_here else found.get(top, Import("", top))
            elif len(scopes) < MAX_MODULES and (other := current.module(module)) and other not in scopes:
                scopes.append(other)
        if found:
            break
    guarded = (stack for stack in STACKS if f"{stack} = pytest.importorskip(" in scope.source.text)
    return found | {stack: Import("", stack) for stack in guarded}


def _of_stack(queries: Mapping[str, str], imported: Import, part: Platform) -> Iterator[Spelling]:
    gpu, digits = part.gpu, part.gpu.removeprefix("sm_")
    exact = "gfx" if gpu.startswith("gfx") else "sm" if gpu.startswith("sm_") else gpu or part.features[0]
    for key, platform in {exact: part, **({part.vendor: Platform(part.vendor)} if gpu else {})}.items():
        if key in queries:
            text = queries[key].format(m=imported.bound, gfx=gpu.rstrip("X"), major=digits[:-1], minor=digits[-1:])
            yield Spelling(Truth.on([platform]), text, (imported,), needs_body="(" in text)


def standard(scope: Scope, part: Platform) -> Iterator[Spelling]:
    """The conditions for a GPU, a system or a feature, the narrowest first."""
    feature = part.features[0] if part.features else ""
    if part.os:
        for word in filter(None, [_SYSTEMS.get(part.os)]):
            yield Spelling(Truth.on([part]), f"sys.platform == '{word}'", (Import("", "sys"),))
    elif feature in names.CPUS:
        words = _MACHINES.get(feature) or (feature, *names.CPUS[feature][:1])
        test = f"in {words}" if words[1:] else f"== '{words[0]}'"
        yield Spelling(Truth.on([part]), f"platform.machine().lower() {test}", (Import("", "platform"),))
    else:
        stacks = _stacks(scope)
        yield from (
            own for stack in STACKS if stack in stacks for own in _of_stack(_QUERIES[stack], stacks[stack], part)
        )
