"""Holds recorded API requests, their answers and webhooks against GitHub's published OpenAPI description."""

import hashlib
import json
import re
from functools import cache

from jsonschema import Draft4Validator, validators
from jsonschema.exceptions import best_match

from tests.tools import ROOT, missing

PACKAGES = ROOT / ".tools/node_modules"


@cache
def description(package):
    file = PACKAGES / package / "generated/api.github.com.json"
    if not file.exists():
        missing(package)
    document = json.loads(file.read_bytes(), object_hook=_as_json_schema)
    # The description wants an installation's account to be a user and an enterprise at once. It is one of them.
    account = document["components"]["schemas"].get("installation", {}).get("properties", {}).get("account", {})
    for choice in account.get("anyOf", []):
        if "allOf" in choice:
            choice["anyOf"] = choice.pop("allOf")
    return document


def _as_json_schema(node):
    """OpenAPI 3.0 has its own word for null, and GitHub's `oneOf` alternatives overlap."""
    if isinstance(node.get("oneOf"), list):
        node["anyOf"] = node.pop("oneOf")
    if node.get("nullable") is True:
        del node["nullable"]
        return {"anyOf": [{"type": "null"}, node]} if node.keys() & {"anyOf", "allOf"} else _or_null(node)
    return node


def _or_null(node):
    if "type" in node:
        node["type"] = [node["type"], "null"]
    if "enum" in node:
        node["enum"] = [*node["enum"], None]
    return node


def _resolved(document, node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = document["components"][kind][name]
    return node


@cache
def _validator(package):
    """Users, repositories and the like come again and again, so a part that was right once is not judged again."""
    document, right = description(package), set()

    def follow(validator, reference, value, _schema):
        if (part := (reference, hashlib.sha256(json.dumps(value).encode()).digest())) in right:
            return []
        if not (errors := list(validator.descend(value, _resolved(document, {"$ref": reference})))):
            right.add(part)
        return errors

    return validators.extend(Draft4Validator, {"$ref": follow})


def _errors(schema, value, package="@octokit/openapi"):
    for error in _validator(package)({"allOf": [schema]}).iter_errors(value):
        cause = best_match([error])
        yield f"{cause.json_path}: {cause.message[-200:]}"


@cache
def _operations(method):
    """Each with a pattern for its path, the most literal first."""
    document, found = description("@octokit/openapi"), []
    for template, methods in document["paths"].items():
        if operation := methods.get(method.lower()):
            parameters = {p["name"]: p for p in (_resolved(document, p) for p in operation.get("parameters", []))}
            pattern = template
            for name in re.findall(r"\{(.+?)\}", template):
                about = parameters.get(name, {})
                numeric = about.get("schema", {}).get("type") == "integer"
                slashes = about.get("x-multi-segment")
                pattern = pattern.replace(f"{{{name}}}", r"\d+" if numeric else ".*" if slashes else "[^/]+")
            found.append((len(re.sub(r"\{.+?\}", "", template)), re.compile(pattern), operation, parameters))
    return [row[1:] for row in sorted(found, key=lambda row: -row[0])]


def _typed(document, schema, text):
    kind = _resolved(document, schema).get("type")
    if kind == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    return {"true": True, "false": False}.get(text, text) if kind == "boolean" else text


def _request_faults(document, operation, parameters, request):
    accepted = {name: about for name, about in parameters.items() if about["in"] == "query"}
    for name, text in request.query.items():
        if name not in accepted:
            yield f"query: unknown parameter {name}"
        else:
            schema = accepted[name]["schema"]
            yield from (f"query {name}: {e}" for e in _errors(schema, _typed(document, schema, text)))
    yield from (f"query: {n} is required" for n, p in accepted.items() if p.get("required") and n not in request.query)
    expected = operation.get("requestBody", {})
    if request.body is None:
        yield from ["body: is required"] if expected.get("required") else []
    elif not expected:
        yield from ["body: none is taken"] if request.body else []
    else:
        schema = expected["content"]["application/json"]["schema"]
        yield from (f"body {error}" for error in _errors(schema, request.body))
        if "properties" in schema and isinstance(request.body, dict):  # GitHub would ignore a misspelt field
            yield from (f"body: unknown field {name}" for name in request.body.keys() - schema["properties"].keys())


def _answer_faults(document, operation, request):
    if request.injected or not request.status:
        return
    expected = operation["responses"].get(str(request.status))
    if request.status >= 300:  # most operations leave out the errors and redirects that all of them share
        kind = "validation-error" if request.status == 422 else "basic-error"
        schema = {"$ref": f"#/components/schemas/{kind}"}
    elif expected is None:
        yield f"answer: status {request.status} is not described"
        return
    else:
        schema = _resolved(document, expected).get("content", {}).get("application/json", {}).get("schema")
    if schema and request.response is not None:
        yield from (f"answer {error}" for error in _errors(schema, request.response))


def _faults(document, request):
    if (request.method, request.path) == ("POST", "/graphql"):
        return []
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", request.path)  # where a rename redirects to
    for pattern, operation, parameters in _operations(request.method):
        if pattern.pattern.startswith(path[:4]) and pattern.fullmatch(path):
            return [
                *_request_faults(document, operation, parameters, request),
                *_answer_faults(document, operation, request),
            ]
    return ["no such operation"]


def violations(requests):
    """What is wrong with these requests, or with the sandbox's answers to them. GraphQL is not judged."""
    document = description("@octokit/openapi")
    found = (f"{each.method} {each.path}: {fault}" for each in list(requests) for fault in _faults(document, each))
    return list(dict.fromkeys(found))


def webhook_violations(deliveries):
    description("@octokit/openapi-webhooks")  # It is missed even if nothing was delivered.
    found = []
    for delivery in list(deliveries):
        name = "-".join(filter(None, [delivery.event, delivery.action])).replace("_", "-")
        schema = {"$ref": f"#/components/schemas/webhook-{name}"}
        found += [f"{name}: {error}" for error in _errors(schema, delivery.payload, "@octokit/openapi-webhooks")]
    return list(dict.fromkeys(found))
