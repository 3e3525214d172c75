"""Routes for tracks, their items and their images."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response
from sqlalchemy import select

from app.benchmarks import service as benchmarks
from app.benchmarks.api import VisibleBenchmark
from app.benchmarks.tables import Benchmark
from app.numbench import prompts
from app.problems import NotFound
from app.tracks import images
from app.tracks import service as tracks
from app.tracks.schemas import ItemView, PromptView, TrackView
from app.tracks.tables import StoredItem, Track
from app.web.dependencies import BaseUrl, Database, Viewer
from app.web.errors import documented
from app.web.paging import Page, Paging
from countboard.limits import MAX_COUNT

router = APIRouter(prefix="/benchmarks/{slug}/tracks/{track}", tags=["tracks"], responses=documented(404))
image_router = APIRouter(include_in_schema=False)


def _visible_track(
    track: Annotated[str, Path(examples=["quick"], description="`quick`, or a version such as `quick@1`.")],
    benchmark: VisibleBenchmark,
    db: Database,
) -> Track:
    return tracks.find_track(db, benchmark, track)


VisibleTrack = Annotated[Track, Depends(_visible_track)]


@router.get("")
def get_track(found: VisibleTrack) -> TrackView:
    return TrackView.of(found)


@router.get("/items", responses=documented(403, 409))
def list_items(
    found: VisibleTrack, db: Database, paging: Paging, base_url: BaseUrl
) -> Page[ItemView | PromptView]:
    """In order."""
    if found.paints:
        window = prompts.between(db, found, paging.offset, paging.offset + paging.limit + 1)
        return paging.page([PromptView.of(prompt) for prompt in window])
    tracks.require_open(found)
    return paging.page(
        [ItemView.of(found, item, base_url) for item in db.scalars(paging.of(tracks.item_rows(found)))]
    )


@image_router.get("/images/{fingerprint}/{position}")
def get_image(
    fingerprint: str, position: Annotated[int, Path(ge=0, le=MAX_COUNT)], db: Database, viewer: Viewer
) -> Response:
    found = db.execute(
        select(StoredItem, Benchmark.published)
        .join(Track, Track.id == StoredItem.track_id)
        .join(Benchmark)
        .where(Track.fingerprint == fingerprint, StoredItem.position == position)
        .where(Track.sealed_from.is_(None), benchmarks.visible_to(viewer))
    ).first()
    if found is None:
        raise NotFound("There is no such image.")
    data = images.image_bytes(found.StoredItem.item())
    caching = f"{'public' if found.published else 'private'}, max-age=31536000, immutable"
    return Response(data, media_type=images.media_type(data), headers={"Cache-Control": caching})
