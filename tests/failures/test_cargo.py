import pytest

from tests.failures.runners import outcomes, read, run, write
from tests.tools import SEARCH_PATH, require

CRATE = {
    "Cargo.toml": '[package]\nname = "tiles"\nversion = "0.1.0"\nedition = "2021"\n',
    ".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"\n'
    '[profile.strict]\nslow-timeout = { period = "200ms", terminate-after = 1 }\n',
    "src/lib.rs": """
/// ```
/// assert_eq!(1, 2);
/// ```
pub fn half() {}

#[cfg(test)]
mod copy {
    #[test] fn fine() { println!("noise"); }
    #[test] fn wide() { println!("noise"); assert_eq!(1, 2); }
    #[test] #[should_panic] fn calm() {}
    #[test] #[ignore = "needs two devices"] fn off() {}
    #[test] fn once() { assert!(std::fs::create_dir(std::env::var("MARK").unwrap()).is_err()); }
}
""",
    "tests/twin.rs": "mod copy { #[test] fn wide() {} }",
    "tests/dies.rs": """
#[test] fn aborts() { std::process::abort() }
#[test] fn hangs() { std::thread::sleep(std::time::Duration::from_secs(30)) }
""",
}
FAILED = ["copy::calm", "copy::once", "copy::wide"]


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("crate"), CRATE)
    return folder


@pytest.fixture
def cargo(crate, tmp_path):
    def start(arguments):
        require("cc")  # Rust links with it.
        if arguments.startswith("nextest"):
            require("cargo-nextest")
        settings = {"MARK": str(tmp_path / "mark"), "PATH": SEARCH_PATH, "CARGO_NET_OFFLINE": "true"}
        return run(require("cargo"), *arguments.split(), cwd=crate, **settings)

    return start


@pytest.mark.parametrize(
    "arguments",
    [
        *("test --lib", "test --lib -q", "test --lib --color always -- --color always"),
        *("test --lib -- --nocapture --test-threads 1", "test --lib -- --show-output"),
        *("nextest run --lib --no-fail-fast", "nextest run --lib --no-fail-fast --color always"),
        "nextest run --lib --no-fail-fast --failure-output final --status-level fail",
    ],
)
def test_tests_are_named_by_their_path(cargo, arguments):
    report = read(cargo(arguments))
    assert (report.kind, sorted(report.failed), report.flaky, report.passed) == ("test", FAILED, [], 1)
    (wide,) = (result for result in report.results if result.test == "copy::wide")
    assert wide.signature and "right: " in wide.excerpt


@pytest.mark.parametrize("runner", ["test", "nextest run --status-level all"])
def test_passes_and_skips_and_a_namesake_in_another_binary(cargo, runner):
    found = outcomes(read(cargo(f"{runner} --lib --test twin --no-fail-fast"), "copy::fine", "copy::off"))
    assert found == {"copy::fine": "passed", "copy::off": "skipped"} | dict.fromkeys(FAILED, "failed")


def test_a_documentation_test(cargo):
    assert read(cargo("test --doc")).failed == ["src/lib.rs - half (line 2)"]


@pytest.mark.parametrize(("threads", "failed"), [(1, ["aborts"]), (2, [])])
def test_an_abort_is_named_only_where_tests_run_one_by_one(cargo, threads, failed):
    report = read(cargo(f"test --test dies -- --test-threads {threads}"))
    assert (report.kind, report.failed) == ("test", failed)


def test_nextest_names_an_abort_and_a_hang(cargo):
    assert sorted(read(cargo("nextest run --test dies --no-fail-fast -P strict")).failed) == ["aborts", "hangs"]


def test_a_pass_on_nextests_retry_is_flaky(cargo, crate):
    log = cargo("nextest run --lib --no-fail-fast --retries 1")
    for report in (read(log), read((crate / "target/nextest/default/junit.xml").read_bytes())):
        assert (sorted(report.failed), report.flaky) == (["copy::calm", "copy::wide"], ["copy::once"])


def test_a_second_cargo_test_that_passes_makes_it_flaky(cargo):
    assert outcomes(read(cargo("test --lib once") + cargo("test --lib once"))) == {"copy::once": "flaky"}


def test_a_slow_test_is_blamed_for_a_time_limit():
    log = "test copy::wide has been running for over 60 seconds\n##[error]The action 'Test' has timed out.\n"
    assert read(log).failed == ["copy::wide"]
