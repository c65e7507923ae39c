"""Input just past and far past each limit, and the worst that we know of inside them, under caps on memory and time.

python -m benchmarks.limits [WORD...]    only the cases whose names hold one of the words
"""

import argparse
import gzip
import hmac
import io
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

MIB = 2**20
MEMORY = 1024 * MIB  # as RLIMIT_DATA, which also counts the unused part of each thread's stack
COMMENT = 65_000  # about the longest that GitHub takes
BOT = [sys.executable, "-m", "bot"]

# Keeps this process small: a child's peak memory starts at its parent's.
READ_COMMENT = """
import sys
from bot import commands, redaction
calls = commands.parse(redaction.redact_around_names(sys.stdin.read()), "disablebot")
try:
    print(len([call.command() for call in calls[: commands.MAX_COMMANDS]]), "commands")
except commands.Invalid as invalid:
    print(invalid.message)
"""


class Case(NamedTuple):
    name: str
    run: Callable[[Path, int], tuple[float, float, str]]  # in a folder, under a cap: CPU seconds, peak MiB, output
    answer: str  # a pattern for what the product must say
    seconds: int = 10


def capped(command, folder, seconds, piped=()):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output}
        child = subprocess.Popen(command, cwd=folder, preexec_fn=cap, **streams)
        with suppress(BrokenPipeError), child.stdin:
            for chunk in piped:
                child.stdin.write(chunk if isinstance(chunk, bytes) else chunk.encode())
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().decode(errors="replace") if child.returncode >= 0 else "Killed at its cap."
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said


def piping(command, make):
    def run(folder, seconds):
        made = make()
        return capped(command, folder, seconds, [made] if isinstance(made, str | bytes) else made)

    return run


scan = partial(piping, [*BOT, "scan", "-"])
config = partial(piping, [*BOT, "check-config", "/dev/stdin"])
comment = partial(piping, [sys.executable, "-c", READ_COMMENT])


def repository(make, *arguments):
    def run(folder, seconds):
        for path, text in make().items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        git = ["git", "-C", folder, "-c", "user.name=x", "-c", "user.email=x@example.com"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "x"]):
            subprocess.run([*git, *step], check=True)
        return capped([*BOT, *(arguments or ["list"])], folder, seconds)

    return run


def rehearsal(text, log="[  FAILED  ] A.B\n"):
    return repository(lambda: {"log": log}, "rehearse", "--job", "test (gfx942)", "--log", "log", "--comment", text)


def webhook(make, chunked=False):
    def run(folder, seconds):
        import httpx

        from bot.sandbox.github import GitHub
        from tests.processes import Serve

        with GitHub(folder) as github, Serve(github, folder / "server") as server:
            pid, body = server.process.pid, make()
            resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
            resource.prlimit(pid, resource.RLIMIT_CPU, (seconds, seconds))
            signature = hmac.digest(github.app.webhook_secret.encode(), body, "sha256").hex()
            headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Event": "issue_comment"}
            answer = httpx.post(f"{server.url}/webhook", content=iter([body]) if chunked else body, headers=headers)
            ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
            peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        return ticks / os.sysconf("SC_CLK_TCK"), peak / 1024, f"{answer.status_code} {answer.text}"

    return run


def past(name, sizes, run, answer, seconds=10):
    """`run` takes a size."""
    return [Case(f"{name}: {size:,}", run(size), answer, seconds) for size in sizes]


def numbered(form, count):
    return "".join(form.format(number) for number in range(count))


def filled(text, size):
    return text * (size // len(text))


def nested(opening, inside, closing, depth):
    return opening * depth + inside + closing * depth


def aliases(levels, form="[{}]"):
    """Each level is nine times the last."""
    rows = (f"a{level + 1}: &a{level + 1} {form.format(', '.join([f'*a{level}'] * 9))}\n" for level in range(levels))
    return "a0: &a0 {x: y}\n" + "".join(rows)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for number, pieces in enumerate(members):
            with archive.open(str(number), "w") as member:
                member.writelines(pieces)
    return buffer.getvalue()


def gzipped(data, times):
    return gzipped(gzip.compress(data), times - 1) if times else data


def comments():
    yield from past(
        "comment, commands", (11, 3000), lambda n: rehearsal(numbered("/status A.B{}\n", n)), "over 10 c", 20
    )
    yield Case(
        "comment, tests in a log: 21", rehearsal("/disable", numbered("[  FAILED  ] A.B{}\n", 21)), "21 tests", 20
    )
    for name, sizes, make, answer in [
        ("a line", (5001, COMMENT), lambda n: "/disable " + "a" * n, "over 5,000 characters"),
        ("tests", (201, 5000), lambda n: "/disable gfx942\n" + numbered("- A.B{}\n", n), "over 200 tests"),
        ("platforms", (101, 700), lambda n: "/disable " + "gfx942," * n, "over 100 platforms"),
        (
            "platforms that multiply",
            (7, 12),
            lambda n: "/disable " + "opencl,cpu,tpu,vulkan,metal,warp,directx " * n,
            "over 100 p",
        ),
        ("days", (3651, 999_999), lambda n: f"/disable gfx942 for {n}d", "A period runs"),
        ("nested lists", (20, COMMENT // 2), lambda n: "- " * n + "x\n\n```\n/retest\n```", "^0 commands"),
        ("nested quotes", (41, COMMENT), lambda n: ">" * n + "/retest", "^0 commands"),
    ]:
        yield from past(f"comment, {name}", sizes, lambda n, make=make: comment(partial(make, n)), answer)
    for text in ("`", "_", " ", "[", "<!--", "A.b ", "xyzw ", "token=", "/a\n"):
        long = filled(text, 4900)
        forms = [f"/disable{line}" for line in (f" x {long}!", f"\n- {long}!", f"\n{long}!", f"\n```\n{long}\n```")]
        body = "\n\n".join(form.replace("/disable", f"/disable A.B{n}") for n, form in enumerate(forms * 3))
        yield Case(f"comment, full of {text!r}", comment(partial(str, body)), r"\d commands|I did nothing")


def configs():
    for name, sizes, make, answer in [
        ("bytes", (256 * 1024 + 1, 2000 * MIB), lambda n: repeat("#" * 1024, n // 1024 + 1), "over 256 KiB"),
        ("nesting", (21, 100_000), lambda n: nested("[", "", "]", n), "nested more than 20 deep"),
        ("values", (20_001, 120_000), lambda n: f"never_disable: [{'a,' * n}]", "over 20,000 values"),
        ("levels of aliases", (5, 100), aliases, "over 20,000 values"),
        ("levels of merges", (5, 100), lambda n: aliases(n, "{{<<: [{}]}}"), "over 20,000 values"),
        ("a list in itself", (1, 80_000), lambda n: f"a: &a [{'*a,' * n}]", "over 20,000 values"),
        ("aliases of long text", (105, 19_000), lambda n: f"a: &a {'x' * 10_000}\nb: [{'*a,' * n}]", "over 1 MiB"),
        ("a value", (10_001, 250_000), lambda n: f"a: {filled('1:', n)}1", "over 10,000 characters"),
        ("days", (3651, 10**12), lambda n: f"reenable: {{after_days: {n}}}", "or equal to 3650"),
    ]:
        yield from past(f"config, {name}", sizes, lambda n, make=make: config(partial(make, n)), answer)


def logs():
    failure, partly = b"\n[  FAILED  ] A.B (1 ms)\n", "past a limit"
    report, noise = '{"testsuites": [{"testsuite": [', random.Random(0).randbytes
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    for name, sizes, make, answer, *seconds in [
        ("log, failed tests", (20_001, 500_000), partial(numbered, "[  FAILED  ] A.B{}\n"), partly, 30),
        ("log, a test's name", (1001, 4000), lambda n: f"[  FAILED  ] A.{'b' * (n - 2)}\n", partly),
        ("log, MiB in one line", (1, 1000), lambda n: chain(repeat(b"x" * MIB, n), [failure[1:]]), "^1 failed"),
        ("log, nested streams", (5, 2000), lambda n: ("1: " * n + "[ RUN      ] A.B\n") * 100, "^1 failed"),
        (
            "log, MiB that are slow to read",
            (100,),
            lambda n: repeat(filled("Fatal Python error\n", MIB), n),
            partly,
            70,
        ),
        ("log, MiB of noise", (1, 1000), lambda n: repeat(noise(MIB), n), "binary data"),
        ("zip, files", (10_001, 60_000), lambda n: zipped(repeat([b"x"], n)), "more than 10,000 files"),
        ("zip, MiB", (1025, 9000), lambda n: chain([b"PK\3\4"], repeat(b"x" * MIB, n)), "larger than 1 GiB"),
        ("zip, MiB of one byte", (65, 1000), lambda n: zipped([repeat(b"x" * MIB, n)]), "400 times"),
        ("gzip, MiB of one byte", (65, 9000), lambda n: repeat(gzip.compress(b"x" * MIB), n), "400 times"),
        ("gzip, MiB", (4097, 9000), lambda n: repeat(gzip.compress(b"x" * MIB + noise(4000)), n), "than 4 GiB", 40),
        ("gzip, nesting", (4, 500), partial(gzipped, failure), "nested more than 3 deep"),
        ("XML, nesting", (101, 5_000_000), lambda n: "<testsuite>" + "<a>" * (n - 1), "nested more than 100 deep"),
        (
            "XML, MiB in a tag",
            (9, 1000),
            lambda n: chain(['<testsuite a="'], repeat("x" * MIB, n)),
            "longer than 8 MiB",
        ),
        (
            "XML, entities",
            (10**9,),
            lambda _: f'<!DOCTYPE t [<!ENTITY e0 "x">{entities}]><testsuite a="&e9;"/>',
            "entities",
        ),
        ("JSON, nesting", (2001, 5_000_000), lambda n: report + "[" * n, "nested too deep"),
        ("JSON, MiB in a test", (5, 1000), lambda n: chain([report + '"'], repeat("x" * MIB, n)), "over 4 MiB"),
    ]:
        yield from past(name, sizes, lambda n, make=make: scan(partial(make, n)), answer, *seconds)
    for line in ("test cases: 2 | {}", "1/2 Test #1: a ...***Failed {}", "FAILED a.py::b[{}", "a.c:1:1: error: {}"):
        text = "".join(
            line.format(filled(piece, 4000)) + "\n" for piece in ("1", " ", "[] ", "a.", "\r", "token=", "?a&")
        )
        yield Case(f"log, 1 MiB of long {line[:-2]!r}", scan(partial(filled, text, MIB)), r"^\d+ failed")


def files():
    deep, gtest = "nested too deeply|maximum nesting depth", "TEST(A, B) {}\nTEST(A, C) {}\n"
    cmake = 'list(APPEND SKIP_TESTS a)\nadd_test(NAME t COMMAND t "--gtest_filter=-${SKIP_TESTS}")\n'
    array, use = "SKIPPED_TESTS=(A.B)\n", 't --gtest_filter=-$(IFS=:; echo "${SKIPPED_TESTS[*]}")\n'
    lit, categories = (
        "// UNSUPPORTED: {}\n// RUN: true\n",
        "test_categories: {{all: {{test_patterns: [A.*], exclude: [A.B, {}]}}}}\n",
    )
    disable_target = ("disable", "//:t", "--on", "rocm", "--dry-run")
    for name, sizes, path, make, answer, *arguments in [
        ("MiB", (8, 64), "a.txt", lambda n: "a" * (n * MIB + 1), "over 8 MiB", *disable_target, "--in", "a.txt"),
        ("MiB to parse", (2, 7), "CMakeLists.txt", lambda n: filled("a()\n", n * MIB) + cmake, "over 2 MiB"),
        (
            "JSON nesting",
            (1000, 500_000),
            "disabled_tests.json",
            lambda n: f'{{"DisabledTests": {nested("[", "", "]", n)}}}',
            deep,
        ),
        (
            "YAML nesting",
            (101, 500_000),
            "test_categories.yaml",
            lambda n: categories.format(nested("[", "", "]", n)),
            deep,
        ),
        (
            "YAML aliases",
            (10, 1000),
            "test_categories.yaml",
            lambda n: aliases(n) + categories.format(f"*a{n}"),
            "^1 excl",
        ),
        (
            "Python nesting",
            (201, 500_000),
            "ci/run_tests.py",
            lambda n: f"TESTS_TO_SKIP = {nested('[', '', ']', n)}",
            "too many nested",
        ),
        (
            "Python operators",
            (900, 500_000),
            "ci/run_tests.py",
            lambda n: f"if {'not ' * n}a:\n  TESTS_TO_SKIP = ['a']",
            deep,
        ),
        (
            "BUILD nesting",
            (201, 500_000),
            "BUILD",
            lambda n: f'cc_test(name = "t", tags = {nested("[", "", "]", n)})',
            "too many nested",
            *disable_target,
        ),
        ("CMake nesting", (101, 50_000), "CMakeLists.txt", lambda n: nested("if(A)\n", cmake, "endif()\n", n), deep),
        (
            "CMake branches",
            (501, 50_000),
            "CMakeLists.txt",
            lambda n: "if(A)\n" + "elseif(B)\n" * (n - 1) + f"{cmake}endif()",
            "too many branches",
        ),
        ("CMake blank lines", (1001, MIB), "CMakeLists.txt", lambda n: "\n" * n + cmake, "over 1,000 spaces"),
        ("shell nesting", (101, 50_000), "a.sh", lambda n: nested("if a; then\n", array, "fi\n", n) + use, deep),
        ("shell blank lines", (MIB,), "a.sh", lambda n: "\n" * n + "pytest --deselect=a.py::b\n", "^1 excl"),
        ("shell comment", (MIB,), "a.sh", lambda n: f"SKIPPED_TESTS=(\n# {'a' * n}\nA.B\n)\n{use}", "^1 excl"),
        ("Python blank lines", (MIB,), "test_a.py", lambda n: "\n" * n + "skip = 1", "^0 excl"),
        ("C++ open comments", (MIB,), "a_test.cc", lambda n: "TEST(A, DISABLED_D) {}\n" + filled("/*a", n), "^1 excl"),
        ("lit nesting", (41, 2000), "t/a.cpp", lambda n: lit.format(nested("(", "a", ")", n)), deep),
        ("lit expression", (5001, MIB), "t/a.cpp", lambda n: lit.format("{" * n), "over 5,000 characters"),
    ]:

        def run(size, path=path, make=make, arguments=arguments):
            return repository(lambda: {"t/lit.cfg.py": "", "b_test.cc": gtest, path: make(size)}, *arguments)

        yield from past(f"file, {name}", sizes, run, answer)
    for size in (1001, 100_000):
        run = repository(lambda: {"a.sh": array + use}, "disable", f"A.{'b' * (size - 2)}", "--on", "all")
        yield Case(f"file, a test's name: {size:,}", run, "1,?000")


def webhooks():
    yield Case("webhook, 25 MiB and a byte", webhook(lambda: b" " * (25 * MIB + 1)), "^413", 20)
    yield Case("webhook, 200 MiB in chunks", webhook(lambda: b" " * (200 * MIB), chunked=True), "^413", 20)
    yield Case("webhook, 25 MiB of nesting", webhook(lambda: b"[" * (25 * MIB)), "^400", 20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    words, verdicts = parser.parse_args().words or [""], []
    for case in chain(comments(), configs(), logs(), files(), webhooks()):
        if any(word in case.name for word in words):
            with tempfile.TemporaryDirectory() as folder:
                seconds, peak, said = case.run(Path(folder), case.seconds)
            lines = said.strip().splitlines() or [""]
            answers = [] if "Traceback" in said else [line for line in lines if re.search(case.answer, line)]
            verdicts.append(bool(answers))
            shown = (answers or lines)[-1].strip(" │").removeprefix("disablebot: ")
            print(
                f"{'ok' if answers else 'FAIL':5}{case.name:50}{seconds:5.1f} s {peak:4.0f} MiB  {shown[:120]}",
                flush=True,
            )
    print(f"\n{sum(verdicts)} of {len(verdicts)} gave the right answer inside their caps.")
    sys.exit(not (verdicts and all(verdicts)))


if __name__ == "__main__":
    main()
