"""An answer to a prompt: its four images, and what the judge found in each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.database import Document, storable
from app.numbench import prompts
from app.runs.tables import Answer, Run
from countboard.items import Outcome
from countboard.numbench import score
from countboard.numbench.boxes import Count
from countboard.numbench.prompts import Prompt

RULE = "judge"
_LONGEST_REASON = 300


@dataclass(frozen=True)
class Sample:
    prompt: Prompt
    answer: Answer
    images: list[Document]
    """Each has `url` and `found` (the boxes by category), or else `refusal`; then `score` and `errors`."""


def scored(position: int, prompt: Prompt, images: Sequence[Mapping[str, Any]]) -> Document:
    """The columns of an answer, but for its run. An image has `sha256` and `found`, or else `refusal`."""
    results = [score.score_image(prompt, _counts(image)) for image in images]
    if all(result.refused for result in results):
        outcome = Outcome.UNREAD
    else:
        outcome = Outcome.CORRECT if all(result.exact for result in results) else Outcome.MISCOUNTED
    kept = [
        {"refusal": storable(image["refusal"][:_LONGEST_REASON])} if "refusal" in image else dict(image)
        for image in images
    ]
    return {
        "position": position,
        "reply": "",
        "cut_off": False,
        "rule": RULE,
        "outcome": outcome.value,
        "details": {
            "result": score.score_prompt(results).model_dump(mode="json"),
            "factors": {name: storable(level) for name, level in prompt.factors.items()},
            "images": kept,
        },
    }


def _counts(image: Mapping[str, Any]) -> dict[str, Count] | None:
    if "refusal" in image:
        return None
    return {category: Count.model_validate(found) for category, found in image["found"].items()}


def rows(
    run: Run, *, outcome: Outcome | None = None, factors: Mapping[str, str] | None = None
) -> Select[Answer]:
    query = select(Answer).where(Answer.run_id == run.id)
    if outcome is not None:
        query = query.where(Answer.outcome == outcome)
    for name, level in (factors or {}).items():
        query = query.where(Answer.details[("factors", name)].as_string() == storable(level))
    return query.order_by(Answer.position)


def samples(db: Session, run: Run, query: Select[Answer], base_url: str = "") -> list[Sample]:
    found = []
    stored = db.scalars(query).all()
    asked = prompts.at_each(db, run.track, (answer.position for answer in stored))
    for answer, prompt in zip(stored, asked, strict=True):
        details = answer.details or {}
        images = [
            image | result
            for image, result in zip(details["images"], details["result"]["images"], strict=True)
        ]
        for number, image in enumerate(images, 1):
            if "sha256" in image:
                image["url"] = f"{base_url}/images/runs/{run.id}/{answer.position}/{number}"
        found.append(Sample(prompt, answer, images))
    return found
