"""Names, aliases and containment: gfx942 is in gfx94X, which is in rocm."""

from bot.platforms.jobs import JobPlatform, of_job
from bot.platforms.model import ALL, Platform, widest
from bot.platforms.parsing import UnknownPlatform, from_stored, lookup, parse, suggest

__all__ = [
    "ALL",
    "JobPlatform",
    "Platform",
    "UnknownPlatform",
    "from_stored",
    "lookup",
    "of_job",
    "parse",
    "suggest",
    "widest",
]
