from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app import clock
from app.accounts.tables import User
from app.database import Document, Table
from app.tracks.tables import Track


class AuditEntry(Table):
    """One change by an admin. Entries are never edited or deleted."""

    __tablename__ = "audit_log"
    __table_args__ = (Index(None, "kind", "row_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=clock.now)
    actor: Mapped[str]
    """A user's name, or `operator` for a command."""
    action: Mapped[str]
    kind: Mapped[str]
    """What was changed: `benchmark`, `track`, `score`, `report`, `model`, `run`, `user` or `queue`."""
    row_id: Mapped[str]
    subject: Mapped[str]
    """Its name at the time."""
    before: Mapped[Document | None]
    after: Mapped[Document | None]


class ItemReport(Table):
    """A user's claim that an item's count is wrong, or its question ambiguous."""

    __tablename__ = "item_reports"

    id: Mapped[int] = mapped_column(primary_key=True)
    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id"), index=True)
    """The version that the user saw. The report applies to the item of the same id in the newest."""
    item_id: Mapped[str]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    count: Mapped[int | None]
    """What the user counts. Null where they find the item ambiguous."""
    note: Mapped[str]
    status: Mapped[str] = mapped_column(default="open")
    """`open`, then `fixed`, `dropped` or `dismissed`."""
    created_at: Mapped[datetime] = mapped_column(default=clock.now)

    track: Mapped[Track] = relationship(lazy="joined", innerjoin=True)
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)
