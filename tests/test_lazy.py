import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from bot.lazy import ReadAhead, cached_property


class Slow:
    def __init__(self):
        self.calls, self.entered, self.go = count(1), threading.Event(), threading.Event()

    @cached_property
    def value(self):
        self.entered.set()
        assert self.go.wait(30)
        return next(self.calls)


def test_two_threads_share_one_computation_and_other_instances_do_not_wait():
    slow, other = Slow(), Slow()
    other.go.set()
    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(lambda: slow.value) for _ in range(3)]
        assert slow.entered.wait(30)
        assert other.value == 1
        slow.go.set()
    assert [one.result() for one in asked] == [1, 1, 1]


def test_a_read_is_handed_over_once_and_only_for_its_own_arguments():
    calls = count(1)

    def read(name):
        return name, next(calls)

    with ReadAhead() as ahead:
        ahead.begin(read, "a")
        assert [ahead.take(read, name) for name in "aab"] == [("a", 1), ("a", 2), ("b", 3)]


def test_an_error_reaches_only_whoever_takes_the_read():
    with ReadAhead() as ahead:
        ahead.begin(int, "never taken")
        ahead.begin(int, "taken")
        with pytest.raises(ValueError, match="'taken'"):
            ahead.take(int, "taken")
