"""Small copies of items' images."""

import io
from typing import Annotated

from fastapi import APIRouter, Path, Response

from app.tracks import api as tracks_api
from app.web.dependencies import Database, Viewer
from countboard.images import open_image
from countboard.limits import MAX_COUNT

EDGE = 512

router = APIRouter(include_in_schema=False)


@router.get("/thumbnails/{fingerprint}/{position}")
def get_thumbnail(
    fingerprint: str, position: Annotated[int, Path(ge=0, le=MAX_COUNT)], db: Database, viewer: Viewer
) -> Response:
    """Made from the image route's own response, so the two always refuse and cache alike."""
    full = tracks_api.get_image(fingerprint, position, db, viewer)
    caching = {"Cache-Control": full.headers["Cache-Control"]}
    return Response(shrunk(bytes(full.body)), media_type="image/webp", headers=caching)


def shrunk(data: bytes) -> bytes:
    image = open_image(data)
    image.thumbnail((EDGE, EDGE))
    file = io.BytesIO()
    image.save(file, "WEBP", quality=82, method=1)
    return file.getvalue()
