"""The application, put together from each feature's routes."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from app.accounts import routes as accounts
from app.benchmarks import api as benchmarks_api
from app.boards import api as boards_api
from app.curation import routes as curation
from app.diagnostics import routes as diagnostics
from app.exports import routes as exports
from app.models import api as models_api
from app.numbench import routes as numbench
from app.operations import routes as operations
from app.pages import routes as pages
from app.runs import api as runs_api
from app.tracks import api as tracks_api
from app.uploads import routes as uploads
from app.web import errors, health
from app.web.api import add_api
from app.web.body_limit import BodyLimit

API = [
    benchmarks_api.router,
    tracks_api.router,
    boards_api.router,
    runs_api.router,
    models_api.router,
]
SITE = [
    health.router,
    tracks_api.image_router,
]


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        problem = errors.ProblemDetails.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= problem.pop("$defs") | {"ProblemDetails": problem}
        return document


def create_app() -> FastAPI:
    app = Application(
        title="Countboard",
        version=version("countboard"),
        summary="Which vision models can count, and why do the others fail?",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    errors.install(app)
    app.add_middleware(BodyLimit)
    add_api(app, *API)
    for router in SITE:
        app.include_router(router)
    # Middleware that is installed later runs earlier, so operations sees every request and its refusal.
    for feature in (uploads, numbench, diagnostics, exports, curation, pages, accounts, operations):
        feature.install(app)
    return app
