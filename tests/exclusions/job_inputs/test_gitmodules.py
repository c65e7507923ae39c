"""`.gitmodules` is read as real git reads it."""

import random
import subprocess

import pytest

from bot.exclusions.submodules import Submodule, submodules_of
from bot.exclusions.syntax import git_config
from bot.tree import MemoryTree

HEADERS = ['[submodule "a"]', '[SubModule\t"B c"] ', '[submodule "q\\"\\x"]', "[submodule.Old]", "[core]", '[a "b" ]']
KEYS = ["\tpath = ", "URL=", " branch\t=\t", "shallow", "# url = ", "; ", "9 = ", "a-b ="]
PIECES = ["libs", "/", " ", "  ", '"a #b"', '" ;"', " # note", "\\\n", "\\t", "\\\\", '\\"', "é", "=", '""', '"', "\\q"]


def test_settings_are_those_that_git_lists_up_to_the_first_bad_line(tmp_path):
    chance, compared = random.Random(1), 0
    for _ in range(200):
        lines = ['[submodule "first"]']
        for _ in range(6):
            value = "".join(chance.choices(PIECES, [4] * (len(PIECES) - 2) + [1, 1], k=chance.randrange(4)))
            lines.append(chance.choice(HEADERS) if chance.random() < 0.2 else chance.choice(KEYS) + value)
        text = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(lines)
        (tmp_path / "file").write_bytes(text.encode())
        listed = subprocess.run(
            ["git", "config", "-z", "-l", "-f", tmp_path / "file"], capture_output=True, check=False
        )
        ours = [
            ".".join(filter(None, names)) + ("" if value is None else f"\n{value}")
            for *names, value in git_config.settings(text)
        ]
        assert ours == listed.stdout.decode().split("\0")[:-1], text
        compared += len(ours)
    assert compared > 200


def test_submodules_keep_their_order_and_the_last_value_of_a_key():
    text = (
        '[submodule "z"]\n\tPath = "third party/z/"\n\turl = ../z.git # ours\n\tbranch = .\n'
        '[submodule "a"]\n\tpath = a\n\turl = ../old\n\t# branch = weekly\n[submodule "a"]\n\turl = ../a\n'
    )
    assert submodules_of(MemoryTree({".gitmodules": text})) == [
        Submodule("third party/z", "../z.git", "."),
        Submodule("a", "../a"),
    ]
    assert submodules_of(MemoryTree({})) == []


@pytest.mark.parametrize(
    "body", ["path = a", "url = ../a", "path = ../a\nurl = ../a", "path = /a\nurl = ../a", "path = a\nurl = -u"]
)
def test_a_submodule_that_git_would_not_check_out_is_left_out(body):
    assert submodules_of(MemoryTree({".gitmodules": f'[submodule "a"]\n{body}\n'})) == []


@pytest.mark.parametrize(
    ("url", "host", "expected"),
    [
        ("https://github.com/acme/libs", "https://github.com", "acme/libs"),
        ("https://me@GitHub.com/acme/libs.js.git/", "https://github.com", "acme/libs.js"),
        ("git@github.com:acme/libs.git", "https://github.com", "acme/libs"),
        ("ssh://git@ssh.github.com:443/acme/libs.git", "https://github.com", "acme/libs"),
        ("../libs.git", "https://github.com", "acme/libs"),
        ("../../other/libs", "https://git.example.com", "other/libs"),
        ("git@git.example.com:acme/libs", "https://git.example.com", "acme/libs"),
        ("https://github.com/acme/libs", "http://127.0.0.1:8000", "acme/libs"),
        ("http://127.0.0.1:8000/acme/libs.git", "http://127.0.0.1:8000", "acme/libs"),
        ("https://github.com/acme/libs", "https://git.example.com", ""),
        ("https://github.com.example.com/acme/libs", "https://github.com", ""),
        ("https://github.com@example.com/acme/libs", "https://github.com", ""),
        ("https://github.com/acme/libs/tree", "https://github.com", ""),
        ("https://github.com/acme/..", "https://github.com", ""),
        ("../../../example.com/libs", "https://github.com", ""),
        ("./libs", "https://github.com", ""),
        ("/srv/acme/libs", "https://github.com", ""),
    ],
)
def test_a_url_names_a_repository_only_on_the_same_host(url, host, expected):
    assert Submodule("libs", url).repository(host, "acme/super") == expected
