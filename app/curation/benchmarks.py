"""Creating and editing benchmarks' pages."""

import contextlib
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.benchmarks.content import Content
from app.benchmarks.tables import Benchmark
from app.catalogue import rows
from app.curation import audit
from app.curation.changes import BenchmarkChange, NewBenchmark
from app.curation.tables import AuditEntry
from app.database import Document, lock
from app.problems import Conflict, Invalid, Problem, nearest
from app.tracks import service as tracks

_TEXT = ("name", *Content.model_fields)


class Stale(Problem):
    status = 412


def create(db: Session, admin: User, new: NewBenchmark) -> Benchmark:
    fields = new.model_dump(mode="json") | {"related": _resolve_related(db, new.related, None)}
    with _claiming(db, new.slug, None):
        benchmark = add(db, admin, fields | {"default_track": None})
        db.commit()
    return benchmark


def add(db: Session, admin: User, fields: Document) -> Benchmark:
    """Store checked fields as a new benchmark and log it, without committing."""
    benchmark = Benchmark(**rows.benchmark_columns(fields))
    db.add(benchmark)
    audit.record(db, admin, "create", benchmark, None, rows.benchmark_fields(benchmark))
    return benchmark


def edit(
    db: Session,
    admin: User,
    benchmark: Benchmark,
    change: BenchmarkChange,
    *,
    versions: set[int] | None = None,
    action: str = "edit",
) -> Benchmark:
    """Apply the fields that were sent. With `versions`, only to a page that is still at one of them."""
    lock(db, benchmark)
    if versions is not None and benchmark.version not in versions:
        raise Stale(
            f"{benchmark.name} has changed since you read it, and is now at version {benchmark.version}. "
            "Read it again and repeat your edit.",
            field="If-Match",
        )
    present = rows.benchmark_fields(benchmark)
    sent = change.model_dump(mode="json", exclude_unset=True)
    fields = {name: value for name, value in sent.items() if value != present[name]}
    if "related" in fields:
        fields["related"] = _resolve_related(db, change.related, benchmark)
    if "default_track" in fields:
        _check_default(db, benchmark, change.default_track)
    old_slug = benchmark.slug
    with _claiming(db, fields.get("slug", old_slug), benchmark):
        apply(db, admin, benchmark, fields, action)
        if benchmark.slug != old_slug:
            _follow_rename(db, admin, old_slug, benchmark.slug)
        db.commit()
    return benchmark


def apply(db: Session, admin: User, benchmark: Benchmark, fields: Document, action: str = "edit") -> None:
    """Set checked fields of a locked benchmark, without committing. The log keeps the whole page."""
    before = rows.benchmark_fields(benchmark)
    rows.change_benchmark(db, benchmark, fields)
    audit.record(db, admin, action, benchmark, before, rows.benchmark_fields(benchmark))


def restorable(entry: AuditEntry) -> bool:
    return entry.kind == "benchmark" and entry.before is not None


def restore(db: Session, admin: User, entry: AuditEntry) -> Benchmark:
    """Put a page's text back to what it was before a change. Its address, tracks and visibility stay."""
    if not restorable(entry) or entry.before is None:
        raise Conflict("Only an edit of a benchmark has earlier text to put back.")
    text = BenchmarkChange(**{name: entry.before[name] for name in _TEXT if name in entry.before})
    return edit(db, admin, db.get_one(Benchmark, int(entry.row_id)), text, action="restore")


@contextlib.contextmanager
def _claiming(db: Session, slug: str, claimant: Benchmark | None) -> Iterator[None]:
    holder = benchmarks.holder_of(db, slug)
    if holder is not None and holder is not claimant:
        relation = "belongs to" if holder.slug == slug else "is an old address that still leads to"
        raise Conflict(f"'{slug}' {relation} {holder.name}. Choose another slug.", field="slug")
    try:
        yield
    except IntegrityError as race:
        db.rollback()
        raise Conflict(f"'{slug}' has just been taken. Choose another slug.", field="slug") from race


def _resolve_related(db: Session, slugs: list[str], benchmark: Benchmark | None) -> list[str]:
    resolved = []
    for slug in slugs:
        other = benchmarks.holder_of(db, slug)
        if other is None:
            hint = nearest(slug, db.scalars(select(Benchmark.slug)))
            raise Invalid(f"There is no benchmark '{slug}'. {hint}", field="related")
        if other is benchmark:
            raise Invalid("A benchmark cannot be related to itself.", field="related")
        resolved.append(other.slug)
    return list(dict.fromkeys(resolved))


def _check_default(db: Session, benchmark: Benchmark, name: str) -> None:
    live = [track.name for track in tracks.current_tracks(db, benchmark) if not track.retired]
    if name not in live:
        raise Invalid(
            f"{benchmark.name} has no track '{name}' that takes runs. {nearest(name, live)}",
            field="default_track",
        )


def _follow_rename(db: Session, admin: User, old: str, new: str) -> None:
    for other in db.scalars(select(Benchmark).order_by(Benchmark.id)).all():
        if old in other.content.get("related", ()):
            lock(db, other)
            related = [new if slug == old else slug for slug in other.content["related"]]
            apply(db, admin, other, {"related": related})
