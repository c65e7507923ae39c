"""A read-only tree to a plan of edits that switch tests off or on."""

from bot.exclusions.model import Change, Choice, Edit, Exclusion, Plan, Refusal, Request, Test, Why

__all__ = ["Change", "Choice", "Edit", "Exclusion", "Plan", "Refusal", "Request", "Test", "Why"]
