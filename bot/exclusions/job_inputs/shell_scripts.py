"""What a shell script, or a Makefile's target, reads and runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from bot.exclusions.conditions.evaluate import evaluate
from bot.exclusions.conditions.expression import Atom, Compare, Flag, Opaque, Operator
from bot.exclusions.conditions.shell_guards import guard_of
from bot.exclusions.conditions.terms import FALSE, Terms
from bot.exclusions.conditions.truth import ALWAYS, NEVER, Truth
from bot.exclusions.job_inputs.paths import COMPUTED, Match, files_named, words_in
from bot.exclusions.job_inputs.uses import Call, Reference, Uses
from bot.exclusions.matching import Matching
from bot.exclusions.syntax.text import SourceText
from bot.exclusions.syntax.trees import parse, span
from bot.exclusions.workspace import Workspace
from bot.testnames import Framework

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_VALUE = 2000

_STATEMENTS = ("command", "variable_assignment", "file_redirect", "heredoc_body", "for_statement", "ERROR")
_OWN_FOLDER = ("subshell", "command_substitution", "function_definition", "if_statement", "case_item")
_VARIABLE = re.compile(r"\$(\w+|@)|\$\{(\w+|@)(?::?([-=?])([^{}]*))?\}")
# Commands that run the command which follows them, after their own options.
_WRAPPERS = re.compile(
    r"(.*/)?(sudo|env|time|timeout|exec|eval|nice|nohup|xvfb-run|source|\.|(ba|z)?sh|python[\d.]*)|-.*|\w+=.*|\d+[smh]?"
    r"|\$\{?(?i:\w*python\w*|sudo)\}?"
)
_SILENT = ("echo", "printf", "chmod", "ls", "rm", "test", "[", "wget", "curl")  # these do not read the files they name
_LAUNCHERS = ("docker", "podman", "ssh", "srun", "sbatch", "mpirun", "uv", "poetry")
_TASK_FILES = {"tox": "tox.ini", "nox": "noxfile.py", "just": "justfile", "npm": "package.json", "pixi": "pixi.toml"}
_SCRIPT = re.compile(r"(?!/(?:opt|usr|etc)/)\S*\.(?:sh|bash|py|ps1|bat)")
_SUCCEEDS = re.compile(
    r"-[defrsx] |(cd|pushd|mkdir|make|cmake|ninja|source|export|pip3?|\.|curl|wget|chmod|git (clone|submodule)) "
)
_RULE = re.compile(r"(?m)^([^\s:=#][^:=#\n]*):(?!=)(.*)((?:\n(?:\t.*|#.*|))*)")


class _Variables(Terms):
    """Decides conditions from the values that are known at one point of a script."""

    def __init__(self, values: Mapping[str, str]) -> None:
        super().__init__()
        self.values = dict(values)

    def known(self, name: str) -> str | None:
        value = self.values.get(name)
        return None if value is None or COMPUTED.search(value) else value

    def meaning(self, atom: Atom) -> Truth:
        match atom:
            case Compare(subject, operator, pattern) if (value := self.known(subject)) is not None:
                return ALWAYS if _compares(value, operator, pattern) else NEVER
            # "0" is true for `-n` and false for `-eq 1`, and a flag does not say which of them it came from.
            case Flag(name) if (value := self.known(name)) is not None and value.upper() not in FALSE:
                return ALWAYS if value else NEVER
            # A file that a script looks for is there, and the job that failed in a test got past its build.
            case Opaque(label) if _SUCCEEDS.match(label):
                return ALWAYS
        return super().meaning(atom)

    def expanded(self, text: str) -> str:
        def replacement(found: re.Match[str]) -> str:
            value = self.values.get(found[1] or found[2])
            return found[0] if value is None else value or (found[4] if found[3] in ("-", "=") else "")

        return _VARIABLE.sub(replacement, text)


def _compares(value: str, operator: Operator, pattern: str) -> bool:
    if operator is Operator.EQUALS:
        return value == pattern
    return (
        fnmatchcase(value, pattern) if re.search(r"(?<![.\])])\*", pattern) else Matching.REGEX.matches(pattern, value)
    )


def _statements(root: "Node") -> Iterator[tuple["Node", bool]]:
    """Each statement in order, and whether it is inside a function."""
    stack = [(root, False)]
    while stack:
        node, in_function = stack.pop()
        if node.type in _STATEMENTS:
            yield node, in_function
        in_function = in_function or node.type == "function_definition"
        stack += [(child, in_function) for child in reversed(node.named_children)]


def _unquoted(word: str) -> str:
    return re.sub(r"[\"']", "", word)


class _Script:
    def __init__(self, workspace: Workspace, source: SourceText, call: Call) -> None:
        self._workspace, self._source, self.uses = workspace, source, Uses()
        self._variables = _Variables(call.variables)
        self._folders: list[tuple[str, int]] = []  # each `cd` that is in force, with the byte at which its effect ends
        if call.arguments is not None:
            padded = [*call.arguments, *[""] * 9][:9]
            self._variables.values |= {str(at): word for at, word in enumerate(padded, 1)}
            self._variables.values["@"] = " ".join(call.arguments)

    def _text(self, node: "Node") -> str:
        return self._source.text[slice(*span(self._source, node))]

    def read(self, node: "Node", *, in_function: bool) -> None:
        variables = _Variables(_without_arguments(self._variables.values)) if in_function else self._variables
        if not (where := evaluate(guard_of(self._source, node), variables)):
            return
        self._folders = [(folder, end) for folder, end in self._folders if node.start_byte < end]
        if node.type == "command":
            self._command(node, variables, where)
            return
        is_loop = node.type == "for_statement"
        parts = node.children_by_field_name("value") if is_loop else [node]
        if not self._text(node).lstrip("0123456789&").startswith(">"):
            text = variables.expanded(" ".join(map(self._text, parts)))
            self.uses.add_mentions(self._workspace, self._source.path, text, where)
        if name := node.child_by_field_name("variable" if is_loop else "name"):
            self._assign(self._text(name), node, is_certain=where == ALWAYS and not in_function and not is_loop)

    def _assign(self, name: str, node: "Node", *, is_certain: bool) -> None:
        value = node.child_by_field_name("value")
        text = _unquoted(self._variables.expanded(self._text(value))) if value else ""
        is_plain = self._text(node).startswith(f"{name}=") and not text.startswith("(") and len(text) < MAX_VALUE
        if is_certain and is_plain:
            self._variables.values[name] = text
        else:
            self._variables.values.pop(name, None)

    def _command(self, node: "Node", variables: _Variables, where: Truth) -> None:
        written = (child for child in node.named_children if not child.type.endswith("redirect"))
        words = [_unquoted(variables.expanded(self._text(child))) for child in written]
        # A variable that holds several words gives several arguments.
        words = [piece for word in words for piece in ([word] if "$(" in word else word.split())]
        start = next((at for at, word in enumerate(words) if not _WRAPPERS.fullmatch(word)), len(words))
        if start == len(words) or words[start] in _SILENT:
            return
        head, text, uses = words[start], " ".join(words), self.uses
        if head == "shift":
            variables.values = _without_arguments(variables.values)
        if head in ("cd", "pushd", "popd"):
            self._change_folder(node, words[start + 1 :])
        before = len(uses.references), len(uses.runners)
        inherited = _without_arguments(variables.values)
        if "-m" in words[:start] and re.fullmatch(r"[\w.]+", head):  # python -m ci.run_tests
            words[start] = head.replace(".", "/") + ".py"
        elif task_file := _TASK_FILES.get(head) or ("Makefile" if head == "make" else ""):
            folder = f"{words[words.index('-C') + 1]}/" if "-C" in words[:-1] else "./"
            words[start] = folder + task_file
        for at, word in enumerate(words):
            call = Call(tuple(words[at + 1 :]), inherited)
            uses.references += [Reference(path, where, is_exact, call, text) for path, is_exact in self._files(word)]
        if not re.match(r"(pip3?|uv pip|apt(-get)?|conda) ", " ".join(words[start:])):
            uses.add_runners(text, where)
        # `docker exec box ci/test.sh` runs a script that is not its first word.
        scripts = filter(_SCRIPT.fullmatch, words[start:] if head in _LAUNCHERS else [head])
        uses.missing += [script for script in scripts if not self._files(script)]
        if (len(uses.references), len(uses.runners)) == before:
            self._unresolved(words[start:], where)

    def _files(self, word: str) -> list[Match]:
        return [match for piece in words_in(word) for match in self._named(piece)]

    def _named(self, word: str) -> list[Match]:
        """Of several files with one name, the word means that in the folder which the script has changed to."""
        if self._folders and "." in word and not word.startswith(("/", "*")):
            inside = files_named(self._workspace, f"{self._folders[-1][0]}/{word}", self._source.path)
            if len(inside) == 1 and inside[0].is_exact:
                return inside
        return files_named(self._workspace, word, self._source.path)

    def _change_folder(self, node: "Node", arguments: Sequence[str]) -> None:
        if not (folder := COMPUTED.sub("*", arguments[0]).lstrip("-") if arguments else ""):  # `popd` or `cd -`
            del self._folders[-1:]
            return
        scope = node
        while scope.parent and scope.type not in _OWN_FOLDER:
            scope = scope.parent
        is_relative = self._folders and not folder.startswith(("/", "*"))
        self._folders.append((f"{self._folders[-1][0]}/{folder}" if is_relative else folder, scope.end_byte))

    def _unresolved(self, words: Sequence[str], where: Truth) -> None:
        """Records a command that names no file of the repository and no known runner."""
        head, name = words[0], words[0].rpartition("/")[2]
        starts_container = head in _LAUNCHERS and not {"pull", "login", "rm", "stop", "kill", "ps"} & {*words[1:2]}
        if COMPUTED.fullmatch(name) or starts_container:
            self.uses.is_opaque = True
        elif "test" in name and "/" in head:
            self.uses.runners.append((Framework.UNKNOWN, where))


def _without_arguments(values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if name != "@" and not name.isdigit()}


def shell_uses(workspace: Workspace, source: SourceText, call: Call) -> Uses:
    script = _Script(workspace, source, call)
    for node, in_function in _statements(parse(source, "bash")):
        script.read(node, in_function=in_function)
    return script.uses


def make_uses(workspace: Workspace, source: SourceText, call: Call) -> Uses:
    """The uses of the recipes that these arguments make `make` run, or of all recipes when they are unknown."""
    text = source.text.replace("\r\n", "\n").replace("\\\n", " ")
    rules = [(targets.split(), needs.split(), recipe) for targets, needs, recipe in _RULE.findall(text)]
    wanted = _make_targets(call.arguments, [name for targets, _, _ in rules for name in targets])
    for target in wanted:
        wanted += [need for targets, needs, _ in rules if target in targets for need in needs if need not in wanted]
    recipes = (recipe for targets, _, recipe in rules if {*targets} & {*wanted})
    assignments = re.findall(r"(?m)^(\w+)\s*[:?+]?=\s*(.*)", text)
    script = "".join(f'{name}="{value}"\n' for name, value in assignments if '"' not in value) + "\n".join(recipes)
    script = re.sub(r"(?m)^\t[@-]*", "", re.sub(r"(?<!\$)\$\((\w+)\)", r"${\1}", script).replace("$$", "$"))
    uses = shell_uses(
        workspace, SourceText(source.path, script), Call(None, {"MAKE": "make", "CXX": "c++", "CC": "cc"})
    )
    uses.is_opaque |= bool(re.search(r"(?m)^-?include ", text))
    return uses


def _make_targets(arguments: Sequence[str] | None, known: list[str]) -> list[str]:
    if arguments is None or any(map(COMPUTED.fullmatch, arguments)):
        return list(known)
    return [word for word in arguments if word in known] or [name for name in known if not name.startswith(".")][:1]
