import pytest

from bot.jenkins import is_within

BOUND = "https://ci.example/job/widgets/"


@pytest.mark.parametrize(
    ("url", "within"),
    [
        ("https://ci.example/job/widgets/job/PR-1/7/consoleText", True),
        ("https://CI.example:443/job/widgets/7", True),
        ("https://ci.example/job/widgets-secret/7", False),
        ("http://ci.example/job/widgets/7", False),
        ("https://ci.example.other.example/job/widgets/7", False),
        ("https://ci.example@other.example/job/widgets/7", False),
        ("https://ci.example/job/widgets/../secret/7", False),
        ("https://ci.example/job/widgets/%2e%2e/secret/7", False),
        ("https://ci.example/job/widgets/..;/secret/7", False),
        ("https://ci.example/job/widgets/%252e%252e%2fsecret/7", False),
    ],
)
def test_only_the_bound_folder_is_within(url, within):
    assert is_within(url, BOUND) == within
