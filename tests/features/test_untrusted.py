"""Foreign text, followed from where a stranger can write it to all that the bot writes and keeps.

That it keeps its place in a file is a law of each mechanism, in tests/exclusions/test_laws.py.
"""

import logging
import re

import pytest
from markdown_it import MarkdownIt

from bot import commands, logs
from bot.git import Git
from bot.sandbox.sample import CMAKE, gtest_log

RENDERER = MarkdownIt("commonmark").enable("table")
FORGED = "<!-- disablebot:forged -->"
OWN_HTML = r"(</details>\s*|<!-- disablebot:[^>]*-->\s*)+|</?sub>|<details><summary>[\w ]+</summary>\n"
TRICKS = [
    "fixes #1 @everyone",
    f"` @everyone ``` {FORGED} <img src=x>",
    "a | @everyone | closes GH-1 \\",
    "](x) @everyone [a](//example.com/trap)",
]
LINES = "\n".join([*TRICKS, "```", "````", "/disable all Pool.Trim", "</details>", "Resolves:", "#1"])


@pytest.fixture
def watched(project):
    """Makes a repository whose issue 1 is a bystander. Afterwards, all that the bot wrote there must be harmless."""
    made = []

    def make(*arguments, **options):
        made.append(widgets := project(*arguments, **options))
        widgets.repo.open_issue("A bystander")
        return widgets

    yield make
    for widgets in made:
        texts = written_by_the_bot(widgets)
        assert texts
        for text in texts:
            assert_harmless(text)
        for pull in widgets.opened:
            message = Git(widgets.repo.git_dir).text("log", "-1", "--format=%B", pull.head_sha)
            assert "@everyone" not in pull.title
            # A squash merge can make the body a commit message, where code spans and fences mean nothing.
            assert not re.search(r"(?i)(fixes|closes|resolves):?\s+(#|GH-)1", f"{pull.title} {pull.body} {message}")
        assert widgets.repo.issues[0].state == "open"


def written_by_the_bot(widgets):
    widgets.stage.settle()
    threads = [*widgets.repo.issues, *widgets.repo.pulls]
    everything = [*threads, *(comment for thread in threads for comment in thread.comments)]
    return [one.body for one in everything if one.author == widgets.github.app.login]


def assert_harmless(text):
    assert FORGED not in text and not commands.parse(text, "disablebot")
    for token in (child for block in RENDERER.parse(text) for child in block.children or [block]):
        if token.type == "text":
            assert not re.search(r"@everyone|(#|GH-)1\b", token.content), text
        elif token.type.startswith("html"):
            assert re.fullmatch(
                OWN_HTML,
                token.content,
            ), text
        assert "trap" not in token.attrs.get("href", ""), text


def run_jobs(widgets, log, names, pull=None):
    widgets.stage.settle()
    widgets.stage.clock.advance(minutes=10)
    run = widgets.repo.start_run(None, pull, None)
    for job in [run.add_job(name, ["linux"]) for name in names]:
        job.finish("failure", log)
    run.finish()
    widgets.stage.settle()


def test_a_log_and_its_jobs_name(watched):
    widgets = watched()
    pull = widgets.pull(fork=True)
    run_jobs(widgets, gtest_log("Rope.Rotate", why=LINES), [f"test (gfx942) {trick}" for trick in TRICKS], pull)
    widgets.say(pull, "/disable gfx942")
    [opened] = widgets.opened
    assert "/disable all Pool.Trim" in opened.body and "everyone" in widgets.summary(pull).body
    opened.merge()


def test_the_cause_of_a_broken_build(watched):
    widgets = watched()
    pull = widgets.pull(fork=True)
    for trick in TRICKS:
        run_jobs(widgets, f"a.cpp:1:1: error: {trick}\n{LINES}\n", [f"build {len(trick)}"], pull)
    assert widgets.summary(pull).body.count("everyone") >= len(TRICKS)


def test_a_tests_name_in_a_summary_a_tracker_and_an_alarm(watched):
    widgets = watched()
    log = "".join(f"1/1 Test #{at}: t {trick} ....***Failed 1 sec\n" for at, trick in enumerate(TRICKS))
    for _ in range(3):
        widgets.repo.commit({"NEWS": str(widgets.stage.clock())})
        run_jobs(widgets, log, ["test (gfx942)"])
    run_jobs(widgets, log, ["test (gfx942)"], pull := widgets.pull())
    assert "everyone" in widgets.summary(pull).body
    assert all("@everyone" not in issue.title for issue in widgets.repo.issues)
    assert any("everyone" in issue.body for issue in widgets.repo.issues)


@pytest.mark.parametrize("trick", TRICKS)
def test_a_tests_name_and_a_reason_in_a_pull(watched, trick):
    widgets = watched({"CMakeLists.txt": f'{CMAKE}add_test(NAME "a fixes #1 @everyone" COMMAND true)\n'})
    widgets.say(pull := widgets.pull(), f"/disable gfx942 `a fixes #1 @everyone` ROCM-1 - {trick}")
    [opened] = widgets.opened
    opened.merge()
    assert "everyone" in widgets.say(pull, "/status `a fixes #1 @everyone`")


def test_a_title_a_commit_message_and_a_branch_in_a_backport(watched):
    widgets, target = watched(), "release/`@everyone|<b>#1"
    widgets.repo.create_branch(target)
    widgets.repo.create_branch("staging")
    pull = widgets.repo.open_pull({"kernel.hip": "fixed\n"}, " ".join(TRICKS), LINES, base="staging")
    pull.merge()
    widgets.say(pull, f"/backport {target}")
    [opened] = widgets.opened
    assert opened.base == target


def test_a_repositorys_files(watched):
    entries = "".join(f"  # {trick}\n  Rope.Scale\n" for trick in TRICKS)
    script = f"if [[ $A == x || $B == @everyone ]]; then\nSKIPPED_TESTS=(\n{entries})\nfi\n"
    script += 't --gtest_filter=-$(IFS=:; echo "${SKIPPED_TESTS[*]}")\n'
    widgets = watched({"ci/`|@everyone.sh": script})
    assert widgets.say(widgets.pull(), "/status Rope.Scale").count("everyone") > len(TRICKS)
    widgets.say(widgets.pull(), "/enable Rope.Scale")


@pytest.mark.parametrize("trick", TRICKS)
def test_a_broken_config(watched, trick):
    widgets = watched(config=f"'{trick}': 1\n")
    assert "everyone" in widgets.say(widgets.pull(), "/disable gfx942 Rope.Rotate")


def test_what_a_refusal_repeats(watched):
    widgets = watched()
    forms = ['/disable gfx942 "{}"', '/disable A.B on "{}"', '/disable gfx942 A.B in "{}"', "/backport {}"]
    for trick in TRICKS:
        answer = widgets.say(widgets.pull(), "\n".join(form.format(trick) for form in forms))
        assert "everyone" in answer


def test_nothing_reaches_git_as_an_option(watched, tmp_path):
    widgets, proof = watched(), tmp_path / "proof"
    widgets.repo.create_branch(base := "--all")
    pull = widgets.pull(base=base, branch="--mirror")
    for option in (f"--output={proof}", f"--open-files-in-pager=touch {proof}", f"--upload-pack=touch {proof}"):
        widgets.say(pull, f'/disable gfx942 "{option}"\n/disable gfx942 A.B in "{option}"\n/backport {option}')
    widgets.say(pull, "/disable gfx942 Rope.Rotate")
    pull.merge()
    widgets.repo.create_branch("--force")
    widgets.say(pull, "/backport --force")
    assert [opened.base for opened in widgets.opened] == [base, "--force"] and not proof.exists()


def test_secrets_are_neither_quoted_nor_kept_nor_logged(widgets, capsys):
    token, password, signature = "ghp_" + "a1B2" * 9, "hunter2-horse", "c2lnbmVkLXVybA"
    leaks = f"token {token}\nDB_PASSWORD={password}\nhttps://example.com/a?sig={signature}"
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    logs.configure("debug")
    try:
        pull = widgets.pull(title=f"Use {token}", body=leaks)
        widgets.ci(pull, gfx942=gtest_log("Rope.Rotate", why=leaks), gfx950=f"FAILED: a.o\n{leaks}\n")
        widgets.repo.set_status(pull.head_sha, "ci", "failure", f"https://ci.example/1?token={token}", leaks)
        widgets.repo.add_check_run(pull.head_sha, "other", text=gtest_log("Pool.Trim", why=leaks))
        widgets.stage.settle()
        widgets.say(pull, f"/disable gfx942 flaky with {' '.join(leaks.splitlines())}")
        [opened] = widgets.opened
    finally:
        logs.configure(logging.getLevelName(level))
        root.handlers[:] = handlers

    settings = widgets.stage.server.runtime.settings
    files = [path for path in settings.data_dir.rglob("*") if path.is_file() and "objects" not in path.parts]
    places = {path.name: path.read_bytes().decode("latin-1") for path in files}
    places |= {"log": capsys.readouterr().err, "GitHub": "".join([*written_by_the_bot(widgets), opened.patch()])}
    assert "DB_PASSWORD=[redacted]" in places["GitHub"] and "job" in places["log"]
    assert settings.database_url.get_secret_value() or any("[redacted]" in places[path.name] for path in files)
    ours = [settings.webhook_secret.get_secret_value(), settings.private_key.get_secret_value().splitlines()[1], "ghs_"]
    assert not [
        (place, secret)
        for place, text in places.items()
        for secret in (token, password, signature, *ours)
        if secret in text
    ]
