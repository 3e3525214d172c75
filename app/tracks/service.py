"""Finding tracks, making them, and giving them their items."""

import hashlib
import itertools
import re
import secrets
from collections.abc import Iterable, Iterator

from sqlalchemy import Select, func, insert, select
from sqlalchemy.orm import Session

from app.benchmarks.tables import Benchmark
from app.database import lock
from app.numbench import prompts
from app.problems import Conflict, Forbidden, Invalid, NotFound, nearest
from app.tracks.definitions import GeneratedSource, TrackDefinition
from app.tracks.tables import StoredItem, Track
from countboard import generators
from countboard.items import Item, digest
from countboard.reader import READER_VERSION

_ROWS_AT_ONCE = 2000


def current_tracks(db: Session, benchmark: Benchmark) -> list[Track]:
    """The newest version of each track, in the order that they were added."""
    versions = db.scalars(select(Track).where(Track.benchmark_id == benchmark.id).order_by(Track.id))
    return list({track.name: track for track in versions}.values())


def newest_version(db: Session, benchmark: Benchmark, name: str) -> Track | None:
    versions = select(Track).where(Track.benchmark_id == benchmark.id, Track.name == name)
    return db.scalar(versions.order_by(Track.version.desc()).limit(1))


def find_track(db: Session, benchmark: Benchmark, address: str | None = None) -> Track:
    """Find `quick` (the newest version), `quick@1`, or without an address the default track."""
    address = address or benchmark.default_track
    if address is None:
        raise NotFound(f"{benchmark.name} has no track to run here, only reported scores.", field="track")
    name, versioned, version = address.partition("@")
    track = newest_version(db, benchmark, name)
    if track is None:
        hint = nearest(name, (other.name for other in current_tracks(db, benchmark)))
        raise NotFound(f"{benchmark.name} has no track '{name[:200]}'. {hint}", field="track")
    if not versioned:
        return track
    if not re.fullmatch(r"[1-9][0-9]{0,8}", version) or int(version) > track.version:
        raise NotFound(
            f"There is no '{address[:200]}'. The newest version is {track.address}.", field="track"
        )
    same = (Track.benchmark_id == benchmark.id, Track.name == name, Track.version == int(version))
    return db.scalars(select(Track).where(*same)).one()


def import_command(track: Track) -> str:
    if track.paints:
        return f"countboard dataset prompts {track.benchmark.slug} --track {track.name} --prompts FILE"
    return f"countboard dataset import FILE --benchmark {track.benchmark.slug} --track {track.name}"


def absence(track: Track) -> str | None:
    """Why a track has no items, and what the operator can do. None when it has them."""
    if track.ready:
        return None
    cure = f"The site's operator can import it with `{import_command(track)}`."
    if track.download_error:
        return f"{track.download_error} {cure}"
    if track.source["kind"] == "hub":
        return f"This track is downloaded from {track.source['repository']} at its first run. {cure}"
    return f"This track needs the file {track.source.get('file_name') or 'with its items'}. {cure}"


def require_counting(track: Track) -> None:
    if track.paints:
        raise Conflict(
            f"{track.name} is a track for image generators, so it has no images with labels and no replies. "
            "Its prompts are in prompts.jsonl, and `countboard dataset prompts` makes a new version.",
            field="track",
        )


def require_open(track: Track) -> None:
    """Refuse unless the track's items, and the replies to them, may be shown."""
    require_counting(track)
    if track.sealed:
        raise Forbidden(f"{track.name} is sealed: its images, labels and replies are never served.")
    if reason := absence(track):
        raise Conflict(reason, field="track")


def require_accepting(track: Track) -> None:
    """Refuse unless the track takes new runs."""
    if track.retired:
        raise Conflict(f"The track {track.name} is retired and takes no new runs.", field="track")
    if track.superseded:
        raise Conflict(
            f"{track.address} is superseded. Ask for '{track.name}', its newest version.", field="track"
        )


def item_rows(track: Track) -> Select[StoredItem]:
    return select(StoredItem).where(StoredItem.track_id == track.id).order_by(StoredItem.position)


def items_of(db: Session, track: Track) -> Iterator[Item]:
    """Every item in order. It reads a page at a time, so the caller may write in between."""
    for start in range(0, track.item_count, _ROWS_AT_ONCE):
        page = item_rows(track).where(StoredItem.position.between(start, start + _ROWS_AT_ONCE - 1))
        yield from [row.item() for row in db.scalars(page)]


def label_counts(db: Session, track: Track) -> dict[int, int]:
    ranked = (StoredItem.track_id == track.id, StoredItem.ranked)
    tally = select(StoredItem.count, func.count()).where(*ranked).group_by(StoredItem.count)
    return dict(db.execute(tally.order_by(StoredItem.count)).all())


def add_track(db: Session, benchmark: Benchmark, definition: TrackDefinition, *, version: int = 1) -> Track:
    """Add a track without committing. It has no items yet, unless it is a painting track."""
    track = Track(
        benchmark=benchmark, version=version, reader_version=READER_VERSION, **definition.model_dump()
    )
    if track.paints:
        prompts.attach(db, track)
    db.add(track)
    db.flush()
    return track


def definition_of(track: Track) -> TrackDefinition:
    return TrackDefinition.model_validate(track, from_attributes=True)


class Fingerprint:
    """Hashes all that decides a track's scores, item by item."""

    def __init__(self, definition: TrackDefinition, reader_version: int) -> None:
        self._hash = hashlib.sha256(
            digest([definition.form, definition.max_new_tokens, reader_version]).encode()
        )

    def add(self, item: Item) -> None:
        asked = [item.id, item.image, item.question, item.prompt, item.object]
        scored = [item.count, item.scene, item.ranked, item.hint, dict(item.factors)]
        choices = [(candidate.count, candidate.sentence) for candidate in item.candidates]
        self._hash.update(digest([asked, scored, choices]).encode())

    def hexdigest(self) -> str:
        return self._hash.hexdigest()


def fill(db: Session, track: Track, items: Iterable[Item]) -> None:
    """Give an empty track its items and its fingerprint, without committing."""
    track.reader_version = READER_VERSION
    fingerprint = Fingerprint(definition_of(track), READER_VERSION)
    numbered = enumerate(items)
    while batch := list(itertools.islice(numbered, _ROWS_AT_ONCE)):
        rows = [StoredItem.values_of(item) | {"track_id": track.id, "position": at} for at, item in batch]
        db.connection().execute(insert(StoredItem), rows)
        for _, item in batch:
            fingerprint.add(item)
            track.ranked_count += item.ranked
        track.item_count += len(batch)
    if not track.ranked_count:
        raise Invalid("A track needs at least one ranked item.")
    track.fingerprint = fingerprint.hexdigest()
    track.download_error = None
    db.flush()


def seal(db: Session, public: Track, name: str | None = None) -> Track:
    """Draw a fresh copy of a generated track from a secret seed, which is not kept."""
    require_counting(public)
    definition = definition_of(public)
    if public.sealed or not isinstance(definition.source, GeneratedSource):
        raise Invalid(
            f"Only a public generated track can be sealed, and {public.name} is not one.", field="track"
        )
    lock(db, public.benchmark)
    taken = {track.name for track in current_tracks(db, public.benchmark)}
    numbered = (f"{public.name}-sealed{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    name = name or next(choice for choice in numbered if choice not in taken)
    if name in taken:
        raise Conflict(f"{public.benchmark.name} already has a track '{name}'.", field="name")
    changes = {"name": name, "description": f"A sealed copy of {public.name}, drawn from a secret seed."}
    sealed = add_track(db, public.benchmark, TrackDefinition(**definition.model_dump() | changes))
    sealed.sealed_from = public.name
    fill(
        db,
        sealed,
        generators.generate(definition.source.generator, definition.source.track, secrets.token_hex(32)),
    )
    db.commit()
    return sealed
