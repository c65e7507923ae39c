"""Runs the real test runners on small projects whose results are known."""

import os
import subprocess
import sys

from bot.failures import scan
from tests import builds
from tests.tools import require, require_libraries

GTEST = r"""
#include <gtest/gtest.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
int value() { return getenv("VALUE") ? atoi(getenv("VALUE")) : 3; }
TEST(Pool, Fine) { printf("no newline, and FAILED"); }
TEST(Pool, Wrong) {
  if (value() < 0) throw std::runtime_error("bad stream");
  EXPECT_EQ(value(), 4);
}
TEST(Pool, Skips) { GTEST_SKIP() << "needs two devices"; }
TEST(Pool, DISABLED_Huge) {}
struct Band : testing::TestWithParam<int> {};
TEST_P(Band, Solve) { EXPECT_LT(GetParam(), 100); }
INSTANTIATE_TEST_SUITE_P(Smoke, Band, testing::Values(1, 1000));
TEST(Dies, Segv) { raise(SIGSEGV); }
TEST(Dies, Hangs) { sleep(30); }
TEST(Retry, Once) {
  const char* mark = getenv("MARK");
  if (access(mark, F_OK)) { fclose(fopen(mark, "w")); FAIL() << "first time"; }
}
struct Broken : testing::Test { static void SetUpTestSuite() { FAIL() << "no handle"; } };
TEST_F(Broken, Never) {}
"""

LONG_NAME = "Unit_memcpy copies a pitched region between two devices when the source is pinned and the target is not"
CATCH2 = rf"""
#include <catch2/catch.hpp>
#include <csignal>
TEST_CASE("Unit_fine", "[main]") {{ REQUIRE(1 == 1); }}
TEST_CASE("Unit_warns", "[main]") {{ WARN("fallback"); REQUIRE(true); }}
TEST_CASE("Unit_sections", "[main]") {{ SECTION("outer") {{ SECTION("inner") {{ CHECK(1 == 2); CHECK(2 == 3); }} }} }}
TEMPLATE_TEST_CASE("Unit_typed", "[main]", int, unsigned long long) {{ REQUIRE(sizeof(TestType) == 4); }}
TEST_CASE("{LONG_NAME}", "[main]") {{ SECTION("part") {{ FAIL("no"); }} }}
TEST_CASE("Unit_mayFail", "[!mayfail]") {{ REQUIRE(1 == 2); }}
TEST_CASE("Unit_twice", "[.]") {{ CHECK(1 == 2); CHECK(2 == 3); }}
TEST_CASE("Unit_aborts", "[crash]") {{ std::abort(); }}
"""

DOCTEST = r"""
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <csignal>
#include <stdexcept>
TEST_SUITE("main") {
TEST_CASE("fine") { CHECK(true); }
TEST_CASE("warns") { WARN(1 == 2); MESSAGE("ERROR: only a message"); }
TEST_CASE("copy, twice" * doctest::description("some words")) { SUBCASE("outer") { CHECK(1 == 2); } }
TEST_CASE_TEMPLATE("typed", T, int, double) { REQUIRE(sizeof(T) == 4); }
TEST_CASE("throws") { throw std::runtime_error("bad stream"); }
SCENARIO("a queue") { GIVEN("one item") { FAIL("lost"); } }
TEST_CASE("may fail" * doctest::may_fail()) { CHECK(false); }
TEST_CASE("should fail" * doctest::should_fail()) { CHECK(false); }
TEST_CASE("should have failed" * doctest::should_fail()) { CHECK(true); }
TEST_CASE("fails once" * doctest::expected_failures(1)) { CHECK(false); }
TEST_CASE("too few" * doctest::expected_failures(2)) { CHECK(false); }
TEST_CASE("slow" * doctest::timeout(1e-9)) { CHECK(true); }
TEST_CASE("skipped" * doctest::skip()) {}
}
TEST_CASE("crashes") { std::raise(SIGSEGV); }
"""

BOOST = r"""
#define BOOST_TEST_MODULE tiles
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>
#include <boost/mpl/list.hpp>
#include <csignal>
namespace ut = boost::unit_test;
using Types = boost::mpl::list<int, unsigned long>;
BOOST_AUTO_TEST_SUITE(scan)
BOOST_AUTO_TEST_CASE(fine) { BOOST_CHECK(true); }
BOOST_AUTO_TEST_CASE(warns) { BOOST_WARN(false); BOOST_CHECK(true); }
BOOST_AUTO_TEST_CASE(wrong) { BOOST_CHECK_EQUAL(1, 2); }
BOOST_AUTO_TEST_CASE_TEMPLATE(typed, T, Types) { BOOST_REQUIRE(sizeof(T) == 4); }
BOOST_AUTO_TEST_CASE(throws) { throw std::runtime_error("bad stream"); }
BOOST_AUTO_TEST_CASE(off, *ut::disabled()) {}
BOOST_AUTO_TEST_CASE(unmet, *ut::precondition([](auto) { return false; })) {}
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_CASE(expected, *ut::expected_failures(1)) { BOOST_CHECK(false); }
BOOST_AUTO_TEST_CASE(crashes) { std::raise(SIGSEGV); }
"""


def run(*command, cwd=None, **environment):
    """What a CI log would hold."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "GTEST_"))}
    return subprocess.run(
        command, cwd=cwd, env=inherited | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=200
    ).stdout


def python(*arguments, cwd, **environment):
    return run(sys.executable, "-u", "-B", *arguments, cwd=cwd, **environment)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def built(name):
    return str(builds.once(("runner", name), lambda folder: _build(folder, name)) / name)


def _build(folder, name):
    source = {"gtest": GTEST, "catch2": CATCH2, "doctest": DOCTEST, "boost": BOOST}[name]
    (folder / f"{name}.cc").write_text(source)
    output = run(require("g++"), f"{name}.cc", "-o", name, *require_libraries(source), cwd=folder).decode()
    assert (folder / name).exists(), output


def read(log, *watch):
    return scan([log.encode() if isinstance(log, str) else log], watch)


def outcomes(report):
    return {result.test: str(result.outcome) for result in report.results}


def containers(report):
    return {result.test: result.container for result in report.results}
