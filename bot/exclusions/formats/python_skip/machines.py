"""What one Python condition, such as `is_hip()` or `get_device_capability() == (9, 0)`, says about the machine."""

import ast
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from bot.exclusions.conditions import python as conditions
from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import Compare, Operator
from bot.exclusions.conditions.terms import FALSE, TRUE, platforms_of_name, words_of
from bot.exclusions.conditions.truth import NEVER, Truth
from bot.exclusions.syntax.python import last_name, string
from bot.exclusions.syntax.text import SourceText
from bot.platforms import NOWHERE, Platform, PlatformSet, exact, names

KIND = re.compile(r"(?i)vendor|backend|device|platform|target|arch|engine|runtime|gpu|accelerator")
TORCH_DEVICES = ("mps", "npu", "hpu", "mlu", "musa", "mtia")  # PyTorch's device types that are no built-in platforms

_CAPABILITY = re.compile(r"(?i)capabilit|\bcc\b|sm_?version|compute_version|(?<!version)(?<!_info)\W?\bmajor$")
_COMPARISONS: dict[type[ast.cmpop], Callable[[int, int], bool]] = {
    ast.Eq: operator.eq,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}
# Words that add nothing to a platform's name, as in `HAS_XPU`, `is_compiled_with_rocm` or `IS_HIP_EXTENSION`.
_PRESENCE = {"has", "have", "available", "torch", "pytorch", "compiled", "built", "extension", "runtime", "machine"}


class _DeviceTerms(conditions.PythonTerms):
    def value(self, value: str) -> Truth:
        return Truth.on(map(Platform, names.VENDORS)) if value == "gpu" else super().value(value)


# A test can get `TEST_CUDA` from its project's helpers, and need not import PyTorch itself.
_TERMS = _DeviceTerms(cuda_may_be_rocm=True)


class Comparison(NamedTuple):
    """A condition that compares something with a string, or a machine's kind with an enum's member."""

    subject: ast.expr
    value: str
    form: str  # the same condition with `{subject}` and `{value}` in their places
    enum: str = ""  # `DeviceType` in `DeviceType.metal`

    def spelled(self, value: str) -> str:
        return f"{self.enum}.{value}" if self.enum else repr(value)


def comparison(node: ast.expr) -> Comparison | None:
    match node:
        case ast.Compare(left, [ast.Eq()], [ast.Constant(str(value))]):
            return Comparison(left, value, "{subject} == {value}")
        case ast.Compare(ast.Constant(str(value)), [ast.Eq()], [right]):
            return Comparison(right, value, "{subject} == {value}")
        case ast.Compare(left, [ast.Eq() | ast.Is()], [ast.Attribute(enum, value)]) if KIND.search(ast.unparse(left)):
            return Comparison(left, value, "{subject} == {value}", ast.unparse(enum))
        case ast.Compare(ast.Constant(str(value)), [ast.In()], [right]):
            return Comparison(right, value, "{value} in {subject}")
        case ast.Call(ast.Attribute(holder, "startswith"), [ast.Constant(str(value))], []):
            return Comparison(holder, value, "{subject}.startswith({value})")
    return None


def word_of(node: ast.expr) -> str:
    """The word in a value such as `"metal"` or `ti.metal`."""
    return last_name(node) if isinstance(node, ast.Attribute | ast.Name) else string(node) or ""


def torch_device(node: ast.expr) -> str:
    """The device type that `torch.npu.is_available()` or `hasattr(torch, "npu")` asks for."""
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(_, word), "is_available"), []) if word in TORCH_DEVICES:
            return word
        case ast.Call(ast.Name("hasattr"), [_, ast.Constant(str(word))]) if word in TORCH_DEVICES:
            return word
    return ""


def device(word: str) -> PlatformSet:
    """The platforms that an argument such as `"rocm"` or `"gpu"` stands for."""
    return _TERMS.value(word).certain


def of_name(name: str) -> PlatformSet:
    """The platforms of a name such as `IfRocm`, `HAS_XPU` or `_on_sm120_and_sm121`."""
    words = [word for word in words_of(name) if word not in _PRESENCE]
    parts = [platforms_of_name(part, prefixed=False) for part in re.split(r"_(?:and|or)_", "_".join(words))]
    return PlatformSet.union(parts) if all(parts) else NOWHERE


def is_capability(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) and bool(_CAPABILITY.search(ast.unparse(node.left)))


def _of_capability(node: ast.Compare) -> PlatformSet:
    subject, compare = ast.unparse(node.left), _COMPARISONS.get(type(node.ops[0]))
    digits = "".join(re.findall(r"\d", text := ast.unparse(node.comparators[0])))
    if not compare or node.ops[1:] or not re.fullmatch(r"""[('"]?\d{1,3}((, |\.)\d)?[)'"]?""", text):
        return NOWHERE
    if subject.endswith(("[1]", "minor")):
        return NOWHERE
    unit = 10 if subject.endswith(("[0]", "major")) else 1
    known = names.ARCHITECTURES["cuda"].split()
    return PlatformSet(Platform(arch) for arch in known if compare(int(arch[3:]) // unit, int(digits)))


def where(source: SourceText, node: ast.expr) -> Truth:
    """Where the condition is true. It is empty if the condition names no platform."""
    compared = comparison(node)
    if compared and compared.value.upper() not in (*TRUE, *FALSE):
        kind = Operator.EQUALS if "==" in compared.form else Operator.MATCHES
        if (truth := _TERMS.meaning(Compare("", kind, compared.value, text=ast.unparse(node)))).certain:
            return truth
    match node:
        case ast.Compare() if is_capability(node):
            return Truth.on(_of_capability(node))
        case ast.Call(ast.Attribute(holder, "is_available"), []):  # PyTorch and CuPy call an AMD GPU "cuda" too
            return Truth.on(exact("cuda") | exact("rocm") if last_name(holder) == "cuda" else exact(last_name(holder)))
        case ast.Call(ast.Name("hasattr"), [_, ast.Constant(str(name))]) if exact(name):
            return Truth.on(exact(name))
    if (truth := evaluate(conditions.parse(source, node), _TERMS)).certain:
        return truth
    is_flag = isinstance(node, ast.Name | ast.Attribute) or (isinstance(node, ast.Call) and not node.args)
    platforms = of_name(last_name(node)) if is_flag else NOWHERE
    return _TERMS.value("cuda") if platforms == exact("cuda") else Truth.on(platforms) if platforms else NEVER
