"""A server whose certificate comes from a private authority, as many Enterprise Servers' do."""

import ssl
import subprocess
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.git import Git, GitError
from bot.github import Unavailable
from bot.github.client import Client
from tests.tools import require


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Its address. Its certificate is `ca.pem`."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_NO_VERIFY"):
        monkeypatch.delenv(name, raising=False)
    options = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=127.0.0.1"
    command = [require("openssl"), *options.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as http:
        http.socket = context.wrap_socket(http.socket, server_side=True)
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{http.server_port}"
        http.shutdown()


def ask(url):
    with closing(Client(f"{url}/api/v3")) as client:
        return client.send("GET", "/app").status_code


def test_the_api_names_a_certificate_error_and_takes_the_authority(server, tmp_path, monkeypatch):
    with pytest.raises(Unavailable, match=r"certificate could not be verified \(self.signed.*SSL_CERT_FILE"):
        ask(server)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "misspelt.pem"))
    with pytest.raises(Unavailable, match="SSL_CERT_FILE cannot be read"):
        ask(server)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert ask(server) == 200


def test_git_trusts_the_same_authority(server, tmp_path, monkeypatch):
    git = Git(tmp_path, lambda: "token")
    with pytest.raises(GitError) as refused:
        git.run("ls-remote", f"{server}/acme/widgets.git")
    assert refused.value.is_about_certificate
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert git.run("ls-remote", f"{server}/acme/widgets.git") == b""
