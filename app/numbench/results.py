"""A painting run's stored result. Answers are read once, a page at a time."""

from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.database import Document
from app.numbench import prompts
from app.runs.tables import Answer, Run
from countboard.items import Outcome
from countboard.numbench.prompts import Prompt
from countboard.numbench.score import PromptResult, summarise

_SCORE = "<f4"


def measure(db: Session, run: Run) -> Document:
    """The columns of a run that has all its answers. It writes nothing, so it needs no lock."""
    scores = array("d")

    def results() -> Iterator[tuple[Prompt, PromptResult]]:
        for start in range(0, run.total, prompts.PAGE):
            stop = min(start + prompts.PAGE, run.total)
            page = (Answer.run_id == run.id, Answer.position.between(start, stop - 1))
            stored = db.scalars(select(Answer.details["result"]).where(*page).order_by(Answer.position)).all()
            for prompt, row in zip(prompts.between(db, run.track, start, stop), stored, strict=True):
                result = PromptResult.model_validate(row)
                scores.append(result.score)
                yield prompt, result

    summary = summarise(results())
    tally = select(Answer.outcome, func.count()).where(Answer.run_id == run.id).group_by(Answer.outcome)
    return {
        "metrics": summary.metrics.model_dump(mode="json"),
        "outcomes": {outcome.value: 0 for outcome in Outcome} | dict(db.execute(tally).all()),
        "breakdown": summary.model_dump(mode="json"),
        "prompt_scores": np.asarray(scores, dtype=_SCORE).tobytes(),
    }


def unpack(stored: Sequence[bytes | None]) -> NDArray[np.float32]:
    """`Run.prompt_scores` as a table with a row for each run."""
    return np.array([np.frombuffer(row or b"", dtype=_SCORE) for row in stored])
