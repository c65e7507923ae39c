"""What a decorator, a pytest mark or a helper such as `skip_if_rocm()` does to its test."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery.python_scope import Binding
from bot.exclusions.formats.python_skip import guards, machines, markers
from bot.exclusions.formats.python_skip.guards import Context, Part, Role, Term
from bot.exclusions.formats.python_skip.imports import names_in
from bot.exclusions.model import Effect
from bot.exclusions.syntax.python import keyword, last_name, string

FAILS_IF = re.compile(r"(?i)(xfail|expected_?failure)_?if")  # a project's own, as unittest's takes no condition
_CUSTOM = re.compile(r"(?i)_?(skip|xfail|expected_?fail(?:ure|ed)?)(\w+)")
_LISTING = re.compile(r"(?i)_?(on|if|for)?_?(devices?|platforms?|backends?|arch(s|es|itectures?)?|targets?|vendors?)")
_EXCLUDES = re.compile(r"(exclude|skip|disable)d?(_on)?(_(device|platform|backend|arch|target)s?)?")
_DEVICE_IF = re.compile(r"(CUDA|XPU|CPU|GPU)If(\w*)")  # PyTorch's `skipCUDAIf(condition)` and `skipCUDAIfRocm`
_WORTH_FOLLOWING = re.compile(r"(?i)skip|fail|broken|disable|exclude|requir|need|only|^not?_")
_LACK = re.compile(
    r"(?i)^(no|not|non|unless|without|missing|lacks?|lt|le|less|low|below|before|pre|old|older|small|single|version"
    r"|insufficient|unavailable|unsupported|disabled|absent|slow|memory|flag|flags|under|x)$"
)


class Meaning(NamedTuple):
    terms: list[Term]
    effect: Effect = Effect.SKIP
    reason: str = ""
    condition: ast.expr | None = None  # where the mark has one of its own
    defined: Binding | None = None  # the standard mark that it stands for, whose scope holds the terms' names
    marker: str = ""  # the name of a marker that CI's `-m` leaves out


def devices(node: ast.expr) -> list[ast.expr]:
    """The arguments of a decorator such as `skip_on_devices("rocm", "tpu")`."""
    custom = _CUSTOM.fullmatch(last_name(node))
    is_listing = custom and _LISTING.fullmatch(custom[2]) and isinstance(node, ast.Call) and all(map(string, node.args))
    return node.args if is_listing and isinstance(node, ast.Call) else []


def exclusion_keyword(node: ast.expr) -> ast.keyword | None:
    """The argument in which a decorator lists the platforms to leave out, as in `@test(exclude=[ti.metal])`."""
    keywords = node.keywords if isinstance(node, ast.Call) else []
    named = (own for own in keywords if _EXCLUDES.fullmatch(own.arg or ""))
    # A list may hold names, such as `vulkan_on_mac`. A name by itself may stand for a whole list.
    listed = (own for own in named if not isinstance(own.value, ast.Name))
    return next((own for own in listed if all(map(machines.word_of, items_of(own.value)))), None)


def items_of(node: ast.expr | None) -> Sequence[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node] if node else []


def by_keyword(argument: ast.keyword) -> Meaning:
    return Meaning([_on(machines.word_of(item)) & Term((), (item,)) for item in items_of(argument.value)])


def _reason(node: ast.expr, skipped: int = 0) -> str:
    given = [*(own.value for own in node.keywords), *node.args[skipped:]] if isinstance(node, ast.Call) else []
    return next(filter(None, map(text_of, given)), "")


def text_of(node: ast.expr) -> str:
    """The fixed text of a string or an f-string."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(string(part) or ("…" if isinstance(part, ast.FormattedValue) else "") for part in parts)


def _named_like(holder: ast.expr, context: Context, *, negated: bool = False) -> list[Term]:
    """The terms of a value that holds a condition. The value itself is no condition, so it cannot be copied as one."""
    terms = guards.terms(holder, context, negated=negated)
    return [Term(tuple(part._replace(node=None) for part in own.parts)) for own in terms]


def _standard(node: ast.expr, context: Context) -> Meaning | None:
    name, first = last_name(node).lower(), node.args[0] if isinstance(node, ast.Call) and node.args else None
    condition = first or keyword(node, "condition")
    if name == "skip":
        return Meaning([Term()], reason=_reason(node))
    name = "xfail" if condition is not None and FAILS_IF.fullmatch(name) else name
    if name not in ("skipif", "skip_if", "skipunless", "xfail", "expectedfailure"):
        return None
    run = keyword(node, "run")
    is_run = name in ("xfail", "expectedfailure") and not (isinstance(run, ast.Constant) and run.value is False)
    effect = Effect.EXPECT_FAILURE if is_run else Effect.SKIP
    if condition is None:
        # The mapping in `skipif(**no_cupy())` brings a condition, and its name is all that shows which.
        mappings = [own.value for own in node.keywords if not own.arg] if isinstance(node, ast.Call) else []
        return Meaning(_named_like(mappings[0], context) if mappings else [Term()], effect, _reason(node))
    if isinstance(condition, ast.Starred):  # a pair of a condition and a reason, which is named after the condition
        pair = context.scope.resolve(condition.value)
        reason = text_of(pair.node.elts[-1]) if pair and isinstance(pair.node, ast.Tuple) and pair.node.elts else ""
        return Meaning(_named_like(condition.value, context, negated=name == "skipunless"), effect, reason)
    return Meaning(guards.terms(condition, context, negated=name == "skipunless"), effect, _reason(node, 1), condition)


def _on(word: str) -> Term:
    platforms = machines.device(word)
    return Term((Part(Role.PLATFORM, Truth.on(platforms)) if platforms else Part(Role.OWN_WORD, Truth.unknown(word)),))


def _by_name(node: ast.expr, rest: str, context: Context) -> list[Term]:
    """The terms of a project's own decorator, if its name or its arguments give a platform."""
    arguments = node.args if isinstance(node, ast.Call) else []
    if listed := devices(node):
        return [_on(string(word) or "") & Term((), (word,)) for word in listed]
    if isinstance(node, ast.Call) and any(own.arg not in ("msg", "reason") for own in node.keywords):
        return []
    device_if = _DEVICE_IF.fullmatch(rest)
    if device_if and not device_if[2] and arguments:
        return guards.both([_on(device_if[1].lower())], guards.terms(arguments[0], context))
    if not (platforms := machines.of_name(device_if[2] if device_if else rest)):
        return []
    found = [Term((Part(Role.PLATFORM, Truth.on(platforms)),))]
    # A further argument, as in `skipIfRocmArch(MI300_ARCH)`, narrows the skip. A string may be only a reason.
    for value in arguments:
        items = value.elts if isinstance(value, ast.List | ast.Tuple | ast.Set) else [value]
        if "arch" in rest.lower() and all(map(string, items)):
            found = guards.both(found, [_on(string(item) or "") for item in items])
        elif not text_of(value) and not _is_text(value, context):
            found = guards.both(found, guards.without_choices(guards.terms(value, context)))
    return found


def _is_text(node: ast.expr, context: Context) -> bool:
    binding = context.scope.resolve(node)
    return bool(binding and string(binding.node))


def definition(node: ast.expr, context: Context) -> Binding | None:
    """The standard mark behind `needs_x = pytest.mark.skipif(...)`, or behind a function that only returns one."""
    binding = context.scope.resolve(node.func if isinstance(node, ast.Call) else node)
    if not binding:
        return None
    value = guards.returned(binding.node) if isinstance(binding.node, ast.FunctionDef) else binding.node
    value = value.func if isinstance(value, ast.Call) and isinstance(value.func, ast.Call) else value
    if not isinstance(value, ast.Call) or last_name(value).lower() not in ("skip", "skipif", "skipunless", "xfail"):
        return None
    own_names = {own.arg for own in ast.walk(binding.node) if isinstance(own, ast.arg)}
    is_fixed = last_name(value) == "skip" or not (value.args and own_names.intersection(names_in(value.args[0])))
    return binding._replace(node=value) if is_fixed else None


def _own_word(node: ast.expr, rest: str) -> list[Term]:
    """`skipIfQuartz` skips where `Quartz` holds, and `skipIfNoQuartz` says what the test needs."""
    found = re.fullmatch(r"_?(?:if_|on_|for_|If|On|For|IF_|ON_)(\w+)", rest)
    arguments = node.args if isinstance(node, ast.Call) else []
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", found[1]) if found else []
    if not found or any(map(_LACK.match, words)) or arguments[1:] or not all(map(text_of, arguments)):
        return []
    return [Term((Part(Role.OWN_WORD, Truth.unknown(found[1])),))]


def meaning(node: ast.expr, context: Context) -> Meaning | None:
    """None for anything that is no skip."""
    if standard := _standard(node, context):
        return standard
    name = last_name(node)
    is_marker = ast.unparse(node.func if isinstance(node, ast.Call) else node).endswith(f"mark.{name}")
    if is_marker and name != "parametrize" and (left_out := markers.left_out(context.scope.workspace).get(name)):
        return Meaning([Term((Part(Role.PLATFORM, left_out.where),))], marker=name)
    custom, reason = _CUSTOM.fullmatch(name), "" if devices(node) else _reason(node)
    effect = Effect.EXPECT_FAILURE if custom and custom[1].lower() != "skip" else Effect.SKIP
    if custom and (named := _by_name(node, custom[2], context)):
        return Meaning(named, effect, reason)
    own_word = _own_word(node, custom[2]) if custom else []
    binding = definition(node, context) if _WORTH_FOLLOWING.search(name) else None
    inner = binding and isinstance(binding.node, ast.expr) and _standard(binding.node, Context(binding.scope, depth=1))
    if inner and not (own_word and not any(term.has(Role.PLATFORM) for term in inner.terms)):
        return Meaning(guards.without_choices(inner.terms), inner.effect, reason or inner.reason, defined=binding)
    return Meaning(own_word, effect, reason) if own_word else None
