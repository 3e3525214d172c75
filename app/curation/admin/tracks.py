"""Screens for a benchmark's tracks."""

from fastapi import Response
from sqlalchemy import select

from app.benchmarks.service import find_benchmark
from app.catalogue.rows import fields_of
from app.curation import benchmarks, tracks, uploaded
from app.curation.admin import benchmarks as pages
from app.curation.admin.forms import Input
from app.curation.admin.screens import Form, Grid, Visit, Visiting, badges, link, new_router, when
from app.curation.changes import BenchmarkChange, TrackChange
from app.pages import addresses
from app.tracks.service import absence, current_tracks, find_track
from app.tracks.tables import Track
from countboard.limits import MAX_UPLOAD_BYTES, MB

router = new_router()

_UPLOAD = (
    Input("track", "Track name", help=pages.SLUG_HELP, width=4, required=True),
    Input(
        "file",
        "Dataset",
        "file",
        f"Parquet, TSV, or a zip of images with their metadata, up to {MAX_UPLOAD_BYTES // MB} MB.",
        width=8,
        required=True,
    ),
    Input(
        "prompt", "Prompt", "text", "A template that holds {question}. Empty asks the bare question.", width=8
    ),
    Input("pattern", "Path pattern", help="For a zip with no metadata: {object}/{count}/*.png", width=4),
)
_DETAILS = (
    Input("description", "Description"),
    Input("retired", "Retired", "checkbox", "A retired track keeps its board and takes no new runs."),
)


def address(track: Track) -> str:
    return f"{pages.address(track.benchmark)}/tracks/{track.name}"


def find(visit: Visit, slug: str, name: str) -> Track:
    return find_track(visit.db, find_benchmark(visit.db, slug, visit.admin), name)


def _state(track: Track) -> str:
    default = track.name == track.benchmark.default_track and not track.superseded
    kinds = fields_of(track, "sealed", "retired", "superseded")
    return badges(default=default, empty=not track.ready, **kinds)


@router.get("/benchmark/{slug}/tracks")
def tracks_screen(slug: str, visit: Visiting) -> Response:
    benchmark = find_benchmark(visit.db, slug, visit.admin)
    rows = [
        (link(track.address, address(track)), _state(track), f"{track.item_count:,}", track.description)
        for track in current_tracks(visit.db, benchmark)
    ]
    return pages.show(
        visit,
        benchmark,
        Grid(
            "Tracks", ("Track", "State", "Items", "Description"), rows, "None yet, so no model can run here."
        ),
        Form(
            "Upload a dataset",
            f"{pages.address(benchmark)}/tracks",
            "Upload",
            _UPLOAD,
            intro="A name in use gets its next version, if the items differ. A bad row imports nothing.",
        ),
    )


@router.post("/benchmark/{slug}/tracks")
def upload_track(slug: str, visit: Visiting) -> Response:
    benchmark = find_benchmark(visit.db, slug, visit.admin)
    with visit.attempt(_UPLOAD) as typed, uploaded.saved(visit.posted.get("file")) as path:
        name, prompt, pattern = (typed.values()[key].strip() for key in ("track", "prompt", "pattern"))
        track = tracks.import_dataset(
            visit.db, visit.admin, path, benchmark.slug, name, prompt=prompt or None, pattern=pattern or None
        )
        message = f"{track.address} has {track.item_count:,} items. {track.origin.get('warning', '')}"
        return visit.done(message, f"{pages.address(benchmark)}/tracks")
    return tracks_screen(slug, visit)


@router.get("/benchmark/{slug}/tracks/{name}")
def track_screen(slug: str, name: str, visit: Visiting) -> Response:
    track = find(visit, slug, name)
    here = address(track)
    versions = (
        select(Track)
        .filter_by(benchmark_id=track.benchmark_id, name=track.name)
        .order_by(Track.version.desc())
    )
    rows = [
        (
            link(each.address, addresses.board(each)),
            _state(each),
            f"{each.item_count:,}",
            when(each.created_at),
            absence(each) or each.origin.get("reason", ""),
        )
        for each in visit.db.scalars(versions)
    ]
    cards: list[Grid | Form] = [
        Grid(f"Versions of {track.name}", ("Board", "State", "Items", "Made", "Why"), rows),
        Form("Details", here, "Save", _DETAILS, fields_of(track, "description", "retired")),
    ]
    if not track.retired and track.name != track.benchmark.default_track:
        intro = "The page opens on the default track, and a run that names no track takes it."
        cards.append(Form("Default", f"{here}/default", "Make this the default", intro=intro))
    if track.ready and not (track.sealed or track.paints):
        cards.append(
            Form(
                "Correct an item",
                f"{here}/item",
                "Find",
                [
                    Input(
                        "item_id",
                        "Item id",
                        help="A run's page shows it under each answer.",
                        width=6,
                        required=True,
                    )
                ],
                method="get",
            )
        )
    if track.source["kind"] == "generated" and not track.sealed:
        intro = "Draws the same design from a secret seed. Its items are never shown, even to admins."
        warning = "A sealed track can be retired, but never deleted. Draw one?"
        cards.append(Form("Sealed copy", f"{here}/seal", "Seal a fresh copy", intro=intro, warning=warning))
    return pages.show(visit, track.benchmark, *cards)


@router.post("/benchmark/{slug}/tracks/{name}")
def save_track(slug: str, name: str, visit: Visiting) -> Response:
    track = find(visit, slug, name)
    with visit.attempt(_DETAILS) as typed:
        change = TrackChange(**typed.edits(fields_of(track, "description", "retired")))
        tracks.edit(visit.db, visit.admin, track, change)
        return visit.done(
            f"{track.name} is saved. The default is {track.benchmark.default_track}.", address(track)
        )
    return track_screen(slug, name, visit)


@router.post("/benchmark/{slug}/tracks/{name}/default")
def make_default(slug: str, name: str, visit: Visiting) -> Response:
    track = find(visit, slug, name)
    with visit.attempt():
        benchmarks.edit(visit.db, visit.admin, track.benchmark, BenchmarkChange(default_track=track.name))
        return visit.done(f"{track.name} is the default.", address(track))
    return track_screen(slug, name, visit)


@router.post("/benchmark/{slug}/tracks/{name}/seal")
def seal_copy(slug: str, name: str, visit: Visiting) -> Response:
    public = find(visit, slug, name)
    with visit.attempt():
        sealed = tracks.seal(visit.db, visit.admin, public)
        return visit.done(f"{sealed.name} is sealed, with {sealed.item_count:,} items.", address(sealed))
    return track_screen(slug, name, visit)
