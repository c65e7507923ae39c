"""Before 3.11.5, and so on Debian 12, Python matches `(?:ab)*+` wrongly: it keeps what a failed last round has read.

`(?>ab)*+` means the same, and works in every version. See https://github.com/python/cpython/issues/106052.
"""

import ast
import re

import pytest

from tests.tools import ROOT

TOKEN = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])+\]|(?P<open>\((?:\?>)?)|(?P<close>\)(?:(?:[*+?]|\{[\d,x]+\})\+)?)", re.S)


def is_safe(pattern):
    opened = []
    for token in TOKEN.finditer(pattern):
        if token["open"]:
            opened.append(token["open"])
        elif token["close"] and (opened.pop() if opened else "") != "(?>" and token["close"] != ")":
            return False
    return True


def strings_in(node):
    if isinstance(node, ast.JoinedStr):
        yield "".join(piece.value if isinstance(piece, ast.Constant) else "x" for piece in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


@pytest.mark.parametrize(
    ("pattern", "safe"),
    [(r"(?>[(]a(?:b)*)*+", True), (r"(a\)*+)", True), (r"(?:(?>a)b)++", False), (r"(?:ab){1,3}+", False)],
)
def test_the_check_knows_a_safe_pattern(pattern, safe):
    assert is_safe(pattern) == safe


def test_each_group_that_repeats_possessively_is_atomic():
    sources = (path.read_text() for path in (ROOT / "bot").rglob("*.py"))
    suspects = [ast.parse(source) for source in sources if re.search(r"[*+?}]\+", source)]
    assert suspects
    assert [text for tree in suspects for text in strings_in(tree) if not is_safe(text)] == []
