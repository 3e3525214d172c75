"""What the curation routes answer with."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from app.curation.tables import ItemReport


class _OfRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class AuditEntryView(_OfRow):
    id: int
    at: datetime
    actor: str
    action: str
    kind: str
    subject: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class ManagedUserView(_OfRow):
    name: str
    admin: bool
    suspended: bool
    daily_quota: int | None
    concurrent_quota: int | None
    created_at: datetime


class QueueControlsView(_OfRow):
    paused: bool
    hold_new_runs: bool


class ItemReportView(BaseModel):
    id: int
    benchmark: str
    track: str = Field(description="The version that the user saw.")
    item_id: str
    user: str
    count: int | None
    note: str
    status: str
    created_at: datetime

    @classmethod
    def of(cls, report: ItemReport) -> Self:
        names = {
            "benchmark": report.track.benchmark.slug,
            "track": report.track.address,
            "user": report.user.name,
        }
        return cls(**{name: getattr(report, name) for name in cls.model_fields if name not in names}, **names)
