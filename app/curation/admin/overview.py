"""The first screen: what waits for an admin, and the queue's switches."""

from typing import Annotated

from fastapi import Form as FormField
from fastapi import Response
from fastapi.responses import HTMLResponse
from sqlalchemy import func, select

from app.catalogue.rows import fields_of
from app.curation import audit, runs
from app.curation.admin import audit_log
from app.curation.admin.forms import Input
from app.curation.admin.screens import Facts, Form, Visit, Visiting, link, new_router
from app.curation.changes import QueueChange
from app.curation.tables import ItemReport
from app.database import Document, storable
from app.pages.rendering import markdown
from app.queue import controls, schedule, sweeper
from app.runs.tables import Run, Status
from app.web.dependencies import Admin

router = new_router()

_SWITCHES = (
    Input("paused", "Pause the queue", "checkbox", "Workers finish the shard in hand and take no more."),
    Input(
        "hold_new_runs",
        "Hold new runs for approval",
        "checkbox",
        "Admins' runs are never held. Turning this off does not approve those that wait.",
    ),
)


def _switches(visit: Visit) -> Document:
    return fields_of(controls.current(visit.db), "paused", "hold_new_runs")


@router.get("")
def overview_screen(visit: Visiting) -> Response:
    waiting = {
        "Open item reports": (ItemReport.status == "open", "reports/list?q=open"),
        "Held runs": (Run.held & (Run.status != Status.CANCELLED), "runs/list?q=held"),
        "Queued runs": (Run.status == Status.QUEUED, "runs/list?q=queued"),
        "Running": (Run.status == Status.RUNNING, "runs/list?q=running"),
        "Failed runs": (Run.status == Status.FAILED, "runs/list?q=failed"),
    }
    counts = {
        label: link(visit.db.scalar(select(func.count()).where(condition)), f"/admin/{address}")
        for label, (condition, address) in waiting.items()
    }
    living = [worker.queue for worker in sweeper.living_workers(visit.db)]
    workers = ", ".join(f"{living.count(queue)} on {queue}" for queue in schedule.QUEUES)
    return visit.show(
        "overview",
        "Overview",
        Facts("Now", counts | {"Workers alive": link(workers, "/queue")}),
        Form("Queue", "/admin/queue", "Save", _SWITCHES, _switches(visit)),
        audit_log.grid("Latest changes", visit.db.scalars(audit.entries().limit(10)).all()),
    )


@router.post("/queue")
def save_queue(visit: Visiting) -> Response:
    with visit.attempt(_SWITCHES) as typed:
        runs.control_queue(visit.db, visit.admin, QueueChange(**typed.edits(_switches(visit))))
        return visit.done("The queue's settings are saved.", "/admin")
    return overview_screen(visit)


@router.post("/preview")
def preview_markdown(admin: Admin, text: Annotated[str, FormField(max_length=40_000)] = "") -> Response:
    """The text as the pages will show it."""
    return HTMLResponse(markdown(storable(text)))
