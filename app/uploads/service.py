"""Turning a file of replies into a finished run, or a zip of images into one that waits for the judge."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

from sqlalchemy.orm import Session

from app import clock
from app.accounts import quotas
from app.accounts.service import OPERATOR
from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.database import Document, lock, storable
from app.models import service as models
from app.numbench import uploads as zips
from app.numbench.uploads import ImagesReport
from app.operations import staging
from app.problems import Conflict, Invalid, Problem
from app.queue import broker, schedule, shards
from app.runs import answers, results
from app.runs import service as runs
from app.runs.tables import Evidence, Run
from app.settings import settings
from app.tracks import service as tracks
from app.tracks.tables import Track
from countboard.errors import FileProblem
from countboard.items import Item
from countboard.limits import MAX_UPLOAD_BYTES, MB
from countboard.replies import Match, UploadReport, match_replies, read_replies

KIND = "upload"

Report = UploadReport | ImagesReport


@dataclass(frozen=True, kw_only=True)
class Upload:
    file: IO[bytes]
    file_name: str
    benchmark: str
    track: str | None
    model: str
    private: bool = False


class NotRankable(Invalid):
    """The file was read, and does not answer the track."""

    def __init__(self, report: Report) -> None:
        super().__init__(" ".join(["This file cannot be ranked.", *report.problems]), field="file")
        self.report = report


class TooLarge(Problem):
    status = 413


@dataclass(frozen=True)
class _Examined:
    items: list[Item]
    match: Match
    sha256: str


def dry_run(db: Session, upload: Upload, user: User | None) -> Report:
    """Say how a file fits its track, and store nothing."""
    track = _track_for(db, upload, user)
    if track.paints:
        return zips.unpack(db, track, upload.file, upload.file_name, None).report
    return _examine(db, upload, track).match.report


def store(db: Session, upload: Upload, user: User | None, *, local: bool = False) -> Run:
    """Store a file as a run: the operator's, without a user. A `local` run is for the caller to serve."""
    track = _track_for(db, upload, user)
    if track.paints:
        return _queue_images(db, upload, track, user, schedule.LOCAL if local else "gpu")
    return _score_replies(db, upload, track, user)


def _queue_images(db: Session, upload: Upload, track: Track, user: User | None, queue: str) -> Run:
    if user and not user.admin:
        # The image store must not fill with the images of runs that are then refused.
        quotas.admit(db, user, Run(queue=queue))
    with staging.folder("upload-", settings().data_dir) as folder:
        unpacked = zips.unpack(db, track, upload.file, upload.file_name, folder)
        if not unpacked.report.rankable:
            raise NotRankable(unpacked.report)
        zips.move_to_store(folder)
    facts = {"file_sha256": _sha256(upload.file)}
    run = _add_run(db, upload, track, user, queue, {"format": unpacked.report.format}, facts)
    zips.record(db, run, unpacked)
    shards.cut(db, run)
    db.commit()
    broker.wake(queue)
    return run


def _score_replies(db: Session, upload: Upload, track: Track, user: User | None) -> Run:
    examined = _examine(db, upload, track)
    report = examined.match.report
    if not report.rankable:
        raise NotRankable(report)
    # Reading replies is the slow part, so it comes before any lock.
    rows = [
        answers.scored(position, examined.items[position], reply.text, cut_off=reply.cut_off)
        for position, reply in examined.match.replies.items()
    ]
    backend: Document = {"format": report.format.value}
    if report.prompt_used:
        backend["prompt"] = storable(report.prompt_used)
    facts = {
        "file_sha256": examined.sha256,
        "prompt_recorded": report.prompt_recorded,
        "upload_notes": report.problems,
    }
    run = _add_run(db, upload, track, user, KIND, backend, facts)
    run.started_at = clock.now()
    results.add_answers(db, run, rows)
    results.finish(db, run)
    db.commit()
    return run


def _track_for(db: Session, upload: Upload, user: User | None) -> Track:
    benchmark = benchmarks.find_benchmark(db, upload.benchmark, user or OPERATOR)
    track = tracks.find_track(db, benchmark, upload.track)
    _require_uploadable(track)
    models.check_name(upload.model)
    if upload.model.lower().startswith("baseline/"):
        raise Invalid("The names baseline/... are for our own baselines. Choose another.", field="model")
    return track


def _examine(db: Session, upload: Upload, track: Track) -> _Examined:
    if upload.file.seek(0, os.SEEK_END) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_UPLOAD_BYTES // MB} MB. Zip it.", field="file")
    upload.file.seek(0)
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(upload.file, copy)
        copy.flush()
        try:
            replies = read_replies(Path(copy.name), upload.file_name)
        except FileProblem as problem:
            raise Invalid(str(problem), field="file") from problem
    items = list(tracks.items_of(db, track))
    return _Examined(items, match_replies(replies, items), _sha256(upload.file))


def _sha256(file: IO[bytes]) -> str:
    file.seek(0)
    checksum = hashlib.sha256()
    while chunk := file.read(MB):
        checksum.update(chunk)
    return checksum.hexdigest()


def _require_uploadable(track: Track) -> None:
    if track.sealed:
        # Even a dry run would tell which ids and true counts are right.
        raise Invalid(
            f"{track.name} is sealed and takes verified runs only. Upload to {track.sealed_from}.",
            field="track",
        )
    if track.form == "caption":
        raise Invalid(
            f"{track.name} matches captions and has no prompts to reply to. Submit the model's Hub name, "
            "or choose another track.",
            field="track",
        )
    tracks.require_accepting(track)
    if reason := tracks.absence(track):
        fetchable = track.source["kind"] == "hub" and not track.download_error
        cure = " Or submit the model baseline/most-common to it, then upload again." if fetchable else ""
        raise Conflict(reason + cure, field="track")


def _add_run(
    db: Session,
    upload: Upload,
    track: Track,
    user: User | None,
    queue: str,
    stated: Document,
    facts: Document,
) -> Run:
    if user:
        lock(db, user)
    backend = {"kind": KIND} | stated
    run = Run(
        track_id=track.id,
        model_id=models.ensure_model(db, upload.model).id,
        user_id=user and user.id,
        evidence=Evidence.UPLOADED,
        backend=backend,
        # The format is left out of the row's key: the same replies saved another way are no new setting.
        settings_key=runs.settings_key({name: value for name, value in backend.items() if name != "format"}),
        private=upload.private,
        queue=queue,
        total=track.item_count,
        provenance={"countboard_version": version("countboard")} | facts,
    )
    runs.admit(db, run, user)
    db.add(run)
    db.flush()
    return run
