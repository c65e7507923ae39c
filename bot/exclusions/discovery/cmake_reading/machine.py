"""CMake's control flow and scopes. Where a condition depends on the configuration, every branch is followed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import zip_longest

from bot.exclusions.discovery.cmake_reading import branches
from bot.exclusions.discovery.cmake_reading.builtins import COMPUTED
from bot.exclusions.discovery.cmake_reading.values import HOLE, UNKNOWN, UNSET, Value, either, expansions, items
from bot.exclusions.syntax.cmake import Command

MAX_STEPS = 150_000  # for one folder; a command is one step, and more if it handles long values
MAX_HELPER_STEPS = 100  # a longer function that leads to no test is followed only once
MAX_IDLE_STEPS = 400  # of a function's loop that builds programs, while it has registered no test
MAX_CALL_DEPTH = 16
MAX_ROUNDS = 5000  # of one loop

# A test that is left out today must still be found, so that it can be enabled. Such a variable may also be empty.
_LEAVES_OUT = re.compile(r"(?i)skip|exclu|disable|unsupported|broken|blacklist|(?:^|_)(?:no|not|without|except)_")

_OPENERS = ("if", "foreach", "while", "function", "macro", "block")
Variables = dict[str, Value]
Jump = str  # `return`, `break` or `continue` when one of them is certain to end a body, or else empty


@lru_cache(maxsize=2**12)
def _leaves_out(variable: str) -> bool:
    return bool(_LEAVES_OUT.search(variable))


@dataclass(eq=False)
class Statement:
    command: Command
    body: list["Statement"] = field(default_factory=list)
    otherwise: "Statement | None" = None  # the next branch of an `if`


def statements(commands: Sequence[Command]) -> list[Statement]:
    """The commands as a tree. Their blocks are known to be balanced."""
    top: list[Statement] = []
    stack: list[Statement] = []
    for command in commands:
        statement = Statement(command)
        if command.name in ("elseif", "else"):
            stack[-1].otherwise = statement
            stack[-1] = statement
        elif command.name.startswith("end") and command.name[3:] in _OPENERS:
            stack.pop()
        else:
            (stack[-1].body if stack else top).append(statement)
            stack += [statement] if command.name in _OPENERS else []
    return top


def _names_in(statement: Statement) -> Iterator[str]:
    yield statement.command.name
    for inner in (*statement.body, *filter(None, [statement.otherwise])):
        yield from _names_in(inner)


class Machine:
    """Follows commands. A subclass handles those that concern files and tests."""

    def __init__(self, variables: Variables, functions: dict[str, Statement]) -> None:
        self.scopes = [dict(variables), dict(variables)]  # the first only takes what is set with PARENT_SCOPE
        self.functions = dict(functions)
        self.calls: list[Command] = []  # the calls and includes that lead to the current command, outermost first
        self.handlers: dict[str, Callable[[Command, list[str]], None]] = {}
        self.steps = 0
        self.ignored: set[Command] = set()  # calls that are not followed
        self._mattering: dict[Statement, bool] = {}
        self._passed_over: set[Statement] = set()
        self._journal: list[tuple[int, str, Value | None]] = []  # the earlier values, to go back before a branch

    @property
    def variables(self) -> Variables:
        return self.scopes[-1]

    @property
    def results(self) -> int:
        """How many tests and properties have been found."""
        return 0

    def assign(self, name: str, value: Value, depth: int = -1) -> None:
        scope = self.scopes[depth]
        self.steps += sum(map(len, value)) // 2000
        self._journal.append((depth % len(self.scopes), name, scope.get(name)))
        scope[name] = either([value, UNSET] if _leaves_out(name) else [value])

    def call_unknown(self, command: Command) -> None:
        """Handles a command that is neither built in here nor defined so far."""

    def note_keywords(self, command: Command) -> None:
        """Sees each `cmake_parse_arguments` before it is followed."""

    def run(self, body: Sequence[Statement]) -> Jump:
        for statement in body:
            self.steps += 1
            if self.steps > MAX_STEPS:
                return "return"
            if jump := self._step(statement):
                return jump
        return ""

    def _step(self, statement: Statement) -> Jump:
        command = statement.command
        match name := command.name:
            case "return" | "break" | "continue":
                return name
            case "if":
                return self._one_of(list(self._branches(statement)))
            case "foreach":
                return self._loop(statement)
            case "while":
                self._one_of([partial(self.run, statement.body), str])
            case "block":
                return self.run(statement.body)
            case "function" | "macro":
                self.functions["".join(expansions(command.words[:1], self.variables)[0]).lower()] = statement
            case "set" | "unset" | "option":
                self._set(command)
            case _ if name in COMPUTED:
                if name == "cmake_parse_arguments":
                    self.note_keywords(command)
                results = [COMPUTED[name](own, self.variables) for own in expansions(command.words, self.variables)]
                for variable in {variable for result in results for variable in result}:
                    self.assign(variable, either(result.get(variable, ()) for result in results))
            case _ if name in self.handlers:
                self.each(command, self.handlers[name])
            case _ if name in self.functions:
                self.call(command)
            case _:
                self.call_unknown(command)
        return ""

    def each(self, command: Command, handle: Callable[[Command, list[str]], None]) -> None:
        """Handles the command once for each argument list that it may have."""
        # Arguments that differ only after the test's name, such as its flags, would multiply at each level of calls.
        distinct: dict[tuple[str, ...], list[str]] = {}
        for own in expansions(command.words, self.variables):
            distinct.setdefault(tuple(own[: own.index("COMMAND") + 2] if "COMMAND" in own else own), own)
        self._one_of([partial(handle, command, own) for own in distinct.values()])

    def _branches(self, first: Statement) -> Iterator[Callable[[], Jump | None]]:
        branch: Statement | None = first
        while branch:
            is_else = branch.command.name == "else"
            answer, groups = (True, {}) if is_else else branches.decide(branch.command.words, self.variables)
            self.variables.update(groups)
            if answer is not False:
                yield partial(self.run, branch.body)
            if answer:
                return
            branch = branch.otherwise
        yield str

    def _one_of(self, paths: Sequence[Callable[[], Jump | None]]) -> Jump:
        """Follows each path from the same state. Afterwards a variable has any value that one of them left."""
        if len(paths) == 1:
            return paths[0]() or ""
        mark, ends = len(self._journal), []
        for path in paths:
            jump, changed = path() or "", dict[tuple[int, str], Value]()
            while len(self._journal) > mark:
                depth, name, old = self._journal.pop()
                changed.setdefault((depth, name), self.scopes[depth].pop(name, UNKNOWN))
                self.scopes[depth].pop(name, None)
                self.scopes[depth].update({} if old is None else {name: old})
            ends.append((jump, changed))
        for key in dict.fromkeys(key for _, changed in ends for key in changed):
            depth, name = key
            before, is_local = self.scopes[depth].get(name, UNKNOWN), depth == len(self.scopes) - 1
            values = [changed.get(key, before) for jump, changed in ends if not (is_local and jump == "return")]
            self.assign(name, either(values) or before, depth)
        jumps = {jump for jump, _ in ends}
        return jumps.pop() if len(jumps) == 1 else ""

    def _set(self, command: Command) -> None:
        found: dict[tuple[str, int], list[Value]] = {}
        for name, *rest in filter(None, expansions(command.words, self.variables)):
            if command.name == "option" or "CACHE" in rest:
                default = (";".join(rest[: rest.index("CACHE")]),) if "CACHE" in rest[1:] else ()
                is_forced = "FORCE" in rest or "INTERNAL" in rest
                value = default or UNSET if is_forced else self.variables.get(name, (*filter(None, default), HOLE))
                for depth in range(len(self.scopes)):
                    found.setdefault((name, depth), []).append(value)
            elif rest[-1:] == ["PARENT_SCOPE"]:
                found.setdefault((name, -2), []).append((";".join(rest[:-1]),))
            else:
                found.setdefault((name, -1), []).append((";".join(rest),))
        for (name, depth), values in found.items():
            self.assign(name, either(values), depth)

    def _rounds(self, arguments: list[str]) -> list[dict[str, str]]:
        match arguments:
            case [name, "RANGE", *bounds] if 0 < len(bounds) < 4 and all(re.fullmatch(r"\d{1,9}", n) for n in bounds):
                start, stop, step, *_ = map(int, [*bounds, "1"] if bounds[1:] else ["0", *bounds, "1"])
                return [{name: str(number)} for number in range(start, stop + 1, step or 1)[:MAX_ROUNDS]]
            case [name, "RANGE", *_]:
                return [{name: HOLE}]
            case [*_] if "ZIP_LISTS" in arguments[2:]:
                at = arguments.index("ZIP_LISTS")
                lists = [items(self.variables.get(own, UNKNOWN)[0]) for own in arguments[at + 1 :]]
                names = arguments[: at - 1] if at > 2 else [f"{arguments[0]}_{index}" for index in range(len(lists))]
                return [dict(zip(names, row, strict=False)) for row in zip_longest(*lists, fillvalue="")]
            case [name, "IN", *rest]:
                at = rest.index("ITEMS") if "ITEMS" in rest else len(rest)
                values = (value for own in rest[1:at] for value in self.variables.get(own, UNKNOWN))
                return [{name: item} for item in (*dict.fromkeys(items(";".join(values))), *rest[at + 1 :])]
            case [name, *rest]:
                return [{name: item} for item in rest]
        return []

    def _loop(self, statement: Statement) -> Jump:
        first, *others = map(self._rounds, expansions(statement.command.words, self.variables))
        seen = {tuple(own.items()) for own in first}
        more = dict.fromkeys(key for rounds in others for own in rounds if (key := tuple(own.items())) not in seen)
        rounds = [*first, *map(dict, more)][:MAX_ROUNDS]
        before = {name: self.variables.get(name, UNSET) for own in rounds[:1] for name in own}
        builds = self.calls and "add_executable" in _names_in(statement)
        jump, start, results = "", self.steps, self.results
        for own in rounds:
            if self.steps - start > MAX_IDLE_STEPS and self.results == results and builds:
                break
            self.variables.update({name: (value,) for name, value in own.items()})
            if (jump := self.run(statement.body)) in ("break", "return"):
                break
        self.variables.update(before)
        return jump if jump == "return" else ""

    def call(self, command: Command) -> None:
        definition, before = self.functions[command.name], self.steps
        if len(self.calls) >= MAX_CALL_DEPTH or definition in self._passed_over or command in self.ignored:
            return
        self.each(command, self._enter)
        if self.steps - before > MAX_HELPER_STEPS and not self._matters(definition):
            self._passed_over.add(definition)

    def _matters(self, definition: Statement) -> bool:
        """True if the function may lead to a test or to its properties."""
        if definition not in self._mattering:
            self._mattering[definition] = False  # ends a recursion
            names = set(_names_in(definition))
            called = (self.functions[name] for name in names if name in self.functions)
            self._mattering[definition] = any("test" in name for name in names) or any(map(self._matters, called))
        return self._mattering[definition]

    def _enter(self, command: Command, arguments: list[str]) -> None:
        definition = self.functions[command.name]
        parameters = definition.command.values[1:]
        given = {f"ARGV{at}": "" for at in range(10)} | {f"ARGV{at}": own for at, own in enumerate(arguments)}
        given |= {"ARGC": str(len(arguments)), "ARGV": ";".join(arguments)}
        given |= {"ARGN": ";".join(arguments[len(parameters) :]), **dict(zip(parameters, arguments, strict=False))}
        values = {name: (value,) for name, value in given.items()}
        self.calls.append(command)
        if definition.command.name == "macro":
            before = {name: self.variables.get(name, UNKNOWN) for name in values}
            self.variables.update(values)
            self.run(definition.body)
            self.variables.update(before)
        else:
            mark = len(self._journal)
            self.scopes.append(self.variables | values)
            self.run(definition.body)
            self.scopes.pop()
            self._journal[mark:] = [change for change in self._journal[mark:] if change[0] < len(self.scopes)]
        self.calls.pop()
