"""Damaged files: no crash, and no edit that breaks a file which parsed."""

import subprocess

from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import Plan
from tests.exclusions.plans import disable, listed
from tests.exclusions.samples import FILTER_STRING, JSON_CPP, SHELL_ARRAY
from tests.properties import examples
from tests.tools import require

PIECES = [
    '"',
    "'",
    "(",
    ")",
    "\\",
    "\n",
    "\\\n",
    "#",
    "$",
    "${",
    "`",
    ":",
    " ",
    ",",
    "]",
    "fi\n",
    "#endif\n",
    "<<E\n",
    "\0",
]
damage = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(PIECES)), min_size=1, max_size=3)


def damaged(files, blows):
    path = next(path for path in files if not path.endswith((".cc", ".cpp")))
    text = files[path]
    for share, cut, piece in blows:
        at = int(share * len(text))
        text = text[:at] + piece + text[at + cut :]
    return files | {path: text}


def bash_parses(script):
    return subprocess.run([require("bash"), "-n"], input=script, capture_output=True).returncode == 0


@examples(300)
@given(st.sampled_from([SHELL_ARRAY, FILTER_STRING]), damage)
def test_a_damaged_shell_list_is_handled_safely(files, blows):
    files = damaged(files, blows)
    listed(files)
    plan = disable(files, "Widget.Spins", "gfx942")
    for edit in plan.edits if isinstance(plan, Plan) else ():
        assert bash_parses(edit.after) or not bash_parses(edit.before)


@given(damage)
def test_damaged_json_with_guards_is_handled_safely(blows):
    files = damaged(JSON_CPP, blows)
    if isinstance(plan := disable(files, "Unit_Spins", "gfx942"), Plan):
        assert listed(files | {edit.path: edit.after for edit in plan.edits}, "Unit_Spins")
