"""Comment text to typed commands."""

from bot.commands.model import (
    Backport,
    Disable,
    Enable,
    Help,
    Invalid,
    Keep,
    Retest,
    Selection,
    Status,
    Summary,
    Sweep,
    UnknownPlatform,
)
from bot.commands.parser import MAX_COMMANDS, Call, parse
from bot.commands.spelling import spell
from bot.commands.table import COMMANDS, Access, Spec

__all__ = [
    "COMMANDS",
    "MAX_COMMANDS",
    "Access",
    "Backport",
    "Call",
    "Disable",
    "Enable",
    "Help",
    "Invalid",
    "Keep",
    "Retest",
    "Selection",
    "Spec",
    "Status",
    "Summary",
    "Sweep",
    "UnknownPlatform",
    "parse",
    "spell",
]
