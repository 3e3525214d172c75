"""Rendering pages from templates."""

import functools
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import nh3
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt
from markupsafe import Markup

from app.database import storable
from app.pages import addresses, wording
from app.settings import settings

TEMPLATES = Path(str(files("countboard_templates")))
STATIC = TEMPLATES / "static"

# Raw HTML stays text. Images are off because a page loads nothing from another site.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@functools.lru_cache(maxsize=1024)
def markdown(text: str | None) -> Markup:
    html = nh3.clean(_markdown.render(text or ""), url_schemes={"http", "https", "mailto"})
    # A page has one first-level heading, and a block that scrolls must be reachable by keyboard.
    for plain, fitted in (
        ("<h1>", "<h3>"),
        ("</h1>", "</h3>"),
        ("<pre>", '<pre tabindex="0">'),
        ("<table>", '<div class="scroll" tabindex="0"><table>'),
        ("</table>", "</table></div>"),
    ):
        html = html.replace(plain, fitted)
    return Markup(html)


@functools.lru_cache(maxsize=256)
def _digest(path: Path, modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def static_url(name: str) -> str:
    """The address of a file in templates/static. It changes with the file, so browsers keep it for good."""
    path = STATIC / name
    return f"/static/{name}?v={_digest(path, path.stat().st_mtime_ns)}"


environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
environment.globals |= {"static": static_url, "addresses": addresses}
environment.filters |= {
    "markdown": markdown,
    "percent": wording.percent,
    "points": wording.points,
    "number": wording.number,
    "plural": wording.plural,
    "day": wording.day,
    "moment": wording.moment,
    "duration": wording.duration,
    "label": wording.label,
}


def render(request: Request, template: str, *, status: int = 200, **context: Any) -> Response:
    """A page. Its template also gets `request`, `viewer`, `base_url` and, when signed in, `csrf_token`."""
    viewer = getattr(request.state, "viewer", None)
    shared = {
        "request": request,
        "viewer": viewer,
        "base_url": (settings().public_url or str(request.base_url)).rstrip("/"),
    }
    if viewer is not None:
        from app.accounts import csrf

        shared["csrf_token"] = csrf.token(request)
    page = environment.get_template(template).render(shared | context)
    return HTMLResponse(storable(page), status)
