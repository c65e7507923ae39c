"""Samples for `test_laws`: skips in Python sources."""

from tests.exclusions.marked_samples import pytest_runs
from tests.exclusions.samples import Sample

# The device queries of each stack, answered for the GPU in ON. As on real machines, gfx90a has the capability of sm_90,
# and asking for a device where there is none raises.
_DEVICE = """\
import os
from types import SimpleNamespace as N

ON = os.environ["ON"]
AMD, NVIDIA = ON.startswith("gfx"), ON.startswith("sm_")


def found():
    return AMD or NVIDIA


def capability(*_):
    assert found()
    return (int(ON[3:-2]), int(ON[-2])) if AMD else (int(ON[3:-1]), int(ON[-1]))


def architecture():
    assert AMD
    return ON + ":sramecc+:xnack-"

"""
STACKS = {
    "torch.py": _DEVICE
    + """
version = N(hip="7.0.2" if AMD else None, cuda=None if AMD or ON == "intel" else "13.0")
cuda = N(
    is_available=found,
    get_device_capability=capability,
    get_device_properties=lambda _: N(gcnArchName=architecture()),
)
if ON == "intel":
    xpu = N(is_available=lambda: True)
if ON == "npu":
    npu = N(is_available=lambda: True)
""",
    "cupy.py": _DEVICE
    + """
cuda = N(
    is_available=found,
    Device=lambda: N(compute_capability="%d%d" % capability()),
    runtime=N(
        is_hip=AMD,
        getDeviceProperties=lambda _: {"gcnArchName": architecture().encode()},
    ),
)
""",
    "numba/__init__.py": "",
    "numba/cuda.py": _DEVICE
    + """
def is_available():
    return NVIDIA


def get_current_device():
    return N(compute_capability=capability())
""",
    "jax.py": _DEVICE
    + """
def devices():
    version = "rocm 70000" if AMD else "cuda 13000" if NVIDIA else "cpu"
    more = {"compute_capability": ON if AMD else "%d.%d" % capability()} if found() else {}
    return [N(client=N(platform_version="PJRT C API " + version), **more)]
""",
}

TORCH = STACKS | {
    "test_norm.py": """\
import pytest
import torch


@pytest.mark.parametrize("dtype", ["fp16", "bf16"])
@pytest.mark.parametrize("rows", [1, 4096])
def test_rms(dtype, rows):
    assert torch


@pytest.mark.parametrize(
    "size",
    [
        1,
        2,
    ],
)
def test_layer(size):
    pass


def test_plain():
    pass
"""
}
MARKED = {
    "ci/rocm.sh": '#!/bin/sh\npytest -m "not flaky_on_amd" "$@"\n',
    "ci/cuda.sh": '#!/bin/sh\npytest "$@"\n',
    "test_events.py": "def test_record():\n    pass\n\n\ndef test_timing():\n    pass\n",
}


def _marked_runs(root, platform):
    script = (root / f"ci/{platform}.sh").read_text()
    return pytest_runs(root, platform, *(["-m", script.split('"')[1]] if " -m " in script else []))


SAMPLES = [
    Sample("python-body", TORCH, "test_norm.py::test_plain", pytest_runs),
    Sample("python-body", TORCH, "test_norm.py::test_rms[4096-bf16]", pytest_runs, "sm_90", "gfx90a"),
    Sample("python-decorator", TORCH, "test_norm.py::test_layer[2]", pytest_runs, "all", ""),
    Sample("pytest-marker", MARKED, "test_events.py::test_timing", _marked_runs, "rocm", "cuda"),
]
