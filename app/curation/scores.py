"""Adding, editing and deleting reported scores."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.benchmarks.tables import Benchmark, ReportedScore
from app.catalogue import rows
from app.catalogue.entries import Figure, ScoreEntry, check_range
from app.catalogue.score_tables import read_scores
from app.curation import audit
from app.curation.changes import ScoreChange
from app.database import lock
from app.models import service as models
from app.problems import Conflict, Invalid, NotFound, Problem
from countboard.errors import FileProblem


class ScoresImported(BaseModel):
    added: int = 0
    updated: int = 0
    unchanged: int = 0


def find_score(db: Session, score_id: int) -> ReportedScore:
    if score := db.get(ReportedScore, score_id):
        return score
    raise NotFound(f"There is no reported score {score_id}.")


def add(db: Session, admin: User, benchmark: Benchmark, figure: Figure) -> ReportedScore:
    lock(db, benchmark)
    score = _draft(db, benchmark, figure)
    _refuse_twin(db, score)
    _store(db, admin, score)
    db.commit()
    return score


def edit(db: Session, admin: User, score: ReportedScore, change: ScoreChange) -> ReportedScore:
    lock(db, score.benchmark)
    lock(db, score)
    before = rows.score_fields(score)
    fields = change.model_dump(exclude_unset=True)
    try:
        check_range((before | fields)["metric"], (before | fields)["value"])
    except ValueError as error:
        raise Invalid(f"{error}.", field="value") from error
    model = models.ensure_model(db, fields.pop("model")) if "model" in fields else score.model
    with db.no_autoflush:
        rows.set_fields(score, fields | {"model": model, "model_id": model.id})
        _refuse_twin(db, score)
    audit.record(db, admin, "edit", score, before, rows.score_fields(score))
    db.commit()
    return score


def delete(db: Session, admin: User, score: ReportedScore) -> None:
    audit.record(db, admin, "delete", score, rows.score_fields(score), None)
    db.delete(score)
    db.commit()


def import_table(db: Session, admin: User, file: Path, benchmark: Benchmark | None = None) -> ScoresImported:
    """Import every row or none. `benchmark` is for the rows that name none."""
    try:
        entries = read_scores(file, benchmark.slug if benchmark else None)
    except FileProblem as problem:
        raise Invalid(str(problem), field="file") from problem
    if not entries:
        raise Invalid(f"{file.name} has no rows.", field="file")
    imported = store_all(db, admin, entries)
    db.commit()
    return imported


def store_all(db: Session, admin: User, entries: Iterable[tuple[str, ScoreEntry]]) -> ScoresImported:
    """Add or update scores, each given with its place in a file, without committing."""
    tally: Counter[str] = Counter()
    seen: dict[tuple[object, ...], tuple[str, object]] = {}
    for where, entry in entries:
        try:
            benchmark = benchmarks.find_benchmark(db, entry.benchmark, admin)
            lock(db, benchmark)
            draft = _draft(db, benchmark, entry)
            figure = rows.fields_of(draft, *rows.SCORE_COLUMNS)
            first = seen.setdefault(
                tuple(rows.fields_of(draft, *rows.SCORE_IDENTITY).values()), (where, figure)
            )
            if first[1] != figure:
                raise Invalid(
                    f"{first[0]} gives another figure or source for the same model, protocol and metric. "
                    "Delete one, or tell them apart by variant."
                )
        except Problem as problem:
            db.rollback()
            raise Invalid(f"{where}: {problem.detail} Nothing was imported.", field="file") from problem
        tally[_add_or_update(db, admin, draft)] += 1
    return ScoresImported(**tally)


def _draft(db: Session, benchmark: Benchmark, figure: Figure) -> ReportedScore:
    model = models.ensure_model(db, figure.model)
    return ReportedScore(
        benchmark_id=benchmark.id, model_id=model.id, **rows.fields_of(figure, *rows.SCORE_COLUMNS)
    )


def _twin_of(db: Session, score: ReportedScore) -> ReportedScore | None:
    twin = rows.same_score(db, rows.fields_of(score, *rows.SCORE_IDENTITY))
    return None if twin is score else twin


def _refuse_twin(db: Session, score: ReportedScore) -> None:
    if twin := _twin_of(db, score):
        raise Conflict(
            f"{twin.model.name} already has {twin.value:g} for this protocol and metric (score {twin.id}). "
            "Edit that one, or tell them apart by variant.",
            field="variant",
        )


def _store(db: Session, admin: User, score: ReportedScore) -> None:
    db.add(score)
    db.flush()
    db.refresh(score)
    audit.record(db, admin, "create", score, None, rows.score_fields(score))


def _add_or_update(db: Session, admin: User, draft: ReportedScore) -> str:
    score = _twin_of(db, draft)
    if score is None:
        _store(db, admin, draft)
        return "added"
    before = rows.score_fields(score)
    rows.set_fields(score, rows.fields_of(draft, *rows.SCORE_COLUMNS))
    audit.record(db, admin, "edit", score, before, rows.score_fields(score))
    return "unchanged" if before == rows.score_fields(score) else "updated"
