"""`doctor OWNER/REPO`: what it finds in workflows, rules and config, and that its advice ends each finding."""

import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.doctor.rule_checks import allows

NAME, CONFIG, CI = "acme/widgets", ".github/disablebot.yml", ".github/workflows/ci.yml"
CALLED = ".github/workflows/gpu.yml"
NOT_DRAFT = "github.event.pull_request.draft == false"


def workflow(on="pull_request", more="", runner="linux-mi300", others=""):
    return f"on: {on}\njobs:\n  test: {{runs-on: {runner}, steps: [{{run: pytest}}], {more}}}\n  {others}\n"


def findings(answer):
    return re.findall(r"^(?:warn|FAIL) .*", answer.text, re.MULTILINE)


def test_a_repository_with_nothing_in_the_way(doctor, github, tmp_path):
    lint = f"lint: {{runs-on: ubuntu-latest, if: {NOT_DRAFT}, steps: [{{run: pytest}}]}}"
    github.create_repo(NAME, {CI: workflow(others=lint)}).add_ruleset("pull_request", "deletion", include=["main"])
    answer = doctor(NAME)
    assert (answer.status, findings(answer)) == (0, []) and "pull requests start test jobs in ci.yml" in answer.text
    assert {request.method for request in github.requests if "/repos/" in request.path} == {"GET"}
    assert not (tmp_path / "data").exists()


GATE = f"gate: {{runs-on: ubuntu-latest, if: {NOT_DRAFT}}}"
HAS_LABEL = "contains(github.event.pull_request.labels.*.name, 'ci:gpu')"
OBSTACLES = {
    "draft": ({CI: workflow(more=f"if: {NOT_DRAFT}")}, "draft PRs skip"),
    "draft, negated": ({CI: workflow(more="if: '${{ !github.event.pull_request.draft }}'")}, "draft PRs skip"),
    "draft, in a needed job": ({CI: workflow(more="needs: [gate]", others=GATE)}, "draft PRs skip"),
    "draft, through an output": (
        {CI: workflow(more="needs: gate, if: \"always() && needs.gate.outputs.go == 'true'\"", others=GATE)},
        "draft PRs skip",
    ),
    "draft, in a script": (
        {
            CI: workflow(
                more="needs: gate, if: needs.gate.outputs.go",
                others="gate: {runs-on: ubuntu-latest, steps: [{run: 'x ${{ github.event.pull_request.draft }}'}]}",
            )
        },
        "a script reads whether",
    ),
    "draft, in the caller": (
        {
            CI: f"on: [pull_request]\njobs:\n  gpu: {{if: {NOT_DRAFT}, uses: ./{CALLED}, with: {{on: h100}}}}",
            CALLED: workflow("workflow_call", runner="'${{ inputs.on }}'"),
        },
        "draft PRs skip test jobs in ci.yml",
    ),
    "label": ({CI: workflow("{pull_request: {types: [opened, labeled]}}", f'if: "{HAS_LABEL}"')}, "`ci:gpu` in ci.yml"),
    "label event": (
        {CI: workflow("{pull_request: {types: labeled}}", "if: github.event.label.name == 'go'")},
        "`go` in ci.yml",
    ),
    "copied": ({CI: workflow("{push: {branches: [main, 'pull-request/[0-9]+']}}")}, "copied to `pull-request/N`"),
    "dispatch": ({CI: workflow(), ".github/workflows/nightly.yml": workflow("workflow_dispatch")}, "in nightly.yml"),
    "platform": (
        {CI: workflow(more="strategy: {matrix: {pool: [big, mi300]}}", runner="'${{ matrix.pool }}'")},
        "the platform of 1 test job is unknown",
    ),
}


@pytest.mark.parametrize("case", OBSTACLES)
def test_each_obstacle_is_named_and_the_advice_removes_it(doctor, github, case):
    files, expected = OBSTACLES[case]
    repo = github.create_repo(NAME, files)
    answer = doctor(NAME)
    [finding] = findings(answer)
    assert expected in finding and answer.status == 0
    advice = re.search(r"[Ss]et `(.*?)`|\n( +job_platforms:\n.*PLATFORM)", answer.text)
    repo.commit({CONFIG: advice[1] or textwrap.dedent(advice[2]).replace("PLATFORM", "gfx90a")})
    assert findings(doctor(NAME)) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({CI: workflow(more="needs: gate, if: always()", others=GATE)}, []),
        ({CI: workflow(more=f'if: "{NOT_DRAFT} || vars.ALWAYS"')}, []),
        ({CI: workflow(more="needs: test")}, []),
        ({CI: workflow(), CALLED: workflow("[workflow_call, workflow_dispatch]", runner="big")}, []),
        ({CI: workflow(others="test-report: {runs-on: big, steps: [{run: cat}]}")}, []),
        ({CI: workflow("{pull_request: {paths: [.github/workflows/ci.yml]}}")}, ["no GPU test job starts"]),
        ({CI: workflow(more="if: github.ref == 'refs/heads/main'")}, ["no GPU test job starts"]),
        ({CI: workflow("push")}, ["no GPU test job starts"]),
        ({CI: workflow("pull_request_target")}, ["GitHub may block"]),
        ({CI: "jobs: ["}, ["ci.yml", "found no job"]),
        ({}, ["in 0 workflow files"]),
        ({CI: workflow(), CONFIG: "dry_run: true"}, ["`dry_run: true`"]),
        ({CI: workflow(), CONFIG: "dry_runn: true"}, ["FAIL  config"]),
    ],
)
def test_other_findings(doctor, github, files, expected):
    github.create_repo(NAME, files)
    found = findings(doctor(NAME))
    assert len(found) == len(expected) and all(map(str.__contains__, found, expected)), found


def test_a_computed_matrix_is_judged_by_its_last_run(doctor, github):
    computed = "strategy: {matrix: '${{ fromJSON(vars.POOLS) }}'}"
    repo = github.create_repo(NAME, {CI: workflow(more=computed, runner="'${{ matrix.pool }}'")})
    assert "have not run lately" in doctor(NAME).text
    run = repo.start_run(workflow=CI)
    for pool in ("big", "mi300"):
        run.add_job(f"test ({pool})", [pool]).finish()
    run.finish()
    assert re.findall(r'"(.*)": PLATFORM', doctor(NAME).text) == ["test (big)"]


def pattern(kind, operator, text, negate=False):
    return {"type": f"{kind}_pattern", "parameters": {"operator": operator, "pattern": text, "negate": negate}}


@pytest.mark.parametrize(
    ("rule", "options", "expected"),
    [
        ("creation", {"exclude": ["users/**"]}, "FAIL .*does not let the bot create"),
        ("creation", {"exclude": ["disablebot/**"]}, None),
        ("creation", {"app_may_bypass": True}, None),
        (pattern("branch_name", "starts_with", "users/"), {}, "FAIL .*must start with `users/`"),
        (pattern("branch_name", "regex", "[A-Z]", negate=True), {}, "FAIL .*must not match"),
        (pattern("branch_name", "regex", "^[a-z]+/"), {}, None),
        (pattern("branch_name", "regex", r"\pL+"), {}, "warn .*could not judge"),
        (pattern("commit_message", "regex", "^(fix|test): "), {}, "FAIL .*`Disable Suite.Case on gfx942`"),
        (pattern("commit_author_email", "ends_with", "@acme.example"), {}, "warn .*author's address must end with"),
        ("required_signatures", {"include": ["release/*"]}, "warn .*signed commits"),
        ("non_fast_forward", {}, "warn .*cannot resolve a conflict"),
        ("deletion", {}, "warn .*pile up"),
    ],
)
def test_rules(doctor, github, rule, options, expected):
    repo = github.create_repo(NAME, {CI: workflow()})
    repo.create_branch("release/7.1")
    repo.add_ruleset(rule, **options)
    answer = doctor(NAME)
    assert [bool(re.match(expected, line)) and "`House rules`" in line for line in findings(answer)] == (
        [True] if expected else []
    )
    assert answer.status == ("FAIL" in (expected or ""))


def test_rules_that_cannot_be_read_are_not_called_absent(doctor, github):
    github.create_repo(NAME, {CI: workflow()})
    github.fail("GET", "/rules/", 403, message="Upgrade to GitHub Pro")
    text = doctor(NAME).text
    assert "could not be read in full: GitHub answered 403: Upgrade" in text and "no ruleset is" not in text


def test_team_reviewers_need_a_permission(doctor, github):
    github.create_repo(NAME, {CI: workflow(), CONFIG: "pull_request: {reviewers: [acme/kernels]}"})
    answer = doctor(NAME)
    assert answer.status == 1 and "`members: read`" in answer.text
    plain = doctor()
    assert plain.status == 0 and "optional permission members: read" in plain.text
    github.app.permissions["members"] = "read"
    assert doctor(NAME).status == 0 and "members" not in doctor().text


def test_a_repository_that_cannot_be_reached(doctor, github):
    github.create_repo(NAME, installed=False)
    for name, expected in {NAME: "/installations/new", "acme/..": "OWNER/REPO", "widgets": "OWNER/REPO"}.items():
        answer = doctor(name)
        assert answer.status == 1 and expected in answer.text
    github.down = True
    assert "GitHub answered 503" in doctor(NAME).text


@given(
    st.sampled_from(["starts_with", "ends_with", "contains", "regex", "new"]), st.text(max_size=6), st.text(max_size=6)
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_negating_a_pattern_turns_every_known_verdict_round(operator, text, name):
    plain, negated = (allows({"operator": operator, "pattern": text, "negate": flag}, name) for flag in (False, True))
    assert (plain, negated) in ((True, False), (False, True), (None, None))
