"""Short ways to ask for a plan on files in memory."""

from bot import platforms
from bot.exclusions import Plan, Request, Test, features, list_exclusions, plan_disable, plan_enable
from bot.tree import MemoryTree


def _platforms(files, on):
    try:
        return platforms.parse(on)
    except platforms.UnknownPlatform as unknown:
        return platforms.parse(on, features(MemoryTree(files), [unknown.text]))


def _ask(planner, tree, tests, on, rules=(), **more):
    tests = tests if isinstance(tests, list) else [tests]
    tests = tuple(Test(test) if isinstance(test, str) else test for test in tests)
    return planner(MemoryTree(tree), Request(tests, _platforms(tree, on), **more), rules)


def disable(tree, tests, on, /, **more):
    return _ask(plan_disable, tree, tests, on, **more)


def enable(tree, tests, on, /, **more):
    return _ask(plan_enable, tree, tests, on, **more)


def after(files, plan):
    assert isinstance(plan, Plan), str(plan.message)
    return files | {edit.path: edit.after.decode() for edit in plan.edits}


def disabled(tree, tests, on, /, **more):
    return after(tree, disable(tree, tests, on, **more))


def enabled(tree, tests, on, /, **more):
    return after(tree, enable(tree, tests, on, **more))


def listed(files, *tests, on=None, rules=()):
    found = list_exclusions(MemoryTree(files), tests, _platforms(files, on) if on else (), rules)
    return sorted((exclusion.test, ",".join(map(str, exclusion.platforms))) for exclusion in found)


def beyond(plan):
    return " ".join(str(words) for change in plan.changes for words in change.beyond)
