"""`disablebot init`"""

import argparse
from collections import Counter

import yaml

from bot.cli import checkout
from bot.exclusions import conventions, list_exclusions
from bot.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    checkout.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    with checkout.opened(arguments) as here:
        counts = Counter(one.mechanism for one in list_exclusions(here.tree))
        rules = conventions(here.tree)
    print("# A start for .github/disablebot.yml. The bot learns all this by itself: keep only what you change.")
    for mechanism, count in counts.most_common():
        print(f"# {mechanism}: {counted(count, 'entry', 'entries')}")
    if not rules:
        print("# No list, guard or tag was found to describe.")
    print(yaml.safe_dump({"rules": rules}, sort_keys=False, default_flow_style=None, width=120), end="")
    return 0
