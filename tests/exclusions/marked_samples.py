"""Small repositories whose tests carry their own marks, or are listed in YAML, with the consumer of each."""

import re

from tests import judges

LIT = {
    "e2e/lit.cfg.py": """\
import lit.formats

config.name = "SYCL"
config.suffixes = [".cpp"]
config.test_format = lit.formats.ShTest()
backend = lit_config.params["on"]
if backend.startswith("gfx"):
    config.available_features.add("arch-amd_gpu_" + backend)
    backend = "hip"
if backend == "cuda" or backend == "level_zero" or backend == "Clang":
    config.environment["BACKEND"] = backend
config.available_features.add(backend)
config.available_features.add("linux")
""",
    "e2e/Basic/spins.cpp": "// REQUIRES: linux\n// RUN: true\n\nint main() {\n    return 0;\n}\n",
    "e2e/Basic/old.cpp": "// UNSUPPORTED: windows || arch-intel_gpu_pvc\n// RUN: true\n",
}


def lit_runs(root, platform):
    output = judges.run("lit", "-a", "-j1", f"-Don={platform}", root / "e2e")
    return set(re.findall(r"(?m)^PASS: SYCL :: (\S+)", output))
