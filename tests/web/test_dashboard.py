import csv
import io
import re
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from bot import exclusions
from bot.features.dashboard_data import inventory
from bot.jobs.runner import FailedJob
from bot.sandbox.sample import CMAKE, TESTS, gtest_log
from bot.store import Activity, Entry, Records
from bot.store.flakiness import Flakiness
from bot.web import dashboard
from bot.web.dashboard.sessions import SESSION


def root(project):
    return f"/repos/{project.repo.full_name}"


def entries(client, project, **query):
    project.stage.settle()
    return {one["test"]: one for one in client.get(f"{root(project)}/disabled.json", params=query).json()["entries"]}


def skipping(*tests):
    cases = "\n    ".join(f'skip_case("{test}")' for test in tests)
    return {"CMakeLists.txt": CMAKE.replace('skip_case("Legacy.Tiles")', cases)}


@pytest.fixture
def paths(stage):
    """Every route of a repository, whatever is added later."""
    prefix = "/repos/{owner}/{name}"
    found = [route.path.removeprefix(prefix) for route in dashboard.routes(stage.server.runtime) if "{" in route.path]
    assert len(found) >= 9
    return [f"{path}?name=Scan.Prefix" for path in found]


@pytest.fixture
def readings(monkeypatch):
    """The commits whose whole listing was made."""
    made, real = [], exclusions.list_exclusions

    def listing(tree, tests=(), *args, **kwargs):
        made.extend([] if tests else [tree.sha])
        return real(tree, tests, *args, **kwargs)

    monkeypatch.setattr(exclusions, "list_exclusions", listing)
    return made


def test_peoples_entries_the_bots_and_proposals(busy, visitor):
    found = entries(visitor("reader"), busy)
    theirs, ours, proposed = found["Legacy.Tiles"], found["Rope.Rotate"], found["Pool.Trim"]
    assert (theirs["by"], theirs["platforms"], theirs["next"]) == ("person", ["gfx90a"], "")
    assert (ours["by"], ours["state"], ours["reason"]) == ("bot", "off", "because it drifts <b>often</b>")
    assert ours["next"].startswith("will be tried again on 20") and "/issues/" in ours["tracker"]
    assert ours["url"] == f"{busy.repo.url}/blob/{busy.repo.head()}/CMakeLists.txt#L{ours['line']}"
    assert "Rope.Rotate" in busy.repo.read("CMakeLists.txt").splitlines()[ours["line"] - 1]
    assert (proposed["state"], proposed["next"], proposed["line"]) == ("proposed", "waits for a review", None)


@pytest.mark.parametrize(
    ("query", "tests"),
    [
        ({"q": "LEGACY cmakelists"}, {"Legacy.Tiles"}),
        ({"q": "drifts"}, {"Rope.Rotate"}),
        ({"on": "MI300"}, {"Rope.Rotate", "Pool.Trim"}),
        ({"on": "rocm", "show": "proposed"}, {"Pool.Trim"}),
        ({"on": "cuda"}, set()),
        ({"on": "all"}, set()),
        ({"show": "bot", "sort": "nonsense"}, {"Rope.Rotate"}),
    ],
)
def test_filters(busy, visitor, query, tests):
    assert set(entries(visitor("reader"), busy, **query)) == tests


def test_an_entry_keeps_its_first_date_and_each_day_its_count(installed, visitor):
    project, client = installed(), visitor()
    first = entries(client, project)["Legacy.Tiles"]
    project.stage.clock.advance(days=3)
    project.repo.commit(skipping("Sort.Radix", "Legacy.Tiles"))
    found = entries(client, project)
    assert found["Legacy.Tiles"]["line"] == first["line"] + 1
    assert found["Legacy.Tiles"]["since"] == first["since"] < found["Sort.Radix"]["since"]
    assert re.search(r"3 days</time>\s*<small>by maintainer in", client.get(root(project)).text)
    assert re.search("From 1 on [0-9-]+ to 2 on", client.get(f"{root(project)}/trend").text)
    assert "disabled tests: 2<" in client.get(f"{root(project)}/badge.svg").text


def test_which_branches_are_followed(installed, visitor):
    project, client = installed({".github/disablebot.yml": "release_branches: [release/*]"}), visitor()
    for branch in ("release/7.0", "topic"):
        project.repo.create_branch(branch)
        project.repo.commit(skipping("Sort.Radix"), branch)
    assert set(entries(client, project, branch="release/7.0")) == {"Sort.Radix"}
    assert set(entries(client, project)) == {"Legacy.Tiles"}
    assert client.get(root(project), params={"branch": "topic"}).status_code == 404

    project.say(project.pull(base="topic"), "/disable Pool.Trim on gfx942")
    assert set(entries(client, project, branch="topic")) == {"Sort.Radix", "Pool.Trim"}


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_deleted_branch_goes_at_once_or_within_the_hour(installed, visitor, is_heard):
    project, client = installed({".github/disablebot.yml": "release_branches: [release/*]"}), visitor()
    project.repo.create_branch("release/7.0")
    assert entries(client, project, branch="release/7.0")
    with project.github.holding_webhooks() as held:
        project.repo.delete_branch("release/7.0")
        if not is_heard:
            held.clear()
    project.stage.settle()
    if not is_heard:
        assert entries(client, project, branch="release/7.0")
        project.wait(hours=1)
    assert client.get(root(project), params={"branch": "release/7.0"}).status_code == 404


def test_a_branch_that_is_back_before_its_deletion_is_heard_keeps_its_dates(installed, visitor):
    project, client = installed({".github/disablebot.yml": "release_branches: [release/*]"}), visitor()
    project.repo.create_branch("release/7.0")
    project.stage.settle()
    before = project.stage.server.runtime.records(project.repo.id).get(inventory.Listing, "release/7.0").lines
    project.stage.clock.advance(days=1)
    with project.github.holding_webhooks():
        project.repo.delete_branch("release/7.0")
        project.repo.create_branch("release/7.0")
    assert entries(client, project, branch="release/7.0")
    assert project.stage.server.runtime.records(project.repo.id).get(inventory.Listing, "release/7.0").lines == before


def test_a_new_default_branch_is_shown_at_once(installed, visitor):
    project, client = installed(), visitor()
    project.repo.create_branch("develop")
    project.repo.commit(skipping("Sort.Radix"), "develop")
    project.stage.settle()
    project.repo.set_default_branch("develop")
    assert set(entries(client, project)) == {"Sort.Radix"}
    assert client.get(root(project), params={"branch": "main"}).status_code == 404


def test_an_unchanged_commit_is_not_read_again(installed, readings):
    project = installed()
    project.wait(hours=1)
    assert readings == [project.repo.head()]


def test_a_slow_branch_is_read_less_often(installed, visitor, readings, monkeypatch):
    monkeypatch.setattr(inventory, "QUICK_SECONDS", 0)
    monkeypatch.setattr(inventory, "PAUSE_FACTOR", 10**6)
    monkeypatch.setattr(inventory, "MAX_PAUSE", timedelta(seconds=5))
    project, client = installed(), visitor()
    with project.github.holding_webhooks():
        for test in ("Sort.Radix", "Pool.Trim", "Gemm.Tiled"):
            project.repo.commit(skipping(test))
    project.stage.settle(retries=True)
    assert set(entries(client, project)) == {"Gemm.Tiled"}
    assert len(readings) == 2


def test_paging(installed, visitor):
    project, client = installed(skipping(*(f"Many.Case{number:03}" for number in range(150)))), visitor()

    def shown(page):
        return re.findall(r">Many\.Case(\d+)<", client.get(root(project), params={"sort": "name", "page": page}).text)

    assert shown(1) + shown(2) == [f"{number:03}" for number in range(150)]
    assert shown(99) == shown(2) and shown("-1") == shown("²") == shown("9" * 5000) == shown(1)


def test_csv_holds_no_formula(installed, visitor):
    files = {"CMakeLists.txt": CMAKE.replace('"Legacy.Tiles")', '"Legacy.Tiles") # @SUM(1,2) "größer"')}
    project = installed(files)
    [row] = csv.DictReader(io.StringIO(visitor().get(f"{root(project)}/disabled.csv").content.decode("utf-8-sig")))
    assert (row["test"], row["reason"]) == ("Legacy.Tiles", '\'@SUM(1,2) "größer"')


def test_stray_bytes_in_a_file(installed, visitor):
    project = installed({"CMakeLists.txt": CMAKE.encode().replace(b'Tiles")', b'Tiles") # gr\xf6sser')})
    assert entries(visitor(), project)["Legacy.Tiles"]["reason"].endswith("sser")


def test_only_trusted_runs_make_a_flake(installed, visitor):
    project = installed({".github/disablebot.yml": "automatic: {enabled: false, mass_failure: 3}"})
    for failed in (["Scan.Prefix"], [], ["Scan.Prefix"], TESTS, [], ["Sort.Radix"]):
        project.land(gfx942=gtest_log(*failed))
    from_fork, at_fault = project.pull(by="outsider", fork=True), project.failing_pull("Pool.Trim")
    for failed in (["Gemm.Tiled", "Scan.Prefix"], []):
        project.ci(from_fork, gfx942=gtest_log(*failed))
    at_fault.push({"kernel.hip": "// fixed\n"})
    project.ci(at_fault, gfx942=gtest_log())

    since = project.stage.clock() - timedelta(days=1)
    ranking = Flakiness(project.stage.server.runtime.database, project.repo.id, since, 3).ranking(10)
    assert [(one.test, one.flips, one.failures) for one in ranking] == [("Scan.Prefix", 2, 2), ("Sort.Radix", 0, 1)]
    client = visitor()
    assert re.findall(r'class="name"[^>]*>([^<]*)', client.get(f"{root(project)}/flaky").text) == [
        one.test for one in ranking
    ]
    shown = re.findall(r"<small>failed (\d+) of (\d+)", client.get(f"{root(project)}/test?name=Scan.Prefix").text)
    assert shown == [("2", "6"), ("0", "1")] and ranking[0].runs == 7  # on gfx942 and gfx90a


def test_activity_and_failed_jobs(installed, visitor, stage):
    project, database, now = installed(), stage.server.runtime.database, stage.clock()
    text = "`Rope` <b>x</b> [a](javascript:alert(1)) ![i](http://127.0.0.1/i.png)"
    Activity(database, project.repo.id).add(Entry(now, "declined", text, "javascript:alert(1)"))
    jobs = {"ours": project.repo.id, "another-repositorys": project.repo.id + 1}
    for key, repo_id in jobs.items():
        Records(database).put(FailedJob(key=key, job={"kind": "pushed"}, repo_id=repo_id, cause="a <fault>", at=now))
    main = visitor().get(f"{root(project)}/activity").text.partition("<main")[2]
    for key in jobs:
        Records(database).delete(FailedJob, key)
    assert "<code>Rope</code> &lt;b&gt;x" in main and "a &lt;fault&gt;" in main and ">ours<" in main
    assert not re.search('href="javascript|<img|another-repositorys', main)


def test_an_empty_repository_has_every_page(installed, visitor, paths):
    project, client = installed({"CMakeLists.txt": ""}), visitor()
    assert {client.get(root(project) + path).status_code for path in paths} == {200}
    assert "No test is disabled" in client.get(root(project)).text


@pytest.mark.parametrize("field", ["q", "on", "name", "branch", "days", "page", "outcome"])
def test_odd_queries(busy, visitor, paths, field):
    client = visitor("reader")
    for path in paths:
        for value in ("%00", "%ff", "%2B", "0", "x" * 3000):
            assert client.get(f"{root(busy)}{path}&{field}={value}").status_code in (200, 404)


@pytest.mark.parametrize(("login", "down"), [(None, False), ("stranger", False), ("stranger", True)])
def test_a_private_repository_looks_like_none(busy, visitor, paths, login, down):
    client, owner = visitor(login), busy.repo.owner
    busy.github.down = down

    def answer(name, path):
        response = client.get(f"/repos/{owner}/{name}{path}")
        return response.status_code, {**response.headers, "date": ""}, response.text.replace(name, "NAME")

    for path in paths:
        assert answer("widgets", path) == answer("nothing", path)
        assert answer("widgets", path)[0] == (503 if down else 404)
    assert busy.repo.full_name not in client.get("/").text


def test_a_reader_sees_it_and_no_cache_keeps_it(busy, visitor, paths):
    client = visitor("reader")
    assert busy.repo.full_name in client.get("/").text
    for response in (client.get(root(busy).upper().replace("/REPOS", "/repos") + path) for path in paths):
        assert (response.status_code, response.headers["cache-control"]) == (200, "private, no-store")
        assert response.headers["content-security-policy"].startswith("default-src 'none'")


@pytest.mark.parametrize("loss", ["access", "token", "time", "uninstall"])
def test_access_ends(installed, visitor, stage, loss):
    project = installed(private=True)
    client = visitor("maintainer")
    assert client.get(root(project)).status_code == 200
    {
        "access": lambda: project.repo.grant("maintainer", "none"),
        "token": stage.github.expire_tokens,
        "time": lambda: stage.clock.advance(hours=8),
        "uninstall": project.repo.uninstall,
    }[loss]()
    stage.settle()
    stage.clock.advance(minutes=5)
    assert client.get(root(project)).status_code == 404
    assert project.repo.full_name not in client.get("/").text


def test_the_cookie_hides_the_token_and_cannot_be_changed(busy, visitor):
    client = visitor("reader")
    cookie, token = client.cookies[SESSION], [one for one in busy.github.tokens if one.startswith("ghu_")][-1]
    assert token not in cookie
    for changed in (cookie[:40] + cookie[41:], cookie[:40] + cookie[40:].swapcase(), "é".encode().decode("latin-1")):
        headers = {"Cookie": f"{SESSION}={changed}".encode("latin-1")}
        assert visitor().get(root(busy), headers=headers).status_code == 404


def test_sign_in_must_end_in_the_browser_where_it_began(visitor):
    one, other = visitor(), visitor()
    back = one.get(one.get("/sign-in").headers["location"]).headers["location"]
    assert other.get(back).status_code == 400
    other.get("/sign-in")
    assert other.get(back).status_code == 400 and SESSION not in other.cookies
    assert one.get(back).status_code == 303 and SESSION in one.cookies


@pytest.mark.parametrize("then", ["//127.0.0.1:1/", "http://127.0.0.1:1/", "/\\127.0.0.1", "/repos/a\r\nb"])
def test_sign_in_leads_to_no_other_site(visitor, then):
    client = visitor()
    back = client.get(client.get("/sign-in", params={"next": then}).headers["location"]).headers["location"]
    assert client.get(back).headers["location"] == "/"


def test_sign_in_declined_or_with_a_bad_code(visitor, stage):
    client, stage.github.browser_user = visitor(), None
    assert client.get("/sign-in", follow_redirects=True).status_code == 403
    state = parse_qs(urlsplit(client.get("/sign-in").headers["location"]).query)["state"][0]
    assert "bad_verification_code" in client.get("/sign-in/done", params={"state": state, "code": "x"}).text
    assert SESSION not in client.cookies


def test_behind_a_proxy_sign_in_uses_the_public_address(visitor, stage, monkeypatch):
    monkeypatch.setattr(stage.server.runtime.settings, "public_url", "https://localhost")
    moved = httpx.URL(visitor().get("/sign-in").headers["location"])
    assert (moved.scheme, moved.host) == ("https", "localhost")
    response = visitor().get(moved.raw_path.decode())  # as a proxy that rewrites Host would pass it on
    assert httpx.URL(response.headers["location"]).params["redirect_uri"] == "https://localhost/sign-in/done"
    assert "Secure" in response.headers["set-cookie"]
