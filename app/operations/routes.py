from fastapi import APIRouter, FastAPI, Response

from app.operations import metrics
from app.operations.access_log import AccessLog
from app.web.dependencies import Database

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
def site_metrics(db: Database) -> Response:
    return Response(metrics.exposition(db), media_type="text/plain; version=0.0.4")


def install(app: FastAPI) -> None:
    """Add this feature's routes and middleware."""
    app.include_router(router)
    # `add_middleware` would put the log inside the handler of crashes, whose responses need an id most.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: AccessLog(build())  # type: ignore[method-assign]
