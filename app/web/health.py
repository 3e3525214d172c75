"""Routes for load balancers."""

from fastapi import APIRouter
from sqlalchemy import select

from app.tracks.tables import Track
from app.web.dependencies import Database

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def ready(db: Database) -> dict[str, str]:
    """The broker is left out: without it, pages work and submissions are accepted."""
    db.execute(select(Track.id).limit(1))
    return {"status": "ok"}
