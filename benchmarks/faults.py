"""The fault run of the tests, at full size."""

import argparse
import tempfile
from pathlib import Path

from tests.faults import fault_run


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--database", choices=("sqlite", "postgres"), nargs="+", default=["sqlite", "postgres"])
    arguments = parser.parse_args(argv)
    for database in arguments.database:
        with tempfile.TemporaryDirectory() as scratch:
            options = {"requests": arguments.requests, "seed": arguments.seed, "batches_between_disasters": 5}
            wrongs, faults = fault_run(Path(scratch), on_postgres=database == "postgres", **options)
        print(f"{database}: {arguments.requests} requests, {len(wrongs)} lost or made twice; faults: {dict(faults)}")
        if wrongs:
            raise SystemExit(str(wrongs))


if __name__ == "__main__":
    main()
