import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.redaction import redact, redact_around_names

SECRET = "s3cr3tVALUE0123456789"


@pytest.mark.parametrize(
    "form",
    [
        "ghs_{}",
        "https://x-access-token:{}@example.com/a.git",
        "https://example.com/log?sv=1&sig={}",
        "Authorization: token {}",
        "sent Bearer {}",
        "AWS_SECRET_ACCESS_KEY={}",
        '{{"password": "two {}"}}',
        "tool --api-key {}",
        "curl -u me:{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
        "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOjF9.{}",
        "got wJqlrXUtnFEMI/K7MDENG/bPxRfiCY{}",
    ],
)
def test_secrets_go(form):
    assert SECRET not in redact(form.format(SECRET))


@pytest.mark.parametrize(
    "text",
    [
        "commit 10b90cba1b5f8d44b2fe2974b8dec28c470cb2a8",
        "Full/ConvolutionBackwardWeightsImplicitGemm/1095",
        "REQUIRE( token == Token::Kind )",
        "https://example.com/pull/3?page=2",
        "Basic arithmetic failed",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@given(st.text(), st.text())
def test_a_token_goes_whatever_surrounds_it(before, after):
    assert SECRET not in redact(f"{before} ghp_{SECRET} {after}")


def test_a_commands_test_names_are_not_taken_for_secrets():
    command = "/disable rocm DotTests/DotF16xF16ToF32MxNxKTest.X //xla/auth/token:foo_test"
    assert redact_around_names(f"{command} token=hunter2") == f"{command} token=[redacted]"
    assert redact_around_names("password: Hunter.Two") == "password: [redacted]"
