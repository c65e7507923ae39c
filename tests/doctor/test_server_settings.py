"""Each wrong setting is a failure that names it, and names no other."""

import fcntl
import json
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from bot import settings
from bot.doctor import polling
from bot.jobs.chores import LastSuccess
from bot.jobs.heartbeat import Beat, Heartbeat
from bot.sandbox.loopback import Listener, Response, json_response, redirect
from bot.store import Database, Records
from tests.postgres import free_port


def pem(key):
    kind = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, kind, serialization.NoEncryption()).decode()


def blamed(answer):
    assert answer.status == 1 and answer.text.count("FAIL") == 1
    return set(re.findall(r"DISABLEBOT_(\w+)", answer.text.partition("FAIL")[2]))


@pytest.fixture(autouse=True)
def signs_in(github, doctor, monkeypatch):
    github.create_repo("acme/widgets", {"a": "1"})
    monkeypatch.setenv("DISABLEBOT_CLIENT_ID", github.app.client_id)
    monkeypatch.setenv("DISABLEBOT_CLIENT_SECRET", github.app.client_secret)


def test_right_settings_pass(doctor):
    answer = doctor()
    assert answer.status == 0 and "accepts the client id and secret" in answer.text


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CLIENT_ID", lambda: "Iv23liAnother"),
        ("CLIENT_ID", lambda: ""),
        ("CLIENT_SECRET", lambda: "mistyped"),
        ("CLIENT_SECRET", lambda: ""),
        ("APP_ID", lambda: "999"),
        ("PRIVATE_KEY", lambda: pem(rsa.generate_private_key(65537, 2048))),
        ("PRIVATE_KEY", lambda: pem(ec.generate_private_key(ec.SECP256R1()))),
        ("GITHUB_API_URL", lambda: f"http://127.0.0.1:{free_port()}"),
        ("GITHUB_API_URL", lambda: "http://127.0.0.1:port"),
    ],
)
def test_a_wrong_setting(doctor, monkeypatch, name, value):
    monkeypatch.setenv(f"DISABLEBOT_{name}", value())
    assert blamed(doctor()) == {name}


@pytest.mark.parametrize(
    "response",
    [
        Response(200, "<html>Welcome</html>", "text/html"),
        Response(404, "<html>Not here</html>", "text/html"),
        Response(401, "<html>Sign in</html>", "text/html"),
        redirect("/login"),
        json_response(200, []),
        json_response(200, {"status": "up"}),
    ],
)
def test_an_address_that_is_not_the_api(doctor, monkeypatch, response):
    site = Listener(lambda _: response)
    try:
        monkeypatch.setenv("DISABLEBOT_GITHUB_API_URL", site.url)
        assert blamed(doctor()) == blamed(doctor("acme/widgets")) == {"GITHUB_API_URL"}
    finally:
        site.stop()


def test_github_coms_answer_to_an_unknown_id(github, doctor):
    github.fail("GET", "^/app$", 404, message="Integration not found")
    assert blamed(doctor()) == {"APP_ID"}


def test_an_outage_blames_no_setting(github, doctor):
    github.fail("POST", "access_token$", 503)
    answer = doctor()
    assert answer.status == 0 and "warn  GitHub: DISABLEBOT_CLIENT_SECRET could not be checked" in answer.text
    github.down = True
    answer = doctor()
    assert blamed(answer) == set() and "GitHub's side" in answer.text


def test_a_polling_server_must_be_running_and_polling(doctor):
    assert "no worker is running" in doctor("--poll").text
    with closing(Database(settings.load().database)) as database:

        def after_a_poll(**ago):
            Records(database).put(LastSuccess(key="deliveries", at=datetime.now(UTC) - timedelta(**ago)))
            return doctor("--poll")

        assert "POLL" in blamed(after_a_poll(seconds=0))  # it has just stopped
        with Path(f"{database.file}.worker").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            assert after_a_poll(seconds=0).status == 0
            assert blamed(after_a_poll(hours=1)) == {"POLL"}


def test_a_killed_workers_record_is_no_sign_of_life(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/beats")) as database:
        database.migrate()
        Records(database).put(Beat(key="killed", count=7))
        assert not polling.has_a_heartbeat(database, timeout=0.5)
        heartbeat = Heartbeat(database, timeout=0.5)
        heartbeat.start(lambda _: 0)
        try:
            assert polling.has_a_heartbeat(database, timeout=600)
        finally:
            heartbeat.stop()


def test_an_app_that_was_made_for_polling_needs_it(github, doctor, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/credentials.json").write_text(json.dumps({"app_id": str(github.app.id), "poll": True}))
    monkeypatch.setenv("DISABLEBOT_POLL", "false")
    github.ping()
    github.flush()
    assert blamed(doctor()) == {"POLL"}
