import contextlib
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import commands
from tests.properties import examples


def calls(body):
    return commands.parse(body, "disablebot")


def one(body):
    [call] = calls(body)
    return call.command()


@pytest.mark.parametrize(
    ("body", "platforms", "tests"),
    [
        ("/disable gfx942", "gfx942", []),
        ("/disable MI300 Smoke/BandSolve.Residual/1", "gfx942", ["Smoke/BandSolve.Residual/1"]),
        ("/disable gfx94X-dcgpu A.B", "gfx94X", ["A.B"]),
        ("/disable gfx942:xnack+ A.B", "gfx942", ["A.B"]),
        ("/disable strix halo A.B", "gfx1151", ["A.B"]),
        (
            "/disable gfx942,gfx950 PoolTrim.AfterFree, Rope.Rotate",
            "gfx942 gfx950",
            ["PoolTrim.AfterFree", "Rope.Rotate"],
        ),
        ("/disable gfx942\r\n- PoolTrim.AfterFree\r\n- Rope.Rotate", "gfx942", ["PoolTrim.AfterFree", "Rope.Rotate"]),
        (
            "/disable gfx942\n\n* `A - b`\n* A.B (hangs now)\n* Unit_x - float",
            "gfx942",
            ["A - b", "A.B", "Unit_x - float"],
        ),
        (
            "/disable gfx90a [  FAILED  ] LaneScan/1.Inclusive, where TypeParam = Tile<int, 64> (3 ms)",
            "gfx90a",
            ["LaneScan/1.Inclusive"],
        ),
        (
            "/disable gfx90a\n```\n2026-01-05T10:00:00.1Z [  FAILED  ] A.B (1 ms)\n"
            "2026-01-05T10:00:00.2Z [  FAILED  ] C.D\n```",
            "gfx90a",
            ["A.B", "C.D"],
        ),
        ("/disable gfx1151 windows `Unit_w - Params<u, W::H>`", "windows+gfx1151", ["Unit_w - Params<u, W::H>"]),
        ('/disable gfx1151 windows "Unit_w - Params<u, W::H>"', "windows+gfx1151", ["Unit_w - Params<u, W::H>"]),
        ("/disable gfx1151 windows “Unit_w - Params<u, W::H>”", "windows+gfx1151", ["Unit_w - Params<u, W::H>"]),
        ("/disable Smoke/BandSolve.* on navi31 please", "gfx1100", ["Smoke/BandSolve.*"]),
        ("/disable bmg SYCL :: USM/fill_pitched.cpp", "intel_gpu_bmg_g21", ["SYCL :: USM/fill_pitched.cpp"]),
        ("/disable //gpu/kernels:rope_test_amdgpu_any", "", ["//gpu/kernels:rope_test_amdgpu_any"]),
        ("/disable gfx942 and gfx950 on windows", "windows+gfx942 windows+gfx950", []),
        ("/disable gfx942 gfx950 t.py::test_a[1, 2]", "gfx942 gfx950", ["t.py::test_a[1, 2]"]),
        ("/disable all failing tests on gfx942.", "gfx942", []),
        ("/disable A.B on all platforms", "all", ["A.B"]),
        ("/disable A.B flaky on gfx942", "gfx942", ["A.B"]),
        ("/disable gfx942 A.B because it passes on windows", "gfx942", ["A.B"]),
        ("/disable A.B it passes on gfx90a but hangs on gfx942", "", ["A.B"]),
        ("/disable A.B only works on cuda", "", ["A.B"]),
        ("/disable all of them on gfx942", "gfx942", []),
        ("/disable gfx942\nRope.Rotate\nPool.Trim\nThanks", "gfx942", ["Rope.Rotate", "Pool.Trim"]),
        ("/disable gfx942 A.B\n```\n[  FAILED  ] C.D\n```", "gfx942", ["A.B"]),
        ("/disable gfx942 A.B hipMalloc fails\n- hangs since Monday", "gfx942", ["A.B"]),
        ("/disable gfx1100 gfx1201 windows", "windows+gfx1100 windows+gfx1201", []),
        ("/disable gfx942 linux gfx1100 windows", "linux+gfx942 windows+gfx1100", []),
        ('<img src="a.png">\n/disable gfx942', "gfx942", []),
        ("/disable gfx942 conv2d", "gfx942", ["conv2d"]),
        ("/disable gfx942 flaky", "gfx942", []),
        ("/disable gfx942 it is flaky", "gfx942", []),
        ("/disable AMD && Vulkan Math/a.test denormals are flushed", "amd+vulkan", ["Math/a.test"]),
        ("/disable Math/a.test on `Intel && Vulkan`", "intel+vulkan", ["Math/a.test"]),
        ("/disable (AMD || NV)&&Vulkan a.test", "amd+vulkan nvidia+vulkan", ["a.test"]),
        ("/disable strix halo + windows A.B", "windows+gfx1151", ["A.B"]),
        ("/disable gfx942 or gfx950", "gfx942 gfx950", []),
        ("/disable gfx942/gfx950", "gfx942 gfx950", []),
        ("/disable RTX PRO 6000 A.B", "sm_120", ["A.B"]),
        ("/disable gfx942 NaN in the last tile", "gfx942", []),
        ("/disable gfx942 rocBLAS returns garbage", "gfx942", []),
        ("/disable gfx942 MatmulTest hangs", "gfx942", ["MatmulTest"]),
        ("/disable gfx942 ROCm 7.1 regression", "gfx942", []),
        ("/disable gfx942 cuda graphs are missing", "gfx942", []),
        ("/disable h100 warp shuffle is wrong", "sm_90", []),
        ("/disable gfx942 tuning picks a bad kernel", "gfx942", []),
        ("/disable gfx942 crashes in src/rope.cpp", "gfx942", []),
        ("/disable gfx942 reason: Rope.Rotate leaks", "gfx942", []),
        ("/disable gfx942 A.B hangs after Pool.Trim", "gfx942", ["A.B"]),
        ("/disable gfx942 A.B\n- conv2d", "gfx942", ["A.B", "conv2d"]),
        ("/disable [  FAILED  ] A.B (3 ms) on gfx942", "gfx942", ["A.B"]),
        ("@DisableBot please disable gfx942", "gfx942", []),
        ("\ufeff /DISABLE:\xa0gfx942", "gfx942", []),
    ],
)
def test_phrasings(body, platforms, tests):
    command = one(body)
    assert (" ".join(map(str, command.platforms)), [test.name for test in command.tests]) == (platforms, tests)


@pytest.mark.parametrize("ticket", ["SWDEV-123456", "#812", "https://github.com/acme/widgets/issues/12"])
def test_a_ticket_and_a_reason(ticket):
    command = one(f"/disable gfx950 Rope.Rotate {ticket} flaky since the driver update")
    assert (command.tracker, command.reason) == (ticket, "flaky since the driver update")
    assert one(f"/disable gfx950 Rope.Rotate hangs with UTF-8, see {ticket}").tracker == ticket


@pytest.mark.parametrize(
    ("body", "platform", "reason"),
    [
        ("/disable Intel && Vulkan && Clang a.test", "intel+clang+vulkan", ""),
        ("/disable Intel Vulkan Clang a.test hangs", "intel+clang+vulkan", "hangs"),
        ("/disable a.test Intel Clang", "intel+clang", ""),
        ("/disable Intel a.test half precision is off", "intel", "half precision is off"),
        ("/disable Intel a.test fp16 overflows", "intel", "fp16 overflows"),
    ],
)
def test_a_repositorys_own_features(body, platform, reason):
    command = calls(body)[0].command({"Clang", "Half", "fp16"})
    assert (str(*command.platforms), command.tests[0].name, command.reason) == (platform, "a.test", reason)


def test_a_feature_before_prose_is_asked_about():
    with pytest.raises(commands.Invalid) as invalid:
        calls("/disable a.test Intel Clang miscompiles it")[0].command({"Clang"})
    assert "`Clang` is part of the platform or of the reason" in invalid.value.message.markdown()


PLATFORM_WORDS = ["gfx942", "gfx950", "windows", "vulkan", "clang"]
OTHER_WORDS = ["A.B", "dir/c.test", "MatmulTest", "conv2d", "corvid", "NaN", "hangs", "streams", "AB-1", "CD-2"]
GLUE = ["&&", "||", "+", ",", "and", "or", "on", "in", "for", "-", "please", "force", "!", "(", ")", "\n-"]


@examples(500)
@given(st.lists(st.sampled_from(PLATFORM_WORDS + OTHER_WORDS + GLUE), max_size=7))
def test_no_word_is_lost(words):
    with contextlib.suppress(commands.Invalid):
        command = calls("/disable " + " ".join(words))[0].command({"clang"})
        names = [test.name for test in command.tests]
        kept = " ".join([*map(str, command.platforms), *names, *command.files, command.tracker, command.reason])
        assert [word for word in words if word not in GLUE and word not in kept] == []


def test_a_reason_keeps_its_first_words():
    assert one("/disable gfx942 please the last row is not copied").reason == "the last row is not copied"
    assert one("/disable gfx942 the test conv2d").tests[0].name == "conv2d"


def test_a_version_is_no_ticket():
    assert one("/disable gfx942 A.B since ROCM-7.1").tracker == ""


def test_steering_words():
    command = one("/disable gfx942 A.B in test/skips.txt for 2w force")
    assert (command.files, command.period, command.force) == (("test/skips.txt",), timedelta(weeks=2), True)
    url = "https://github.com/acme/widgets/actions/runs/1/job/2?pr=3"
    assert one(f"/disable {url}").job_url == url


@pytest.mark.parametrize(
    "body",
    [
        "> /disable gfx942 Rope.Rotate\n\ndo we really need this?",
        "> you wrote\n/disable gfx942",
        "```\n/disable gfx942\n```",
        "~~~\n/disable gfx942",
        "    /disable gfx942",
        "say `\n/disable gfx942\n` for that",
        "<!--\n/disable gfx942\n-->",
        "<pre>\n/disable gfx942\n</pre>",
        "you could /disable gfx942",
        "/disable/this/path",
        "/test all",
        "/hold",
        "@disablebot-staging disable gfx942",
    ],
)
def test_what_is_no_command(body):
    assert calls(body) == []


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("/Disable gfx924 Rope.Rotate", "Did you mean `gfx942`"),
        ("/disable gfx942 wndows A.B", "Did you mean `windows`"),
        ("/disable A.B on fridays", "don't know the platform"),
        ("/disable A.B flaky on gfx924", "Did you mean `gfx942`"),
        ("/disabel gfx942", "Did you mean `/disable`"),
        ("@disablebot dance", "/help"),
        ("/disable gfx942 for 0d", "A period runs"),
        ("/disable gfx942\n```\nit just broke\n```", "no test's name"),
        ("/disable gfx942 " + "a" * 6000, "over 5,000 characters"),
        ("/disable " + "gfx942," * 101, "over 100 platforms"),
        ("/disable " + "opencl,cpu,tpu,vulkan,directx,metal,warp " * 9, "over 100 platforms"),
        ("/disable gfx942 flaky Rope.Rotate", "whether `Rope.Rotate` is the test"),
        ("/disable gfx942\nI mean Rope.Rotate", "whether `Rope.Rotate` is the test"),
        ("/disable rocm except gfx90a Rope.Rotate", "on which platforms"),
        ("/disable gfx942 A.x, gfx950 B.y", "on which platforms"),
        ("/disable A.B cuda passes", "on which platforms"),
        ("/disable gfx1100 linux windows", "on which platforms"),
        ("/disable Intel && Vulkan && Clang path/a.test", "the platform `Clang`"),
        ("/disable Intel Vulkan Clang path/a.test", "whether `path/a.test` is the test"),
        ("/disable Intel corvid Vulkan a.test", "the platform `corvid`"),
        ("/disable Intel && !Vulkan a.test", "with `!`"),
        ("/disable Intel ! Vulkan a.test", "with `!`"),
        ("/disable a.test Intel &&", "on which platforms"),
        ("/disable (Intel && Vulkan a.test", "don't know the platform"),
        ("/disable Intel and Vulkan a.test", "`intel && vulkan` for both"),
        ("/disable blackwell hangs there", "`sm_120`"),
        ("/disable flaky gfx942", "on which platforms"),
        ("/disable gfx942 A.B flaky Pool.Trim", "whether `Pool.Trim` is the test"),
        ("/disable gfx942\n- A.B\n- C.D on gfx950", "on which platforms"),
        ("/summary maybe", "`/summary off`"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_and_never_guessed_at(body, said):
    with pytest.raises(commands.Invalid) as invalid:
        one(body)
    assert said in invalid.value.message.markdown()


@pytest.mark.parametrize("depth", [3, 12, 19, 20, 300])
def test_a_fence_below_a_deep_list_stays_code(depth):
    found = calls("- " * depth + "x\n\n```\n/disable gfx942\n```\n\n/retest")
    assert [call.spec.name for call in found] == ["retest"] * (depth < 20)


def test_prose_and_two_commands():
    assert [call.spec.name for call in calls("Unrelated.\n/Disable gfx942\n- A.B\n/retest")] == ["disable", "retest"]
    assert one("@disablebot retest this please") == commands.Retest()


@pytest.mark.parametrize("spec", commands.COMMANDS, ids=lambda spec: spec.name)
def test_each_example_in_the_table_parses(spec):
    for example in spec.examples:
        assert calls(example)[0].spec is spec and one(example) is not None


@given(st.text("abAB01_./:<>,[]- `*+#", min_size=1, max_size=25).map(lambda text: f"T{text}t"))
def test_a_spelt_command_reads_back(name):
    assert [test.name for test in one(commands.spell("disable", ["gfx942"], [name])).tests] == [name]


@given(
    st.lists(
        st.sampled_from(["/disable", "\n", " ", "on", "in", "for", "gfx942", "`", ",", "- ", "```", "+", "<", '"'])
        | st.text(max_size=5)
    )
)
def test_any_comment_gives_commands_or_a_named_mistake(pieces):
    for call in calls("/disable " + " ".join(pieces)):
        with contextlib.suppress(commands.Invalid):
            assert all(test.name for test in call.command().tests)
