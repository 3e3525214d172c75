"""Building a track's leaderboard from its runs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from app.boards.tables import Standing
from app.database import lock
from app.numbench import prompts
from app.numbench import results as paintings
from app.runs.tables import Evidence, Run, Status
from app.tracks.tables import StoredItem, Track
from countboard.stats.rank_ranges import rank_ranges
from countboard.stats.scenes import Labels


def complete_and_public() -> ColumnElement[bool]:
    complete = (Run.status == Status.SUCCEEDED) & Run.limit.is_(None)
    return complete & ~Run.private & ~Run.held & Run.unranked_reason.is_(None)


def ranked_scenes(db: Session, track: Track) -> Labels:
    if track.paints:
        return prompts.scenes(db, track, track.item_count)
    ranked = select(StoredItem.scene).where(StoredItem.track_id == track.id, StoredItem.ranked)
    return list(db.scalars(ranked.order_by(StoredItem.position)))


def unpack(bits: Sequence[bytes | None], items: int) -> NDArray[np.bool_]:
    """`Run.correct_bits` as a table with a row for each run."""
    packed = np.array([np.frombuffer(row or b"", dtype=np.uint8) for row in bits])
    return np.unpackbits(packed, axis=1, count=items).astype(bool)


def _scores(track: Track, stored: Sequence[bytes | None], items: int) -> NDArray[Any]:
    return paintings.unpack(stored) if track.paints else unpack(stored, items)


def rebuild(db: Session, track: Track) -> None:
    """Rank the latest run of each model and settings within its evidence level, without committing."""
    lock(db, track)
    stored = Run.prompt_scores if track.paints else Run.correct_bits
    runs = db.execute(
        select(Run.id, Run.evidence, Run.model_id, Run.settings_key, Run.user_id, stored.label("scores"))
        .where(Run.track_id == track.id, Run.control.is_(None), complete_and_public())
        .order_by(Run.finished_at, Run.id)
    ).all()
    scenes = ranked_scenes(db, track) if runs else []
    rows: list[dict[str, object]] = []
    for evidence in Evidence:
        # An unverified row is its submitter's claim, so no one else's run replaces it.
        keyed = [
            ((run.model_id, run.settings_key, None if evidence is Evidence.VERIFIED else run.user_id), run)
            for run in runs
            if run.evidence == evidence
        ]
        if not (latest := dict(keyed)):
            continue
        attempts = Counter(key for key, _ in keyed)
        ranks = rank_ranges(_scores(track, [run.scores for run in latest.values()], len(scenes)), scenes)
        for (key, run), rank in sorted(zip(latest.items(), ranks, strict=True), key=lambda row: row[1].rank):
            rows.append(
                {
                    "track_id": track.id,
                    "place": len(rows),
                    "run_id": run.id,
                    "rank": rank.rank,
                    "best_rank": rank.best,
                    "worst_rank": rank.worst,
                    "attempts": attempts[key],
                }
            )
    db.execute(delete(Standing).where(Standing.track_id == track.id))
    if rows:
        db.connection().execute(insert(Standing), rows)
    track.board_version += 1
