import pytest

from bot.sandbox.sample import gtest_log

TEMPLATE = """\
## Motivation\r
\r
<!-- Explain the purpose of this PR. Fixes #1 -->\r
\r
## Technical Details\r
\r
## Test Plan\r
\r
## Test Result\r
\r
## Submission Checklist\r
\r
- [x] Look over the contributing guidelines.\r
"""


def test_help_lists_the_commands_for_anyone(widgets):
    reply = widgets.say(widgets.pull(), "/help", by="stranger")
    assert "/disable" in reply and "/retest" in reply
    assert "Like `/disable`, but" in reply and "\\`" not in reply


def test_what_is_not_a_command_costs_nothing(widgets):
    pull = widgets.pull()
    widgets.say(pull, "/help")
    before = len(widgets.github.requests)
    for text in (
        "> /disable gfx942\n\nreally?",
        "```\n/disable gfx942\n```",
        "try /disable gfx942",
        "/lgtm",
        "@someone hi",
    ):
        pull.comment(text)
    assert len(widgets.replies(pull)) == 1 and len(widgets.github.requests) == before


def test_a_typo_gets_a_suggestion_and_its_correction_is_honoured_once(widgets):
    pull = widgets.failing_pull()
    comment = pull.comment("Unrelated to my change.\r\n/Disable gfx924 Rope.Rotate\r\n/retest")
    [reply] = widgets.replies(pull)
    assert "Did you mean `gfx942`?" in reply and "Re-running" in reply and not widgets.opened

    for body in (
        "/Disable gfx942 Rope.Rotate\r\n/retest",
        "Sorry.\n/Disable gfx942 Rope.Rotate",
        "x",
        "/disable gfx942 Rope.Rotate",
    ):
        comment.edit(body)
    assert len(widgets.replies(pull)) == 2 and len(widgets.opened) == 1
    assert widgets.repo.runs[0].attempt == 2


def test_a_misspelt_command_gets_a_suggestion(widgets):
    assert "Did you mean `/disable`?" in widgets.say(widgets.pull(), "/disbale gfx942")


def test_an_edit_has_the_rights_of_the_editor(widgets):
    pull = widgets.failing_pull()
    pull.comment("Looks flaky.").edit("/disable gfx942", by="contributor")
    assert "needs write access" in widgets.replies(pull)[0] and not widgets.opened


def test_a_pasted_marker_does_not_silence_the_bot(widgets):
    pull = widgets.pull()
    first = widgets.say(pull, "/help")
    with widgets.github.holding_webhooks():
        command = pull.comment("/help")
        pull.comment(first.replace(str(pull.comments[0].id), str(command.id)), by="stranger")
    widgets.stage.settle()
    assert sum(comment.author == widgets.github.app.login for comment in pull.comments) == 2


def test_the_template_is_filled_and_its_checklist_unticked(project):
    widgets = project({".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE})
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    body = widgets.opened[0].body
    assert body.count("## Motivation") == 1 and "Explain the purpose" not in body
    assert body.index("CI has not confirmed") < body.index("- [ ] Look over the contributing guidelines.")


def test_the_organisation_gives_the_template_and_the_config(project):
    project({"pull_request_template.md": TEMPLATE}, config="pull_request: {labels: [ci]}", name=".github")
    widgets = project()
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    assert "Submission Checklist" in widgets.opened[0].body and widgets.opened[0].labels == ["ci"]


def test_the_config_words_the_pull_and_is_never_run(project):
    config = """
    pull_request:
      title: "test: skip {tests} ({ticket}) on {platforms}"
      body: "{{ 7 * 7 }} for {requester}"
      labels: [ci, flaky]
      reviewers: [maintainer]
    """
    widgets = project(config=config)
    widgets.say(widgets.failing_pull(), "/disable gfx942")
    [opened] = widgets.opened
    assert opened.title == "test: skip Rope.Rotate on gfx942"
    assert opened.body.startswith("{{ 7 * 7 }} for maintainer")
    assert (opened.labels, opened.reviewers) == (["ci", "flaky"], ["maintainer"])


def test_a_refused_reviewer_does_not_cost_the_pull(project):
    widgets = project(config="pull_request: {reviewers: [stranger]}")
    assert "I opened" in widgets.say(widgets.failing_pull(), "/disable gfx942")
    assert "could not set the labels or reviewers" in widgets.opened[0].comments[0].body


def test_dry_run_shows_the_diff_and_opens_nothing(project):
    widgets = project(config="dry_run: true")
    reply = widgets.say(widgets.failing_pull(), "/disable gfx942")
    widgets.flake("Pool.Trim")
    assert '+    skip_case("Rope.Rotate")' in reply
    assert not widgets.opened and not widgets.repo.issues
    assert not [branch for branch in widgets.repo.branches() if branch.startswith("disablebot")]


def test_the_config_can_disable_the_bot(project):
    widgets = project(config="enabled: false")
    pull = widgets.failing_pull()
    assert "not enabled" in widgets.say(pull, "/disable gfx942")
    assert not widgets.opened and not widgets.summary(pull)


def test_a_broken_config_is_reported_with_its_line_until_it_is_fixed(widgets):
    for text in ("dry_run: true\ndry-run: yes\n", "# again\ndry-run: yes\n"):
        widgets.repo.commit({".github/disablebot.yml": text})
    pull = widgets.failing_pull()
    reply = widgets.say(pull, "/disable gfx942")
    [issue] = widgets.repo.issues
    assert "Line 2" in reply and "Did you mean `dry_run`?" in reply and "Line 2" in issue.body
    assert not widgets.opened

    widgets.repo.commit({".github/disablebot.yml": "dry_run: false\n"})
    widgets.stage.settle()
    assert issue.state == "closed"


def test_a_ticket_can_be_required_and_kept_out_of_files(project):
    widgets = project(config="trackers: {require_ticket: true, in_files: false}")
    pull = widgets.failing_pull()
    assert "wants a ticket" in widgets.say(pull, "/disable gfx942")
    widgets.say(pull, "/disable gfx942 ROCM-77")
    assert "ROCM-77" in widgets.opened[0].title and "ROCM-77" not in widgets.opened[0].patch()


def test_a_repeated_delivery_does_its_work_once(widgets):
    pull = widgets.failing_pull()
    with widgets.github.holding_webhooks() as held:
        pull.comment("/disable gfx942")
        held *= 3
    assert len(widgets.replies(pull)) == len(widgets.opened) == 1


@pytest.mark.slow
def test_writes_that_took_effect_before_they_failed_are_not_repeated(widgets):
    pull = widgets.failing_pull()
    for path in ("/git/refs$", "/pulls$", f"/issues/{pull.number}/comments$"):
        widgets.github.fail("POST", path, after_effect=True)
    pull.comment("/disable gfx942")
    widgets.stage.settle(retries=True)
    [opened] = widgets.opened
    [reply] = widgets.replies(pull)
    assert f"I opened [PR {opened.number}]" in reply and opened.labels == ["disabled-test"]
    assert len(widgets.repo.issues) == 1


def test_a_rate_limit_and_an_expired_token_are_waited_out(widgets):
    pull = widgets.failing_pull()
    widgets.github.expire_tokens()
    widgets.github.rate_limit("secondary", seconds=1)
    pull.comment("/disable gfx942")
    widgets.stage.settle(retries=True)
    assert len(widgets.replies(pull)) == len(widgets.opened) == 1


def test_a_missing_permission_is_named(widgets, monkeypatch):
    pull = widgets.failing_pull()
    monkeypatch.setitem(widgets.repo.installation.permissions, "contents", "read")
    widgets.github.expire_tokens()
    assert "contents=write" in widgets.say(pull, "/disable gfx942")


@pytest.mark.slow
def test_a_renamed_repository_keeps_its_history(widgets):
    widgets.flake("Rope.Rotate", pattern="F.F.")
    widgets.repo.rename("gadgets")
    widgets.land(gfx942=gtest_log("Rope.Rotate"))
    assert len(widgets.opened) == 1
