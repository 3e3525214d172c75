"""Turning a run's answers into its stored result. Nothing here commits."""

import itertools
from collections.abc import Sequence

import numpy as np
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from app import clock
from app.boards import ranking
from app.database import Document, lock
from app.numbench import results as paintings
from app.runs import answers
from app.runs.tables import Answer, Run, Status
from app.tracks import service as tracks
from app.tracks.tables import Track
from countboard import baselines
from countboard.harness_rules import HARNESSES
from countboard.items import Observation, Outcome
from countboard.stats.summary import summarise

_USAGE = ("input_tokens", "output_tokens", "seconds")
_NOT_CARRIED = {"id", "track_id", "rescored_from", "done", "total", "encrypted_key", "findings"}


def add_answers(db: Session, run: Run, rows: Sequence[Document]) -> None:
    if rows:
        db.connection().execute(insert(Answer), [row | {"run_id": run.id} for row in rows])
        run.done += len(rows)


def end(run: Run, status: Status, error: str | None = None, *, ours: bool = False) -> None:
    """Every way that a run ends comes through here, so that none leaves its API key behind."""
    run.status, run.error, run.our_fault = status, error, ours
    run.finished_at = clock.now()
    run.encrypted_key = None


def measure_early(db: Session, run_id: str) -> Document | None:
    """A complete painting run's result. It may take long to work out, so this comes before any lock."""
    run = db.get_one(Run, run_id, populate_existing=True)
    return paintings.measure(db, run) if run.track.paints and run.done == run.total > 0 else None


def finish(db: Session, run: Run, findings: Document | None = None, measured: Document | None = None) -> None:
    """Score a run that has all its answers, and put it on the board."""
    if findings is not None:
        run.findings = findings
        db.execute(update(Answer).where(Answer.run_id == run.id).values(states=None))
    if run.track.paints:
        for column, value in (measured or paintings.measure(db, run)).items():
            setattr(run, column, value)
    else:
        measure(db, run)
    end(run, Status.SUCCEEDED)
    newest = _lock_versions(db, run.track)
    ranking.rebuild(db, run.track)
    # A painting track's next version has other prompts or another judge, so no answer carries over.
    if run.track.superseded and run.limit is None and not run.track.paints:
        carry_over(db, run, newest)
        ranking.rebuild(db, newest)


def _lock_versions(db: Session, track: Track) -> Track:
    """Lock every version of a track, oldest first, so that no other is made meanwhile. Returns the newest."""
    for version in itertools.count(1):
        found = tracks.find_track(db, track.benchmark, f"{track.name}@{version}")
        lock(db, found)
        if not found.superseded:
            break
    return found


def measure(db: Session, run: Run) -> None:
    """Compute and store all that pages show of a run on a counting track."""
    observations = []
    by_harness = dict.fromkeys(HARNESSES, 0)
    usage: dict[str, float] = {}
    for answer, row in db.execute(answers.with_items(run).execution_options(yield_per=1000)):
        observations.append(Observation(row.item(), answer.count, Outcome(answer.outcome)))
        if row.ranked:
            for name, passes in HARNESSES.items():
                by_harness[name] += passes(answer.reply, row.count)
        for name in _USAGE:
            if (used := (answer.details or {}).get(name)) is not None:
                usage[name] = usage.get(name, 0) + used
    summary = summarise(observations)
    correct = [seen.outcome is Outcome.CORRECT for seen in observations if seen.item.ranked]
    harnesses = {name: passed / len(correct) for name, passed in by_harness.items() if correct}
    run.metrics = summary.metrics.model_dump(mode="json") | {"harness_accuracy": harnesses}
    run.outcomes = summary.outcomes.model_dump(mode="json")
    run.breakdown = summary.breakdown.model_dump(mode="json")
    run.correct_bits = np.packbits(np.array(correct, dtype=bool)).tobytes()
    run.provenance = run.provenance | track_provenance(run.track) | ({"usage": usage} if usage else {})


def track_provenance(track: Track) -> Document:
    if track.paints:
        return {"track_fingerprint": track.fingerprint}
    return {
        "track_fingerprint": track.fingerprint,
        "reader_version": track.reader_version,
        "max_new_tokens": track.max_new_tokens,
    }


def rescore(db: Session, run: Run) -> int:
    """Read a finished run's stored replies again, with no model. Returns how many outcomes changed."""
    changed = 0
    for answer, row in db.execute(answers.with_items(run)).all():
        again = answers.scored_again(answer, answer.position, row.item())
        changed += again["outcome"] != answer.outcome
        for column, value in again.items():
            setattr(answer, column, value)
    measure(db, run)
    return changed


def carry_over(db: Session, run: Run, track: Track) -> Run | None:
    """Score a run's replies onto a later version of its track, if they answer all that it asks."""
    if run.control == "inspection":
        # Its findings rest on the old labels, and the states to fit them again are gone.
        return None
    stored = {row.id: (answer, row.item()) for answer, row in db.execute(answers.with_items(run))}
    # A baseline's replies follow the labels, so it answers afresh.
    among = (
        baselines.choices(run.submitted_as, tracks.label_counts(db, track)) if run.kind == "baseline" else []
    )
    rows = []
    for position, item in enumerate(tracks.items_of(db, track)):
        if among:
            rows.append(answers.scored(position, item, baselines.guess(among, item.image, item.prompt)))
            continue
        if item.id not in stored:
            return None
        answer, asked = stored[item.id]
        if (asked.image, asked.prompt, asked.object, asked.candidates) != (
            item.image, item.prompt, item.object, item.candidates
        ):  # fmt: skip
            return None
        rows.append(answers.scored_again(answer, position, item))
    kept = {name: getattr(run, name) for name in set(Run.__table__.columns.keys()) - _NOT_CARRIED}
    kept["provenance"] = run.provenance | ({"choices": among} if among else {})
    copy = Run(track=track, total=len(rows), rescored_from=run.id, **kept)
    db.add(copy)
    db.flush()
    add_answers(db, copy, rows)
    measure(db, copy)
    return copy


def change_with_copies(db: Session, run: Run, **values: object) -> None:
    """Change a run, and the same run on the track's other versions, then rebuild their boards."""
    _lock_versions(db, run.track)
    same_submission = (Run.model_id == run.model_id, Run.created_at == run.created_at)
    candidates = db.scalars(select(Run).where(*same_submission).order_by(Run.track_id)).all()
    parents = {other.id: other.rescored_from for other in candidates}

    def original(run_id: str) -> str:
        return original(parent) if (parent := parents.get(run_id)) else run_id

    family = [other for other in candidates if original(other.id) == original(run.id)]
    db.execute(update(Run).where(Run.id.in_([other.id for other in family])).values(**values))
    for other in family:
        ranking.rebuild(db, other.track)
