"""The REST and GraphQL routes. Importing a module adds its routes to the table."""

from bot.sandbox.github.api import apps, ci, git_data, graphql, housekeeping, issues, pulls, repos, rules, search
from bot.sandbox.github.api.routing import ROUTES, dispatch, holder_of

__all__ = [
    "ROUTES",
    "apps",
    "ci",
    "dispatch",
    "git_data",
    "graphql",
    "holder_of",
    "housekeeping",
    "issues",
    "pulls",
    "repos",
    "rules",
    "search",
]
