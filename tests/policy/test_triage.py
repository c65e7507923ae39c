import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot import failures, platforms
from bot.features.triage.links import quiet
from bot.model.history import CiJob
from bot.policy import known_issues, outages, suspects
from bot.policy.known_issues import Candidate

START = datetime(2026, 1, 5, tzinfo=UTC)
EQUALITY = "Using device Instinct Accelerator\n/ci/a/rope_test.cc:12: Failure\nExpected equality of these values:\n  table.row_count()\n    Which is: 3"  # noqa: E501
BARE = "test/pool.cpp:24: Failure\nExpected equality of these values:\n  4096\n  0\n[  FAILED  ] Rope.Rotate (0 ms)"
PYTEST = "def test_a():\n    check_error_bound(model)\nE   RuntimeError: HIP error: invalid device function at 0x7f12"


def issue(text, title="A problem", number=1):
    return Candidate(number, title, known_issues.searchable(text))


@pytest.mark.parametrize(
    ("test", "text", "is_named"),
    [
        ("Rope.Rotate", "It is `Rope.Rotate`.", True),
        ("Rope.Rotate", "Rope.RotateTwice, Full/Rope.Rotate and Rope.Rotate/3", False),
        ("Rope.Rotate", "[ RUN      ] Rope.Rotate\n[       OK ] Rope.Rotate (3 ms)", False),
        ("Rope.Rotate", "[  FAILED  ] Rope.Rotate (3 ms)", True),
        ("t/test_a.py::test_b", "t/test_a.py::test_b[fp16] fails", False),
        ("t/test_a.py::test_b[fp16]", "FAILED t/test_a.py::test_b[fp16] - boom", True),
        ("t/test_a.py::test_b", "t/test_a.py::test_b PASSED   [ 50%]", False),
        ("SYCL :: USM/fill.cpp", "USM/fill.cpp fails on BMG", True),
        ("SYCL :: USM/fill.cpp", "Graph/USM/fill.cpp fails on BMG", False),
        ("rope-test", "rope-test-long and my-rope-test", False),
        ("basic", "A basic question", False),
    ],
)
def test_only_the_whole_name_of_a_failing_test_counts(test, text, is_named):
    assert bool(known_issues.of_test(test, "", [issue(text)])) == is_named


@pytest.mark.parametrize(
    ("excerpt", "text", "has_error"),
    [
        (EQUALITY, "> table.row_count()\n> Which is: 7", True),
        (EQUALITY, "rope_test.cc:12: Failure\nExpected equality of these values:\n  other()\n Which is: 3", False),
        (EQUALITY, "Using device Instinct Accelerator", False),
        (PYTEST, "we get **HIP error: invalid device\nfunction** at 0x99", True),
        (PYTEST, "check_error_bound(model)\nRuntimeError: HIP error: out of memory", False),
        (BARE, f"```\n{BARE.replace('test/', '/ci/test/')}\n```", True),
        (BARE, BARE.replace("4096", "512"), False),
        ("1/2 Test #3: Rope.Rotate ...***Failed 1.00 sec", "1/2 Test #3: Rope.Rotate ...***Failed 1.00 sec", False),
        ("", "anything", False),
    ],
)
def test_an_error_is_known_by_its_telling_words(excerpt, text, has_error):
    [match] = known_issues.of_test("Rope.Rotate", excerpt, [issue(text, "Rope.Rotate fails")])
    assert match.has_error == has_error


def test_an_issue_with_the_error_hides_those_with_only_the_name():
    issues = [issue("Rope.Rotate: table.row_count()"), issue("", "Rope.Rotate is slow", 2)]
    assert [match.issue.number for match in known_issues.of_test("Rope.Rotate", EQUALITY, issues)] == [1]


def test_a_cause_is_found_in_an_issue_that_quotes_it():
    issues = [issue("fatal: Could not resolve host: files.example.com"), issue("Process killed", number=2)]
    assert known_issues.of_cause("Could not resolve host: files.example.com", issues).issue.number == 1
    assert not known_issues.of_cause("Could not resolve host: cache.example.com", issues)
    assert not known_issues.of_cause("Killed", issues)


def job(log="", hour=0, name="test (gfx942)", **fields):
    report = failures.scan(iter([f"{log}\n##[error]Process completed with exit code 1.\n".encode()]), ())
    found = CiJob("actions", f"{name}{hour}", name, platforms.ALL, "a", bool(log), START + timedelta(hours=hour))
    return replace(found, kind=report.kind, cause=report.cause, **{"branch": "main"} | fields)


CAUSES = [
    "curl: (7) Failed to connect to files.example.com port 443 after {n} ms: Couldn't connect to server",
    "curl: (7) Failed to connect to cache.example.com port 443 after {n} ms: Couldn't connect to server",
    "OSError: [Errno 28] No space left on device: '/work/{word}/build/{word}.o'",
    "Error response from daemon: container {id} is marked for removal",
    "##[error]The self-hosted runner: gpu-{word} lost communication with the server.",
    "##[error]The action 'Test' has timed out after {n} minutes.",
    "/work/{word}/scan.cpp:{n}:9: error: use of undeclared identifier 'kWave'",
    "/work/{word}/scan.cpp:{n}:9: error: use of undeclared identifier 'kLane'",
]


def test_a_cause_is_the_same_whatever_its_times_ids_and_paths():
    chance = random.Random(1)

    def key(template):
        word, noise = ("".join(chance.choices("ghjkmnpq", k=6)) for _ in range(2))
        line = template.format(n=chance.randrange(2, 9999), word=word, id=f"1{chance.getrandbits(64):x}")
        return outages.cause_of(job(f"{noise}\n{line}")).key

    keys = [{key(template) for _ in range(8)} for template in CAUSES]
    assert [len(own) for own in keys] == [1] * len(CAUSES) and len(set().union(*keys)) == len(CAUSES)


def stopped(failed, passes=()):
    [(cause, jobs)] = outages.by_cause(failed).items()
    return outages.stopped_jobs(cause, outages.ongoing(cause, jobs, passes), 3)


def test_what_makes_an_outage():
    machine, build = CAUSES[0], CAUSES[-1].format(word="a", n=1)
    on_main = [job(machine, hour) for hour in range(3)]
    assert stopped(on_main) == stopped(on_main, [job(hour=3, fork=True), job(hour=3, name="docs")]) == {"test (gfx942)"}
    assert not stopped(on_main, [job(hour=0.5, branch="", pull=1)])
    assert not stopped([job(machine, hour / 10) for hour in range(5)])
    assert not stopped([job(machine, hour, f"part{hour}") for hour in range(5)])
    assert not stopped([job(machine, hour, branch="", pull=1) for hour in range(5)])
    assert stopped([job(machine, hour, branch="", pull=hour + 1) for hour in range(3)])
    assert not stopped([job(build, hour, branch="", pull=hour + 1) for hour in range(3)])
    assert stopped([job(build, hour) for hour in range(3)], [job(hour=4, branch="", pull=1)])


@pytest.mark.parametrize(
    ("file", "project"),
    [
        ("projects/miopen/test/gtest/lstm.cpp", "projects/miopen"),
        ("sycl/test-e2e/USM/fill.cpp", "sycl"),
        ("xla/service/gpu/fusion_test.cc", "xla/service/gpu"),
        ("test/test_ops.py", ""),
        ("latest/contest/a_test.cc", "latest/contest"),
    ],
)
def test_a_tests_project(file, project):
    assert suspects.project_of(file) == project


def test_each_commit_belongs_to_the_first_merge_that_holds_it():
    chance = random.Random(2)
    for _ in range(50):
        parents = {"0": ["outside"]}
        for number in range(1, 15):
            parents[str(number)] = chance.sample(sorted(parents), min(number, chance.choice([1, 2])))
        reach = {"outside": set()}
        for sha, own in parents.items():
            reach[sha] = {sha}.union(*(reach[parent] for parent in own))
        landed = suspects.landed_by("14", parents)
        assert landed.keys() == reach["14"]
        assert all(sha in reach[merge] - reach[parents[merge][0]] for sha, merge in landed.items())


def test_only_github_com_has_links_that_leave_no_trace():
    assert quiet("https://github.com/a/b/pull/1") == "https://redirect.github.com/a/b/pull/1"
    assert quiet("https://github.company.example/a/b/pull/1") == "https://github.company.example/a/b/pull/1"
