"""Cutting a run into shards. Nothing here commits."""

import itertools

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.queue.tables import Shard
from app.runs import results
from app.runs.backends import HUB_KINDS
from app.runs.tables import Run
from app.tracks.tables import StoredItem

_ITEMS_FOR_A_MODEL = 32
_ITEMS_FOR_A_BASELINE = 1000
ITEMS_FOR_A_CONNECTION = 64
_PROMPTS_FOR_A_GENERATOR = 8
_MOST_PAINTING_SHARDS = 5000


def needs_pinning(run: Run) -> bool:
    return run.kind in HUB_KINDS and run.commit is None


def _size(run: Run) -> int:
    if run.kind == "openai":
        return ITEMS_FOR_A_CONNECTION * int(run.backend["concurrency"])
    return _ITEMS_FOR_A_BASELINE if run.kind == "baseline" else _ITEMS_FOR_A_MODEL


def _item_bounds(db: Session, run: Run) -> list[int]:
    asked = (StoredItem.track_id == run.track_id, StoredItem.position < run.total)
    images = db.scalars(select(StoredItem.image).where(*asked).order_by(StoredItem.position)).all()
    bounds, size = [0], _size(run)
    for position in range(1, len(images)):
        if position - bounds[-1] >= size and images[position] != images[position - 1]:
            bounds.append(position)
    return [*bounds, len(images)]


def _prompt_bounds(run: Run) -> list[int]:
    size = max(
        _PROMPTS_FOR_A_GENERATOR, run.backend.get("concurrency", 0), run.total // _MOST_PAINTING_SHARDS
    )
    return [*range(0, run.total, size), run.total]


def cut(db: Session, run: Run) -> None:
    """Give a run fresh shards, keeping an image's items together. Workers skip items already answered."""
    discard(db, run)
    bounds = [0, 0]
    if run.track.ready:
        run.total = min(run.track.item_count, run.limit or run.track.item_count)
        run.provenance = run.provenance | results.track_provenance(run.track)
    if run.track.ready and not needs_pinning(run):
        bounds = _prompt_bounds(run) if run.track.paints else _item_bounds(db, run)
    rows = [{"run_id": run.id, "start": start, "stop": stop} for start, stop in itertools.pairwise(bounds)]
    db.connection().execute(insert(Shard), rows)


def discard(db: Session, run: Run) -> None:
    """Remove a run's shards, which ends every lease on them."""
    db.execute(delete(Shard).where(Shard.run_id == run.id))
