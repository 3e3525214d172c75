import os
from typing import Any

from fastapi import FastAPI, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from app.pages import (
    api_reference,
    benchmark_pages,
    compare_page,
    home,
    model_pages,
    queue_page,
    run_page,
    thumbnails,
)
from app.pages.head_requests import HeadAsGet
from app.pages.not_modified import NotModified
from app.pages.page_cache import PageCache
from app.pages.rendering import STATIC
from app.pages.security_headers import SecurityHeaders
from app.web.api import add_api

_PAGES = (home, benchmark_pages, model_pages, run_page, compare_page, queue_page, api_reference, thumbnails)


class _VersionedFiles(StaticFiles):
    """Pages name a static file with its hash, so that address never changes its content."""

    def file_response(
        self, full_path: Any, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        if scope["query_string"].startswith(b"v="):
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""
    add_api(app, home.api, queue_page.api)
    for module in _PAGES:
        app.include_router(module.router)
    app.mount("/static", _VersionedFiles(directory=STATIC), name="static")
    # From the inside out: the cache holds pages already compressed.
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.add_middleware(PageCache)
    app.add_middleware(NotModified)
    app.add_middleware(HeadAsGet)
    app.add_middleware(SecurityHeaders)
