"""Applies the config's `job_platforms` to what a job's name and labels say."""

from collections.abc import Mapping

from bot import platforms
from bot.platforms import Platform
from bot.platforms.model import gpu_covers
from bot.testnames import glob_matches


def configured(config: Mapping[str, str], name: str) -> Platform | None:
    return next((platforms.from_stored(text) for glob, text in config.items() if glob_matches(glob, name)), None)


def corrected(config: Mapping[str, str], name: str, read: Platform) -> Platform:
    """Each part that the config gives replaces the part that was read, unless that one is narrower."""
    if not (given := configured(config, name)):
        return read
    gpu = "" if "cpu" in given.features else read.gpu if gpu_covers(given.gpu, read.gpu) else given.gpu
    return Platform(gpu, given.os or read.os, tuple(sorted({*given.features, *read.features})))
