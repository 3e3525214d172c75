"""The addresses of pages."""

from urllib.parse import urlencode

from starlette.requests import Request

from app.accounts.sign_in import page_for
from app.runs.tables import Run
from app.tracks.tables import Track
from app.web.api import PREFIX


def track_name(track: Track) -> str:
    """`quick`, or `quick@1` once that name means a later version."""
    return track.address if track.superseded else track.name


def board(track: Track) -> str:
    return f"{track.benchmark.path}?{urlencode({'track': track_name(track)}, safe='@')}"


def track_json(track: Track) -> str:
    return f"{PREFIX}/benchmarks/{track.benchmark.slug}/tracks/{track_name(track)}"


def thumbnail(track: Track, position: int) -> str:
    return f"/thumbnails/{track.fingerprint}/{position}"


def samples(run: Run, **filters: object) -> str:
    return f"{run.path}?{urlencode(filters)}#samples"


def sign_in(request: Request) -> str:
    """The sign-in page, leading back to this one. The address of a sign-in step may hold a code."""
    return "/sign-in" if request.url.path.startswith("/sign-in") else page_for(request)


def here_with(request: Request, **changes: object) -> str:
    """This page with some query values changed, back on its first page. None removes a value."""
    query = dict(request.query_params) | {"page": None} | changes
    kept = urlencode({name: value for name, value in query.items() if value not in (None, "")}, safe="@")
    return request.url.path + (f"?{kept}" if kept else "")
