"""Which links a binding takes, what a wrong binding says, and answers that are not what the API promises."""

import json
from types import SimpleNamespace

import pytest

from bot import settings
from bot.ci.providers import endpoint
from bot.ci.providers.azure import Azure
from bot.ci.providers.buildkite import Buildkite
from bot.ci.providers.endpoint import Endpoint, ServiceError
from bot.redaction import MASK, redact
from bot.sandbox.loopback import Listener, Response

ID = "0f3463e8-0000-423b-aa88-6cc39182caea"
AZURE = "https://dev.azure.example/acme/GPU%20Widgets/_build/results?buildId=7"
BUILDKITE = "https://buildkite.example/acme/widgets/builds/7"


def place(provider, bound, url):
    binding = {"repository": "Acme/Widgets", "url": bound, "token": "s3cret"}
    given = settings.Settings(_env_file=None, **{provider.name: [binding]})
    repo = SimpleNamespace(ref=SimpleNamespace(full_name="acme/widgets"), runtime=SimpleNamespace(settings=given))
    return provider(repo).place(url)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (AZURE, (AZURE, "")),
        (f"https://dev.azure.example/ACME/{ID}/_build/results?buildId=7&view=logs&jobId={ID.upper()}", (AZURE, ID)),
        (AZURE.replace("acme", "acme2"), None),
        (AZURE.replace("GPU%20", ""), None),
        (AZURE.replace("https://", "http://"), None),
        (AZURE.replace("example/", "example@other.example/"), None),
        (AZURE.replace("=7", "=7/../8"), None),
        (AZURE.replace("buildId", "definitionId"), None),
    ],
)
def test_an_azure_link(url, expected):
    assert place(Azure, "https://dev.azure.example/acme/GPU Widgets/", url) == expected


def test_an_azure_organisation_has_two_addresses():
    old = "https://acme.visualstudio.com/DefaultCollection/Widgets/_build/results?buildId=7"
    found = place(Azure, "https://dev.azure.com/acme/Widgets", old)
    assert found.build == "https://dev.azure.com/acme/Widgets/_build/results?buildId=7"
    assert place(Azure, "https://dev.azure.com/other/Widgets", old) is None


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (BUILDKITE, (BUILDKITE, "")),
        (f"{BUILDKITE}#{ID}/120-130", (BUILDKITE, ID)),
        (f"{BUILDKITE}/steps/canvas?jid={ID}", (BUILDKITE, ID)),
        (BUILDKITE.replace("widgets", "widgets-deploy"), None),
        (BUILDKITE.replace("widgets", "widgets/../secret"), None),
        (BUILDKITE.replace(".example", ".example.other.example"), None),
        (BUILDKITE.replace("/7", "?branch=main"), None),
    ],
)
def test_a_buildkite_link(url, expected):
    assert place(Buildkite, "https://buildkite.example/acme/widgets", url) == expected


@pytest.mark.parametrize(
    ("name", "binding", "advice"),
    [
        ("AZURE", {"url": "https://dev.azure.com/acme"}, "the project's address"),
        ("AZURE", {"url": "https://dev.azure.com/acme/widgets/_build"}, "the project's address"),
        ("BUILDKITE", {"url": "https://buildkite.example/"}, "a pipeline's address"),
        ("BUILDKITE", {"url": "https://buildkite.example/acme", "token": "s3cret\n"}, "no spaces or line breaks"),
        ("BUILDKITE", None, "is not JSON"),
    ],
)
def test_a_wrong_binding_is_named_without_its_token(monkeypatch, tmp_path, name, binding, advice):
    text = json.dumps([{"repository": "acme/widgets", "token": "s3cret"} | binding]) if binding else "[s3cret"
    monkeypatch.setenv(f"DISABLEBOT_{name}", text)
    with pytest.raises(settings.SettingsError, match=f"DISABLEBOT_{name}.*{advice}") as raised:
        settings.load(data_dir=tmp_path)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("token", ["bkua_" + "0a1b" * 10, "a2b3" * 13, "a" * 76 + "AZDO" + "b" * 4])
def test_these_services_tokens_are_redacted(token):
    assert redact(f"using {token} now") == f"using {MASK} now"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response(200, "<html>Sign in</html>", "text/html"), "not from its API"),
        (Response(200, '{"a": 1}'), "not from its API"),
        (Response(200, "[" * 10**5), "not from its API"),
        (Response(200, " " * 2**21), "more than 1 MiB"),
        (Response(302), "answered 302"),
    ],
)
def test_an_answer_of_another_shape_is_an_error_that_is_not_retried(monkeypatch, answer, cause):
    monkeypatch.setattr(endpoint, "MAX_JSON_BYTES", 2**20)
    server = Listener(lambda request: answer)
    try:
        with pytest.raises(ServiceError, match=cause) as raised:
            Endpoint("CI", server.url).get(f"{server.url}/build", list[int])
    finally:
        server.stop()
    assert not raised.value.transient
