"""REST routes for leaderboards and comparisons."""

from fastapi import APIRouter

from app.boards import service as boards
from app.boards.schemas import StandingView
from app.runs import access
from app.tracks.api import VisibleTrack
from app.web.dependencies import Database, Viewer
from app.web.errors import documented
from app.web.paging import Page, Paging
from countboard.numbench.comparison import ScoreComparison
from countboard.stats.anova import Effect
from countboard.stats.paired import Comparison

router = APIRouter(tags=["leaderboards"], responses=documented(404))


@router.get("/benchmarks/{slug}/tracks/{track}/leaderboard")
def get_leaderboard(found: VisibleTrack, db: Database, paging: Paging) -> Page[StandingView]:
    """Complete public runs, ranked within each evidence level, verified first."""
    rows = db.scalars(paging.of(boards.standings(found))).all()
    twins = boards.twins_of(db, found, [row.run for row in rows])
    return paging.page([StandingView.of(row, twins[row.run_id]) for row in rows])


@router.get("/benchmarks/{slug}/tracks/{track}/anova")
def get_anova(found: VisibleTrack, db: Database, paging: Paging) -> Page[Effect]:
    """Model by condition by category, over the board's verified models. Empty unless there are two."""
    return paging.page_of_all(boards.anova(db, found))


@router.get("/comparisons", responses=documented(409))
def compare_runs(a: str, b: str, db: Database, viewer: Viewer) -> Comparison | ScoreComparison:
    """The paired test of two runs on one track."""
    first, second = access.find_run(db, a, viewer, field="a"), access.find_run(db, b, viewer, field="b")
    return boards.compare_runs(db, first, second)
