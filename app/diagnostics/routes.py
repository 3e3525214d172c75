"""The REST routes and the page of a run's diagnostics."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field

from app.diagnostics import charts, service
from app.diagnostics.report import Report, report
from app.pages.rendering import environment, render
from app.problems import Invalid
from app.runs.api import VisibleRun
from app.runs.tables import ACTIVE
from app.web.api import PREFIX, add_api
from app.web.dependencies import BaseUrl, Database, Member, Viewer
from app.web.errors import documented

PATH = "/runs/{run_id}/diagnostics"

api = APIRouter(tags=["diagnostics"], responses=documented(404, 409))
pages = APIRouter(include_in_schema=False)


class DiagnosticsRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sweep: bool = Field(True, description="The six interventions, each with its defaults.")
    inspection: bool = Field(True, description="Attention, heat maps, probes and PCA.")


@api.post(PATH, status_code=202, responses=documented(400, 413))
def queue_diagnostics(
    run: VisibleRun, db: Database, member: Member, base_url: BaseUrl, asked: DiagnosticsRequest | None = None
) -> Report:
    """Queue diagnostics with this run's commit, options, track, limit and privacy. None is run twice."""
    wanted = service.controls(**(asked or DiagnosticsRequest()).model_dump())
    if not wanted:
        raise Invalid("Ask for the sweep, the inspection or both.", field="sweep")
    service.queue(db, run, member, wanted)
    return report(db, run, member, base_url)


@api.get(PATH)
def get_diagnostics(run: VisibleRun, db: Database, viewer: Viewer, base_url: BaseUrl) -> Report:
    """Each intervention against its plain twin, and what the inspection found."""
    return report(db, run, viewer, base_url)


@pages.get(PATH)
def show_diagnostics(request: Request, run: VisibleRun, db: Database, viewer: Viewer) -> Response:
    found = None if service.refusal(run) else report(db, run, viewer)
    members = found.runs() if found else []
    live = [service.control_of(each.backend) for each in members if each.status in (*ACTIVE, "succeeded")]
    return render(
        request,
        "diagnostics/page.html",
        run=run,
        report=found,
        charts=charts,
        obstacle=service.obstacle(run),
        missing=sum(control not in live for control in service.controls()),
        unfinished=[each for each in members if each.status != "succeeded"],
        json_url=found and f"{PREFIX}{run.path}/diagnostics",
    )


@pages.post(PATH)
def press_the_button(run: VisibleRun, db: Database, member: Member) -> Response:
    service.queue(db, run, member, service.controls())
    return RedirectResponse(f"{run.path}/diagnostics", 303)


def install(app: FastAPI) -> None:
    environment.filters["heat_paths"] = charts.heat_paths
    add_api(app, api)
    app.include_router(pages)
