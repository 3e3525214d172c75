"""Adding, sealing and retiring tracks."""

from pathlib import Path

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.benchmarks.tables import Benchmark
from app.catalogue.rows import fields_of
from app.curation import audit
from app.curation import benchmarks as pages
from app.curation.changes import TrackChange
from app.database import Document, lock
from app.problems import Conflict
from app.tracks import importing
from app.tracks import service as tracks
from app.tracks.tables import Track


def summary(track: Track) -> Document:
    """What the audit log says of a track: never its items."""
    return fields_of(track, "address", "item_count", "fingerprint")


def import_dataset(
    db: Session,
    admin: User,
    source: Path,
    slug: str,
    name: str,
    *,
    prompt: str | None = None,
    pattern: str | None = None,
) -> Track:
    """`importing.import_dataset`, logged."""
    known = benchmarks.holder_of(db, slug)
    slug = known.slug if known else slug
    old = tracks.newest_version(db, known, name) if known else None
    before = summary(old) if old else None
    default = known.default_track if known else None

    def write_entry() -> None:
        benchmark = benchmarks.find_benchmark(db, slug, admin)
        track = tracks.find_track(db, benchmark, name)
        audit.record(db, admin, "import", track, before, summary(track))
        # The first track becomes the default, which is a change to the page like any other.
        benchmark.version += benchmark.default_track != default
        _settle_default(db, admin, benchmark)

    with audit.before_commit(db, write_entry):
        return importing.import_dataset(db, source, slug, name, prompt=prompt, pattern=pattern)


def seal(db: Session, admin: User, public: Track) -> Track:
    """`tracks.seal`, logged."""

    def write_entry() -> None:
        sealed = tracks.current_tracks(db, public.benchmark)[-1]
        audit.record(db, admin, "seal", sealed, None, summary(sealed) | {"sealed_from": public.name})

    with audit.before_commit(db, write_entry):
        return tracks.seal(db, public)


def edit(db: Session, admin: User, track: Track, change: TrackChange) -> Track:
    """Describe, retire or bring back a track. Its other versions retire with it."""
    lock(db, track.benchmark)
    lock(db, track)
    if track.superseded:
        raise Conflict(
            f"{track.address} is superseded. Change '{track.name}', its newest version.", field="track"
        )
    audit.change(db, admin, track, change.model_dump(exclude_unset=True))
    versions = (Track.benchmark_id == track.benchmark_id, Track.name == track.name)
    db.execute(update(Track).where(*versions).values(retired=track.retired))
    _settle_default(db, admin, track.benchmark)
    db.commit()
    return track


def _settle_default(db: Session, admin: User, benchmark: Benchmark) -> None:
    """A retired default hands over to a track that takes runs. The last stays, so its board shows."""
    live = [track for track in tracks.current_tracks(db, benchmark) if not track.retired]
    if live and benchmark.default_track not in {track.name for track in live}:
        heir = min(live, key=lambda track: (track.sealed, not track.ready))
        pages.apply(db, admin, benchmark, {"default_track": heir.name})
