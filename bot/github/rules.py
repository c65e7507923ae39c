"""The rules that a repository's rulesets put on a branch. Classic branch protection is not among them."""

from typing import Any

from bot.github.models import Model
from bot.github.resource import Resource, segment

SIGNATURES = "required_signatures"


class BranchRule(Model):
    type: str
    parameters: dict[str, Any] = {}
    ruleset_id: int = 0


class Ruleset(Model):
    name: str
    current_user_can_bypass: str = "never"

    @property
    def binds_the_app(self) -> bool:
        return self.current_user_can_bypass not in ("always", "exempt")


class Rules(Resource):
    def on(self, branch: str) -> list[BranchRule]:
        """The branch need not exist. A plan or a server without rulesets raises `Rejected`."""
        return [BranchRule.model_validate(item) for item in self.pages(f"/rules/branches/{segment(branch, '/')}")]

    def ruleset(self, ruleset_id: int) -> Ruleset:
        return Ruleset.model_validate(self.get(f"/rulesets/{ruleset_id}"))
