"""Turning a file of replies into a finished run."""

import hashlib
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO

from sqlalchemy.orm import Session

from app import clock
from app.accounts.service import OPERATOR
from app.accounts.tables import User
from app.benchmarks import service as benchmarks
from app.database import Document, lock, storable
from app.models import service as models
from app.problems import Conflict, Invalid
from app.runs import answers, results
from app.runs import service as runs
from app.runs.tables import Evidence, Run
from app.tracks import service as tracks
from app.tracks.tables import Track
from countboard.errors import FileProblem
from countboard.items import Item
from countboard.limits import MB
from countboard.replies import Match, UploadReport, match_replies, read_replies

KIND = "upload"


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

    def __init__(self, report: UploadReport) -> None:
        super().__init__(" ".join(["This file cannot be ranked.", *report.problems]), field="file")
        self.report = report


@dataclass(frozen=True)
class _Examined:
    track: Track
    items: list[Item]
    match: Match
    sha256: str


def dry_run(db: Session, upload: Upload, user: User | None) -> UploadReport:
    """Say how a file fits its track, and store nothing."""
    return _examine(db, upload, user).match.report


def store(db: Session, upload: Upload, user: User | None) -> Run:
    """Score a file and store it as a finished run. Without a user, the run is the operator's."""
    examined = _examine(db, upload, user)
    report = examined.match.report
    if not report.rankable:
        raise NotRankable(report)
    # Reading replies is the slow part, so it comes before any lock.
    rows = [
        answers.scored(position, examined.items[position], reply.text, cut_off=reply.cut_off)
        for position, reply in examined.match.replies.items()
    ]
    if user:
        lock(db, user)
    run = _new_run(db, upload, examined, user)
    runs.admit(db, run, user)
    db.add(run)
    db.flush()
    results.add_answers(db, run, rows)
    results.finish(db, run)
    db.commit()
    return run


def _examine(db: Session, upload: Upload, user: User | None) -> _Examined:
    benchmark = benchmarks.find_benchmark(db, upload.benchmark, user or OPERATOR)
    track = tracks.find_track(db, benchmark, upload.track)
    _require_uploadable(track)
    models.check_name(upload.model)
    if upload.model.lower().startswith("baseline/"):
        raise Invalid("The names baseline/... are for our own baselines. Choose another.", field="model")
    checksum = hashlib.sha256()
    with tempfile.NamedTemporaryFile() as copy:
        while chunk := upload.file.read(MB):
            checksum.update(chunk)
            copy.write(chunk)
        copy.flush()
        try:
            replies = read_replies(Path(copy.name), upload.file_name)
        except FileProblem as problem:
            raise Invalid(str(problem), field="file") from problem
    items = list(tracks.items_of(db, track))
    return _Examined(track, items, match_replies(replies, items), checksum.hexdigest())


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


def _new_run(db: Session, upload: Upload, examined: _Examined, user: User | None) -> Run:
    report = examined.match.report
    # The format is left out of the row's key: the same replies saved another way are no new setting.
    settings: Document = {"kind": KIND}
    if report.prompt_used:
        settings["prompt"] = storable(report.prompt_used)
    return Run(
        track_id=examined.track.id,
        model_id=models.ensure_model(db, upload.model).id,
        user_id=user and user.id,
        evidence=Evidence.UPLOADED,
        backend={"kind": KIND, "format": report.format.value} | settings,
        settings_key=runs.settings_key(settings),
        private=upload.private,
        queue=KIND,
        total=report.items,
        started_at=clock.now(),
        provenance={
            "countboard_version": version("countboard"),
            "file_sha256": examined.sha256,
            "prompt_recorded": report.prompt_recorded,
            "upload_notes": report.problems,
        },
    )
