"""The application, put together from each feature's routes."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI

from app.benchmarks import api as benchmarks_api
from app.boards import api as boards_api
from app.models import api as models_api
from app.runs import api as runs_api
from app.tracks import api as tracks_api
from app.web import errors, health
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
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    errors.install(app)
    app.add_middleware(BodyLimit)
    api = APIRouter(prefix="/api/v1", responses=errors.documented(401, 422, 503))
    for router in API:
        api.include_router(router)
    for router in [api, *SITE]:
        app.include_router(router)
    return app
