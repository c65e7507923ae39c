"""A failure in the log of doctest or Boost.Test leads to its case in the source."""

import pytest

CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(tiles)
add_executable(tiles_test tiles_test.cpp)
add_test(NAME tiles_test COMMAND tiles_test)
"""
DOCTEST = """\
#include <doctest/doctest.h>

TEST_CASE("fence wait") {
  CHECK(wait());
}
"""
BOOST = """\
#include <boost/test/unit_test.hpp>

BOOST_AUTO_TEST_SUITE(scan)
BOOST_AUTO_TEST_CASE(sum) {
  BOOST_CHECK(sum());
}
BOOST_AUTO_TEST_SUITE_END()
"""


@pytest.mark.parametrize(
    ("source", "log", "test"),
    [
        (DOCTEST, "TEST CASE:  fence wait\n\ntiles_test.cpp:4: ERROR: CHECK( wait() ) is NOT correct!\n", "fence wait"),
        (BOOST, 'tiles_test.cpp(5): error: in "scan/sum": check sum() has failed\n', "scan/sum"),
    ],
    ids=["doctest", "boost"],
)
def test_the_failed_case_is_disabled(project, source, log, test):
    tiles = project({"CMakeLists.txt": CMAKE, "tiles_test.cpp": source})
    pull = tiles.pull()
    pull.run_job("test (windows)", log, "failure")
    reply = tiles.say(pull, "/disable windows")

    assert [opened.title for opened in tiles.opened] == [f"Disable {test} on windows"], reply
    assert "_WIN32" in tiles.repo.read("tiles_test.cpp", tiles.opened[0].head_sha)
