"""The stages of a stand-in Jenkins build, as its console, Pipeline Graph View and Blue Ocean show them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.sandbox.loopback import Content, Response, json_response

BLUE_OCEAN_PAGE = 100

_ids = itertools.count(3)


@dataclass
class Stage:
    name: str
    log: Content = field(default="", repr=False)  # of its own steps, and not those of its children
    result: str = "SUCCESS"  # or FAILURE, UNSTABLE, ABORTED, NOT_BUILT
    children: list["Stage"] = field(default_factory=list)
    parallel: bool = False  # its children are branches
    running: bool = False  # its step has the result, but the stage has not ended
    id: str = ""


def _walk(stages: Sequence[Stage]) -> Iterator[Stage]:
    for stage in stages:
        stage.id = stage.id or str(next(_ids))
        yield stage
        yield from _walk(stage.children)


def _bytes(content: Content) -> bytes:
    return (
        content.read_bytes() if isinstance(content, Path) else content.encode() if isinstance(content, str) else content
    )


def _lines(stage: Stage) -> Iterator[bytes]:
    yield f"[Pipeline] {{ ({stage.name})".encode()
    yield from _bytes(stage.log).splitlines()
    inner = [_lines(child) for child in stage.children]
    # The lines of parallel branches are mixed, and the plain text does not say whose each is.
    mixed = itertools.zip_longest(*inner) if stage.parallel else inner
    yield from (line for lines in mixed for line in lines if line is not None)
    yield b"[Pipeline] }"


def console(stages: Sequence[Stage], ending: Content) -> bytes:
    return b"".join(line + b"\n" for stage in stages for line in _lines(stage)) + _bytes(ending)


def graph_view(stages: Sequence[Stage], page: str, query: Mapping[str, str]) -> Response:
    def node(stage: Stage) -> dict[str, Any]:
        state = "running" if stage.running else "skipped" if stage.result == "NOT_BUILT" else stage.result.lower()
        return {"id": stage.id, "name": stage.name, "state": state, "children": list(map(node, stage.children))}

    asked = {stage.id: stage for stage in _walk(stages)}.get(query.get("nodeId", ""))
    if page == "tree":
        return json_response(200, {"status": "ok", "data": {"stages": list(map(node, stages))}})
    if page == "steps":
        steps = [{"id": "1", "name": "sh", "state": asked.result.lower()}] if asked and asked.log else []
        return json_response(200, {"status": "ok", "data": {"steps": steps}})
    if page == "log":
        return Response(200, asked.log if asked and asked.log else "No logs found\n")
    return Response(404, "Not Found")


def _blue_nodes(stages: Sequence[Stage], before: Stage | None = None) -> Iterator[dict[str, Any]]:
    def node(stage: Stage, kind: str, parent: Stage | None) -> dict[str, Any]:
        state = "RUNNING" if stage.running else "SKIPPED" if stage.result == "NOT_BUILT" else "FINISHED"
        result = "UNKNOWN" if stage.running else stage.result
        names = {"id": stage.id, "displayName": stage.name, "type": kind}
        return names | {"state": state, "result": result, "firstParent": parent and parent.id}

    for stage in stages:
        yield node(stage, "STAGE", before)
        if stage.parallel:
            for branch in stage.children:
                yield node(branch, "PARALLEL", stage)
                yield from _blue_nodes(branch.children, branch)
        else:
            yield from _blue_nodes(stage.children, stage)
        before = None if stage.parallel else stage


def blue_ocean(stages: Sequence[Stage], page: str, query: Mapping[str, str]) -> Response:
    by_id = {stage.id: stage for stage in _walk(stages)}
    match page.strip("/").split("/"):
        case ["nodes"]:
            return json_response(200, list(_blue_nodes(stages))[: int(query.get("limit", BLUE_OCEAN_PAGE))])
        case ["nodes", node, "steps"] if node in by_id:
            step = {"id": "1", "type": "STEP", "state": "FINISHED", "result": by_id[node].result}
            return json_response(200, [step] if by_id[node].log else [])
        case ["nodes", node, "log"] if node in by_id:
            return Response(200, by_id[node].log)
    return Response(404, "Not Found")
