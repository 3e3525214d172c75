from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Table
from app.runs.tables import Run


class Standing(Table):
    """One row of a leaderboard. `ranking.rebuild` derives these from runs."""

    __tablename__ = "standings"

    track_id: Mapped[int] = mapped_column(ForeignKey("tracks.id"), primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    """The row's order on the board, over all evidence levels, from 0."""
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), unique=True)
    rank: Mapped[int]
    best_rank: Mapped[int]
    worst_rank: Mapped[int]
    attempts: Mapped[int]

    run: Mapped[Run] = relationship(lazy="joined", innerjoin=True)
