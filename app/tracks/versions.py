"""New versions of a track. The old version keeps its items, its runs and its board."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.boards import ranking
from app.database import Document, lock
from app.problems import Conflict
from app.runs import results
from app.runs.tables import Run, Status
from app.tracks import service as tracks
from app.tracks.definitions import TrackDefinition
from app.tracks.tables import Track
from countboard.items import Item
from countboard.reader import READER_VERSION


def supersede(
    db: Session,
    old: Track,
    items: Iterable[Item],
    origin: Document,
    definition: TrackDefinition | None = None,
) -> Track:
    """Make the next version of a track and score stored replies onto it, without committing."""
    lock(db, old)
    if old.superseded:
        raise Conflict(f"{old.address} already has a newer version. Make the change there.", field="track")
    new = tracks.add_track(
        db, old.benchmark, definition or tracks.definition_of(old), version=old.version + 1
    )
    new.sealed_from, new.retired, new.origin = old.sealed_from, old.retired, origin
    tracks.fill(db, new, items)
    old.superseded = True
    finished = select(Run).where(Run.track_id == old.id, Run.status == Status.SUCCEEDED, Run.limit.is_(None))
    for run in db.scalars(finished).all():
        results.carry_over(db, run, new)
    ranking.rebuild(db, new)
    return new


def adopt_current_reader(db: Session) -> None:
    """Give each track that an older count reader scored a new version, so that no board mixes readers."""
    stale = (Track.reader_version < READER_VERSION, ~Track.superseded, Track.fingerprint.is_not(None))
    for track in db.scalars(select(Track).where(*stale, Track.form != "painting")).all():
        reason = f"Scored again with version {READER_VERSION} of the count reader."
        supersede(db, track, tracks.items_of(db, track), track.origin | {"reason": reason})
        db.commit()
