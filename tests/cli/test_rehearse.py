import json
import subprocess
import sys

import pytest

from bot.sandbox.sample import FILES, gtest_log
from tests import forks, judges
from tests.failures.runners import write
from tests.features.project import NO_GPU
from tests.features.scripted import FULL, QUICK, SCRIPTS, workflow

RED, GREEN = gtest_log("Rope.Rotate"), gtest_log()


def disablebot(*arguments):
    return forks.run("-m", "bot", *arguments)


@pytest.fixture
def checkout(tmp_path):
    checkout = tmp_path / "my project"
    checkout.mkdir()
    for name, text in FILES.items():
        (checkout / name).write_text(text)
    script = """
        git init -qb main; git add .
        git -c user.name=A -c user.email=a@a.invalid commit -qm a; git branch release/7.0
    """
    subprocess.run(["sh", "-ec", script], cwd=checkout, check=True)
    return checkout


def rehearse(checkout, logs, *options):
    files = [checkout.parent / f"{number}.log" for number in range(len(logs))]
    for file, log in zip(files, logs, strict=True):
        file.write_text(log)
    done = disablebot("rehearse", "-C", checkout, "--job", "test (gfx942)", "--log", *files, "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_comment_a_label_and_a_merge_leave_the_repository_untouched(checkout):
    before = {file: file.read_bytes() for file in checkout.rglob("*") if file.is_file()}
    result = rehearse(checkout, [RED], "--comment", "/disable gfx942", "--label", "cherry-pick-candidate", "--merge")
    assert [pull["base"] for pull in result["pulls"]] == ["main", "release/7.0"]
    assert 5 < result["requests"] <= 18 and any("I opened" in comment for comment in result["comments"])
    assert before == {file: file.read_bytes() for file in checkout.rglob("*") if file.is_file()}
    subprocess.run(["git", "apply", "--check"], cwd=checkout, input=result["pulls"][0]["patch"], text=True, check=True)


@pytest.mark.parametrize(
    ("logs", "pulls"),
    [([RED, GREEN, RED, GREEN, RED], 1), ([GREEN, RED, GREEN], 0), ([NO_GPU, GREEN] * 3, 0)],
    ids=["flake", "single failure", "broken runner"],
)
def test_a_history_with_no_comment(checkout, logs, pulls):
    assert [pull["base"] for pull in rehearse(checkout, logs, "--base", "release/7.0")["pulls"]] == [
        "release/7.0"
    ] * pulls


def test_a_config_is_tried_before_it_is_committed(checkout):
    (checkout / ".github").mkdir()
    (checkout / ".github/disablebot.yml").write_text("dry_run: true\n")
    result = rehearse(checkout, [RED], "--comment", "/disable gfx942")
    assert not result["pulls"] and "dry run" in result["comments"][-1]


def test_the_workflow_is_found_by_the_jobs_name_or_given(checkout):
    other = workflow(FULL).replace("  test:", "  nightly:")
    files = {".github/workflows/gpu.yml": workflow(QUICK), ".github/workflows/ci.yml": other}
    write(checkout, SCRIPTS | files)
    commit = "git rm -q CMakeLists.txt; git add .; git -c user.name=A -c user.email=a@a.invalid commit -qm b"
    subprocess.run(["sh", "-ec", commit], cwd=checkout, check=True)
    [found] = rehearse(checkout, [RED], "--comment", "/disable gfx942")["pulls"]
    assert f"gpu.yml` runs `{QUICK}`" in found["body"] and f"+++ b/{QUICK}" in found["patch"]

    write(checkout, {".github/workflows/more.yml": workflow(FULL)})
    subprocess.run(["sh", "-ec", commit.partition(";")[2]], cwd=checkout, check=True)
    [given] = rehearse(checkout, [RED], "--comment", "/disable gfx942", "--workflow", "more.yml")["pulls"]
    assert f"more.yml` runs `{FULL}`" in given["body"] and f"+++ b/{FULL}" in given["patch"]


def test_bad_input_is_named(checkout, tmp_path):
    log = checkout / "widget_test.cpp"
    for options, said in [
        (["-C", checkout, "--log", tmp_path / "none.log"], "cannot read"),
        (["-C", checkout, "--log", log, "--workflow", "none.yml"], "main has no workflow none.yml"),
        (["-C", tmp_path, "--log", log], "not a git repository"),
        (["-C", checkout, "--log", log, "--base", "nope"], "no branch nope"),
    ]:
        done = disablebot("rehearse", "--job", "x", *options)
        assert done.returncode == 1 and said in done.stderr and "Traceback" not in done.stderr


def test_the_demo_tells_the_whole_story():
    done = subprocess.run([sys.executable, "-m", "bot", "demo", "--no-wait"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(
        said in done.stdout
        for said in ("**Flaky**", "I opened", "Not run on", "`release/7.0`: ✅", "times in 100", "no longer disabled")
    )
    whole = done.stdout.partition("The whole PR")[2].partition("Its own CI ends")[0]
    assert all(f"## {part}" in whole for part in ("Motivation", "Technical Details", "Test Plan", "Test Result"))


def test_a_failure_in_a_submodule_is_rehearsed_with_its_checkout(checkout):
    modules = '[submodule "w"]\n\tpath = widgets\n\turl = https://github.com/acme/widgets.git\n\tbranch = develop\n'
    ci = "jobs:\n  test:\n    name: test (gfx942)\n    steps:\n      - run: ctest --test-dir build/widgets\n"
    top = checkout.parent / "stack"
    judges.write(top, {".gitmodules": modules, ".github/workflows/ci.yml": ci})
    for command in (
        "init -qb main",
        "add .",
        f"update-index --add --cacheinfo 160000,{'1' * 40},widgets",
        "commit -m a",
    ):
        judges.git(top, *command.split())

    result = rehearse(top, [RED], "--other", f"widgets={checkout}", "--comment", "/disable gfx942", "--merge")

    [pull] = result["pulls"]
    assert (result["repo"], pull["repo"], pull["base"]) == ("rehearsal/stack", "acme/widgets", "develop")
    assert result["commented_on"][0].startswith("rehearsal/stack#")
    judges.git(checkout, "apply", stdin=pull["patch"])
    assert 'skip_case("Rope.Rotate")' in (checkout / "CMakeLists.txt").read_text()
