"""YAML blocks that generate tests from lists of parameters. They are pointed to, and never edited."""

import re

from bot.exclusions.mechanism import PlanRefused, ResolvedTest, messages
from bot.exclusions.model import RefusalKind
from bot.exclusions.syntax import yaml
from bot.exclusions.workspace import Workspace
from bot.platforms import ALL, mentioned_in
from bot.testnames import Framework, parse, words_of_glob

MAX_FILES = 20
MAX_CITED = 5

_NAME_KEYS = ("name", "function")
_PLATFORM_KEY = re.compile(r"(?i)arch|platform|(^|_)os(_|$)")

_message = messages("yaml")


def _is_block_for(node: yaml.Node, word: str) -> bool:
    is_named = any(key in node.values and node.values[key].text == word for key in _NAME_KEYS)
    return is_named and any(field.kind in ("list", "alias") for field in node.children)


def _names_platforms(field: yaml.Node) -> bool:
    return bool(_PLATFORM_KEY.search(field.name)) or (field.name not in _NAME_KEYS and mentioned_in(field.text) != ALL)


def refusal(workspace: Workspace, subject: ResolvedTest) -> PlanRefused | None:
    """The refusal for a googletest name that no source defines, if blocks are named like its suite."""
    test = parse(subject.name, Framework.GTEST)
    word = words_of_glob(subject.name)[0] if subject.is_pattern else test.path[0] if test else ""
    paths = [path for path in workspace.select("*.yaml", "*.yml") if "test" in path.lower()] if word else []
    for path in workspace.search([f"{key}: {word}" for key in _NAME_KEYS], paths)[:MAX_FILES]:
        document = workspace.parsed(yaml.read, path)
        if document and (blocks := [node for node in document.walk() if _is_block_for(node, word)]):
            lines = [str(document.source.line(block.start)) for block in blocks[:MAX_CITED]]
            keys = sorted({field.name for block in blocks for field in block.children if _names_platforms(field)})
            words = _message("generated", test=subject.name, name=word, file=path, lines=lines, keys=keys)
            return PlanRefused(RefusalKind.UNSUPPORTED, words)
    return None
