"""Commands that move a track's items in and out."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import site

dataset = typer.Typer(help="Import, export and seal tracks.", no_args_is_help=True)

TrackOption = Annotated[
    str | None, typer.Option(metavar="T", help="The benchmark's default track if left out.")
]


@dataset.command("import")
def import_dataset(
    source: Annotated[
        Path, typer.Argument(exists=True, help="Parquet, a TSV, or a folder or zip of images.")
    ],
    benchmark: Annotated[str, typer.Option(metavar="SLUG", help="Created if it is new.")],
    track: Annotated[str, typer.Option(metavar="T")],
    prompt: Annotated[
        str | None, typer.Option(help="A template with {question}, or {prompt} for the file's own.")
    ] = None,
    pattern: Annotated[str | None, typer.Option(help="Labels from paths: '{object}/{count}/*.png'.")] = None,
) -> None:
    """Make a dataset a track. A file with a bad row imports nothing."""
    from app.accounts.service import OPERATOR
    from app.curation import tracks

    with site.opened() as db:
        slug = benchmark.rpartition("/")[2]
        made = tracks.import_dataset(db, OPERATOR, source, slug, track, prompt=prompt, pattern=pattern)
    if warning := made.origin.get("warning"):
        typer.echo(f"Warning: {warning}", err=True)
    print(
        f"{made.benchmark.slug} {made.address} has {made.item_count} items. Its page is {made.benchmark.path}"
    )


@dataset.command("export")
def export_dataset(
    benchmark: str,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    track: TrackOption = None,
) -> None:
    """Write a track's images and metadata.jsonl."""
    from app.tracks import downloading, images
    from app.tracks import service as tracks
    from countboard.datasets import write_dataset

    with site.opened() as db:
        found = site.find_track(db, benchmark, track)
        if not found.ready and found.source["kind"] == "hub":
            downloading.download(db, found)
        tracks.require_open(found)
        written = write_dataset(folder, images.with_files(tracks.items_of(db, found)))
    print(f"Wrote {written} items to {folder}")


@dataset.command()
def seal(benchmark: str, track: TrackOption = None) -> None:
    """Draw a fresh copy of a generated track from a secret seed. Its items are never served."""
    from app.accounts.service import OPERATOR
    from app.curation import tracks

    with site.opened() as db:
        sealed = tracks.seal(db, OPERATOR, site.find_track(db, benchmark, track))
    print(f"{sealed.benchmark.slug} {sealed.name} is sealed, with {sealed.item_count} items.")
