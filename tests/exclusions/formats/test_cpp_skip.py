"""Reading and removing skips in C++ sources."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.exclusions import Plan, RefusalKind
from tests.exclusions.cpp_samples import FOLDS, HARNESS, INSTANCES, SPINS, gtest_files, ran
from tests.exclusions.plans import beyond, disable, enable, enabled, listed
from tests.properties import examples

PATH = "test/widget_test.cc"
PIECES = ["if (OnWindows())", "if (", "else", "GTEST_SKIP();", "SKIP_WHEN(", "IsMI200()", "return;", "/*", "int x = 1;"]
PIECES += ["\n#ifdef _WIN32\n", "\n#elif\n", "\n#else\n", "\n#endif\n", "||", *'{}();"\n']


def folds(skip, header=HARNESS):
    return gtest_files(FOLDS(skip), header)


@pytest.mark.parametrize(
    ("skip", "platforms"),
    [
        ("GTEST_SKIP();", "all"),
        ('if (Arch() == "gfx90a" || "gfx942" == Arch()) GTEST_SKIP();', "gfx90a,gfx942"),
        ('if (Arch().find("gfx11") != std::string::npos) { GTEST_SKIP(); }', "gfx11XX"),
        ('if (absl::StartsWith(Arch(), "gfx94")) { GTEST_SKIP(); }', "gfx94X"),
        ('if (!strcmp(name, "gfx950")) { GTEST_SKIP(); }', "gfx950"),
        ("const bool slow = IsMI200();\nif (slow) GTEST_SKIP();", "gfx90a"),
        ("if (device().capability().IsRocm()) { log(); GTEST_SKIP(); }", "rocm"),
        ("if (backend == ACME_BACKEND_HIP) GTEST_SKIP();", "rocm"),
        ("if (!IsRocm()) { work(); } else { GTEST_SKIP(); }", "rocm"),
        ("if (IsRocm()) { if (OnWindows()) GTEST_SKIP(); }", "windows+rocm"),
        ("if (IsRocm()) return;", "rocm"),
        ("if (GpuCount() < 2 || IsRocm()) GTEST_SKIP();", "rocm"),
        ("if (IsWayland()) GTEST_SKIP();", "if IsWayland()"),
        ("SKIP_WHEN(IsMI300());", "gfx942"),
        ("SKIP_ON_WINDOWS();", "windows"),
        ("#if defined(_WIN32) || defined(__APPLE__)\nGTEST_SKIP();\n#endif", "windows,macos"),
        ("#ifndef ACME_USE_ROCM\nwork();\n#else\nGTEST_SKIP();\n#endif", "rocm"),
    ],
)
def test_a_skip_is_listed_where_it_holds(skip, platforms):
    assert listed(folds(skip)) == [("Widget.Folds", platforms)]


@pytest.mark.parametrize(
    "code",
    [
        "if (GpuCount() < 2) GTEST_SKIP();",
        "if (!HasExtension(VK_AMD_shader_info)) GTEST_SKIP();",
        "if (!IsRocm()) GTEST_SKIP();",
        "if (IsRocm() && !SupportsFp8()) GTEST_SKIP();",
        'if (Arch() != "gfx942") GTEST_SKIP();',
        'if (GetParam().device == "cuda") GTEST_SKIP();',
        "#ifndef ACME_HAVE_MPI\nGTEST_SKIP();\n#endif",
        "#if 0\nGTEST_SKIP();\n#endif",
        '// GTEST_SKIP();\nputs("GTEST_SKIP();");',
        "EXPECT_TRUE(ok);\nif (IsRocm()) return;",
        "auto later = [] { GTEST_SKIP(); };",
        "for (int size : sizes) { if (IsRocm()) GTEST_SKIP(); }",
    ],
)
def test_a_requirement_and_other_code_are_not_listed(code):
    assert listed(folds(code)) == []


@pytest.mark.parametrize(
    ("condition", "shown"),
    [
        ('Arch().find("odd") != std::string::npos', 'Arch().find("odd") != std::string::npos'),
        ('std::string::npos == Arch().find("odd")', 'not std::string::npos != Arch().find("odd")'),
        ('strstr(name, "odd") != NULL', 'strstr(name, "odd") != NULL'),
        ('strstr(name, "odd")', 'strstr(name, "odd")'),
        ('!strcmp(name, "odd")', 'strcmp(name, "odd") == 0'),
        ('name.find("odd") == 0', 'name.find("odd") == 0'),
        ('name != "odd"', 'not name == "odd"'),
    ],
)
def test_an_unknown_comparison_is_shown_with_the_sense_that_it_has_in_the_source(condition, shown):
    assert listed(folds(f"if (IsRocm() && {condition}) GTEST_SKIP();")) == [("Widget.Folds", f"rocm+if {shown}")]


def test_a_macro_is_read_by_its_definition_and_not_by_its_name():
    header = "#ifdef __APPLE__\n#define SKIP_FLAKY() GTEST_SKIP()\n#else\n#define SKIP_FLAKY()\n#endif\n"
    assert listed(folds("SKIP_FLAKY();", header)) == [("Widget.Folds", "macos")]
    assert listed(folds("SKIP_ON_ROCM();", "#define SKIP_ON_ROCM() log()\n")) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('    if (Arch() == "gfx942" ||\n        IsMI200()) GTEST_SKIP();', "    if (IsMI200()) GTEST_SKIP();"),
        ("    SKIP_WHEN(IsMI200() || IsMI300());", "    SKIP_WHEN(IsMI200());"),
        ("    if (IsMI300()) GTEST_SKIP();\n    else if (IsMI200()) GTEST_SKIP();", "    if (IsMI200()) GTEST_SKIP();"),
        ("    if (IsMI200()) GTEST_SKIP();\n    else if (IsMI300()) GTEST_SKIP();", "    if (IsMI200()) GTEST_SKIP();"),
        (
            "    const bool bad = IsMI300();\n    // Hangs.\n    if (bad) GTEST_SKIP();\n\n    SKIP_WHEN(IsMI200());",
            "    SKIP_WHEN(IsMI200());",
        ),
        (
            "    if (IsMI300()) {\n        GTEST_SKIP();\n    } else {\n        SKIP_WHEN(IsMI200());\n    }",
            "    SKIP_WHEN(IsMI200());",
        ),
    ],
)
def test_enabling_one_platform_keeps_the_other(before, after):
    files = enabled(folds(before), "Widget.Folds", "gfx942")
    assert files == folds(after)
    assert (ran(files, "gfx942"), ran(files, "gfx90a")) == ({"Widget.Folds"}, set())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#if defined(_WIN32) || ACME_USE_ROCM\nGTEST_SKIP();\n#endif", "#if ACME_USE_ROCM\nGTEST_SKIP();\n#endif"),
        ("#ifdef _WIN32\nGTEST_SKIP();\n#else\nwork();\n#endif", "work();"),
        ("#ifndef _WIN32\nwork();\n#else\nGTEST_SKIP();\n#endif", "work();"),
        ("#if _WIN32\nGTEST_SKIP();\n#elif __APPLE__\nGTEST_SKIP();\n#endif", "#if __APPLE__\nGTEST_SKIP();\n#endif"),
        ("if (OnWindows() || GpuCount() < 2) GTEST_SKIP();", "if (GpuCount() < 2) GTEST_SKIP();"),
        ("KNOWN_FAILURE_ON(os::Windows{}, gpu::HIP{});", "KNOWN_FAILURE_ON(gpu::HIP{});"),
    ],
)
def test_enabling_leaves_the_rest_of_the_code(before, after):
    header = "#define KNOWN_FAILURE_ON(...) if (fails({__VA_ARGS__})) GTEST_SKIP()\n"
    assert enabled(folds(before, header), "Widget.Folds", "windows") == folds(after, header)


def test_a_wider_skip_is_not_removed_for_one_architecture():
    assert enable(folds("if (IsRocm()) GTEST_SKIP();"), "Widget.Folds", "gfx942").why is RefusalKind.ONLY_WIDER


def test_a_condition_that_only_mentions_the_platform_is_pointed_at():
    files = folds("if (OnOldishWindowsBox()) GTEST_SKIP();")
    assert listed(files, on="windows") == [("Widget.Folds", "windows+if OnOldishWindowsBox()")]
    assert f"{PATH}:4" in str(enable(files, "Widget.Folds", "windows").message)


def test_a_test_inside_an_if_is_enabled_only_when_it_is_alone_there():
    files = gtest_files(f"#ifndef __APPLE__\n{SPINS}#endif\n")
    assert listed(files) == [("Widget.Spins", "macos")]
    assert ran(enabled(files, "Widget.Spins", "macos"), "macos") == {"Widget.Spins"}
    shared = gtest_files(f"#ifndef __APPLE__\n{SPINS}{FOLDS('')}#endif\n")
    assert f"{PATH}:3" in str(enable(shared, "Widget.Spins", "macos").message)
    assert listed(gtest_files(f"#ifdef ACME_USE_ROCM\n{SPINS}#endif\n")) == []


def test_a_stub_in_place_of_the_test_is_not_emptied():
    stub = 'int main() {\n    puts("[SKIP] no weak symbols");\n    return 0;\n}\n'
    files = {"test/bloom.cpp": f"#ifdef _WIN32\n{stub}#else\nint main() {{ return run(); }}\n#endif\n"}
    assert listed(files) == [("bloom", "windows")]
    assert enable(files, "bloom", "windows").why is RefusalKind.UNSUPPORTED


def test_a_skip_in_set_up_is_for_the_whole_suite():
    fixture = "struct Base : testing::Test {\n    void SetUp() override {\n        SKIP_WHEN(IsMI300());\n    }\n};\n"
    files = gtest_files(fixture + "struct Widget : Base {};\n" + SPINS.replace("TEST", "TEST_F"))
    assert listed(files, "Widget.Spins") == [("Widget.*", "gfx942")]
    assert disable(files, "Widget.Spins", "gfx942").why is RefusalKind.ALREADY
    shared = {path: text + "TEST_F(Base, Folds) {}\n" * path.endswith(".cc") for path, text in files.items()}
    assert enable(shared, "Widget.Spins", "gfx942").why is RefusalKind.ONLY_WIDER
    assert ran(enabled(files, "Widget.*", "gfx942"), "gfx942") == {"Widget.Spins"}


def test_enabling_one_instance_of_a_skipped_body_says_that_all_run():
    files = gtest_files(INSTANCES.replace("    ran();", "    SKIP_WHEN(IsMI300());\n    ran();"))
    assert "every instance of `Gadget.Folds`" in beyond(enable(files, "Full/Gadget.Folds/1", "gfx942"))


def test_catch2_tags_hide_a_case_or_expect_it_to_fail():
    case = '#include <catch2/catch.hpp>\nTEST_CASE("copies", "{}") {{ std::puts("ran copies"); }}\n'.format
    for tags in ("[.][copy]", "[.copy]", "[copy][!mayfail]"):
        files = {PATH: case(tags)}
        assert listed(files) == [("copies", "all")]
        assert enabled(files, "copies", "all") == {PATH: case("[copy]")}
    assert ran({PATH: case("[copy]")}, "") == {"copies"}
    assert listed({PATH: case("[.][benchmark]")}) == []


def test_a_maybe_macro_is_read_and_removed():
    macro = "#if defined(__APPLE__) || defined(_WIN32)\n#define MAYBE_Spins DISABLED_Spins\n"
    macro += "#else\n#define MAYBE_Spins Spins\n#endif\n"
    files = gtest_files(macro + SPINS.replace("Spins", "MAYBE_Spins"))
    assert listed(files) == [("Widget.Spins", "macos,windows")]
    assert ran(enabled(files, "Widget.Spins", "macos"), "macos") == {"Widget.Spins"}
    assert enabled(files, "Widget.Spins", "all") == gtest_files(SPINS)


def test_a_case_of_a_projects_own_macro_is_found():
    files = gtest_files("ACME_TEST_F_RETRYING(Widget, Spins, 3) {\n    SKIP_WHEN(IsMI300());\n}\n")
    assert listed(files, "Widget.Spins") == [("Widget.Spins", "gfx942")]


@examples(150)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_broken_code_is_read_and_edited_without_an_error(pieces):
    files = folds(" ".join(pieces))
    for plan in (enable(files, "Widget.Folds", "windows"), disable(files, "Widget.Folds", "gfx942")):
        assert not isinstance(plan, Plan) or [edit.path for edit in plan.edits] == [PATH]
