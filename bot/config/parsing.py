"""The bytes of a disablebot.yml to a Config, or to an error that names the line."""

import difflib
from collections.abc import Sequence
from typing import get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.config.schema import Config

MAX_BYTES = 256 * 2**10
MAX_NODES = 20_000  # with aliases expanded
MAX_CHARACTERS = 4 * MAX_BYTES  # likewise
MAX_DEPTH = 20
MAX_VALUE = 10_000  # characters
_TOO_MANY_NODES = f"the file expands to over {MAX_NODES:,} values"


class ConfigError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, problem
        self.source = ""  # the file, for whoever knows which it was


class _Loader(yaml.SafeLoader):
    """Stops early, because parsing is slow and recursive."""

    depth = nodes = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth, self.nodes = self.depth + 1, self.nodes + 1
        if self.nodes > MAX_NODES:
            raise ConfigError(self.line + 1, _TOO_MANY_NODES)
        if self.depth > MAX_DEPTH:
            raise ConfigError(self.line + 1, f"the file is nested more than {MAX_DEPTH} deep")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def parse(data: bytes) -> Config:
    if len(data) > MAX_BYTES:
        raise ConfigError(1, f"the file is over {MAX_BYTES // 2**10} KiB")
    try:
        root = yaml.compose(data, _Loader)
        if root is None:
            return Config()
        _check_structure(root)
        values = yaml.SafeLoader("").construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ConfigError(line, f"{error.problem}{_hint(str(error.problem), data)}") from None
    except yaml.reader.ReaderError as error:
        raise ConfigError(data[: error.position].count(b"\n") + 1, "this is not text; save the file as UTF-8") from None
    except RecursionError:
        raise ConfigError(1, "the file's aliases are nested too deeply") from None
    except (ValueError, OverflowError, LookupError, AttributeError) as error:  # such as a date that does not exist
        raise ConfigError(1, f"a value cannot be read ({error}); put it in quotes") from None
    if values is not None and not isinstance(values, dict):
        raise ConfigError(root.start_mark.line + 1, "expected keys with values, such as `dry_run: true`")
    try:
        # A section whose keys are all commented out is null, and means the defaults.
        return Config.model_validate({k: v for k, v in (values or {}).items() if v is not None or not _is_section(k)})
    except ValidationError as error:
        fault = error.errors()[0]
        raise ConfigError(_line(root, fault["loc"]), _problem(fault)) from None


def _hint(problem: str, data: bytes) -> str:
    if "'\\t'" in problem:
        return "; indent with spaces, not tabs"
    if "'`'" in problem:
        return "; remove the backticks, or put the text in quotes"
    return "; the file has no-break spaces, so retype them" if "\xa0".encode() in data else ""


def _is_section(key: object) -> bool:
    return key in Config.model_fields and Config.model_fields[str(key)].annotation is not bool


def _check_structure(root: yaml.Node) -> None:
    waiting, seen, characters = [root], 0, 0
    while waiting:
        node, seen = waiting.pop(), seen + 1
        line = node.start_mark.line + 1
        if seen + len(waiting) > MAX_NODES:
            raise ConfigError(line, _TOO_MANY_NODES)
        if isinstance(node, yaml.ScalarNode):
            if len(node.value) > MAX_VALUE:
                raise ConfigError(line, f"a value has over {MAX_VALUE:,} characters")
            if (characters := characters + len(node.value)) > MAX_CHARACTERS:
                raise ConfigError(line, f"the file expands to over {MAX_CHARACTERS // 2**20} MiB")
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            names: set[str] = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise ConfigError(key.start_mark.line + 1, "text that starts with `{` or `[` needs quotes")
                if key.value in names:
                    raise ConfigError(key.start_mark.line + 1, f"`{key.value}` is given twice; keep one")
                names.add(key.value)
                waiting += (key, value)


def _line(node: yaml.Node, path: Sequence[int | str]) -> int:
    line = node.start_mark.line
    for step in path:
        if isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == step]):
            line, node = pairs[0][0].start_mark.line, pairs[0][1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1


def _keys_at(path: Sequence[int | str]) -> list[str]:
    model: type[BaseModel] = Config
    for step in path:
        if isinstance(step, str) and step in model.model_fields:
            annotation = model.model_fields[step].annotation
            inner = (annotation, *get_args(annotation))
            model = next((kind for kind in inner if isinstance(kind, type) and issubclass(kind, BaseModel)), model)
    return list(model.model_fields)


def _problem(fault: ErrorDetails) -> str:
    key = ".".join(str(step) for step in fault["loc"] if isinstance(step, str))
    if fault["type"] == "extra_forbidden":
        if "\xa0" in key:
            return f"`{key}` has no-break spaces, so retype them"
        known = _keys_at(fault["loc"][:-1])
        close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), known, 1)
        return f"`{key}` is not a key. " + (
            f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(known)}"
        )
    if fault["type"] == "model_type":
        return f"`{key}` takes keys of its own: {', '.join(_keys_at(fault['loc']))}"
    return f"`{key}`: {fault['msg'].removeprefix('Value error, ').replace('a valid tuple', 'a list')}"
