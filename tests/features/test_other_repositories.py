"""CI fails in one repository, and the edit belongs in another."""

import pytest

from bot.sandbox.github import Gitlink
from bot.sandbox.sample import FILES, gtest_log

NO_FILES = dict.fromkeys(FILES)
WITHOUT = gtest_log(without=["Rope.Rotate"])


@pytest.fixture
def pair(project):
    """A superproject that runs CI, and the library that it pins, whose `develop` branch takes PRs."""

    def make(rock=None, library=None):
        made = project(name="library", **library or {})
        made.repo.create_branch("develop")
        modules = '[submodule "library"]\n\tpath = libs/library\n\turl = ../library.git\n\tbranch = develop\n'
        files = NO_FILES | {".gitmodules": modules, "libs/library": Gitlink(made.repo.head())}
        return project(files, name="rock", **rock or {}), made

    return make


def bump(rock, library, **options):
    library.repo.commit({"NEWS": f"{len(rock.repo.pulls)}\n"}, "develop")
    return rock.repo.open_pull({"libs/library": Gitlink(library.repo.head("develop"))}, "Bump library", **options)


def failing_bump(rock, library):
    rock.ci(pull := bump(rock, library), gfx942=gtest_log("Rope.Rotate"), gfx90a=gtest_log())
    return pull


def merged(rock, library):
    rock.say(failing_bump(rock, library), "/disable gfx942")
    library.opened[0].merge()
    rock.stage.settle()
    return library.opened[0]


@pytest.mark.slow
def test_from_a_failing_bump_to_proof_at_the_next(pair):
    rock, library = pair()
    first = failing_bump(rock, library)
    reply = rock.say(first, "/disable gfx942")

    [pull], [issue] = library.opened, rock.repo.issues
    assert not rock.opened and not library.repo.issues
    assert pull.base == "develop" and '+    skip_case("Rope.Rotate")' in pull.patch() and issue.url in pull.patch()
    assert pull.url in reply and "next submodule bump" in reply
    assert rock.repo.runs[0].jobs[0].url in pull.body and first.url in pull.body

    library.ci(pull, gfx942=gtest_log(tests=["Other.Case"]))
    assert "No job of this PR is known to run the test" in pull.body
    pull.merge()
    rock.ci(other := rock.pull(), gfx942=gtest_log("Rope.Rotate"))
    for text in (rock.summary(other).body, rock.say(other, "/status Rope.Rotate"), issue.body):
        assert pull.url in text and "next submodule bump" in text
    assert "next submodule bump" in library.say(library.pull(base="develop"), "/status Rope.Rotate")
    assert "already" in (again := rock.say(other, "/disable gfx942")) and "next submodule bump" in again
    rock.land(gfx942=gtest_log("Rope.Rotate"))
    assert not issue.comments and "has run with this edit" not in pull.body

    run = rock.ci(bump(rock, library), gfx942=WITHOUT, gfx90a=gtest_log())
    assert "has run with this edit" in pull.body and "✅" in pull.body and run.jobs[0].url in pull.body
    assert "shows that it works" in issue.body and "next submodule bump" not in issue.body


@pytest.mark.slow
def test_an_edit_that_does_not_work_after_the_bump_is_reported(pair):
    rock, library = pair()
    pull = merged(rock, library)
    bump(rock, library).merge()
    rock.land(gfx942=gtest_log("Rope.Rotate"))
    assert "❌" in pull.body and "still ran and failed" in rock.repo.issues[0].comments[-1].body


@pytest.mark.slow
def test_its_pull_is_amended_and_is_not_opened_twice(pair):
    rock, library = pair()
    rock.say(thread := failing_bump(rock, library), "/disable gfx942")
    assert "already does that" in rock.say(thread, "/disable gfx942")
    [pull] = library.opened
    library.say(pull, "/disable Pool.Trim")
    assert "Pool.Trim" in pull.patch() and "Pool.Trim" in rock.repo.issues[0].body
    assert "belongs in the submodule" in rock.say(thread, "/disable gfx950 Sort.Radix --here")


def test_no_bump_is_promised_that_would_not_bring_the_edit(pair):
    rock, library = pair()
    library.repo.create_branch("release/1")
    thread = failing_bump(rock, library)
    said = rock.say(thread, "/disable gfx942 --base release/1") + rock.say(thread, "/disable gfx90a Legacy.Tiles")
    assert "next submodule bump" not in said + library.opened[0].body and "follows another branch" in said


def test_each_test_goes_where_it_lives(pair):
    rock, library = pair()
    rock.repo.commit({"test_own.py": "def test_own():\n    pass\n"})
    rock.say(rock.pull(), "/disable all Rope.Rotate test_own.py::test_own")
    assert "test_own" in rock.opened[0].patch() and "Rope.Rotate" in library.opened[0].title
    assert "Rope.Rotate" not in rock.opened[0].body and "test_own" not in library.opened[0].body


class TestReenabling:
    @pytest.mark.slow
    def test_the_trial_runs_in_the_superproject(self, pair):
        rock, library = pair(library={"config": "reenable: {max_runs: 2}"})
        merged(rock, library)
        library.wait(days=31)
        trial, [carrier] = library.opened[1], rock.opened
        assert trial.head_sha in carrier.patch() and carrier.url in trial.body

        rock.finish_rerun(rock.ci(carrier, gfx942=gtest_log()), gtest_log())
        assert (trial.draft, trial.state, carrier.state) == (False, "open", "closed")
        trial.merge()
        rock.stage.settle()
        assert rock.repo.issues[0].state == "closed"

    @pytest.mark.slow
    def test_a_failure_there_ends_both(self, pair):
        rock, library = pair()
        merged(rock, library)
        library.wait(days=31)
        rock.ci(carrier := rock.opened[0], gfx942=gtest_log("Rope.Rotate"))
        assert (library.opened[1].state, carrier.state) == ("closed", "closed") and not rock.summary(carrier)

    @pytest.mark.slow
    def test_the_librarys_own_ci_is_used_where_it_runs_the_test(self, pair):
        rock, library = pair()
        library.ci(library.pull(), gfx942=gtest_log("Rope.Rotate"))
        merged(rock, library)
        library.wait(days=31)
        assert len(library.opened) == 2 and not rock.opened

    @pytest.mark.slow
    def test_the_tracker_takes_commands_for_the_other_repository(self, pair):
        rock, library = pair()
        merged(rock, library)
        [issue] = rock.repo.issues
        rock.repo.grant("gardener", "write")
        assert "no write access" in rock.say(issue, "/keep", by="gardener")
        assert "stays disabled" in rock.say(issue, "/keep") and "pinned" in issue.body
        rock.say(issue, "/enable")
        assert '-    skip_case("Rope.Rotate")' in library.opened[1].patch()

    @pytest.mark.slow
    def test_an_uninstalled_sender_is_cut_off(self, pair):
        rock, library = pair()
        pull = merged(rock, library)
        rock.repo.uninstall()
        library.repo.commit({"NEWS": "more\n"}, "develop")
        library.wait(days=31)
        assert "by this repository's CI alone" in pull.comments[-1].body and len(library.opened) == 2


LIST = {"ci.sh": "./t --gtest_filter=-$(paste -sd: skip.txt)\n", "skip.txt": "Legacy.Tiles\n"}


class TestNamedRepositories:
    def test_by_option(self, project):
        upstream, fork = project(name="upstream"), project(name="fork")
        fork.repo.create_branch("rocm")
        upstream.say(upstream.failing_pull(), f"/disable gfx942 --repo {fork.repo.full_name} --base rocm")
        assert fork.opened[0].base == "rocm" and not upstream.opened

    def test_by_rule_and_no_ci_can_try_it(self, project):
        lists = project(NO_FILES, name="lists")
        lists.repo.create_branch("infra")
        lists.repo.commit(LIST, "infra")
        rule = f"{{platforms: rocm, repo: {lists.repo.full_name}, base: infra, file: skip.txt}}"
        upstream = project(config=f"rules: [{rule}]", name="upstream")
        upstream.say(upstream.failing_pull(), "/disable gfx942")
        [pull] = lists.opened
        assert pull.base == "infra" and "+Rope.Rotate" in pull.patch()

        pull.merge()
        upstream.land(hours=25, gfx942=WITHOUT)
        assert "has run with this edit" in pull.body and "✅" in pull.body
        lists.wait(days=31)
        assert "before the merge" in lists.opened[1].body and "More runs follow" not in lists.opened[1].body
        lists.opened[1].close()
        assert "I opened" in upstream.say(upstream.pull(), "/enable Rope.Rotate") and lists.opened[2].base == "infra"

    def test_by_the_link_to_a_job(self, pair):
        rock, library = pair()
        failing_bump(rock, library)
        issue = library.repo.open_issue("Red in the superproject")
        library.say(issue, f"/disable {rock.repo.runs[0].jobs[0].url}")
        [pull] = library.opened
        assert pull.base == "develop" and "Rope.Rotate" in pull.patch() and "submodule bump" in pull.body

    def test_a_forks_job_in_another_repository_is_not_trusted(self, pair):
        rock, library = pair()
        rock.failing_pull(fork=True)
        assert "a fork's code" in library.say(library.pull(), f"/disable {rock.repo.runs[0].jobs[0].url}")


def nothing_reached(project):
    return not project.opened and not project.repo.issues


class TestRefusals:
    def test_the_app_is_not_installed(self, pair):
        rock, library = pair(library={"installed": False})
        reply = rock.say(failing_bump(rock, library), "/disable gfx942")
        assert f"not installed on `{library.repo.full_name}`" in reply
        assert nothing_reached(library) and nothing_reached(rock)

    def test_the_asker_cannot_write_there(self, pair):
        rock, library = pair()
        rock.repo.grant("gardener", "write")
        assert "`gardener` has no write access" in rock.say(failing_bump(rock, library), "/disable gfx942", "gardener")
        assert nothing_reached(library) and nothing_reached(rock)

    @pytest.mark.parametrize(
        ("config", "answer"),
        [("enabled: false", "`enabled: false`"), ("rules: 3", "library`: "), ("dry_run: true", "dry run")],
    )
    def test_its_config_holds(self, pair, config, answer):
        rock, library = pair(library={"config": config})
        assert answer in rock.say(failing_bump(rock, library), "/disable gfx942")
        assert not library.opened and nothing_reached(rock)

    def test_a_private_log_needs_its_own_configs_consent(self, pair):
        rock, library = pair(rock={"private": True})
        pull = failing_bump(rock, library)
        assert "share_with" in rock.say(pull, "/disable gfx942")
        reply = library.say(library.pull(), f"/disable {rock.repo.runs[0].jobs[0].url}")
        assert "Rope" not in reply and "gfx942" not in reply and nothing_reached(library)

        rock.repo.commit({".github/disablebot.yml": "other_repositories: {share_with: '*/library'}"})
        assert "I opened" in rock.say(pull, "/disable gfx942")

    def test_a_repository_that_turns_private_sends_no_more(self, pair):
        rock, library = pair()
        rock.say(failing_bump(rock, library), "/disable gfx942")
        rock.repo.private = True
        run = rock.land(gfx942=gtest_log("Rope.Rotate"))
        library.wait(hours=1)
        assert run.jobs[0].url not in library.opened[0].body

    def test_two_private_repositories_of_one_owner_need_no_config(self, pair):
        rock, library = pair({"private": True}, {"private": True})
        assert "I opened" in rock.say(failing_bump(rock, library), "/disable gfx942")
        library.repo.grant("outsider", "write")
        assert "cannot read" in library.say(library.opened[0], "/disable Pool.Trim", "outsider")

    def test_an_unreadable_repository_looks_like_a_missing_one(self, project):
        public, secret = project(name="public"), project(name="secret", private=True)
        project(name="bare", private=True, installed=False)
        public.repo.grant("gardener", "write")
        pull, answers = public.failing_pull(), set()
        for name in ("secret", "bare", "missing"):
            reply = public.say(pull, f"/disable gfx942 --repo {secret.repo.owner}/{name}", "gardener")
            answers.add(reply.partition("<!--")[0].replace(name, "NAME"))
        assert len(answers) == 1 and nothing_reached(secret)

    def test_a_private_pull_is_not_shown_in_public(self, pair):
        rock, library = pair(library={"private": True})
        thread = failing_bump(rock, library)
        said = [rock.say(thread, "/disable gfx942"), rock.say(thread, "/disable gfx942 in nowhere.txt Pool.Trim")]
        rock.ci(thread, gfx942=gtest_log("Rope.Rotate"))
        said += [rock.say(thread, "/status"), rock.say(thread, "/status Rope.Rotate"), rock.summary(thread).body]
        assert len(library.opened) == len(library.repo.issues) == 1 and not rock.repo.issues
        assert not any(word in text for text in said for word in (library.repo.full_name, "CMakeLists", "develop"))


class TestAutomaticPulls:
    def test_need_the_receivers_consent(self, pair):
        rock, library = pair()
        rock.flake("Rope.Rotate")
        assert "accept_from" in rock.repo.issues[0].body and nothing_reached(library)

    @pytest.mark.slow
    def test_open_once_where_it_is_given(self, pair):
        rock, library = pair(library={"config": "other_repositories: {accept_from: '*/rock'}"})
        rock.flake("Rope.Rotate", pattern="F.F.FF")
        rock.wait(hours=1)
        [pull], [issue] = library.opened, rock.repo.issues
        assert pull.base == "develop" and pull.url in issue.body and rock.repo.runs[-1].jobs[0].url in pull.body

    def test_never_carry_a_private_log_out(self, pair):
        rock, library = pair({"private": True}, {"config": "other_repositories: {accept_from: '*'}"})
        rock.flake("Rope.Rotate")
        assert "share_with" in rock.repo.issues[0].body and nothing_reached(library)
