"""Rows as the flat fields that catalogue files, the API and the audit log share."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app import clock
from app.benchmarks import service as benchmarks
from app.benchmarks.content import Content
from app.benchmarks.tables import Benchmark, ReportedScore
from app.database import Document

_BENCHMARK_COLUMNS = ("slug", "publisher", "name", "published", "default_track")
SCORE_COLUMNS = ("protocol", "variant", "metric", "value", "date", "source_url", "read_in")
SCORE_IDENTITY = ("benchmark_id", "model_id", "protocol", "variant", "metric")


def fields_of(row: object, *names: str) -> Document:
    return {name: getattr(row, name) for name in names}


def set_fields(row: object, fields: Document) -> None:
    for name, value in fields.items():
        setattr(row, name, value)


def benchmark_fields(benchmark: Benchmark) -> Document:
    return fields_of(benchmark, *_BENCHMARK_COLUMNS) | Content().model_dump() | (benchmark.content or {})


def benchmark_columns(fields: Document) -> Document:
    content = {name: value for name, value in fields.items() if name not in _BENCHMARK_COLUMNS}
    return {name: fields[name] for name in _BENCHMARK_COLUMNS} | {"content": content}


def change_benchmark(db: Session, benchmark: Benchmark, changes: Document) -> None:
    """Every edit comes through here, so that the version rises and the old address is kept."""
    before = benchmark_fields(benchmark)
    after = before | changes
    if after == before:
        return
    if (after["slug"], after["publisher"]) != (benchmark.slug, benchmark.publisher):
        benchmarks.keep_address(db, benchmark)
    set_fields(benchmark, benchmark_columns(after))
    benchmark.version += 1
    benchmark.updated_at = clock.now()


def score_fields(score: ReportedScore) -> Document:
    return {"benchmark": score.benchmark.slug, "model": score.model.name} | fields_of(score, *SCORE_COLUMNS)


def same_score(db: Session, columns: Document) -> ReportedScore | None:
    """The score of this model and variant, on this benchmark, protocol and metric."""
    identity = {name: columns[name] for name in SCORE_IDENTITY}
    return db.scalar(select(ReportedScore).filter_by(**identity).order_by(ReportedScore.id).limit(1))
