"""Each new version of a track holds a rescored copy of its runs. Pages lead to the newest."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, aliased

from app.accounts.tables import User
from app.runs import access
from app.runs.tables import Run


def listed_once(viewer: User | None) -> Select[Run]:
    """The visible runs, newest first, each as its newest copy."""
    copy = aliased(Run)
    return access.visible_runs(viewer).where(~select(copy.id).where(copy.rescored_from == Run.id).exists())


def newest(db: Session, run: Run, viewer: User | None) -> Run | None:
    """The run's copy on the latest version that has one. None if it was never carried over."""
    if not run.track.superseded:
        return None
    later = select(Run.id).where(Run.rescored_from == run.id).cte(recursive=True)
    later = later.union_all(select(Run.id).where(Run.rescored_from == later.c.id))
    return db.scalar(listed_once(viewer).where(Run.id.in_(select(later.c.id))))
