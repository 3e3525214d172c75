"""REST routes for models."""

from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select

from app.benchmarks import service as benchmarks
from app.benchmarks.schemas import ReportedScoreView
from app.benchmarks.tables import ReportedScore
from app.boards.tables import Standing
from app.models import service as models
from app.models.tables import Model
from app.runs import access
from app.runs.schemas import RunView
from app.runs.tables import Run
from app.tracks.tables import Track
from app.web.dependencies import BaseUrl, Database, Viewer
from app.web.errors import documented
from app.web.paging import Page, Paging

router = APIRouter(prefix="/models", tags=["models"], responses=documented(404))


class ModelView(BaseModel):
    name: str
    url: str
    title: str
    organization: str
    description: str
    parameters: int | None

    @classmethod
    def of(cls, model: Model, base_url: str) -> Self:
        stored = {name: getattr(model, name) for name in ModelView.model_fields if name != "url"}
        return cls(url=base_url + model.path, **stored)


class ModelResults(ModelView):
    runs: list[RunView] = Field([], description="Those that stand on a leaderboard.")
    reported_scores: list[ReportedScoreView] = []


@router.get("")
def list_models(db: Database, viewer: Viewer, paging: Paging, base_url: BaseUrl) -> Page[ModelView]:
    return paging.page(
        [ModelView.of(model, base_url) for model in db.scalars(paging.of(models.visible_models(viewer)))]
    )


@router.get("/{organization}/{name}")
def get_model(organization: str, name: str, db: Database, viewer: Viewer, base_url: BaseUrl) -> ModelResults:
    model = models.find_model(db, f"{organization}/{name}", viewer)
    ranked = (
        access.visible_runs(viewer).join(Standing, Standing.run_id == Run.id).where(Run.model_id == model.id)
    )
    ranked = ranked.where(Run.track.has(~Track.superseded))
    reported = select(ReportedScore).where(
        ReportedScore.model_id == model.id, ReportedScore.benchmark.has(benchmarks.visible_to(viewer))
    )
    results = ModelResults.of(model, base_url)
    results.runs = [RunView.of(run, base_url) for run in db.scalars(ranked)]
    results.reported_scores = [
        ReportedScoreView.of(score) for score in db.scalars(reported.order_by(ReportedScore.id))
    ]
    return results
