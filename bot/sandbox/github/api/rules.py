"""The rules that apply to a branch, and the rulesets that they come from."""

from bot.sandbox.github.api.routing import REPO, Call, route
from bot.sandbox.github.shapes.accounts import Json
from bot.sandbox.loopback import Response


@route("GET", f"{REPO}/rules/branches/{{branch+}}", "metadata=read")
def list_rules(call: Call) -> Response:
    source = {"ruleset_source_type": "Repository", "ruleset_source": call.repo.full_name}
    covering = (ruleset for ruleset in call.repo.rulesets if ruleset.covers(call.repo, call.params["branch"]))
    return call.page([rule | source | {"ruleset_id": each.id} for each in covering for rule in each.rules], dict)


@route("GET", f"{REPO}/rulesets/{{id}}", "metadata=read")
def get_ruleset(call: Call) -> Json:
    ruleset = call.by_id(call.repo.rulesets)
    return {
        "id": ruleset.id,
        "name": ruleset.name,
        "source": call.repo.full_name,
        "enforcement": "active",
        "current_user_can_bypass": "always" if ruleset.app_may_bypass else "never",
        "rules": list(ruleset.rules),
    }
