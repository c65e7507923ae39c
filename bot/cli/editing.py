"""What `disable` and `enable` share: ask for a plan, then write it or print it."""

import argparse
import json
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bot.cli import checkout, failing_job
from bot.cli.errors import Refused
from bot.exclusions import Edit, Effect, Plan, Refusal, RefusalKind, Request, patch
from bot.platforms import ALL
from bot.tree import Tree

if TYPE_CHECKING:
    from bot.exclusions.rules import Rule

Planner = Callable[[Tree, Request, Sequence["Rule"]], Plan | Refusal]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_request_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="print a patch and write nothing, as --rev does")


def add_request_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", metavar="TEST", nargs="+", help="a test's name, a Bazel label or a glob")
    parser.add_argument(
        "--in", dest="files", metavar="FILE", action="append", default=[], help="edit this file; may be repeated"
    )
    failing_job.add_arguments(parser)
    checkout.add_arguments(parser)


def request_of(arguments: argparse.Namespace, here: checkout.Checkout) -> Request:
    names = [name.strip() for name in arguments.tests]
    job, is_asked = failing_job.read(arguments, here.tree, names), getattr(arguments, "xfail", False)
    unforgivable = job.unforgivable(names)
    for test, symptom in unforgivable.items() if is_asked else ():
        warning = f"the log shows that {test!r} {symptom}, so its job may still fail. A skip would stop that."
        print(f"disablebot: {warning}", file=sys.stderr)
    return Request(
        tuple(map(job.test, names)),
        here.platforms(arguments.on) or (ALL,),
        files=here.files(arguments.files),
        force=arguments.force,
        effect=Effect.EXPECT_FAILURE if is_asked else None,
        may_expect_failure=not unforgivable,
    )


def run(arguments: argparse.Namespace, verb: str, planner: Planner, reason: str = "", tracker: str = "") -> int:
    with checkout.opened(arguments) as here:
        rules, tracker_in_files = here.settings()
        request = replace(
            request_of(arguments, here), reason=reason, tracker=tracker, tracker_in_files=tracker_in_files
        )
        plan = planner(here.tree, request, rules)

    writes = here.root is not None and not arguments.dry_run
    report = sys.stdout if writes else sys.stderr
    if isinstance(plan, Refusal):
        if plan.why is not RefusalKind.ALREADY:
            raise Refused(_explained(plan, verb, request))
        plan = Plan((), (), (plan.message,))
    if here.root and writes:
        _write(here.root, plan.edits)
    if getattr(arguments, "json", False):
        print(json.dumps(_as_json(plan, written=writes and bool(plan.edits)), indent=2))
        return 0
    if not writes:
        sys.stdout.buffer.write(patch(plan.edits))
    for change in plan.changes:
        where = ", ".join(map(str, change.platforms))
        done = f"{verb}{'d' if writes else 's'} {change.subject}"
        if change.effect is Effect.EXPECT_FAILURE:
            done = f"{'marked' if writes else 'marks'} {change.subject} as an expected failure"
        print(f"{change.file}:{change.line}: {done} on {where}", file=report)
        for words in filter(None, (change.how, change.chain, *change.beyond)):
            print(f"  {words}", file=report)
    for note in plan.notes:
        print(note, file=report)
    return 0


def _as_json(plan: Plan, *, written: bool) -> dict[str, object]:
    changes = [
        {
            "test": change.test,
            "subject": change.subject,
            "platforms": list(map(str, change.platforms)),
            "effect": change.effect.name.lower(),
            "mechanism": change.mechanism,
            "file": change.file,
            "line": change.line,
            "details": [str(words) for words in (change.how, change.chain, *change.beyond) if words],
        }
        for change in plan.changes
    ]
    notes, text = list(map(str, plan.notes)), patch(plan.edits).decode(errors="replace")
    return {"changes": changes, "notes": notes, "written": written, "patch": text}


def _explained(refusal: Refusal, verb: str, request: Request) -> str:
    lines = [str(refusal.message)]
    if refusal.why is RefusalKind.NEEDS_TRACKER:
        lines.append("Give one with --tracker.")
    for choice in refusal.choices[:10]:
        words = ["disablebot", verb, choice.test, "--on", ",".join(map(str, request.platforms))]
        words += ["--xfail"] if request.effect is Effect.EXPECT_FAILURE else []
        lines.append("  " + shlex.join(words + (["--in", choice.file] if choice.file else [])))
    return "\n".join(lines)


def _write(root: Path, edits: Sequence[Edit]) -> None:
    """Every file is written beside its place before any is moved in, so a full disk loses nothing."""
    if absent := [Path(edit.path) for edit in edits if not (root / edit.path).exists()]:
        add = shlex.join(["git", "sparse-checkout", "add", *sorted({str(path.parent) for path in absent})])
        raise Refused(f"{absent[0]} is outside the sparse checkout. Run `{add}` in {root}, or use --dry-run.")
    drafts: dict[Path, Path] = {}
    try:
        for edit in edits:
            file = root / edit.path
            draft = file.with_name(f".{file.name}.disablebot")
            with draft.open("xb") as stream:
                drafts[file] = draft
                stream.write(edit.after)
            shutil.copymode(file, draft)
        for file, draft in drafts.items():
            draft.replace(file)
    except OSError as error:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        raise Refused(f"cannot write {error.filename}: {error.strerror}. --dry-run prints the patch.") from None
