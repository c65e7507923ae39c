"""`disablebot check-config`"""

import argparse
import json
from pathlib import Path

from bot import config
from bot.cli.errors import Refused
from bot.config.parsing import MAX_BYTES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=f"default: {config.CONFIG_PATH}")
    parser.add_argument("-C", dest="directory", type=Path, default=Path(), metavar="DIR", help="start in DIR")
    parser.add_argument("--schema", action="store_true", help="print the JSON schema instead")


def run(arguments: argparse.Namespace) -> int:
    if arguments.schema:
        print(json.dumps(config.Config.model_json_schema(), indent=2))
        return 0
    if not arguments.directory.is_dir():
        raise Refused(f"{arguments.directory} is not a folder")
    present = (path for path in config.CONFIG_PATHS if (arguments.directory / path).exists())
    if not (name := arguments.file or next(present, None)):
        print(f"There is no {config.CONFIG_PATH} here. None is needed; `disablebot init` prints one to start from.")
        return 0
    try:
        with (arguments.directory / name).open("rb") as file:
            parsed = config.parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise Refused(f"cannot read {name}: {error.strerror}") from None
    except config.ConfigError as error:
        raise Refused(f"{name}, {error}") from None
    print(f"{name} is valid. What differs from the defaults: {parsed.model_dump_json(exclude_defaults=True)}")
    return 0
