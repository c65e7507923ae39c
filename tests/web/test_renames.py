import pytest


def renamed(project, name="gadgets"):
    """The repository's address before it got this name."""
    old = f"/repos/{project.repo.full_name}"
    project.repo.rename(name)
    project.stage.settle()
    return old


@pytest.mark.parametrize("page", ["", "/badge.svg?on=MI250", "/test?name=A.B%2F0%26x&days=7"])
def test_an_old_address_leads_to_the_same_page(installed, visitor, page):
    project, client = installed(), visitor()
    old, _ = renamed(project, "gizmos"), renamed(project)
    answer = client.get(old.replace("widgets", "Widgets") + page, follow_redirects=True)
    assert (answer.status_code, answer.url.raw_path.decode()) == (200, f"/repos/{project.repo.full_name}{page}")


def test_only_a_reader_learns_a_private_repositorys_new_name(installed, visitor):
    project = installed(private=True)
    project.repo.grant("reader", "read")
    old = renamed(project)
    for stranger in (visitor(), visitor("stranger")):
        answer = stranger.get(old)
        assert answer.status_code == 404 and "gadgets" not in answer.text
    assert visitor("reader").get(old).headers["location"] == f"/repos/{project.repo.full_name}"


@pytest.mark.parametrize("private", [False, True])
def test_a_repository_that_takes_the_old_name_has_it_for_those_who_may_see_it(installed, visitor, stage, private):
    project = installed()
    old = renamed(project)
    newcomer = stage.github.create_repo(old.removeprefix("/repos/"), {"README": ""}, installed=False, private=private)
    newcomer.install()
    stage.settle()
    assert visitor("maintainer").get(old).status_code == 200
    assert visitor().get(old).status_code == (302 if private else 200)


def test_a_name_that_is_taken_back_does_not_redirect(installed, visitor):
    project = installed()
    old, _ = renamed(project), renamed(project, "widgets")
    assert visitor().get(old).status_code == 200
