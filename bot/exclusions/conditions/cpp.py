"""The conditions of a C++ `if`, and what they and the conditions of `#if` say about platforms."""

import re
from collections.abc import Sequence

from bot.exclusions.conditions.expression import (
    Atom,
    Compare,
    Constant,
    Expr,
    Flag,
    Not,
    Operator,
    Operators,
    Or,
    joined,
    opaque,
)
from bot.exclusions.conditions.infix import Dialect, Token
from bot.exclusions.conditions.terms import FILLERS, QUALIFIERS, Terms, platforms_of_name, platforms_of_value, words_of
from bot.exclusions.conditions.truth import Truth
from bot.platforms import NOWHERE, PlatformSet, exact

_TOKEN = re.compile(r"""(?P<skip>\\$)|"(?>[^"\\]|\\.)*+"|'(?>[^'\\]|\\.)*+'|\w+|&&|\|\||[!=<>]=|->|::|\S""", re.M)
_STEP = r"\w++(?:\(\))?"
_FLAG = re.compile(rf"(?:::)?(?:{_STEP}(?:\.|->|::))*(\w+)(?:\(\))?")
_CALL = re.compile(r"(.*?)(\w+) ?\(((?:[^()]|\((?:[^()]|\(\))*\))*)\)")
_ONE_OF = re.compile(r"([\w:]*Is(?:One|Any)Of)\( ?\{([^{}()]*)\}\)")
_ARGUMENT = re.compile(r'(?:"(?:[^"\\]|\\.)*"|\([^()]*\)|[^,])+')
# A string, a member of an enum, or an empty object that serves as a tag.
VALUE = re.compile(r'"((?:[^"\\]|\\.)*)"|(?:\w*::)+(\w+)(?:\{\})?|(k[A-Z]\w*|[A-Z][A-Z\d_]+)')
_ASKS = {"is", "on", "runs", "running", "matches", "match", "feature", "equals", "using", "uses"}
_SEARCHES = {"starts", "startswith", "contains", "strstr", "prefix"}
BOUNDS = {"least", "most", "above", "below", "newer", "older", "later", "before", "after", "supported", "available"}
_PREDEFINED = {
    "windows": "_WIN32 _WIN64 WIN32 _MSC_VER",
    "linux": "__linux__ __linux __gnu_linux__",
    "macos": "__APPLE__ __MACH__",
    "rocm": "__HIP_PLATFORM_AMD__ __HIP_PLATFORM_HCC__",
    "cuda": "__HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__ __NVCC__ CUDART_VERSION GOOGLE_CUDA",
    "aarch64": "__aarch64__ _M_ARM64",
    "x86_64": "__x86_64__ _M_X64",
    "riscv": "__riscv",
}
_MACROS = {macro: platform for platform, macros in _PREDEFINED.items() for macro in macros.split()}


def value_in(text: str) -> str | None:
    found = VALUE.fullmatch(text.strip())
    return found[found.lastindex or 0] if found else None


def _call(text: str, whole: str, result: str | None) -> Expr | None:
    """A call that compares something with one value. `result` is what the call is said to be equal to."""
    if not (found := _CALL.fullmatch(text)):
        return None
    name, words, arguments = found[2], {*words_of(found[2])}, _ARGUMENT.findall(found[3])
    strings = [argument for argument in arguments if argument.strip().startswith('"')]
    values = [value for argument in strings or arguments if (value := value_in(argument)) is not None]
    if len(values) != 1 or words & (BOUNDS | QUALIFIERS - {"has"}):
        return None
    search = Compare(found[1] + found[3], Operator.MATCHES, values[0], text=whole)
    if name in ("find", "rfind", "strstr") and result and result.endswith(("npos", "nullptr", "NULL")):
        return Not(search)
    if name in ("find", "rfind", "compare", "strcmp", "strncmp"):
        return search if result == "0" else None if result or "find" in name else Not(search)
    if result is None and words & _SEARCHES:
        return search
    is_question = result is None and words & _ASKS
    return Compare(found[1] + found[3], Operator.EQUALS, values[0], text=whole) if is_question else None


def _atom(tokens: Sequence[Token], text: str) -> Expr:
    if text in ("true", "false", "0", "1"):
        return Constant(text in ("true", "1"), text=text)
    if found := _FLAG.fullmatch(text):
        return Flag(found[1], text=text)
    if (found := _ONE_OF.fullmatch(text)) and all(values := [value_in(own) or "" for own in found[2].split(",")]):
        calls = (f"{found[1]}({{{own.strip()}}})" for own in found[2].split(","))
        pairs = zip(values, calls, strict=True)
        return joined(Or, [Compare(found[1], Operator.EQUALS, value, text=call) for value, call in pairs])
    sides = re.split(r" ?([=!]=) ?", text)
    if len(sides) != 3:
        return _call(text, text, None) or opaque(text)
    left, operator, right = sides
    for subject, other in ((left, right), (right, left)):
        equal, value = _call(subject, text, other), value_in(other)
        if not equal and value is not None and not other.endswith("npos") and not VALUE.fullmatch(subject):
            equal = Compare(subject, Operator.MATCHES if "substr" in subject else Operator.EQUALS, value, text=text)
        if equal:
            return equal if operator == "==" else equal.operand if isinstance(equal, Not) else Not(equal)
    return opaque(text)


CPP = Dialect(Operators("||", "&&", "!"), _TOKEN, _atom)


def positive(atom: Atom) -> str:
    """The atom's code, turned round if it is written as an inequality."""
    return (
        atom.text.replace("==", "\0").replace("!=", "==").replace("\0", "!=")
        if isinstance(CPP.parse(atom.text), Not)
        else atom.text
    )


def platforms_of_constant(value: str) -> PlatformSet:
    """The platforms that `gfx942`, `kRocm`, `LevelZero` or `UR_BACKEND_HIP` stands for."""
    name = re.sub(r"^k(?=[A-Z])", "", value)
    return platforms_of_value(name) or platforms_of_name(name, prefixed=name.isupper() and _names_a_kind(name))


def _names_a_kind(name: str) -> bool:
    return bool({"backend", "platform", "vendor", "arch", "os", "target"} & {*words_of(name)})


def _architectures_from(prefix: str) -> PlatformSet:
    """The family whose names begin with `gfx94` or `gfx11`."""
    if prefix == "gfx":
        return exact("rocm")
    length = 7 if prefix.startswith("gfx1") else 6
    return exact(prefix.ljust(length, "X")) if re.fullmatch(r"gfx\d+", prefix) else NOWHERE


class CppTerms(Terms):
    """The terms of an `if`."""

    prefixed = False

    def value(self, value: str) -> Truth:
        return Truth.on(platforms_of_constant(value))

    def label(self, atom: Atom) -> str:
        if not isinstance(atom, Compare):
            return atom.text
        text = positive(atom)
        return f"{text} == 0" if isinstance(CPP.parse(text), Not) else text  # a bare `strcmp` is 0 on a match

    def meaning(self, atom: Atom) -> Truth:
        def unknown() -> Truth:
            return Truth.unknown(self.label(atom))  # Making a label parses the atom again.

        match atom:
            case Flag() | Compare() if re.search(r"(?i)param\b|test_?case", atom.text):
                return unknown()  # it describes one instance of the test, and not the machine
            case Compare(_, Operator.MATCHES, value):
                return Truth.on(_architectures_from(value)) or self.value(value) or unknown()
            case Compare(_, _, value):
                return self.value(value) or unknown()
            case Flag(name) if not FILLERS & {*words_of(name)} and name.islower() and "." in atom.text:
                return unknown()  # a field such as `features.cuda` may be a capability or a count
        return super().meaning(atom)


class MacroTerms(Terms):
    """The terms of an `#if` in host code."""

    def flag(self, name: str) -> Truth | None:
        if name in _MACROS:
            return Truth.on(exact(_MACROS[name])) or None
        # The compiler's other macros, such as `__CUDACC__`, say how a file is compiled and not where it runs.
        return None if name.startswith("__") else super().flag(name)
