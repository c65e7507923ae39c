"""Finds the commands in a comment's text."""

import difflib
import hashlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from bot import platforms
from bot.commands import model, options, prose
from bot.commands.markdown import Utterance, utterances
from bot.commands.model import Invalid
from bot.commands.table import BY_NAME, Spec
from bot.wording import is_web_address

MAX_COMMANDS = 10


@dataclass(frozen=True)
class Call:
    said: Utterance
    spec: Spec | None  # None for a misspelt command

    @property
    def key(self) -> str:
        """A digest of the command, which does not depend on its place in the comment."""
        parts = (self.said.word, *self.said.rest.split(), *self.said.items, self.said.block)
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]

    def command(self, features: Collection[str] = (), is_job_url: Callable[[str], bool] = lambda url: False) -> object:
        """The parsed command, whose type is in `model`. Raises `Invalid`."""
        if self.spec is None:
            raise Invalid("unknown_command", word=self.said.word[:40], meant=_meant(self.said.word))
        links = filter(is_web_address, self.said.rest.replace(",", " ").split())
        return self.spec.read(replace(self.said, job_urls=tuple(filter(is_job_url, links))), features)

    def possible_platforms(self, command: object) -> list[str]:
        """The words that stand where a platform would: first, or after `on`. `command` is None if it did not parse."""
        words = re.findall(r"(?:^|\bon\s)\s*([A-Za-z][\w+,-]*)(?!\S)", options.split(self.said.rest)[0])
        if isinstance(command, model.Selection):
            if command.platforms:
                return []
            words.append(command.doubtful)
        parts = (part for word in words for part in re.split("[+,]", word))
        return [part for part in parts if part and not platforms.lookup(part) and not prose.starts_a_reason(part)]


def _meant(word: str) -> str:
    """The command that `word` is a typo of, or "". It is strict, because `/test` or `/hold` is for another bot."""
    swapped = [name for name in BY_NAME if sorted(name) == sorted(word)]
    close = swapped or difflib.get_close_matches(word[:40], BY_NAME, 1, 0.83)
    return BY_NAME[close[0]].name if close else ""


def parse(body: str, bot_name: str) -> list[Call]:
    calls: dict[str, Call] = {}
    for said in utterances(body, bot_name):
        if said.mentioned and not said.word:
            said = replace(said, word="help")
        if said.word in BY_NAME or said.mentioned or _meant(said.word):
            call = Call(said, BY_NAME.get(said.word))
            calls.setdefault(call.key, call)
    return list(calls.values())
