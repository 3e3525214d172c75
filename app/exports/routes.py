"""Routes for what other sites fetch again and again: badges, the feed and the sitemap."""

import hashlib
import json

from fastapi import APIRouter, FastAPI, Request, Response

from app.benchmarks.api import VisibleBenchmark
from app.exports import api, badge_drawing, badges, feeds, links
from app.exports.links import BadgeForm, Fact, Measure
from app.tracks.api import VisibleTrack
from app.web.api import add_api
from app.web.dependencies import BaseUrl, Database, Viewer

router = APIRouter(include_in_schema=False)


def install(app: FastAPI) -> None:
    add_api(app, api.router)
    app.include_router(router)


def _revalidated(request: Request, body: bytes, media_type: str, *, public: bool = True) -> Response:
    """A response that caches may keep, but must check with us before each use."""
    tag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"ETag": tag, "Cache-Control": f"{'public' if public else 'private'}, no-cache"}
    # A proxy that compresses the body marks the tag as weak.
    held = {part.strip().removeprefix("W/") for part in request.headers.get("if-none-match", "").split(",")}
    if held & {tag, "*"}:
        return Response(status_code=304, headers=headers)
    return Response(body, media_type=media_type, headers=headers)


def _badge(request: Request, badge: badges.Badge, form: BadgeForm, *, public: bool) -> Response:
    if form == "svg":
        return _revalidated(request, badge_drawing.draw(badge), "image/svg+xml", public=public)
    endpoint = {"schemaVersion": 1, "label": badge.label, "message": badge.message, "color": badge.color}
    return _revalidated(request, json.dumps(endpoint).encode(), "application/json", public=public)


@router.get("/badges/{slug}/{fact}.{form}")
def benchmark_badge(
    request: Request, benchmark: VisibleBenchmark, fact: Fact, form: BadgeForm, db: Database
) -> Response:
    return _badge(request, badges.of_benchmark(db, benchmark, fact), form, public=benchmark.published)


@router.get("/badges/{slug}/{track}/{organization}/{name}/{measure}.{form}")
def model_badge(
    request: Request,
    found: VisibleTrack,
    organization: str,
    name: str,
    measure: Measure,
    form: BadgeForm,
    db: Database,
    viewer: Viewer,
) -> Response:
    badge = badges.of_model(db, found, f"{organization}/{name}", measure, viewer)
    return _badge(request, badge, form, public=found.benchmark.published)


@router.get(links.FEED)
def feed(request: Request, db: Database, base_url: BaseUrl) -> Response:
    return _revalidated(request, feeds.atom(db, base_url), "application/atom+xml")


@router.get(links.SITEMAP)
def sitemap(request: Request, db: Database, base_url: BaseUrl) -> Response:
    return _revalidated(request, feeds.sitemap(db, base_url), "application/xml")


@router.get("/robots.txt")
def robots(base_url: BaseUrl) -> Response:
    return Response(feeds.robots(base_url), media_type="text/plain")
