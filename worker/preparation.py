"""What a run needs before its first item: the track's items, a pinned model, and a loaded backend."""

import importlib
import importlib.util

from sqlalchemy.orm import Session

from app import secret_key
from app.database import lock
from app.models.hub import HubUnavailable
from app.numbench import prompts
from app.queue import schedule, shards
from app.runs import entrants
from app.runs import service as runs
from app.runs.backends import CONTROLS, HUB_KINDS, parse_backend
from app.runs.tables import Evidence, Run
from app.settings import settings
from app.tracks import downloading
from app.tracks import service as tracks
from worker.backends.base import Backend, RunFailure, Setup


def prepare(db: Session, run: Run) -> None:
    """Do what could not be done at submission."""
    if not run.track.ready:
        downloading.download(db, run.track)
    if shards.needs_pinning(run):
        try:
            entrant = entrants.pin(run.submitted_as, parse_backend(run.backend))
        except HubUnavailable as outage:
            raise RunFailure(f"{outage} Resume the run when the Hub is back.", ours=True) from outage
        entrants.check_fit(entrant, run.track)
        lock(db, run)
        if shards.needs_pinning(run):
            runs.adopt(run, entrant)
        db.commit()


def load_backend(db: Session, run: Run) -> Backend:
    """Load the module of `worker.backends` that is named after the run's kind, or else its track's form."""
    if (run.kind in HUB_KINDS or run.track.paints) and importlib.util.find_spec("transformers") is None:
        raise RunFailure(
            "This worker cannot run models: Countboard was installed without its `models` extra. "
            'In its checkout, run `pip install ".[models]"`, then resume the run.',
            ours=True,
        )
    if run.track.paints:
        from worker.backends import painting

        categories = prompts.category_names(db, run.track)
        db.commit()
        setup = None if run.evidence == Evidence.UPLOADED else _setup(db, run)
        return painting.load(setup, prompts.source_of(run.track).judge, categories)
    module = "diagnostic" if run.control in CONTROLS else run.kind
    backend: Backend = importlib.import_module(f"worker.backends.{module}").load(_setup(db, run))
    return backend


def _setup(db: Session, run: Run) -> Setup:
    setup = Setup(
        model=run.submitted_as,
        settings=parse_backend(run.backend),
        max_new_tokens=run.track.max_new_tokens,
        commit=run.commit,
        checkpoint=run.checkpoint,
        hub_token=settings().hub_token_text,
        api_key=secret_key.decrypt(run.encrypted_key) if run.encrypted_key else None,
        allowed_hosts=settings().endpoint_hosts,
        allow_private=run.queue == schedule.LOCAL,
        label_counts=tracks.label_counts(db, run.track) if run.kind == "baseline" else {},
    )
    db.commit()
    return setup
