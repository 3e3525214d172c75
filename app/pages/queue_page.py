"""The queue, as a page and as JSON."""

from fastapi import APIRouter, Request, Response

from app.pages import queue_state
from app.pages.rendering import render
from app.web.api import PREFIX
from app.web.dependencies import BaseUrl, Database, Viewer

router = APIRouter(include_in_schema=False)
api = APIRouter(tags=["runs"])


@api.get("/queue")
def get_queue(db: Database, viewer: Viewer, base_url: BaseUrl) -> queue_state.QueueState:
    """What runs, what waits, and which workers are alive."""
    return queue_state.read(db, viewer, base_url)


@router.get("/queue")
def queue_page(request: Request, db: Database, viewer: Viewer) -> Response:
    queue = queue_state.read(db, viewer, base_url="")
    return render(request, "pages/queue.html", queue=queue, json_url=f"{PREFIX}/queue")
