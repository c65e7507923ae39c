"""`disablebot platform`"""

import argparse
import json

from bot import platforms
from bot.platforms.names import VENDORS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB", help="the job's name")
    parser.add_argument("--label", action="append", default=[], help="a runner label; may be repeated")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    job = platforms.of_job(arguments.job, arguments.label)
    vendor = VENDORS.get(job.vendor)
    if arguments.json:
        print(json.dumps({"os": job.os or None, "vendor": vendor, "arch": job.gpus}))
    else:
        for part, value in {"os": job.os, "vendor": vendor, "arch": ", ".join(job.gpus)}.items():
            print(f"{part:8}{value or 'not said'}")
    return 0
