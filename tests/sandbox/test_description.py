"""Every route and every webhook, held against GitHub's own description."""

import json
from dataclasses import replace

import httpx
import pytest

from bot.sandbox.github.accounts import EVENTS
from bot.sandbox.github.api import ROUTES
from bot.sandbox.github.job_tokens import mint_job_token
from tests.sandbox.clients import client
from tests.sandbox.openapi import violations, webhook_violations


def ok(response):
    assert response.status_code < 400, f"{response.request.url}: {response.text}"
    return response.json() if "json" in response.headers["content-type"] else None


def use_git_data(repo, api):
    head = repo.head()
    blob = ok(api.post("/git/blobs", json={"content": "bmV3Cg==", "encoding": "base64"}))["sha"]
    entries = [{"path": "new", "mode": "100644", "type": "blob", "sha": blob}]
    entries.append({"path": "link", "mode": "120000", "type": "blob", "content": "nowhere"})
    tree = ok(api.post("/git/trees", json={"base_tree": head, "tree": entries}))["sha"]
    commit = ok(api.post("/git/commits", json={"message": "Add", "tree": tree, "parents": [head]}))["sha"]
    for name in ("bot/x", "spare"):
        ok(api.post("/git/refs", json={"ref": f"refs/heads/{name}", "sha": head}))
    ok(api.patch("/git/refs/heads/bot/x", json={"sha": commit}))
    ok(api.delete("/git/refs/heads/spare"))
    for path in f"git/commits/{commit} git/ref/heads/bot/x compare/main...bot/x collaborators/x/permission".split():
        ok(api.get(path))
    assert ok(api.get("commits"))
    ruleset = repo.add_ruleset("required_signatures", include=["release/*"])
    assert ok(api.get("rules/branches/release/1")) and ok(api.get(f"rulesets/{ruleset.id}"))


def converse(github, repo, api):
    created = ok(api.post("/pulls", json={"title": "T", "head": "bot/x", "base": "main", "draft": True}))
    pull = repo.pulls[0]
    ok(api.post("/issues", json={"title": "Flaky", "body": "Rnn.Backward"}))
    for change in ({"state": "closed"}, {"state": "open", "body": "Rnn.Backward again"}):
        ok(api.patch("/issues/2", json=change))
    ok(api.patch("/pulls/1", json={"body": "Why"}))
    ok(api.post("/pulls/1/requested_reviewers", json={"reviewers": ["maintainer"]}))
    ok(api.post("/issues/1/labels", json={"labels": ["a/b", "c"]}))
    pull.remove_label("a/b")
    said, remark = ok(api.post("/issues/1/comments", json={"body": "Hi"}))["id"], pull.review_comment("Hm").id
    ok(api.post(f"/pulls/1/comments/{remark}/replies", json={"body": "Yes"}))
    ok(api.patch(f"/issues/comments/{said}", json={"body": "Edited"}))
    for comment in (f"/issues/comments/{said}", f"/pulls/comments/{remark}"):
        ok(api.post(f"{comment}/reactions", json={"content": "eyes"}))
    ready = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { id } } }"
    ok(api.post(f"{github.url}/api/graphql", json={"query": ready, "variables": {"id": created["node_id"]}}))
    to_draft = ready.replace("markPullRequestReadyForReview", "convertPullRequestToDraft")
    ok(api.post(f"{github.url}/api/graphql", json={"query": to_draft, "variables": {"id": created["node_id"]}}))
    assert pull.draft
    pull.mark_ready()
    pull.push({"more": "x"})
    pull.close()
    pull.reopen()
    for path in ("pulls?head=acme:bot/x", "pulls/1", "pulls/1/commits", "pulls/1/comments", "issues"):
        assert ok(api.get(path))
    for path in ("1", "1/events", "1/comments?since=2020-01-01T00:00:00Z"):
        assert ok(api.get(f"issues/{path}"))
    assert ok(api.get(f"{github.api_url}/search/issues", params={"q": 'repo:acme/widgets "Rnn.Backward"'}))["items"]
    pull.run_job("build", conclusion="success")
    assert ok(api.get(f"commits/{pull.merge()}/pulls"))


def run_ci(repo, api):
    job = repo.open_pull({"f": "x"}, fork=True).run_job("test", "log", artifacts={"report": {"r.xml": "<a/>"}})
    run, sha = job.run, job.head_sha
    ok(api.post(f"/actions/runs/{run.id}/rerun-failed-jobs"))
    run.jobs[0].finish("failure")
    run.finish()
    ok(api.post(f"/actions/jobs/{run.jobs[0].id}/rerun"))
    check = repo.add_check_run(sha, "lint", "failure", "T", "S", "text", [{"path": "f", "message": "bad"}])
    repo.set_status(sha, "jenkins", "failure", "http://127.0.0.1/job/x/1/")
    for path in ("", "/attempts/1/jobs", "/artifacts"):
        ok(api.get(f"actions/runs/{run.id}{path}"))
    for path in ("runs", f"jobs/{job.id}", f"jobs/{job.id}/logs", f"artifacts/{run.artifacts[0].id}/zip"):
        ok(api.get(f"actions/{path}"))
    for path in ("check-runs", "status"):
        ok(api.get(f"commits/{sha}/{path}"))
    for path in (job.id, f"{check.id}/annotations"):
        ok(api.get(f"check-runs/{path}"))


def keep_house(repo, app, api):
    assert ok(app.get(f"/repos/{repo.full_name}/installation"))["id"] == repo.installation.id
    pull, run = repo.open_pull({"g": "x"}), repo.start_run()
    assert ok(api.put(f"pulls/{pull.number}/merge", json={"sha": pull.head_sha}))["sha"] == repo.head()
    report = {"name": "report", "head_sha": run.head_sha, "conclusion": "success"}
    with client(repo.api_url, mint_job_token(run, {"checks": "write"})) as step:
        assert ok(step.post("/check-runs", json=report))["app"]["slug"] == "github-actions"
    assert api.delete(f"actions/runs/{run.id}").status_code == 403
    ok(api.post(f"actions/runs/{run.id}/cancel"))
    assert api.delete(f"actions/runs/{run.id}").status_code == 204


def administer(github, repo, app, api):
    github.flush()
    for path in ("", "/installations", "/hook/deliveries", f"/hook/deliveries/{github.deliveries[0].id}"):
        ok(app.get(f"/app{path}"))
    for path in ("installation/repositories", f"repositories/{repo.id}"):
        ok(api.get(f"{github.api_url}/{path}"))
    other = github.create_repo("acme/other", installed=False)
    for step in (other.install, other.suspend, other.unsuspend, lambda: other.rename("next")):
        step()
    other.create_branch("develop")
    other.set_default_branch("develop")
    other.transfer("globex")
    other.uninstall()


def set_up_and_sign_in(github):
    manifest = {"url": "http://127.0.0.1/", "redirect_url": "http://127.0.0.1/done"}
    with client(github.url) as browser:
        back = browser.post("/settings/apps/new", data={"manifest": json.dumps(manifest)}).headers["location"]
        made = ok(browser.post(f"/api/v3/app-manifests/{httpx.URL(back).params['code']}/conversions"))
        asked = {"client_id": made["client_id"], "redirect_uri": "http://127.0.0.1/in"}
        code = httpx.URL(browser.get("/login/oauth/authorize", params=asked).headers["location"]).params["code"]
        form = asked | {"client_secret": made["client_secret"], "code": code}
        token = ok(browser.post("/login/oauth/access_token", data=form, headers={"Accept": "application/json"}))
    with client(github.api_url, token["access_token"]) as user:
        assert ok(user.get("/user"))["login"] == "maintainer"
        url, body = f"/applications/{made['client_id']}/token", {"access_token": token["access_token"]}
        assert user.request("DELETE", url, json=body, auth=(made["client_id"], "wrong")).status_code == 404
        assert user.request("DELETE", url, json=body, auth=(made["client_id"], made["client_secret"])).is_success
        assert user.get("/user").status_code == 401


def test_every_route_and_webhook_agrees_with_the_description(github, repo, app, api):
    use_git_data(repo, api)
    converse(github, repo, api)
    run_ci(repo, api)
    keep_house(repo, app, api)
    administer(github, repo, app, api)
    set_up_and_sign_in(github)
    github.flush()

    asked = {(r.method, r.path.replace(f"/repositories/{repo.id}", "/repos/acme/widgets")) for r in github.requests}
    unused = [r.template for r in ROUTES if not any(m == r.method and r.pattern.fullmatch(p) for m, p in asked)]
    assert unused == []
    assert {each.event for each in github.deliveries} == {*EVENTS, "installation", "installation_repositories", "ping"}
    assert violations(github.requests) + webhook_violations(github.deliveries) == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"path": "/repos/acme/widgets/isues"}, "no such operation"),
        ({"query": {"colour": "red"}}, "unknown parameter colour"),
        ({"method": "GET", "body": None, "query": {"state": "ajar"}}, "'ajar' is not one of"),
        ({"body": {"body": "x"}}, "'title' is a required property"),
        ({"body": {"title": "x", "lables": []}}, "unknown field lables"),
        ({"status": 200}, "status 200 is not described"),
        ({"response": {"id": 1}}, "'number' is a required property"),
    ],
)
def test_a_wrong_request_or_answer_is_noticed(github, api, change, complaint):
    api.post("/issues", json={"title": "T"})
    assert violations(github.requests) == []
    assert any(complaint in line for line in violations([replace(github.requests[-1], **change)]))


def test_a_wrong_webhook_is_noticed(github, repo):
    repo.open_issue("T")
    github.flush()
    github.deliveries[0].payload["issue"]["number"] = None
    assert webhook_violations(github.deliveries) == ["issues-opened: $.issue.number: None is not of type 'integer'"]
