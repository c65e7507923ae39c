"""Git's smart HTTP protocol, served by the real upload-pack and receive-pack."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from bot.sandbox.github import rulesets
from bot.sandbox.github.accounts import InstallationToken
from bot.sandbox.github.api import holder_of
from bot.sandbox.github.errors import Refusal
from bot.sandbox.github.faults import take_fault
from bot.sandbox.github.storage import NO_COMMIT
from bot.sandbox.loopback import Request, Response

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub
    from bot.sandbox.github.repository import Repository

PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_CHALLENGE = Response(401, "Invalid username or token.\n", headers={"WWW-Authenticate": 'Basic realm="GitHub"'})


def answer(github: GitHub, request: Request) -> Response:
    name, endpoint = PATH.findall(request.path)[0]
    service = request.query.get("service", "") if endpoint == "info/refs" else endpoint
    if service not in ("git-upload-pack", "git-receive-pack"):
        return Response(403, "Only the smart protocol is served.\n")
    pushing = service == "git-receive-pack"
    with github.lock:
        repo, credentials = github.find_repo(name, former=True), request.basic_auth()
        try:
            holder = holder_of(github, credentials[1]) if credentials else None
        except Refusal as refusal:
            return _CHALLENGE if refusal.status == 401 else Response(refusal.status, refusal.body["message"])
        token = holder if isinstance(holder, InstallationToken) else None
        if not token and (pushing or not repo or repo.private):
            return _CHALLENGE
        covered = token and repo and token.covers(repo)
        if not repo or (repo.private and not covered):
            return Response(404, "Repository not found.\n")
        if token and (pushing or repo.private):
            needed = "write" if pushing else "read"
            if not (covered and token.allows("contents", needed)):
                denied = f"Permission to {repo.full_name}.git denied to {github.app.login}"
                return Response(403, f"{'Write access to repository not granted' if repo.private else denied}.\n")
        if token and endpoint == "git-receive-pack":
            return Response(200, _receive(repo, token, request.body), f"application/x-{service}-result")
    # Outside the lock, because a large fetch takes a while.
    protocol = request.headers.get("git-protocol", "")
    command, env = (service.removeprefix("git-"), "--stateless-rpc"), {"GIT_PROTOCOL": protocol}
    if endpoint != "info/refs":
        result = repo.storage.git.attempt(*command, ".", stdin=request.body, env=env)
        return Response(200, result.stdout, f"application/x-{service}-result")
    if "version=2" in protocol and not pushing:
        return Response(200, repo.storage.capabilities(), f"application/x-{service}-advertisement")
    banner = _packet(f"# service={service}\n".encode()) + b"0000"
    refs = repo.storage.run(*command, "--advertise-refs", ".", env=env)
    return Response(200, banner + refs, f"application/x-{service}-advertisement")


def _packet(data: bytes) -> bytes:
    return b"%04x%b" % (len(data) + 4, data)


def _receive(repo: Repository, token: InstallationToken, body: bytes) -> bytes:
    updates, capabilities, offset = [], b"", 0
    while size := int(body[offset : offset + 4], 16):
        line, _, more = body[offset + 4 : offset + size].partition(b"\0")
        capabilities, offset = capabilities + more, offset + size
        if not line.startswith(b"shallow "):
            updates.append(line.decode().split())
    if pack := body[offset + 4 :]:  # unpacked early, so that the new commits can be judged
        repo.storage.run("unpack-objects", "-q", stdin=pack)
    reason = next(filter(None, (_objection(repo, token, after, ref) for _, after, ref in updates)), None)
    remarks = "" if reason else "".join(_rule_violations(repo, after, ref) for _, after, ref in updates)
    if reason := reason or (remarks and "push declined due to repository rule violations"):
        lines = ["unpack ok\n", *(f"ng {ref} {reason}\n" for _, _, ref in updates)]
        report = b"".join(_packet(line.encode()) for line in lines) + b"0000"
        aside = _packet(b"\2" + remarks.encode()) if remarks else b""
        return aside + _packet(b"\1" + report) + b"0000" if b"side-band" in capabilities else report
    previous = {ref: repo.storage.ref(ref) or NO_COMMIT for _, _, ref in updates}
    report = repo.storage.git.attempt("receive-pack", "--stateless-rpc", ".", stdin=body).stdout
    for ref, before in previous.items():
        if ref.startswith("refs/heads/") and (after := repo.storage.ref(ref) or NO_COMMIT) != before:
            repo.branch_moved(ref.removeprefix("refs/heads/"), before, after, repo.github.app.login)
    return report


def _objection(repo: Repository, token: InstallationToken, after: str, ref: str) -> str | None:
    if after == NO_COMMIT:
        return None
    if fault := take_fault(repo.github.faults, "PUSH", ref):
        return fault.message
    if ref.startswith("refs/heads/") and not repo.accepts_branch_name(ref.removeprefix("refs/heads/")):
        return "pre-receive hook declined"
    if not token.allows("workflows", "write") and (path := repo.forbidden_workflow(after)):
        return f"refusing to allow a GitHub App to create or update workflow `{path}` without `workflows` permission"
    return None


def _rule_violations(repo: Repository, after: str, ref: str) -> str:
    """The text that git shows in its `remote:` lines."""
    if after == NO_COMMIT or not (broken := rulesets.violations(repo, ref.removeprefix("refs/heads/"), after)):
        return ""
    head = f"error: GH013: Repository rule violations found for {ref}.\nReview all repository rules at {repo.url}/rules"
    return "\n\n".join([head, *(f"- {line}" for line in broken), ""])
