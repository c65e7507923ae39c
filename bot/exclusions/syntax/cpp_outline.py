"""What a C++ file declares outside its functions: macros, namespaces, classes and their members."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from bot.exclusions.syntax.cpp import Code, code_of
from bot.exclusions.syntax.text import SourceText, Span

_OPENER = re.compile(r"[({;]")
_HEAD = re.compile(
    r"\b(namespace|enum(?:\s+class|\s+struct)?|class|struct|extern)\b\s*(?:[A-Z_]+\s+(?=[A-Za-z])(?!final))?"
    r'((?:\w|::)*)[\s"]*(?:final\s*)?(?::([^;{}]*))?$'
)
_DEFINE = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_TRAILER = re.compile(r"(?>\s|const\b|override\b|final\b|noexcept\b)*+")
MAX_HEAD = 400  # characters


class Macro(NamedTuple):
    name: str
    parameters: tuple[str, ...] | None  # None for a macro without brackets
    body: str
    code: Code
    start: int


class Region(NamedTuple):
    kind: str  # namespace, enum, class, struct or extern
    name: str
    bases: tuple[str, ...]
    span: Span


class Declaration(NamedTuple):
    name: str
    code: Code
    start: int
    regions: tuple[Region, ...]  # around it, outermost first

    @property
    def parameters(self) -> Span | None:
        return self.code.group(self.start + len(self.name), "(")

    @property
    def body(self) -> Span | None:
        trailer = _TRAILER.match(self.code.masked, self.parameters[1]) if self.parameters else None
        return self.code.group(trailer.end(), "{") if trailer else None

    @property
    def is_private(self) -> bool:
        if not self.regions or self.regions[-1].kind not in ("class", "struct"):
            return False
        labels = re.findall(
            r"\b(public|protected|private)\s*:", self.code.masked[self.regions[-1].span[0] : self.start]
        )
        return labels[-1] == "private" if labels else self.regions[-1].kind == "class"


class Outline:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._declarations: dict[str, list[Declaration]] = {}

    @cached_property
    def macros(self) -> dict[str, list[Macro]]:
        macros: dict[str, list[Macro]] = {}
        for directive in self.code.directives:
            if directive.name == "define" and (found := _DEFINE.match(self.code.text(directive.argument))):
                parameters = None if found[2] is None else tuple(re.findall(r"\w+|\.\.\.", found[2]))
                macro = Macro(found[1], parameters, found[3].strip(), self.code, directive.start)
                macros.setdefault(macro.name, []).append(macro)
        return macros

    @cached_property
    def _structure(self) -> tuple[list[Region], str]:
        """The regions, and the code without what is in functions' bodies and in round brackets."""
        masked, regions, pieces = self.code.masked, [], []
        position = copied = head = 0
        while found := _OPENER.search(masked, position):
            start, position = found.span()
            end = self.code.closers.get(start)
            if end and found[0] == "{" and (named := _HEAD.search(masked, max(head, start - MAX_HEAD), start)):
                listed = re.sub(r"<.*>|\w*::|\b(?:public|protected|private|virtual)\b", "", named[3] or "", flags=re.S)
                regions.append(Region(named[1].split()[0], named[2], tuple(re.findall(r"\w+", listed)), (start, end)))
            elif end:
                pieces += [masked[copied : start + 1], " " * (end - start - 2)]
                position, copied = end, end - 1
            head = position
        return regions, "".join(pieces) + masked[copied:]

    @property
    def regions(self) -> list[Region]:
        return self._structure[0]

    @property
    def text(self) -> str:
        return self._structure[1]

    def around(self, offset: int) -> tuple[Region, ...]:
        return tuple(region for region in self.regions if region.span[0] < offset < region.span[1])

    def declarations(self, name: str) -> list[Declaration]:
        """The places where the name follows a type or a keyword, or is a member of an enum."""
        if name in self._declarations:
            return self._declarations[name]
        found = self._declarations[name] = []
        for match in re.finditer(rf"{re.escape(name)}\b(?!\s*::)", self.text):
            before, regions = self.text[max(0, match.start() - 80) : match.start()], self.around(match.start())
            is_member = regions and regions[-1].kind == "enum" and re.search(r"[{,]\s*$", before)
            if is_member or re.search(r"(?:\w\s+|[>*&]\s*)$", before):
                found.append(Declaration(name, self.code, match.start(), regions))
        return found

    def namespaces_at(self, offset: int) -> frozenset[str]:
        """The namespaces whose names need no qualifier at this offset."""
        opened = [region.name for region in self.around(offset) if region.kind == "namespace"]
        used = re.findall(r"using\s+namespace\s+([\w:]+)", self.text[:offset])
        return frozenset(part for name in (*opened, *used) for part in name.split("::") if part)


@lru_cache(maxsize=256)
def outline_of(source: SourceText) -> Outline:
    return Outline(code_of(source))
