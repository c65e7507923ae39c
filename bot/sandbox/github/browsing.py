"""Plain pages for PRs, issues, commits, files and jobs, so that every link in the demo leads somewhere."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from markupsafe import Markup

from bot.git import GitError
from bot.sandbox.github.errors import not_found
from bot.sandbox.loopback import Request, Response
from bot.web import pages

if TYPE_CHECKING:
    from bot.sandbox.github.hub import GitHub
    from bot.sandbox.github.repository import Repository

MAX_SHOWN = 2**20
_ASSETS = {"/static/style.css": "text/css", "/static/icon.svg": "image/svg+xml"}

Facts = dict[str, object]


def _as_on_github(text: str) -> Markup:
    """Markers are hidden, and folds and small print work. Any other tag stays text."""
    html = pages.markdown(re.sub(r"(?s)<!--.*?-->", "", text))
    return Markup(re.sub(r"&lt;(/?(?:details|summary|sub|br))&gt;", r"<\1>", str(html)))


def _text(data: bytes | str | Path | None) -> str:
    if isinstance(data, Path):
        with data.open("rb") as file:
            data = file.read(MAX_SHOWN)
    return data[:MAX_SHOWN].decode(errors="replace") if isinstance(data, bytes) else (data or "")[:MAX_SHOWN]


def _home(repo: Repository) -> Facts:
    threads = sorted([*repo.pulls, *repo.issues], key=lambda thread: -thread.number)
    return {"title": repo.full_name, "threads": threads}


def _thread(repo: Repository, number: str) -> Facts | None:
    for thread in (thread for thread in [*repo.pulls, *repo.issues] if thread.number == int(number)):
        posts = [("", thread.author, thread.body)]
        posts += [(own.url.partition("#")[2], own.author, own.body) for own in thread.comments + thread.review_comments]
        return {
            "title": f"{thread.title} #{thread.number}",
            "thread": thread,
            "posts": [(anchor, author, _as_on_github(body)) for anchor, author, body in posts],
            "patch": _text(thread.pull.patch()) if thread.pull else "",
        }
    return None


def _commit(repo: Repository, name: str) -> Facts | None:
    if not (sha := repo.storage.resolve(name)):
        return None
    commit = repo.storage.commit(sha)
    patch = repo.storage.text("show", "--format=", "--first-parent", "--no-ext-diff", "--no-textconv", sha)
    title, _, rest = commit.message.partition("\n")
    return {"title": title, "about": f"{commit.author.name} committed {sha[:7]}. {rest}", "patch": _text(patch)}


def _comparison(repo: Repository, older: str, newer: str) -> Facts | None:
    old, new = repo.storage.resolve(older), repo.storage.resolve(newer)
    return (
        {"title": f"{older[:7]} to {newer[:7]}", "patch": _text(repo.storage.patch(old, new))} if old and new else None
    )


def _file(repo: Repository, rest: str) -> Facts | None:
    """A branch's name may have slashes, like the path after it."""
    for slash in re.finditer("/", rest):
        if sha := repo.storage.resolve(rest[: slash.start()]):
            path = rest[slash.end() :]
            lines = _text(repo.storage.blob(f"{sha}:{path}")).splitlines()
            return {"title": path, "about": f"At {sha[:7]}", "lines": lines}
    return None


def _run(repo: Repository, run_id: str, job_id: str | None) -> Facts | None:
    for run in (run for run in repo.runs if run.id == int(run_id)):
        if not job_id:
            return {"title": f"{run.workflow} #{run.number}", "about": run.conclusion or run.status, "jobs": run.jobs}
        for job in (job for jobs in run.attempts for job in jobs if job.id == int(job_id)):
            return {"title": job.name, "about": job.conclusion or job.status, "lines": _text(job.log).splitlines()}
    return None


_PAGES: dict[str, Callable[..., Facts | None]] = {
    r"(?:/(?:pulls|issues))?/?": _home,
    r"/(?:pull|issues)/(\d{1,9})(?:/files|/commits|/checks)?": _thread,
    r"/commits?/(.+)": _commit,
    r"/compare/(.+?)\.{2,3}(.+)": _comparison,
    r"/(?:blob|blame)/(.+)": _file,
    r"/actions/runs/(\d{1,12})(?:/attempts/\d+)?(?:/job/(\d{1,12}))?": _run,
}


def _facts(repo: Repository, path: str) -> Facts | None:
    for pattern, page in _PAGES.items():
        if found := re.fullmatch(pattern, path):
            try:
                return page(repo, *found.groups())
            except (GitError, ValueError):  # no such file, or a name that git cannot take
                return None
    return None


def answer(github: GitHub, request: Request) -> Response:
    if request.path in _ASSETS:
        return Response(200, pages.FOLDER / Path(request.path).name, _ASSETS[request.path])
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        raise not_found()
    found = re.fullmatch(r"/([^/]+/[^/]+)(.*)", unquote(request.path))
    repo = github.find_repo(found[1], former=True) if found else None
    if repo and repo.private and repo.access.get((github.browser_user or "").lower(), "none") == "none":
        repo = None
    facts = _facts(repo, found[2]) if repo and found else None
    missing = {"title": "Nothing is here", "about": "The stand-in has pages for PRs, issues, commits, files and jobs."}
    html = pages.render("stand_in.html.j2", repo=repo, **facts or missing)
    return Response(200 if facts else 404, html, "text/html; charset=utf-8", pages.headers())
