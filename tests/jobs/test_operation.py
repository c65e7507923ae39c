import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from prometheus_client.parser import text_string_to_metric_families

from bot.git import cache
from bot.git.clone import LAST_USE
from tests.postgres import postgres
from tests.processes import Serve, answers, eventually, get, serve


def metrics(server):
    families = text_string_to_metric_families(get(f"{server.url}/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_a_command_given_while_the_server_was_stopped_is_carried_out(github, pull, tmp_path):
    with serve(github, tmp_path) as server:
        pull.comment("/help")
        eventually(lambda: answers(pull))
        server.kill()
        pull.comment("/disable gfx942 Rope.Rotate")
        github.flush()
        server.start()
        eventually(lambda: len(answers(pull)) == 2)
        eventually(lambda: ("disablebot_task_last_success_timestamp_seconds", "upkeep") in metrics(server))
        seen = metrics(server)
    assert pull.repo.pulls[1].url in answers(pull)[1]
    assert seen["disablebot_jobs_total", "commented", "done"] in (1, 2)  # the kill may have cut `/help` short
    assert 0 < seen["disablebot_api_budget_left", str(pull.repo.installation.id)] < 5000


def test_polling_needs_no_webhook(github, pull, tmp_path):
    with Serve(github, tmp_path / "server", "--poll") as server:
        eventually(lambda: ("disablebot_task_last_success_timestamp_seconds", "deliveries") in metrics(server))
        pull.comment("/help")
        eventually(lambda: answers(pull))
        assert server.run("doctor", "--poll").returncode == 0
        assert "serve --poll" in server.run("doctor").stdout
        assert "several need Postgres" in Serve(github, tmp_path / "server").run("serve").stderr


def test_a_dead_workers_job_is_taken_over_and_a_database_restart_is_outlived(github, pull, tmp_path):
    with postgres() as database, ExitStack() as running:
        settings = {"database_url": database.url, "worker_timeout_seconds": 3}
        web = serve(github, tmp_path, "--role", "web", **settings)
        workers = [Serve(github, tmp_path / name, "--role", "worker", **settings) for name in ("one", "two")]
        with ThreadPoolExecutor() as pool:  # all three migrate at once
            list(pool.map(running.enter_context, [web, *workers]))

        def kill_whoever_made_the_branch(request):
            if request.path.endswith("/git/refs"):
                github.after_request = None
                next(worker for worker in workers if worker.log.count('"job": "commented"') == 1).kill()

        github.after_request = kill_whoever_made_the_branch
        pull.comment("/disable gfx942 Rope.Rotate")
        [answer] = eventually(lambda: answers(pull))
        [opened] = pull.repo.pulls[1:]
        assert opened.url in answer and sum(worker.process.poll() is None for worker in workers) == 1

        database.stop()
        assert get(f"{web.url}/readyz").status_code == 503 and metrics(web)["disablebot_database_up",] == 0
        database.start()
        eventually(lambda: get(f"{web.url}/readyz").is_success)
        pull.comment("/help")
        eventually(lambda: len(answers(pull)) == 2)


def test_a_frozen_worker_writes_nothing_more_once_its_job_is_taken_over(github, pull, tmp_path):
    with postgres() as database, ExitStack() as running:
        settings = {"database_url": database.url, "worker_timeout_seconds": 3}
        frozen = running.enter_context(serve(github, tmp_path, **settings))
        stopped, taken_over, carry_on = threading.Event(), threading.Event(), threading.Event()

        def freeze_then_hold_the_successor(request):
            if request.path.endswith("/git/trees") and not stopped.is_set():
                frozen.process.send_signal(signal.SIGSTOP)
                stopped.set()
            elif request.path.endswith("/git/trees") and not taken_over.is_set():
                taken_over.set()
                carry_on.wait(60)

        github.after_request = freeze_then_hold_the_successor
        pull.comment("/disable gfx942 Rope.Rotate")
        assert stopped.wait(60)
        running.enter_context(Serve(github, tmp_path / "other", "--role", "worker", **settings))
        assert taken_over.wait(60)
        frozen.process.send_signal(signal.SIGCONT)
        eventually(lambda: "another worker has taken over" in frozen.log or pull.repo.pulls[1:])
        assert not pull.repo.pulls[1:]
        carry_on.set()
        eventually(lambda: answers(pull) and frozen.is_idle())
        assert (len(answers(pull)), len(pull.repo.pulls)) == (1, 2)


def test_a_frozen_worker_does_not_push_a_merged_backports_branch_again(github, pull, tmp_path):
    with postgres() as database, ExitStack() as running:
        settings = {"database_url": database.url, "worker_timeout_seconds": 3}
        frozen, stopped = running.enter_context(serve(github, tmp_path, **settings)), threading.Event()

        def freeze_just_before_the_push(request):
            if "/rules/branches/disablebot" in request.path and not stopped.is_set():
                frozen.process.send_signal(signal.SIGSTOP)
                stopped.set()

        github.after_request = freeze_just_before_the_push
        pull.repo.create_branch("release/7.0")
        pull.merge()
        pull.add_label("cherry-pick-candidate")
        assert stopped.wait(60)
        other = running.enter_context(serve(github, tmp_path / "other", **settings))
        [backport] = eventually(lambda: pull.repo.pulls[1:])
        backport.merge()
        eventually(lambda: backport.branch not in pull.repo.branches() and other.is_idle())
        frozen.process.send_signal(signal.SIGCONT)
        eventually(lambda: "another worker has taken over" in frozen.log or backport.branch in pull.repo.branches())
        assert backport.branch not in pull.repo.branches()


def test_sigterm_lets_a_running_job_finish(github, pull, tmp_path, monkeypatch):
    monkeypatch.setattr(Serve, "is_forked", False)
    reached = threading.Event()

    def dawdle(request):
        if request.path.endswith("/git/trees"):
            reached.set()
            time.sleep(2)

    github.before_request = dawdle
    with serve(github, tmp_path) as server:
        pull.comment("/disable gfx942 Rope.Rotate")
        assert reached.wait(60)
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert "I opened" in answers(pull)[0]


def test_a_failed_job_is_listed_and_retried(github, pull, tmp_path):
    fault = github.fail("POST", "/git/trees", times=100)
    with serve(github, tmp_path, retry_hours=0.0001) as server:
        pull.comment("/disable gfx942 Rope.Rotate")
        eventually(lambda: answers(pull))
        [failed] = json.loads(server.run("jobs", "--json").stdout)
        assert (failed["repository"], failed["kind"]) == ("acme/widgets", "commented") and failed["id"] in answers(
            pull
        )[0]
        fault.times = 0
        assert server.run("jobs", "retry", failed["id"]).returncode == 0
        eventually(lambda: len(pull.repo.pulls) == 2)
        assert "No job has failed" in server.run("jobs").stdout


def test_doctor_says_how_to_fix_each_fault(github, pull, tmp_path):
    assert Serve(github, tmp_path).run("doctor").returncode == 0
    assert "not a private key" in Serve(github, tmp_path, private_key="x").run("doctor").stdout
    assert "belong together" in Serve(github, tmp_path, app_id=999999).run("doctor").stdout
    github.app.permissions["actions"] = "read"
    github.app.events.remove("status")
    done = Serve(github, tmp_path, database_url=f"sqlite:///{tmp_path}").run("doctor")
    assert done.returncode == 1
    assert all(fault in done.stdout for fault in ("actions: write", "the event status", "DISABLEBOT_DATABASE_URL"))


def test_the_least_recently_used_idle_clones_go_first(tmp_path):
    for name, hours in {"old": 3, "older": 4, "recent": 2, "busy": 0}.items():
        stamp = tmp_path / f"{name}.git" / LAST_USE
        stamp.parent.mkdir()
        stamp.write_bytes(bytes(100))
        os.utime(stamp, (time.time() - hours * 3600,) * 2)
    cache.tidy(tmp_path, 250)
    assert {clone.stem for clone in tmp_path.glob("*.git")} == {"recent", "busy"}
    cache.tidy(tmp_path, 1)
    assert {clone.stem for clone in tmp_path.glob("*.git")} == {"busy"}
