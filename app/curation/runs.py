"""Hiding, approving, cancelling and retrying runs, and the queue's switches."""

from contextlib import AbstractContextManager

from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.catalogue.rows import fields_of
from app.curation import audit
from app.curation.changes import QueueChange, RunChange
from app.database import lock
from app.queue import broker, controls, schedule
from app.queue.tables import Controls
from app.runs import results
from app.runs import service as runs
from app.runs.tables import Run


def edit(db: Session, admin: User, run: Run, change: RunChange) -> Run:
    """The change also reaches the run's copies on the track's other versions."""
    lock(db, run)
    if fields := change.model_dump(exclude_unset=True):
        audit.record(db, admin, "edit", run, fields_of(run, *fields), fields)
        results.change_with_copies(db, run, **fields)
    db.commit()
    if run.active and "held" in fields:
        broker.wake(run.queue)
    return run


def _logged(db: Session, user: User, action: str, run: Run) -> AbstractContextManager[None]:
    """What a submitter does to their own run is no admin's change, so only others' actions are logged."""
    before = fields_of(run, "status", "private")

    def write_entry() -> None:
        if run.user_id != user.id:
            audit.record(db, user, action, run, before, fields_of(run, *before))

    return audit.before_commit(db, write_entry)


def cancel(db: Session, user: User, run: Run) -> Run:
    with _logged(db, user, "cancel", run):
        return runs.cancel(db, run)


def retry(db: Session, user: User, run: Run, api_key: str | None = None) -> Run:
    with _logged(db, user, "retry", run):
        return runs.resume(db, run, api_key)


def publish(db: Session, user: User, run: Run) -> Run:
    with _logged(db, user, "publish", run):
        return runs.publish(db, run)


def control_queue(db: Session, admin: User, change: QueueChange) -> Controls:
    switches = controls.editable(db)
    lock(db, switches)
    was_paused = switches.paused
    audit.change(db, admin, switches, change.model_dump(exclude_unset=True))
    db.commit()
    if was_paused and not switches.paused:
        for queue in schedule.QUEUES:
            broker.wake(queue)
    return switches
