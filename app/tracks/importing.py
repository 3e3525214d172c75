"""Importing a dataset file as a track. A file that is refused leaves nothing behind."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.benchmarks import service as benchmarks
from app.benchmarks.content import check_slug
from app.benchmarks.tables import Benchmark
from app.database import Document, insert_if_absent, lock
from app.operations import staging
from app.problems import Conflict, Invalid
from app.settings import settings
from app.tracks import images, versions
from app.tracks import service as tracks
from app.tracks.definitions import FileSource, GeneratedSource, HubSource, TrackDefinition
from app.tracks.tables import Track
from countboard.datasets import Record, caption_candidates, read_dataset
from countboard.errors import FileProblem
from countboard.items import Item
from countboard.reader import READER_VERSION

DEFAULT_PUBLISHER = "community"
_PLACEHOLDER = re.compile(r"\{(question|prompt)\}")


def import_dataset(
    db: Session,
    source: Path,
    slug: str,
    name: str,
    *,
    prompt: str | None = None,
    pattern: str | None = None,
    origin: Document | None = None,
) -> Track:
    """Make `source` the track `name`, adding the benchmark if it is new.

    The same items again change nothing. Other items under a name in use become its next version.
    """
    check_slug(slug, "benchmark")
    check_slug(name, "track")
    benchmark = benchmarks.holder_of(db, slug)
    slug = benchmark.slug if benchmark else slug
    definition = _definition(tracks.newest_version(db, benchmark, name) if benchmark else None, name, prompt)
    items = _read_into_store(source, definition, pattern)
    origin = (origin or {}) | _describe(source, definition)

    insert_if_absent(db, Benchmark, slug=slug, name=slug, publisher=DEFAULT_PUBLISHER)
    benchmark = db.scalars(select(Benchmark).where(Benchmark.slug == slug)).one()
    lock(db, benchmark)
    benchmark.default_track = benchmark.default_track or name
    track = tracks.newest_version(db, benchmark, name) or tracks.add_track(db, benchmark, definition)
    lock(db, track)
    if not track.ready:
        tracks.fill(db, track, items)
        track.origin = origin
    elif track.fingerprint != _fingerprint(definition, items):
        track = versions.supersede(db, track, items, origin | {"reason": "Imported again."}, definition)
    db.commit()
    return track


def _definition(existing: Track | None, name: str, prompt: str | None) -> TrackDefinition:
    if prompt is not None and not _PLACEHOLDER.search(prompt):
        raise Invalid("The prompt must hold {question}, where each item's question goes.", field="prompt")
    if existing is None:
        return TrackDefinition(name=name, prompt=prompt or "{question}")
    tracks.require_counting(existing)
    definition = tracks.definition_of(existing)
    if isinstance(definition.source, GeneratedSource):
        raise Conflict(f"{name} is a generated track. Import under another track name.", field="track")
    if prompt in {None, definition.prompt}:
        return definition
    if definition.source != FileSource():
        raise Conflict(
            f"{name} has a fixed prompt. Import under another track name to change it.", field="prompt"
        )
    return TrackDefinition(**definition.model_dump() | {"prompt": prompt})


def _read_into_store(source: Path, definition: TrackDefinition, pattern: str | None) -> list[Item]:
    """Read every row, and only then move the images to the store."""
    with staging.folder("import-", settings().data_dir) as folder:
        items = []
        try:
            for record in read_dataset(source, pattern=pattern):
                (folder / record.image.sha256).write_bytes(record.image.data)
                items.append(_item(record, definition))
        except FileProblem as problem:
            raise Invalid(str(problem), field="file") from problem
        _check_shape(source, definition, items)
        for file in folder.iterdir():
            images.store_file(file.name, file)
    return items


def _item(record: Record, definition: TrackDefinition) -> Item:
    captioned = definition.form == "caption"
    try:
        candidates = caption_candidates(record.caption or "", record.count) if captioned else ()
    except FileProblem as problem:
        raise FileProblem(f"Item {record.id}: {problem}") from problem
    return Item(
        id=record.id,
        question=record.question,
        prompt=_PLACEHOLDER.sub(lambda name: getattr(record, name[1]) or record.question, definition.prompt),
        count=record.count,
        image=record.image.sha256,
        scene=record.scene or record.image.sha256,
        object=record.object,
        factors=record.factors,
        ranked=record.ranked,
        hint=record.hint,
        caption=record.caption,
        candidates=candidates,
    )


def _check_shape(source: Path, definition: TrackDefinition, items: Sequence[Item]) -> None:
    expected = None if isinstance(definition.source, GeneratedSource) else definition.source.rows
    if expected is not None and len(items) != expected:
        raise Invalid(
            f"{source.name} has {len(items)} items, and {definition.name} has {expected}, so this is another "
            "dataset or another copy. Import it under a track name of its own.",
            field="file",
        )
    if not any(item.ranked for item in items):
        raise Invalid(f"{source.name} has no ranked item.", field="file")


def _describe(source: Path, definition: TrackDefinition) -> Document:
    """The file's hash, with a warning when it is not the file that the track expects."""
    if not source.is_file():
        return {}
    origin = {"sha256": _file_hash(source, "sha256")}
    match definition.source:
        case HubSource(sha256=str(expected)) if expected != origin["sha256"]:
            origin["warning"] = f"The file's SHA-256 is not the published one, {expected}."
        case FileSource(md5=str(expected)) if expected != _file_hash(source, "md5"):
            origin["warning"] = f"The file's MD5 is not the published one, {expected}."
    return origin


def _file_hash(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _fingerprint(definition: TrackDefinition, items: Sequence[Item]) -> str:
    fingerprint = tracks.Fingerprint(definition, READER_VERSION)
    for item in items:
        fingerprint.add(item)
    return fingerprint.hexdigest()
