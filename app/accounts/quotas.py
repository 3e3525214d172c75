"""Quotas."""

from sqlalchemy.orm import Session

from app.accounts.tables import User
from app.runs.tables import Run


def admit(db: Session, user: User, run: Run) -> None:
    """Refuse a new or resumed run that would pass its submitter's quota. The caller has locked the user."""
