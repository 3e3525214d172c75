"""Accounts and tokens as the API takes and gives them."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from app.accounts import quotas
from app.accounts.service import MAX_TOKEN_NAME
from app.accounts.tables import User


class QuotaView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    limit: int
    used: int
    left: int


class AccountView(BaseModel):
    name: str
    admin: bool
    daily_quota: QuotaView | None = Field(
        description="Runs in any 24 hours. Null for an admin, who has none."
    )
    concurrent_quota: QuotaView | None = Field(description="Runs that are queued or running.")

    @classmethod
    def of(cls, db: Session, user: User) -> Self:
        return cls(
            name=user.name,
            admin=user.admin,
            daily_quota=None if user.admin else QuotaView.model_validate(quotas.daily(db, user)),
            concurrent_quota=None if user.admin else QuotaView.model_validate(quotas.concurrent(db, user)),
        )


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=MAX_TOKEN_NAME, examples=["lab cluster"])


class TokenView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    created_at: datetime


class NewToken(TokenView):
    token: str = Field(description="Shown only this once.")
