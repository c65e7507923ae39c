from bot.sandbox.jenkins import Jenkins
from tests.sandbox.clients import client


def test_a_log_needs_the_credentials_and_may_be_behind_a_redirect():
    with Jenkins(("bot", "secret")) as jenkins, client() as http:
        old, new = jenkins.add_build("miopen/PR-1", "old"), jenkins.add_build("miopen/PR-1", "FAILED")
        assert new.url == f"{jenkins.url}/job/miopen/job/PR-1/2/"
        jenkins.redirect(log := f"{old.url}consoleText", f"{new.url}consoleText")
        http.get(log)
        http.get(log, auth=("bot", "wrong"))
        assert http.get(log, auth=("bot", "secret"), follow_redirects=True).text == "FAILED"
        assert [request.status for request in jenkins.requests] == [403, 401, 302, 200]


def test_a_restart_needs_a_crumb():
    with Jenkins() as jenkins, client(jenkins.url) as http:
        build = jenkins.add_build("miopen")
        assert http.post(f"{build.url}replay/rebuild").status_code == 403
        crumb = http.get("/crumbIssuer/api/json").json()
        http.post(f"{build.url}replay/rebuild", headers={crumb["crumbRequestField"]: crumb["crumb"]})
        assert [(each.restart_of, each.result) for each in jenkins.builds[1:]] == [(build, None)]
