"""REST routes for curation. All are for admins, except reporting an item."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Header, Path, Response, UploadFile
from sqlalchemy import select

from app.accounts.tables import User
from app.benchmarks.api import VisibleBenchmark, get_benchmark
from app.benchmarks.schemas import BenchmarkView, ReportedScoreView
from app.benchmarks.service import find_benchmark
from app.curation import (
    audit,
    benchmarks,
    changes,
    corrections,
    models,
    reports,
    runs,
    scores,
    tracks,
    uploaded,
    users,
)
from app.curation.tables import ItemReport
from app.curation.views import AuditEntryView, ItemReportView, ManagedUserView, QueueControlsView
from app.models.api import ModelView
from app.models.service import find_model
from app.queue import controls
from app.runs.api import VisibleRun
from app.runs.schemas import RunView
from app.tracks.api import VisibleTrack
from app.tracks.schemas import TrackView
from app.web.dependencies import Admin, BaseUrl, Database, Member
from app.web.errors import documented
from app.web.paging import Page, Paging
from countboard.limits import MAX_COUNT

RowId = Annotated[int, Path(ge=1, le=MAX_COUNT)]


def admins_only(admin: Admin) -> None:
    """Runs before a route looks anything up, so that its answer to others never depends on what exists."""


_ERRORS = documented(400, 404, 409, 413)
router = APIRouter(tags=["curation"], dependencies=[Depends(admins_only)], responses=_ERRORS)
member_router = APIRouter(tags=["curation"], responses=_ERRORS)


@router.post("/benchmarks", status_code=201)
def create_benchmark(
    new: changes.NewBenchmark, db: Database, admin: Admin, base_url: BaseUrl, response: Response
) -> BenchmarkView:
    """Only `slug` and `name` are required."""
    benchmark = benchmarks.create(db, admin, new)
    response.headers["Location"] = f"{base_url}/api/v1/benchmarks/{benchmark.slug}"
    return get_benchmark(benchmark, db, admin, base_url, response)


@router.patch("/benchmarks/{slug}", responses=documented(412))
def edit_benchmark(
    benchmark: VisibleBenchmark,
    change: changes.BenchmarkChange,
    db: Database,
    admin: Admin,
    base_url: BaseUrl,
    response: Response,
    if_match: Annotated[str | None, Header(description="The ETag of the page that you read.")] = None,
) -> BenchmarkView:
    """Change the fields that are sent. After a rename, the old address goes on working."""
    benchmarks.edit(db, admin, benchmark, change, versions=_versions(if_match))
    return get_benchmark(benchmark, db, admin, base_url, response)


def _versions(if_match: str | None) -> set[int] | None:
    """A proxy that compresses makes an ETag weak, so a weak one matches too."""
    if if_match is None or if_match.strip() == "*":
        return None
    tags = (re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', tag.strip()) for tag in if_match.split(","))
    return {int(tag[1]) for tag in tags if tag}


@router.post("/benchmarks/{slug}/reported-scores", status_code=201)
def add_reported_score(
    benchmark: VisibleBenchmark, figure: changes.NewScore, db: Database, admin: Admin
) -> ReportedScoreView:
    return ReportedScoreView.of(scores.add(db, admin, benchmark, figure))


@router.post("/reported-scores/import")
def import_reported_scores(
    file: UploadFile,
    db: Database,
    admin: Admin,
    benchmark: Annotated[str | None, Form(description="For the rows that name none.")] = None,
) -> scores.ScoresImported:
    """Add or update the scores of a CSV, TSV or XLSX file. A bad row imports nothing."""
    with uploaded.saved(file) as path:
        return scores.import_table(
            db, admin, path, find_benchmark(db, benchmark, admin) if benchmark else None
        )


@router.patch("/reported-scores/{score_id}")
def edit_reported_score(
    score_id: RowId, change: changes.ScoreChange, db: Database, admin: Admin
) -> ReportedScoreView:
    return ReportedScoreView.of(scores.edit(db, admin, scores.find_score(db, score_id), change))


@router.delete("/reported-scores/{score_id}", status_code=204)
def delete_reported_score(score_id: RowId, db: Database, admin: Admin) -> None:
    scores.delete(db, admin, scores.find_score(db, score_id))


@router.post("/benchmarks/{slug}/tracks", status_code=201)
def import_track(
    benchmark: VisibleBenchmark,
    file: UploadFile,
    track: Annotated[str, Form()],
    db: Database,
    admin: Admin,
    prompt: Annotated[str | None, Form(max_length=2000)] = None,
    pattern: Annotated[str | None, Form(max_length=300)] = None,
) -> TrackView:
    """Make a dataset a track. Other items under a name in use become its next version."""
    with uploaded.saved(file) as path:
        made = tracks.import_dataset(db, admin, path, benchmark.slug, track, prompt=prompt, pattern=pattern)
    return TrackView.of(made)


@router.patch("/benchmarks/{slug}/tracks/{track}")
def edit_track(found: VisibleTrack, change: changes.TrackChange, db: Database, admin: Admin) -> TrackView:
    return TrackView.of(tracks.edit(db, admin, found, change))


@router.post("/benchmarks/{slug}/tracks/{track}/seal", status_code=201)
def seal_track(found: VisibleTrack, db: Database, admin: Admin) -> TrackView:
    """Draw a fresh copy of a generated track from a secret seed."""
    return TrackView.of(tracks.seal(db, admin, found))


@router.post("/benchmarks/{slug}/tracks/{track}/corrections", status_code=201)
def correct_item(
    found: VisibleTrack, correction: changes.Correction, db: Database, admin: Admin
) -> TrackView:
    """Fix or drop an item. This makes the track's next version and closes the item's open reports."""
    return TrackView.of(corrections.correct(db, admin, found, correction))


@member_router.post("/reports", status_code=201)
def report_item(new: changes.NewReport, db: Database, member: Member) -> ItemReportView:
    """Tell the admins that an item is wrong or ambiguous. Any user may."""
    return ItemReportView.of(reports.submit(db, member, new))


@router.get("/reports")
def list_reports(
    db: Database, paging: Paging, status: Literal["open", "fixed", "dropped", "dismissed"] = "open"
) -> Page[ItemReportView]:
    """Oldest first."""
    found = select(ItemReport).filter_by(status=status).order_by(ItemReport.id)
    return paging.page([ItemReportView.of(report) for report in db.scalars(paging.of(found))])


@router.post("/reports/{report_id}/dismiss")
def dismiss_report(report_id: RowId, db: Database, admin: Admin) -> ItemReportView:
    return ItemReportView.of(reports.dismiss(db, admin, reports.find_report(db, report_id)))


@router.patch("/models/{organization}/{name}")
def edit_model(
    organization: str, name: str, change: changes.ModelChange, db: Database, admin: Admin, base_url: BaseUrl
) -> ModelView:
    model = find_model(db, f"{organization}/{name}", admin)
    return ModelView.of(models.edit(db, admin, model, change), base_url)


@router.post("/models/{organization}/{name}/merge")
def merge_model(
    organization: str, name: str, merger: changes.Merger, db: Database, admin: Admin, base_url: BaseUrl
) -> ModelView:
    """Move this duplicate's runs and scores to another model. This cannot be undone."""
    duplicate = find_model(db, f"{organization}/{name}", admin)
    return ModelView.of(models.merge(db, admin, duplicate, merger.into), base_url)


@router.patch("/runs/{run_id}")
def edit_run(
    run: VisibleRun, change: changes.RunChange, db: Database, admin: Admin, base_url: BaseUrl
) -> RunView:
    """Hide a run with a public reason, show it again, or approve it."""
    return RunView.of(runs.edit(db, admin, run, change), base_url)


@router.get("/users")
def list_users(db: Database, paging: Paging) -> Page[ManagedUserView]:
    found = db.scalars(paging.of(select(User).order_by(User.id)))
    return paging.page([ManagedUserView.model_validate(user) for user in found])


@router.patch("/users/{user_name}")
def edit_user(user_name: str, change: changes.UserChange, db: Database, admin: Admin) -> ManagedUserView:
    return ManagedUserView.model_validate(users.edit(db, admin, users.find_user(db, user_name), change))


@router.get("/queue/controls")
def get_queue_controls(db: Database) -> QueueControlsView:
    return QueueControlsView.model_validate(controls.current(db))


@router.patch("/queue/controls")
def edit_queue_controls(change: changes.QueueChange, db: Database, admin: Admin) -> QueueControlsView:
    return QueueControlsView.model_validate(runs.control_queue(db, admin, change))


@router.get("/audit-log")
def list_audit_log(db: Database, paging: Paging) -> Page[AuditEntryView]:
    """Newest first."""
    return paging.page(
        [AuditEntryView.model_validate(entry) for entry in db.scalars(paging.of(audit.entries()))]
    )


@router.post("/audit-log/{entry_id}/restore")
def restore_page(
    entry_id: RowId, db: Database, admin: Admin, base_url: BaseUrl, response: Response
) -> BenchmarkView:
    """Put a benchmark's text back to what it was before this change."""
    return get_benchmark(
        benchmarks.restore(db, admin, audit.find_entry(db, entry_id)), db, admin, base_url, response
    )
