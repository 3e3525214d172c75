"""Evaluating on this machine, going on from where the same command stopped."""

import contextlib
from collections.abc import Generator
from datetime import timedelta

import typer
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import clock
from app.cli import site
from app.models.tables import Model
from app.problems import Conflict
from app.queue import local, schedule
from app.runs import entrants
from app.runs import service as runs
from app.runs.backends import OpenAIBackend, stored_form
from app.runs.schemas import RunView, Submission
from app.runs.tables import Run, Status

_ENDPOINT_HOLDS_STILL = timedelta(hours=24)
"""An endpoint may change behind its name, so older answers are not mixed with new ones."""
_SIGN_OF_LIFE = timedelta(seconds=5)


def evaluate(db: Session, submission: Submission) -> Generator[RunView, None, None]:
    """Yield the run again and again until it has ended. Close the generator to stop it."""
    run = _resume_endpoint(db, submission) or runs.submit(db, submission, None, local=True)
    if run.active and run.done:
        typer.echo(f"Going on with run {run.id}: {run.done} of {run.total} items are answered.", err=True)
    is_endpoint = run.kind == "openai"
    states = local.serve(db, run)
    try:
        for state in states:
            yield RunView.of(state)
    finally:
        states.close()
        # A stopped run would keep its key until the next sweep, and nothing may be running to sweep.
        if is_endpoint and run.active:
            with contextlib.suppress(Conflict):
                runs.cancel(db, run)


def _resume_endpoint(db: Session, submission: Submission) -> Run | None:
    """`runs.submit` finds the unfinished run of pinned weights by itself, but not an endpoint's."""
    if not isinstance(submission.backend, OpenAIBackend):
        return None
    backend = stored_form(entrants.identify(submission.model, submission.backend, local=True).backend)
    same = select(Run).where(
        Run.queue == schedule.LOCAL,
        Run.track_id == site.find_track(db, submission.benchmark, submission.track).id,
        Run.model.has(Model.key == submission.model.lower()),
        Run.settings_key == runs.settings_key(backend),
        Run.limit == submission.limit,
        Run.control == ("blind" if submission.blind else None),
        Run.created_at > clock.now() - _ENDPOINT_HOLDS_STILL,
    )
    run = db.scalar(same.order_by(Run.created_at.desc()).limit(1))
    if run is None or run.status == Status.SUCCEEDED or not run.done:
        return None
    key = submission.backend.api_key.get_secret_value() if submission.backend.api_key else None
    still_served = run.active and run.served_at and run.served_at > clock.now() - _SIGN_OF_LIFE
    if still_served or (key is None and run.provenance.get("used_api_key")):
        return None
    if run.active:
        runs.cancel(db, run)
    # Only the concurrency can differ, and lowering it is the cure for a rate limit.
    run.backend = backend
    return runs.resume(db, run, key)
