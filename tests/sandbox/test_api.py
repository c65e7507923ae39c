"""The refusals, limits and faults that the bot has to live with."""

import time

import httpx
import pytest

from tests.sandbox.clients import app_client, client, installation_client


@pytest.mark.parametrize(("claim", "offset"), [("exp", 3600), ("exp", -5), ("iat", 300), ("iss", None)])
def test_a_bad_jwt_is_refused(github, claim, offset):
    with app_client(github, **{claim: int(time.time()) + offset if offset else "7"}) as app:
        assert app.get("/app").status_code == 401


def test_a_token_lives_an_hour(api, clock):
    clock.advance(minutes=59)
    assert api.get("/pulls").status_code == 200
    clock.advance(minutes=1)
    assert api.get("/pulls").status_code == 401


def test_permissions_and_privacy(github, repo, api):
    github.app.permissions["issues"] = "read"
    refused = api.post("/issues", json={"title": "T"})
    assert (refused.status_code, refused.headers["x-accepted-github-permissions"]) == (403, "issues=write")
    assert api.get(github.create_repo("globex/secret", private=True).api_url).status_code == 404
    repo.grant("lead", "maintain")
    found = [api.get(f"/collaborators/{login}/permission").json()["permission"] for login in ("lead", "stranger")]
    assert found == ["write", "read"]


def test_suspension_stops_tokens_and_events(github, repo, app, api):
    repo.suspend()
    repo.open_issue("Unheard")
    github.flush()
    assert api.get("/pulls").status_code == 403
    assert "suspended" in app.post(f"/app/installations/{repo.installation.id}/access_tokens").json()["message"]
    assert [each.action for each in github.deliveries] == ["suspend"]


def test_a_rename_redirects(repo, api):
    repo.rename("gadgets")
    assert (api.get("/pulls").status_code, api.post("/issues", json={"title": "T"}).status_code) == (301, 307)
    assert api.post("/issues", json={"title": "T"}, follow_redirects=True).json()["html_url"] == repo.issues[0].url


def test_validation_errors(repo, api):
    def reason(**fields):
        answer = api.post("/pulls", json={"title": "T", "head": "topic", "base": "main"} | fields)
        assert answer.status_code == 422
        return answer.json()["errors"][0].get("message")

    repo.open_pull({"x": "1"}, branch="topic")
    repo.create_branch("same")
    assert reason() == "A pull request already exists for acme:topic."
    assert reason(head="same") == "No commits between main and same"
    assert reason(head="absent") is None
    assert "maximum is 256" in reason(title="x" * 257)
    assert api.post("/issues/1/comments", json={"body": "x" * 65_537}).status_code == 422
    assert api.post("/issues/1/labels", json={"labels": ["x" * 51]}).status_code == 422
    assert api.post("/pulls/1/requested_reviewers", json={"reviewers": ["stranger"]}).status_code == 422
    repo.has_issues = False
    assert api.post("/issues", json={"title": "T"}).status_code == 410


def test_the_api_version_decides_the_fields(repo, api):
    repo.open_pull({"x": "1"})
    old, new, bad = (
        api.get("/pulls/1", headers={"X-GitHub-Api-Version": v}) for v in ("2022-11-28", "2026-03-10", "1")
    )
    assert ("merge_commit_sha" in old.json(), "merge_commit_sha" in new.json(), bad.status_code) == (True, False, 400)


def test_paging_and_search(github, repo, api):
    for number in range(35):
        repo.open_issue(f"Rnn.Backward/{number} fails")
    first = api.get("/issues")
    second = api.get(first.links["next"]["url"])
    assert [each["number"] for each in first.json() + second.json()] == list(range(35, 0, -1))
    assert "next" not in second.links
    query = 'repo:acme/widgets is:issue is:open in:title,body "rnn.backward/3"'
    assert [
        each["number"] for each in api.get(f"{github.api_url}/search/issues", params={"q": query}).json()["items"]
    ] == [4]


def test_rate_limits(github, api):
    assert api.get("/pulls").headers["x-ratelimit-remaining"] == "4999"
    github.rate_limit("primary", 60)
    primary = api.get("/pulls")
    assert (primary.status_code, primary.headers["x-ratelimit-remaining"]) == (403, "0")
    github.rate_limit("secondary", 60, status=429)
    secondary = api.get("/pulls")
    assert (secondary.status_code, "retry-after" in secondary.headers) == (429, True)
    github.rate_limit(seconds=0)
    assert api.get("/pulls").status_code == 200


def test_faults_before_and_after_the_effect(github, repo, api):
    seen = []
    github.before_request = github.after_request = lambda request: seen.append(len(repo.issues))
    github.fail("POST", "/issues$")
    github.fail("POST", "/issues$", after_effect=True, drop=True)
    assert api.post("/issues", json={"title": "T"}).status_code == 502
    with pytest.raises(httpx.RemoteProtocolError):
        api.post("/issues", json={"title": "T"})
    assert seen == [0, 0, 0, 1]
    github.down = True
    assert api.get("/issues").status_code == 503


def test_logs(repo, api, clock, tmp_path):
    (tmp_path / "log").write_text("FAILED")
    job = repo.run_job("test", tmp_path / "log")
    logs = f"/actions/jobs/{job.id}/logs"
    job.delay_log(1)
    assert "BlobNotFound" in api.get(logs, follow_redirects=True).text
    assert api.get(logs, follow_redirects=True).text == "FAILED"
    signed = api.get(logs).headers["location"]
    assert api.get(signed).status_code == 401
    clock.advance(minutes=2)
    with client() as anonymous:
        assert anonymous.get(signed).status_code == 403
    clock.advance(days=90)
    with installation_client(repo) as later:
        assert later.get(logs).status_code == 410


def test_a_rerun_waits_for_the_run_and_repeats_what_failed(repo, api):
    run = repo.start_run()
    run.add_job("gfx90a").finish("success")
    run.add_job("gfx942").finish("failure")
    rerun = f"/actions/runs/{run.id}/rerun-failed-jobs"
    assert api.post(rerun).json()["message"] == "This workflow is already running"
    run.finish()
    assert api.post(rerun).status_code == 201
    assert (run.attempt, [job.status for job in run.jobs]) == (2, ["completed", "queued"])
    run.jobs[1].finish("success")
    run.finish()
    assert (run.conclusion, api.post(rerun).status_code) == ("success", 403)


def test_runs_are_filtered_and_a_forks_run_names_no_pull_request(repo, api, clock):
    own = repo.open_pull({"x": "1"}).run_job("test").run
    clock.advance(minutes=5)
    forked = repo.open_pull({"x": "2"}, fork=True, branch="main").run_job("test", conclusion="success").run

    def runs(**query):
        return [
            (r["id"], len(r["pull_requests"])) for r in api.get("/actions/runs", params=query).json()["workflow_runs"]
        ]

    assert runs(branch="main") == runs(created=">2026-03-02T12:01:00Z") == [(forked.id, 0)]
    assert runs(status="failure", created="2026-03-01..2026-03-02") == [(own.id, 1)]
