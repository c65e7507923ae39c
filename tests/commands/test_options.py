import pytest

from bot import commands


def read(text):
    [call] = commands.parse(text, "disablebot")
    return call.command()


@pytest.mark.parametrize(
    "line",
    [
        "--base release/7.0 gfx942 A.B hangs often",
        "gfx942 --base=release/7.0 A.B hangs often",
        "gfx942 A.B hangs often --base `release/7.0`",
        "gfx942 A.B hangs often \u2014base release/7.0.",
        "gfx942 A.B --BASE release/7.0, hangs often",
    ],
)
def test_an_option_may_stand_anywhere(line):
    command = read(f"/disable {line}")
    assert (command.base, command.reason, [test.name for test in command.tests]) == (
        "release/7.0",
        "hangs often",
        ["A.B"],
    )


def test_switches_and_the_xfail_command():
    assert read("/xfail gfx942") == read("/disable gfx942 --xfail")
    command = read("/disable --replace gfx942 --repo ROCm/rocm-libraries")
    assert (command.replace, command.repo, command.here, command.tests) == (True, "ROCm/rocm-libraries", False, ())


@pytest.mark.parametrize("reason", ["fails with --verbose", "fails with `--here`", "reason: fails with --base 10"])
def test_other_flags_stay_in_the_reason(reason):
    command = read(f"/disable gfx942 A.B {reason}")
    assert (command.reason, command.base, command.here) == (reason.removeprefix("reason: "), "", False)


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("--base", "needs a branch"),
        ("--base --here", "needs a branch"),
        ("--repo library", "needs a repository"),
        ("--repo a/..", "needs a repository"),
        ("--base a --base b", "two values"),
        ("--here --base a", "different places"),
        ("--here=no", "takes no value"),
        ("--bsae release/7.0", "`--base`"),
        ("--branch release/7.0", "`--base`"),
    ],
)
def test_a_mistake_is_never_taken_for_the_reason(line, answer):
    with pytest.raises(commands.Invalid) as raised:
        read(f"/disable gfx942 {line}")
    assert answer in raised.value.message.markdown()
