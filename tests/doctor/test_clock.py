import re
import time

import pytest

from bot.github import clock


@pytest.mark.parametrize(
    ("ahead", "line"),
    [
        (0, r"ok    GitHub: this machine's clock agrees with GitHub's"),
        (120, r"warn  GitHub: this machine's clock is 1\d\d seconds \(about 2 minutes\) ahead of GitHub's"),
        (-600, r"warn  GitHub: this machine's clock is \d+ seconds \(about 10 minutes\) behind GitHub's"),
    ],
)
def test_the_doctor_names_the_skew(github, doctor, monkeypatch, ahead, line):
    github.create_repo("acme/widgets", {"a": "1"})
    monkeypatch.setattr(clock, "time", lambda: time.time() + ahead)
    answer = doctor()
    assert answer.status == 0 and re.search(line, answer.text)
