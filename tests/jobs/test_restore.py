"""The whole course of a restore, with the server as a process of its own."""

import threading

from tests.processes import answers, eventually, serve
from tests.restoring import restore


def test_a_restored_server_repeats_no_job_and_finds_the_later_disable(github, pull, tmp_path):
    repo, is_begun, may_go_on = pull.repo, threading.Event(), threading.Event()

    def hold(request):
        if request.method == "POST" and request.path.endswith("/pulls"):
            is_begun.set()
            may_go_on.wait(60)

    github.before_request = hold
    with serve(github, tmp_path, writes_per_minute=10**6) as server:
        pull.comment("/disable gfx942 Rope.Rotate")
        assert is_begun.wait(60)
        made = server.run("backup", "copy")  # which holds the command as a running job
        may_go_on.set()
        assert made.returncode == 0, made.stderr
        pull.comment("/disable gfx950 Pool.Trim")
        eventually(lambda: len(answers(pull)) == 2 and server.is_idle())
        server.kill()
        restore(f"sqlite:///{server.directory}/data/disablebot.sqlite3", server.directory / "copy")

        server.start()
        repo.commit({"NEWS": "a push\n"})
        eventually(lambda: server.log.count("has caught up") == 2 and server.is_idle())
        pull.comment("/status")
        eventually(lambda: len(answers(pull)) == 3 and server.is_idle())
    assert len(repo.pulls) == 3 and len(repo.issues) == 2
    assert all(own.url in answers(pull)[2] and not own.comments for own in repo.pulls[1:])
