"""Runs and answers as the API takes and gives them."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from app.numbench.answers import Sample
from app.runs.backends import Backend
from app.runs.tables import Answer, Evidence, Run, Status
from app.tracks.tables import StoredItem
from countboard.items import Outcome
from countboard.limits import MAX_COUNT


class Submission(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "benchmark": "countingtricks",
                    "track": "quick",
                    "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
                    "backend": {"kind": "transformers", "processor": {"do_image_splitting": False}},
                },
                {"benchmark": "countingtricks", "model": "baseline/most-common"},
            ]
        },
    )

    benchmark: str = Field(min_length=1, max_length=200)
    track: str | None = Field(None, max_length=200, description="The benchmark's default track if left out.")
    model: str = Field(min_length=1, max_length=1000, description="organization/name")
    backend: Backend | None = Field(None, description="Inferred from the model if left out.")
    limit: int | None = Field(
        None, ge=1, le=MAX_COUNT, description="Makes a trial of the first items, never ranked."
    )
    private: bool = False
    blind: bool = Field(False, description="Makes a control run: the same prompts with a blank image.")


class Resumption(BaseModel):
    model_config = ConfigDict(extra="forbid")

    api_key: SecretStr | None = Field(
        None, max_length=4000, description="An endpoint's key is erased when its run ends."
    )


class Progress(BaseModel):
    done: int
    total: int


class RunView(BaseModel):
    id: str
    url: str
    benchmark: str
    track: str
    track_version: int
    model: str
    backend: dict[str, Any]
    submitter: str | None = Field(description="Null for the site's operator.")
    status: Status
    evidence: Evidence
    error: str | None
    limit: int | None
    private: bool
    held: bool = Field(description="Waits for an admin's approval.")
    control: str | None = Field(description="Set on a control run, which is never ranked.")
    unranked_reason: str | None
    progress: Progress
    metrics: dict[str, Any] | None
    outcomes: dict[str, int] | None
    provenance: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, run: Run, base_url: str = "") -> Self:
        derived = {
            "url": base_url + run.path,
            "benchmark": run.track.benchmark.slug,
            "track": run.track.name,
            "track_version": run.track.version,
            "model": run.model.name,
            "submitter": run.user.name if run.user else None,
            "progress": Progress(done=run.done, total=run.total),
        }
        return cls(
            **derived, **{name: getattr(run, name) for name in cls.model_fields if name not in derived}
        )


class AnswerView(BaseModel):
    item_id: str
    reply: str
    count: int | None
    true_count: int
    outcome: Outcome
    ranked: bool
    span: tuple[int, int] | None = Field(description="Where in the reply the count was read, in code points.")
    rule: str
    details: dict[str, Any]

    @classmethod
    def of(cls, answer: Answer, item: StoredItem) -> Self:
        start, end = answer.span_start, answer.span_end
        return cls(
            item_id=item.id,
            reply=answer.reply,
            count=answer.count,
            true_count=item.count,
            outcome=Outcome(answer.outcome),
            ranked=item.ranked,
            span=None if start is None or end is None else (start, end),
            rule=answer.rule,
            details=answer.details or {},
        )


class PaintingView(BaseModel):
    """An answer on a track for image generators."""

    item_id: str
    prompt: str
    true_count: int = Field(description="The objects asked for, over all categories.")
    outcome: Outcome = Field(
        description="`correct` if all four images are exact, `unread` if all are refused."
    )
    score: float
    images: list[dict[str, Any]] = Field(
        description="Each has `score`, `errors`, and either `url` and the boxes `found`, or a `refusal`."
    )

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(
            item_id=sample.prompt.id,
            prompt=sample.prompt.text,
            true_count=sum(target.count for target in sample.prompt.targets),
            outcome=Outcome(sample.answer.outcome),
            score=(sample.answer.details or {})["result"]["score"],
            images=sample.images,
        )
