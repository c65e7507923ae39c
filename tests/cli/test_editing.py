"""`disable`, `enable`, `list` and `init` on real repositories."""

import json

import pytest

from bot import config
from tests import judges
from tests.exclusions.samples import BAZEL, GTEST_FILTER, JSON, SHELL_ARRAY
from tests.judges import git


def test_disable_list_and_enable(checkout, bot):
    root = checkout(SHELL_ARRAY)
    (root / "ci/run.sh").chmod(0o755)
    git(root, "commit", "-qam", "Make it a program")

    status, out, _ = bot(root, "disable", "Widget.Spins", "--on", "mi300", "--reason", "hangs", "--tracker", "ACME-12")
    assert (status, out.splitlines()[0]) == (0, "ci/run.sh:8: disabled Widget.Spins on gfx942")
    assert json.loads(bot(root, "list", "Widget.Spins", "--json")[1]) == [
        {
            "test": "Widget.Spins",
            "platforms": ["gfx942"],
            "mechanism": "shell-array",
            "file": "ci/run.sh",
            "line": 8,
            "reason": "hangs",
            "tracker": "ACME-12",
            "effect": "skip",
        }
    ]
    assert "     8  Widget.Spins       gfx942  hangs ACME-12\n" in bot(root, "list", "--on", "rocm")[1]
    status, out, _ = bot(root, "disable", "Widget.Spins", "--on", "gfx942")
    assert (status, "already" in out) == (0, True)
    assert bot(root, "enable", "Widget.Spins")[0] == 0
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("flags", [["--dry-run"], ["--rev", "HEAD"]])
def test_a_patch_is_all_that_is_printed_and_git_takes_it(checkout, bot, flags):
    root = checkout({f"a b/{path}": text.rstrip() for path, text in JSON.items()})
    status, patch, _ = bot(root, "disable", "Unit_Spins", "--on", "all", *flags)
    assert (status, git(root, "status", "--porcelain")) == (0, "")
    git(root, "apply", stdin=patch)
    assert len(json.loads(bot(root, "list", "Unit_Spins", "--json")[1])) == 2


@pytest.mark.parametrize("flags", [[], ["--filter=blob:none"]])
def test_a_sparse_checkout_reads_as_a_whole_one_and_says_what_to_add(checkout, bot, tmp_path, flags):
    whole, sparse = checkout(SHELL_ARRAY), tmp_path / "sparse"
    git(whole, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--sparse", *flags, whole.as_uri(), "sparse")
    disable = ("disable", "Widget.Spins", "--on", "gfx942")
    for words in (["list"], [*disable, "--dry-run"]):
        assert bot(sparse, *words) == bot(whole, *words)

    status, _, err = bot(sparse, *disable)
    assert (status, git(sparse, "status", "--porcelain")) == (1, "")
    git(sparse, *err.split("`git ")[1].split("`")[0].split())
    assert bot(sparse, *disable) == bot(whole, *disable)
    assert bot(sparse, "list") == bot(whole, "list")


def test_a_bare_blobless_clone_is_read(checkout, bot, tmp_path):
    root = checkout(BAZEL)
    git(root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--bare", "--depth=1", "--filter=blob:none", root.as_uri(), "bare")
    assert '+    tags = ["cuda-only"],' in bot(tmp_path / "bare", "disable", "//gpu:widget_test", "--on", "rocm")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["Widget.Spins", "--on", "gfx924"], "Did you mean gfx942?"),
        (["Widget.Spins", "--on", "rocm"], "disablebot disable //gpu:widget_test --on rocm"),
        (["//gpu:nothing", "--on", "rocm"], "can't find a test"),
        (["//gpu:widget_test", "--on", "rocm", "--in", "../BUILD"], "can't read `../BUILD`"),
        (["//gpu:widget_test", "--on", "rocm", "--rev", "nowhere"], "no commit 'nowhere'"),
    ],
)
def test_a_refusal_names_its_cause(checkout, bot, words, cause):
    status, out, err = bot(checkout(BAZEL), "disable", *words)
    assert (status, out) == (1, "")
    assert cause in err


def test_a_broken_config_is_never_replaced_by_defaults(checkout, bot):
    status, _, err = bot(checkout(BAZEL | {config.CONFIG_PATH: "rules:\n  - fil: a\n"}), "list")
    assert (status, "line 2" in err) == (1, True)


@pytest.mark.parametrize("files", [BAZEL, GTEST_FILTER, JSON, SHELL_ARRAY])
def test_init_prints_a_config_that_changes_nothing(checkout, bot, files):
    root = checkout(files)
    before, printed = bot(root, "list"), bot(root, "init")[1]
    assert config.parse(printed.encode()).rules
    judges.write(root, {config.CONFIG_PATH: printed})
    assert bot(root, "list") == before


def test_list_names_a_file_that_it_cannot_read(checkout, bot):
    status, out, err = bot(checkout(BAZEL | {"cpu/BUILD": "a_test(\n"}), "list")
    assert (status, "private_test" in out, "cpu/BUILD:1" in err) == (0, True, True)
