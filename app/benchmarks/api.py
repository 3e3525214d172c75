"""REST routes for reading benchmarks."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.benchmarks.schemas import BenchmarkView, ReportedScoreView
from app.benchmarks.tables import Benchmark, ReportedScore
from app.tracks import service as tracks
from app.web.dependencies import BaseUrl, Database, Viewer
from app.web.errors import documented
from app.web.paging import Page, Paging

router = APIRouter(prefix="/benchmarks", tags=["benchmarks"], responses=documented(404))


def _visible_benchmark(
    slug: Annotated[str, Path(examples=["countingtricks"])], db: Database, viewer: Viewer
) -> Benchmark:
    return benchmarks.find_benchmark(db, slug, viewer)


VisibleBenchmark = Annotated[Benchmark, Depends(_visible_benchmark)]


def _view(db: Session, benchmark: Benchmark, viewer: User | None, base_url: str) -> BenchmarkView:
    view = BenchmarkView.of(benchmark, tracks.current_tracks(db, benchmark), base_url)
    if view.related:
        visible = set(db.scalars(select(Benchmark.slug).where(benchmarks.visible_to(viewer))))
        view.related = [slug for slug in view.related if slug in visible]
    return view


@router.get("")
def list_benchmarks(db: Database, viewer: Viewer, paging: Paging, base_url: BaseUrl) -> Page[BenchmarkView]:
    found = benchmarks.list_benchmarks(db, viewer)
    return paging.page_of_all([_view(db, each, viewer, base_url) for each in found])


@router.get("/{slug}")
def get_benchmark(
    benchmark: VisibleBenchmark, db: Database, viewer: Viewer, base_url: BaseUrl, response: Response
) -> BenchmarkView:
    response.headers["ETag"] = f'"{benchmark.version}"'
    return _view(db, benchmark, viewer, base_url)


@router.get("/{slug}/reported-scores")
def list_reported_scores(
    benchmark: VisibleBenchmark, db: Database, paging: Paging
) -> Page[ReportedScoreView]:
    """Figures cited from papers and model cards. They are never ranked with runs."""
    scores = (
        select(ReportedScore).where(ReportedScore.benchmark_id == benchmark.id).order_by(ReportedScore.id)
    )
    return paging.page([ReportedScoreView.of(score) for score in db.scalars(paging.of(scores))])
