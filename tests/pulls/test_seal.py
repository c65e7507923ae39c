import base64
import hashlib

from hypothesis import given
from hypothesis import strategies as st

from bot import markers
from bot.model.disable import AppliedChange, BranchRef, ChangeRequest, Target
from bot.pulls import brevity, seal

KEY = bytes(range(64))


def sealed(tests, reason=""):
    targets = [Target(test=test, on=["gfx942"]) for test in tests]
    request = ChangeRequest(
        action="disable",
        observed=BranchRef(repo_id=2, branch="secret-chip"),
        edited=BranchRef(repo_id=1, branch="main"),
        targets=targets,
        reason=reason,
    )
    return seal.Sealed(request=request, applied=[AppliedChange(target=own, subject="s", on=own.on) for own in targets])


@given(st.lists(st.text(min_size=1), min_size=1, max_size=5), st.text(), st.text())
def test_a_request_reads_back_only_with_its_key_and_in_its_repository(tests, reason, around):
    text = seal.written(KEY, 1, request := sealed(tests, reason))
    assert seal.read(KEY, 1, f"{around}{text}{around}") == request and text == seal.written(KEY, 1, request)
    assert seal.read(KEY, 2, text) is seal.read(KEY[::-1], 1, text) is seal.read(KEY, 1, text[:30] + text[34:]) is None
    assert brevity.visible_words(text) == 0 and b"secret" not in base64.b64decode(text.split()[2])


def test_a_request_that_would_crowd_the_body_is_left_out():
    names = [hashlib.sha256(b"%d" % number).hexdigest() for number in range(500)]
    body = markers.revise("Text", "request", seal.written(KEY, 1, sealed(names[:100])))
    assert seal.read(KEY, 1, body) == sealed(names[:100])
    assert (
        markers.revise(body, "request", seal.written(KEY, 1, sealed(names)))
        == "Text\n<!-- disablebot:request too-long -->"
    )
