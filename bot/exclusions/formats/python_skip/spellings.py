"""How a repository's tests say "on this platform": the conditions and decorators that can be copied."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from os.path import commonprefix

from bot.exclusions.conditions import own_words
from bot.exclusions.conditions.truth import Truth
from bot.exclusions.discovery import pytest_ids
from bot.exclusions.discovery.pytest import TEST_FILES
from bot.exclusions.discovery.python_module import Function, Holder, Module, module_at
from bot.exclusions.discovery.python_scope import Scope
from bot.exclusions.formats.python_skip import machines, marks
from bot.exclusions.formats.python_skip.guards import Context, Part, Role, Term
from bot.exclusions.formats.python_skip.imports import Import, bindings, names_in
from bot.exclusions.formats.python_skip.sites import Place, Site, arguments_of, local_names, sites
from bot.exclusions.model import Effect
from bot.exclusions.syntax.python import last_name, string
from bot.exclusions.workspace import Workspace, folder_of, is_vendored
from bot.platforms import ALL, Platform, names

REASON = "\0"  # stands for the reason in a spelling's text; no source text has it, because `ast.unparse` escapes it
MAX_SEARCHED, MAX_PARSED = 1000, 25

# A build may hold several runtimes at once, so `with_metal()` does not say which one a test runs on.
_BUILT_WITH = re.compile(r"(?i)(?<![a-z])(?<!test_)(with|built|compiled)_")
_WORDS = {
    "rocm": r"rocm|hip(?![a-z])|amd|gfx|mi\d\d|[cr]dna|navi",
    "cuda": r"cuda|nvidia|sm_?\d\d|hopper|blackwell|[ahb][12]00",
    "intel": r"xpu|intel|pvc|bmg|dg2|sycl",
    "windows": r"win(dows|32)|\bnt\b",
    "macos": r"darwin|mac_?os|osx",
}


class Kind(Enum):
    CONDITION = auto()
    DECORATOR = auto()
    CALL = auto()  # a statement such as `skip_if_rocm()`
    KEYWORD = auto()  # `test(exclude=[ti.metal])`, for a test that has the decorator `test` already


@dataclass(frozen=True)
class Spelling:
    where: Truth
    text: str
    imports: tuple[Import, ...] = ()
    kind: Kind = Kind.CONDITION
    needs_body: bool = False  # it asks the device, which must not happen while tests are collected
    is_mark: bool = False  # only pytest obeys it
    only_for: str = ""  # a decorator with code of its own is known to work on a "class", "method" or "function"
    is_doubtful: bool = False  # it may fail on a machine with no GPU, or hold on another vendor's
    shared: tuple[tuple[str, str], ...] = ()  # the arguments and variables that the test must have too; see `origin`
    value: str = ""  # the word with which it compares an argument, so that it skips only the instances that have it
    effect: Effect = Effect.SKIP  # of a decorator or a call; a condition can be used for either


def kind_of(holders: Sequence[ast.stmt]) -> str:
    return "class" if isinstance(holders[-1], ast.ClassDef) else "method" if holders[1:] else "function"


def origin(module: Module, holders: Sequence[Holder], name: str) -> str:
    """Where a test's argument or a file's variable gets its value, in words that are alike for two that are alike."""
    function = holders[-1] if holders else None
    if isinstance(function, Function) and name in arguments_of(function):
        axes = (axis for axis in pytest_ids.axes(module.scope, holders) if name in axis.names)
        lists = [ast.unparse(listed) for axis in axes for listed in axis.decorator.args[1:2]]
        return "" if name == "self" else f"argument {re.sub(r'^([a-z_]+[.])+', '', ''.join(lists))}"
    binding = module.scope.resolve(ast.Name(name))
    is_computed_here = binding and binding.scope is module.scope and isinstance(binding.node, ast.Call)
    is_hidden = isinstance(function, Function) and name in local_names(function)
    return f"variable {ast.unparse(binding.node)}" if binding and is_computed_here and not is_hidden else ""


def _is_from_beside(workspace: Workspace, path: str, needed: Import) -> bool:
    """True if the import works only from this file's folder, which the runner puts on the path."""
    top = folder_of(path) + (needed.module or needed.name).partition(" ")[0].partition(".")[0]
    return needed.module.startswith(".") or (
        "/" in top and (workspace.has(f"{top}.py") or workspace.has(f"{top}/__init__.py"))
    )


@dataclass(frozen=True)
class _Donor:
    """A skip in a nearby file, as a model for one in the target file."""

    module: Module
    site: Site
    target: str

    def usable(self, spelling: Spelling, nodes: Sequence[ast.expr], scope: Scope, via: str = "") -> Iterator[Spelling]:
        """The spelling with the imports of the names in `nodes`, if the target file can have them all."""
        path, holder = self.module.source.path, self.site.around[0] if self.site.around else None
        used = sorted({name for node in nodes for name in names_in(node) if not hasattr(builtins, name)})
        bound = bindings(scope.tree, len(scope.source.line_starts) + 1)
        inside = local_names(holder) if isinstance(holder, ast.FunctionDef | ast.AsyncFunctionDef) else frozenset()
        if scope is self.module.scope:
            origins = ((name, origin(self.module, self.site.holders, name)) for name in used)
            shared = {name: own for name, own in origins if own and (name in inside or path != self.target)}
            spelling = replace(spelling, shared=tuple(shared.items()), value=spelling.value if inside & {*used} else "")
            used = [name for name in used if name not in shared]
        if not (used or spelling.shared) or not all(name in bound and name not in inside for name in used):
            return
        if scope is not self.module.scope:  # the names are those of the helper module that defines the mark
            if not via or any(own and own.module.startswith(".") for own in map(bound.get, used)):
                return
            bound = {name: bound[name] or Import(via, name) for name in used}
        imports = tuple(needed for name in used if (needed := bound[name]))
        is_near = folder_of(path) == folder_of(self.target)
        is_relative = any(_is_from_beside(scope.workspace, path, needed) for needed in imports)
        if path == self.target or (len(imports) == len(used) and (is_near or not is_relative)):
            yield replace(spelling, imports=imports)

    def conditions(self, term: Term, wanted: Platform) -> Iterator[Spelling]:
        defined = self.site.meaning.defined
        scope, via = (defined.scope, defined.module) if defined else (self.module.scope, "")
        parts = [part for part in term.parts if part.role is not Role.INSTANCE]
        nodes = [part.node for part in parts if part.node]
        in_body = self.site.place is Place.BODY
        if len(nodes) != len(parts) or term.is_shielded:
            return
        # AMD's GPUs report capabilities that NVIDIA's have too, so PyTorch's is asked only beside the vendor.
        is_ambiguous = "torch" in scope.source.text and any(map(machines.is_capability, nodes))
        is_about_build = {*wanted.features} & {*names.RUNTIMES} and _BUILT_WITH.search(_joined(parts))
        if term.names_platform and not term.has(Role.NEED, Role.UNKNOWN) and not is_about_build:
            values = (compared.value for node in nodes if (compared := machines.comparison(node)))
            own = Spelling(term.where, _joined(parts), needs_body=in_body, is_doubtful=is_ambiguous)
            yield from self.usable(replace(own, value=next(values, "")), nodes, scope, via)
        for at, part in enumerate(parts):
            before = parts[:at]
            is_kept = all(own.role is Role.PLATFORM and own.where.certain.covers(wanted) for own in before)
            compared = machines.comparison(part.node) if part.node and is_kept else None
            if compared and (value := _other_value(scope.workspace, compared, wanted)):
                text = " and ".join(filter(None, (_joined(before), _with_value(compared, value, wanted))))
                own = Spelling(Truth.on([wanted]), text, needs_body=in_body, is_doubtful=in_body, value=value)
                yield from self.usable(own, nodes[: at + 1], scope, via)

    def keywords(self, wanted: Platform) -> Iterator[Spelling]:
        call, argument = self.site.node, marks.exclusion_keyword(self.site.node)
        items = marks.items_of(argument.value) if argument else ()
        for item in (own for own in items if not isinstance(own, ast.Name)):
            enum = ast.unparse(item.value) if isinstance(item, ast.Attribute) else ""
            compared = machines.Comparison(ast.Name("backend"), machines.word_of(item), "", enum)
            value = _other_value(self.module.scope.workspace, compared, wanted)
            if value and argument and isinstance(call, ast.Call):
                text = f"{ast.unparse(call.func)}({argument.arg}=[{compared.spelled(value)}])"
                own = Spelling(Truth.on([wanted]), text, kind=Kind.KEYWORD)
                yield from self.usable(own, [item], self.module.scope) if enum else [own]

    def decorators(self) -> Iterator[Spelling]:
        site, scope = self.site, self.module.scope
        node, meaning = site.node, site.meaning
        head = node.func if isinstance(node, ast.Call) else node
        # PyTorch's `skipCUDAIfRocm` and `skipXPU` work only in its device-generic classes.
        if re.match(r"skip(CUDA|XPU|CPU|GPU)", last_name(node)) or meaning.marker or not site.holders:
            return
        if any(term.is_requirement or term.has(Role.UNKNOWN, Role.INSTANCE) for term in meaning.terms):
            return
        if site.place is Place.BODY and (site.around[1:] or not isinstance(site.statement, ast.Expr)):
            return
        binding, standard = scope.resolve(head), marks.definition(node, Context(scope))
        made_of = ast.unparse(standard.node if standard else binding.node if binding else head)
        base = Spelling(
            Truth.union(term.where for term in meaning.terms),
            "",
            kind=Kind.CALL if site.place is Place.BODY else Kind.DECORATOR,
            is_mark="mark." in made_of or "pytest.skip" in made_of,
            effect=meaning.effect,
            only_for="" if standard or "mark." in ast.unparse(head) else kind_of(site.holders),
        )
        if listed := marks.devices(node):
            words = [*map(string, listed), *scope.workspace.learned(_vendors_known_to, last_name(node))]
            for word in filter(None, words):
                where = Truth.on(machines.device(word)) or Truth.unknown(word)
                yield from self.usable(replace(base, where=where, text=f"{ast.unparse(head)}({word!r})"), [head], scope)
        elif isinstance(node, ast.Call) and meaning.reason and len(node.args) + len(node.keywords) == 1:
            name = f"{node.keywords[0].arg}=" if node.keywords else ""
            is_reason = bool(marks.text_of((*node.args, *(own.value for own in node.keywords))[0]))
            text = f"{ast.unparse(head)}({name}{REASON})" if is_reason and "arch" not in last_name(node).lower() else ""
            yield from self.usable(replace(base, text=text or ast.unparse(node)), [head if text else node], scope)
        elif not meaning.reason or not isinstance(node, ast.Call) or not (node.args or node.keywords):
            yield from self.usable(replace(base, text=ast.unparse(node)), [node], scope)


def _joined(parts: Sequence[Part]) -> str:
    nodes = [_negation(part.node) if part.is_negated else part.node for part in parts if part.node]
    return ast.unparse(ast.BoolOp(ast.And(), nodes) if nodes[1:] else nodes[0]) if nodes else ""


def _negation(node: ast.expr) -> ast.expr:
    opposite = {ast.Eq: ast.NotEq, ast.In: ast.NotIn}.get(type(node.ops[0])) if isinstance(node, ast.Compare) else None
    if opposite and isinstance(node, ast.Compare):
        return ast.Compare(node.left, [opposite()], node.comparators)
    return ast.UnaryOp(ast.Not(), node)


def _other_value(workspace: Workspace, compared: machines.Comparison, wanted: Platform) -> str:
    """The value for the wanted platform, where a neighbour compares with one of the same kind.

    `get_gfx() != "gfx950"` shows how to ask for any AMD architecture, and `backend == Backend.cuda` for any backend
    that the tests name in the same way.
    """
    prefix = re.match(r"gfx|sm_?(?=\d\d)", compared.value)
    if prefix and not compared.enum and re.fullmatch(r"\w+", compared.value):
        return prefix[0] + re.sub(r"^\D+|X+$", "", wanted.gpu) if wanted.gpu.startswith(prefix[0][:2]) else ""
    is_a_backend = machines.device(compared.value) or compared.value.lower() in machines.TORCH_DEVICES
    if wanted.os or not machines.KIND.search(ast.unparse(compared.subject)) or not (is_a_backend or compared.enum):
        return ""
    words = (str(wanted), *names.VENDOR_ALIASES.get(wanted.gpu, ()))
    cased = [
        word.upper() if compared.value.isupper() else word.title() if compared.value.istitle() else word
        for word in words
    ]
    lead = f"{compared.enum}." if compared.enum else f"{ast.unparse(compared.subject)} == "
    return next((word for word in cased if workspace.learned(_is_written, lead, word, bool(compared.enum))), "")


def _is_written(workspace: Workspace, lead: str, word: str, is_bare: bool) -> bool:
    """True if a test has these words, so that the value is known to exist."""
    spelled = [lead + word] if is_bare else [f'{lead}"{word}"', f"{lead}'{word}'"]
    whole = re.compile("|".join(rf"\b{re.escape(own)}(?!\w)" for own in spelled))
    paths = [path for path in workspace.select("*.py") if "test" in path.lower()][:MAX_SEARCHED]
    return any(whole.search(source.text) for source in workspace.sources(workspace.search(spelled, paths)))


def _with_value(compared: machines.Comparison, value: str, wanted: Platform) -> str:
    form = "{subject}.startswith({value})" if wanted.gpu.endswith("X") and "==" in compared.form else compared.form
    return form.format(subject=ast.unparse(compared.subject), value=compared.spelled(value))


def _vendors_known_to(workspace: Workspace, decorator: str) -> list[str]:
    """The vendors that are named in the file that defines the decorator."""
    homes = workspace.sources(
        workspace.search([f"def {decorator}("], workspace.select("*util*.py", "conftest.py", "*testing*.py"))
    )
    return [vendor for vendor in names.VENDORS if any(re.search(f"[\"']{vendor}[\"']", home.text) for home in homes)]


def _donors(workspace: Workspace, path: str, wanted: Platform) -> list[str]:
    """The file itself, and the nearest test files that have a skip and mention the platform. Parsing is slow."""
    parts = filter(None, (wanted.vendor, wanted.os, *wanted.features))
    words = "|".join(_WORDS.get(part) or "_?".join(map(re.escape, re.split("[_-]", part))) for part in parts)
    mention = re.compile(
        rf"(?im)^[ \t]*(?:@|if |elif |or |and |\w*skip|(?:not )?[\w.]+[(,]).*(?:{words}|skip_?on_?dev)"
    )
    paths = [file for file in workspace.select(*TEST_FILES) if not is_vendored(file) and file != path]
    paths = sorted(paths, key=lambda file: (-len(commonprefix([file, path])), file))[:MAX_SEARCHED]  # noqa: RUF071
    holding = {*workspace.search(["skip", "Skip", "xfail", "exclude="], paths)}
    seen: dict[str, int] = {}
    found = [path]
    for source in workspace.sources([file for file in paths if file in holding]):
        # A file is worth parsing if it shows a way of asking that nearer files have shown less than twice.
        shown = {re.sub(r"\s+", "", line)[-40:] for line in mention.findall(source.text)}
        if any(seen.get(way, 0) < 2 for way in shown) and len(found) <= MAX_PARSED:
            found.append(source.path)
            seen |= {way: seen.get(way, 0) + 1 for way in shown}
    return found


def learned(workspace: Workspace, path: str, wanted: Platform) -> list[Spelling]:
    """The spellings that hold on the wanted platform, from this test file and those nearest to it, nearest first."""
    found: list[Spelling] = []
    quiet = replace(workspace, unreadable={})  # a neighbour that does not parse only gives no example
    for file in _donors(workspace, path, wanted) if wanted != ALL else ():
        module = module_at(workspace if file == path else quiet, file)
        for site in sites(module) if module else ():
            assert module
            donor, is_standard = _Donor(module, site, path), site.meaning.condition is not None
            if site.place is Place.KEYWORD:
                found += donor.keywords(wanted)
            elif not is_standard:
                found += donor.decorators()
            found += (own for term in site.meaning.terms for own in donor.conditions(term, wanted))
    named = (replace(own, where=own_words.named(own.where, workspace.own_words)) for own in dict.fromkeys(found))
    return [own for own in named if own.where.certain.covers(wanted) and ALL not in own.where.certain]
