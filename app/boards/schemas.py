"""Leaderboards as the API gives them."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from app.boards.service import Twins
from app.boards.tables import Standing
from app.runs.tables import Evidence


class StandingView(BaseModel):
    rank: int = Field(description="Within the evidence level.")
    rank_range: tuple[int, int] = Field(description="The best and the worst rank that paired tests allow.")
    model: str
    run_id: str
    evidence: Evidence
    backend: dict[str, Any]
    metrics: dict[str, Any]
    outcomes: dict[str, int]
    submitter: str | None
    attempts: int
    finished_at: datetime | None
    blind_accuracy: float | None = Field(description="With a blank image, where that control was run.")
    sealed_gap: float | None = Field(description="Public accuracy less sealed accuracy, where both were run.")

    @classmethod
    def of(cls, standing: Standing, twins: Twins) -> Self:
        run = standing.run
        return cls(
            rank=standing.rank,
            rank_range=(standing.best_rank, standing.worst_rank),
            model=run.model.name,
            run_id=run.id,
            evidence=Evidence(run.evidence),
            backend=run.backend,
            metrics=run.metrics or {},
            outcomes=run.outcomes or {},
            submitter=run.user.name if run.user else None,
            attempts=standing.attempts,
            finished_at=run.finished_at,
            blind_accuracy=(twins.blind.metrics or {}).get("accuracy") if twins.blind else None,
            sealed_gap=twins.sealed_gap,
        )
