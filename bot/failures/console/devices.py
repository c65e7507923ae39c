"""Finds the GPUs that a log shows to be in the machine. A build's target architectures do not count."""

import re

CUES = (
    *("  Name:  ", "gcnArchName", "TARGET_GRAPHICS_VERSION", "GFX Version", "Device ID ", ":gpu]", "Architecture"),
    *("  NVIDIA ", "  Tesla ", "(UUID: GPU-", "CUDA Capability"),
)
_GFX = r"(gfx[0-9a-f]{3,4})(?![\w-])"
_REPORTS = [
    re.compile(pattern)
    for pattern in (
        rf"\s*Name: +(?:amdgcn-amd-amdhsa--)?{_GFX}",  # rocminfo, clinfo
        rf".*(?:gcnArchName|TARGET_GRAPHICS_VERSION|GFX Version):?\s+{_GFX}",  # hipInfo, amd-smi, rocm-smi
        rf"Device ID \d+ : .*\b{_GFX}",  # the test clients of rocBLAS and similar libraries
        rf"\[\w+:gpu\].*\b{_GFX}",  # sycl-ls
        r"\s*Architecture *: (?:amd_gpu_|nvidia_gpu_|(?=intel_gpu_))(\w+)",  # sycl-ls --verbose
        r"(?:\| +\d+  |GPU \d+: )(?:NVIDIA|Tesla) ([A-Z]+\d+[A-Z]?)\b",  # nvidia-smi
    )
]
_CAPABILITY = re.compile(r"\s*CUDA Capability Major/Minor version number: +(\d+)\.(\d)")  # deviceQuery


def named_in(line: str) -> list[str]:
    names = [found[1] for report in _REPORTS if (found := report.match(line))]
    if capability := _CAPABILITY.match(line):
        names.append(f"sm_{capability[1]}{capability[2]}")
    if not names:
        return []
    from bot import platforms  # It is slow to import, and most logs name no GPU.

    return [platform.gpu for name in names for platform in platforms.lookup(name) if platform.gpu]
