"""What earlier releases offered to other programs still works with the same arguments.

`public_interface.json` maps each name to its parameters, or to null if it cannot be called. Entries only grow.
"""

import inspect
import json
import pkgutil
from collections import defaultdict

import pytest

from tests.tools import ROOT

BY_MODULE = defaultdict(dict)
for frozen_name, frozen_parameters in json.loads((ROOT / "tests/public_interface.json").read_text()).items():
    BY_MODULE[frozen_name.partition(":")[0]][frozen_name] = frozen_parameters


def parameters_of(value):
    """As in a signature, but a default is left out: `["tree", "rules=", "*", "expected_failures="]`."""
    found = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(name.startswith("*") for name in found):
            found.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        name = parameter.name + ("/" if parameter.kind is parameter.POSITIONAL_ONLY else "")
        found.append(stars + name + ("" if parameter.default is parameter.empty else "="))
    return found


def accepts_old_calls(new, old):
    def positional(parameters):
        end = next((at for at, name in enumerate(parameters) if name.startswith("*")), len(parameters))
        return [name.removesuffix("=") for name in parameters[:end]]

    keeps_order = positional(new)[: len(positional(old))] == positional(old)
    keeps_names = all(name in new or f"{name}=" in new for name in old if name != "*")
    return keeps_order and keeps_names and all(name in old or name.endswith("=") or "*" in name for name in new)


def still_works(name, old):
    try:
        value = pkgutil.resolve_name(name)
    except AttributeError:
        return False
    return old is None or accepts_old_calls(parameters_of(value), old)


@pytest.mark.parametrize("module", BY_MODULE)
def test_each_name_still_takes_its_arguments(module):
    assert [name for name, old in BY_MODULE[module].items() if not still_works(name, old)] == []


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (["a", "b=", "more=", "*", "c="], True),
        (["a=", "b=", "c="], True),
        (["a", "more=", "b=", "*", "c="], False),
        (["a", "b", "*", "c="], False),
        (["a", "b=", "*", "c=", "more"], False),
        (["a", "b=", "*", "renamed="], False),
    ],
)
def test_the_check_tells_a_compatible_change_from_a_breaking_one(new, accepted):
    assert accepts_old_calls(new, ["a", "b=", "*", "c="]) == accepted


def test_an_argument_that_can_no_longer_be_named_is_a_break():
    assert not accepts_old_calls(parameters_of(lambda a, /, **more: None), ["a"])
