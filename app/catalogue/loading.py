"""Loading the shipped catalogue. What an admin edited or deleted stays as they left it."""

from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.benchmarks.content import Content
from app.benchmarks.tables import Benchmark, ReportedScore
from app.catalogue.entries import BenchmarkEntry, Catalogue
from app.catalogue.tables import Shipped
from app.database import Document
from app.models.tables import Model
from app.tracks import service as tracks
from app.tracks.definitions import GeneratedSource
from countboard import generators
from countboard.items import digest

Row = TypeVar("Row", Benchmark, Model, ReportedScore)


def load_shipped(db: Session, catalogue: Catalogue) -> None:
    shipped = {record.key: record for record in db.scalars(select(Shipped))}
    benchmarks = {}
    for entry in catalogue.benchmarks:
        taken = db.scalar(select(Benchmark).where(Benchmark.slug == entry.slug))
        if benchmark := _follow(db, shipped, Benchmark, entry.slug, benchmark_values(entry), taken):
            add_missing_tracks(db, benchmark, entry)
            benchmarks[entry.slug] = benchmark.id
    models = {model.key: model for model in db.scalars(select(Model))}
    for described in catalogue.models:
        key = described.name.lower()
        values = described.model_dump() | {"key": key, "listed": True}
        if model := _follow(db, shipped, Model, key, values, models.get(key)):
            models[key] = model
    for score in catalogue.scores:
        if score.benchmark in benchmarks and score.model.lower() in models:
            ids = {"benchmark_id": benchmarks[score.benchmark], "model_id": models[score.model.lower()].id}
            key = digest([score.benchmark, score.protocol, score.model, score.variant, score.metric])
            _follow(
                db, shipped, ReportedScore, key, score.model_dump(exclude={"benchmark", "model"}) | ids, None
            )
    db.commit()


def benchmark_values(entry: BenchmarkEntry) -> Document:
    content = entry.model_dump(mode="json", include=set(Content.model_fields))
    return entry.model_dump(exclude={"tracks", *content}) | {"content": content}


def add_missing_tracks(db: Session, benchmark: Benchmark, entry: BenchmarkEntry) -> None:
    """A track that exists is never touched: its items must not change."""
    present = {track.name for track in tracks.current_tracks(db, benchmark)}
    for definition in entry.tracks:
        if definition.name not in present:
            track = tracks.add_track(db, benchmark, definition)
            if isinstance(source := definition.source, GeneratedSource):
                tracks.fill(db, track, generators.generate(source.generator, source.track))


def _follow(
    db: Session, shipped: dict[str, Shipped], table: type[Row], name: str, values: Document, taken: Row | None
) -> Row | None:
    """Add a row once, then keep it up to date for as long as no one edits it. None if it was deleted."""
    key = f"{table.__tablename__}/{name}"
    record = shipped.get(key)
    if record is None:
        row = taken or table(**values)
        db.add(row)
        db.flush()
        db.add(Shipped(key=key, row_id=row.id, digest=digest(values)))
        return row
    found = db.get(table, record.row_id)
    untouched = (
        found is not None and digest({column: getattr(found, column) for column in values}) == record.digest
    )
    if untouched and record.digest != digest(values):
        for column, value in values.items():
            setattr(found, column, value)
        if isinstance(found, Benchmark):
            found.version += 1
        record.digest = digest(values)
    return found
