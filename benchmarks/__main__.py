"""Runs every benchmark in turn, or those named. Each is also `python -m benchmarks.NAME`, with options of its own."""

import argparse
import subprocess
import sys

NAMES = (
    "latency",
    "webhook",
    "budget",
    "bad_day",
    "idle",
    "history",
    "disables",
    "scan",
    "inventory",
    "simulation",
    "limits",
    "faults",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--xla", metavar="DIR", help="a clone of ROCm/xla, for the figures that need one")
arguments = parser.parse_args()
failed = False
for name in arguments.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    options = ["--xla", arguments.xla] if name == "latency" and arguments.xla else []
    failed |= bool(subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=False).returncode)
sys.exit(failed)
