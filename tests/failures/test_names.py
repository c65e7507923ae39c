import pytest

from bot.failures import Annotation, names_in, read_check_output


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[  FAILED  ] Scan/1.Sum, where TypeParam = Tile<int, 64> (3 ms)", ["Scan/1.Sum"]),
        ("[ RUN      ] A.B\n[       OK ] A.B (1 ms)\n[ RUN      ] A.C\nAborted", ["A.C"]),
        ("Nightly\n```\n2026-03-04T09:12:07.1Z FAIL: SYCL :: x.cpp (1 of 2)\nPASS: SYCL :: y.cpp\n```", ["x.cpp"]),
        ("//pkg:t FAILED in 3s\n//pkg:u_test PASSED in 1s", ["//pkg:t"]),
        ("DISABLED test_x (__main__.Cls)", ["__main__.Cls.test_x"]),
        ("\t 13 - Unit_a - P<b, c> (Failed)", ["Unit_a - P<b, c>"]),
        ("FAILED t/test_a.py::test_b[x - y] - assert 0", ["t/test_a.py::test_b[x - y]"]),
        ("Rope.Rotate fails on gfx942.\nSee `Smoke/Band.Solve/1`", ["Rope.Rotate", "Smoke/Band.Solve/1"]),
        ("CMakeLists.txt and README.md, e.g. on ROCm 6.4\nIt broke.Then `torch.Tensor` and `PoolTest.cpp`", []),
        ("Rope.Rotate fails\n[  FAILED  ] Full/Rope.Rotate/3 (1 ms)", ["Full/Rope.Rotate/3"]),
        ("[  FAILED  ] A.B (1 ms)\n[  FAILED  ] Full/A.B/3 (1 ms)", ["A.B", "Full/A.B/3"]),
        ("DISABLED test_x (__main__.Cls)\npython test/test_a.py Cls.test_x", ["test/test_a.py::Cls::test_x"]),
        ("offload :: amdgcn :: api/a.c fails\nFAIL: offload :: amdgcn :: api/a.c (1 of 2)", ["api/a.c"]),
        ("Red\n| Test | a | b |\n|---|---|---|\n| A1.Sum | PASS | FAIL |\n| `A1.Max` | ✅ | ✅ |", ["A1.Sum"]),
        (
            "Red\n|t/test_a.py::test_b|gfx942|\n| t/test_a.py | TestC | test_d |",
            ["t/test_a.py::test_b", "t/test_a.py::TestC::test_d"],
        ),
        ("Red\n- **Rope.Rotate** or `Pool.Trim`\n<!-- e.g. `Suite.Case` -->", ["Pool.Trim"]),
        (
            "Red\nRun `pytest -x 't/test_a.py::test_b[x y]' --deselect t/test_a.py::test_c`.",
            ["t/test_a.py::test_b[x y]"],
        ),
        ("Red\n$ python -m pytest ./t/test_a.py::TestA::test_b -v | tee log", ["t/test_a.py::TestA::test_b"]),
        ("Red\npytest t --deselect=t/test_a.py::test_c", []),
        (
            "Red\n./t --gtest_filter=A.B:Full/C.D/1\n./t --gtest_filter=-E.F\n./t --gtest_filter=G.H*",
            ["A.B", "Full/C.D/1"],
        ),
        ("Red\n> test copy::wide ... FAILED\n> test copy::fine ... ok", ["copy::wide"]),
        ('a.cc(3): error: in "scan/sum": check ok has failed', ["scan/sum"]),
        ("Red\n```\nTEST CASE:  fence wait\n\na.cc:3: ERROR: CHECK( ok ) is NOT correct!\n```", ["fence wait"]),
    ],
)
def test_names_in(text, names):
    assert names_in(text) == names


def test_check_output():
    annotations = [
        Annotation("t/test_a.py", "TestA.test_b[1]", "AssertionError: 1 != 2"),
        Annotation("a.cc", "Rope.Rotate", "a.cc:3\nValue of: ok"),
        Annotation("a.cc", "Rope.Slow", "took long", level="warning"),
        Annotation(".github", "", "Process completed with exit code 1."),
    ]
    report = read_check_output("3 failed", "<pre>[  FAILED  ] A.B (1 ms)</pre>", None, annotations)
    assert report.failed == ["A.B", "t/test_a.py::TestA::test_b[1]", "Rope.Rotate"]
