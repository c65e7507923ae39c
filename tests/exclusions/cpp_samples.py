"""Samples for `test_laws`: skips in C++ sources, and a judge that builds and runs them."""

import re

from tests import builds, judges
from tests.exclusions.samples import Sample
from tests.tools import require_libraries

# Stand-ins for the runtimes' device queries. The variable GPU names the device, and is empty when there is none.
RUNTIMES = {
    "hip/hip_runtime.h": """\
#pragma once
#include <cstdio>
#include <cstdlib>
enum hipError_t { hipSuccess, hipErrorNoDevice = 100 };
struct hipDeviceProp_t { char gcnArchName[256]; int major, minor; };
[[nodiscard]] inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* props, int) {
  const char* gpu = std::getenv("GPU");
  if (!*gpu) return hipErrorNoDevice;
  const int number = gpu[0] == 's' ? std::atoi(gpu + 3) : 90;
  std::snprintf(props->gcnArchName, 256, "%s:sramecc+:xnack-", gpu[0] == 'g' ? gpu : "");
  props->major = number / 10, props->minor = number % 10;
  return hipSuccess;
}
""",
    "cuda_runtime.h": """\
#pragma once
#include <cstdlib>
#define CUDART_VERSION 12080
enum cudaError_t { cudaSuccess, cudaErrorNoDevice = 100 };
struct cudaDeviceProp { int major, minor; };
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* props, int) {
  const char* gpu = std::getenv("GPU");
  if (!*gpu) return cudaErrorNoDevice;
  props->major = std::atoi(gpu + 3) / 10, props->minor = std::atoi(gpu + 3) % 10;
  return cudaSuccess;
}
""",
}
_VENDORS = {
    "gfx|rocm": ("-DACME_USE_ROCM", "-D__HIP_PLATFORM_AMD__"),
    "sm_|cuda": ("-DACME_USE_CUDA", "-D__HIP_PLATFORM_NVIDIA__"),
    "macos": ("-D__APPLE__",),
}


def _build(root, files, macros):
    judges.write(root, RUNTIMES | dict(files))
    path = next(path for path, _ in files if path.endswith(".cc"))
    text = "".join(text for _, text in files)
    libraries = require_libraries(text)
    # The system's macro is set after the libraries' headers, which would otherwise look for that system's.
    first = [header for header in ("gtest/gtest.h", "catch2/catch.hpp") if header in text]
    defines = [f"#define {macro[2:]} 1\n" for macro in macros]
    unit = "".join([*(f"#include <{header}>\n" for header in (*first, "string")), *defines, f'#include "{path}"\n'])
    options = ("-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-pthread")
    options = (*(judges.precompiled(first[0], *options) if first else options), "-isystem", ".", "-iquote", ".")
    judges.run("g++", *options, "-x", "c++", "-", *libraries, "-o", "program", cwd=root, stdin=unit)


def ran(files, platform):
    """The words that the tests print with `ran` on a platform. The files hold one `.cc`."""
    macros = tuple(macro for start, macros in _VENDORS.items() if re.match(start, platform) for macro in macros)
    inputs = sorted(files.items()), macros
    program = builds.once(inputs, lambda root: _build(root, *inputs)) / "program"
    return set(re.findall(r"^ran (.+)$", judges.run(program, GPU=platform), re.MULTILINE))


def _judge(root, platform):
    paths = (path for path in root.rglob("*") if path.is_file())
    return ran({str(path.relative_to(root)): path.read_text() for path in paths}, platform)


RAN = """\
#include <gtest/gtest.h>

#include <cstdio>
inline void ran() {
    const auto* info = testing::UnitTest::GetInstance()->current_test_info();
    std::printf("ran %s.%s\\n", info->test_suite_name(), info->name());
}
"""
HARNESS = (
    RAN
    + """\
#define SKIP_WHEN(condition) \\
    if (condition) GTEST_SKIP() << #condition
inline std::string Arch() { return std::getenv("GPU"); }
inline bool IsMI200() { return Arch() == "gfx90a"; }
inline bool IsMI300() { return Arch() == "gfx942"; }
"""
)


def gtest_files(cases, header=HARNESS):
    return {"test/harness.h": header, "test/widget_test.cc": f'#include "harness.h"\n\n{cases}'}


SPINS = "TEST(Widget, Spins) {\n    ran();\n}\n"
FOLDS = "TEST(Widget, Folds) {{\n{}\n    ran();\n}}\n".format
INSTANCES = """\
struct Gadget : testing::TestWithParam<int> {};
TEST_P(Gadget, Folds) {
    ran();
}
INSTANTIATE_TEST_SUITE_P(Full, Gadget, testing::Values(1, 2));
INSTANTIATE_TEST_SUITE_P(Smoke, Gadget, testing::Values(1, 2));
template <class T> struct Sum : testing::Test {};
using Numbers = testing::Types<int, float>;
TYPED_TEST_SUITE(Sum, Numbers);
TYPED_TEST(Sum, Adds) {
    ran();
}
"""
HIP = "#include <hip/hip_runtime.h>\n" + RAN
CATCH = {
    "test/copy_test.cc": """\
#include <hip/hip_runtime.h>

#include <catch2/catch.hpp>

TEST_CASE("copies rows", "[copy]") {
    std::puts("ran copies rows");
}

SCENARIO("peers copy") {
    std::puts("ran Scenario: peers copy");
}
"""
}
PROGRAMS = {
    "CMakeLists.txt": "add_executable(bloom test/bloom.cc)\nadd_test(NAME bloom COMMAND bloom)\n",
    "test/host.h": """\
#include <cstdio>
#include <cstdlib>
enum class Backend { Cpu, Metal, Vulkan };
inline Backend backend() { return *std::getenv("GPU") == 'v' ? Backend::Vulkan : Backend::Cpu; }
""",
    "test/bloom.cc": '#include "host.h"\n\nint main() {\n    std::puts("ran bloom");\n}\n',
    "test/ripen.cpp": """\
#include "host.h"

int main() {
    const Backend chosen = backend();
    if (chosen == Backend::Metal) {
        std::printf("[SKIP] no doubles\\n");
        return 0;
    }
}
""",
}

_MACRO = gtest_files(SPINS + FOLDS("    SKIP_WHEN(IsMI200());"))
_IFDEF = gtest_files(SPINS + FOLDS('#ifdef ACME_USE_ROCM\n    GTEST_SKIP() << "old";\n#endif'), RAN)
SAMPLES = [
    Sample("cpp-skip", _MACRO, "Widget.Spins", _judge, elsewhere="gfx950"),
    Sample("cpp-skip", _IFDEF, "Widget.Spins", _judge, "rocm", "cuda"),
    Sample("cpp-skip", gtest_files(INSTANCES, HIP), "Full/Gadget.Folds/1", _judge),
    Sample("cpp-skip", CATCH, "copies rows", _judge),
    Sample("cpp-skip", PROGRAMS, "bloom", _judge, "vulkan", "cpu"),
]
