"""The audit log. An entry and its change share a transaction, so neither exists without the other."""

import contextlib
from collections.abc import Callable, Iterator

from sqlalchemy import Select, event, select
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks.tables import Benchmark, ReportedScore
from app.catalogue.rows import fields_of, set_fields
from app.curation.tables import AuditEntry, ItemReport
from app.database import Document
from app.models.tables import Model
from app.problems import NotFound
from app.queue.tables import Controls
from app.runs.tables import Run
from app.tracks.tables import Track

Subject = Benchmark | Track | ReportedScore | ItemReport | Model | Run | User | Controls


def _kind_and_name(row: Subject) -> tuple[str, str]:
    match row:
        case Benchmark():
            return "benchmark", row.slug
        case Track():
            return "track", f"{row.benchmark.slug} {row.address}"
        case ReportedScore():
            return "score", f"{row.model.name} on {row.benchmark.slug}"
        case ItemReport():
            return "report", f"{row.track.benchmark.slug} {row.track.name} {row.item_id}"
        case Model():
            return "model", row.name
        case Run():
            return "run", row.id
        case User():
            return "user", row.name
        case Controls():
            return "queue", "queue"


def record(
    db: Session, admin: User, action: str, row: Subject, before: Document | None, after: Document | None
) -> None:
    """Log a change, without committing. Callers name the fields, so no key or sealed item can slip in."""
    if before == after:
        return
    db.flush()
    kind, name = _kind_and_name(row)
    about = {"kind": kind, "row_id": str(row.id), "subject": name}
    db.add(AuditEntry(actor=admin.name, action=action, before=before, after=after, **about))


def change(db: Session, admin: User, row: Subject, fields: Document, action: str = "edit") -> None:
    """Set columns of a locked row and log them, without committing."""
    record(db, admin, action, row, fields_of(row, *fields), fields)
    set_fields(row, fields)


@contextlib.contextmanager
def before_commit(db: Session, write_entry: Callable[[], None]) -> Iterator[None]:
    """Log inside the transaction of a service function that commits its own work."""

    def listener(_: Session) -> None:
        write_entry()

    event.listen(db, "before_commit", listener)
    try:
        yield
    finally:
        event.remove(db, "before_commit", listener)


def entries(about: Subject | None = None) -> Select[AuditEntry]:
    """Newest first."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc())
    return query if about is None else query.filter_by(kind=_kind_and_name(about)[0], row_id=str(about.id))


def find_entry(db: Session, entry_id: int) -> AuditEntry:
    if entry := db.get(AuditEntry, entry_id):
        return entry
    raise NotFound(f"There is no entry {entry_id} in the audit log.")


def changed_fields(entry: AuditEntry) -> list[str]:
    before, after = entry.before or {}, entry.after or {}
    return [name for name in before | after if before.get(name) != after.get(name)]
