"""Commands that evaluate models and score replies."""

import json
from typing import Annotated, Any

import typer

from app.cli import site
from app.cli.datasets import TrackOption
from app.problems import Conflict, Invalid

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    model: Annotated[str, typer.Argument(help="organization/name, or a local checkpoint folder.")],
    benchmarks: Annotated[list[str], typer.Argument(metavar="BENCHMARK...")],
    track: TrackOption = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="A trial of the first N items.")] = None,
    backend: Annotated[str | None, typer.Option(metavar="JSON", help="As in POST /api/v1/runs.")] = None,
    blind: Annotated[bool, typer.Option("--blind", help="A control run with a blank image.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each finished run as one line.")] = False,
) -> None:
    """Evaluate a model here and store the runs. No server is needed."""
    from app.cli import reporting
    from app.queue import local
    from app.runs import service as runs
    from app.runs.schemas import RunView, Submission

    shared = {"model": model, "track": track, "limit": limit, "backend": _parse_json(backend), "blind": blind}
    submissions = [Submission.model_validate(shared | {"benchmark": benchmark}) for benchmark in benchmarks]
    finished = []
    with site.opened() as db:
        # A misspelt last benchmark should not come to light hours later.
        for benchmark in benchmarks:
            site.find_track(db, benchmark, track)
        for submission in submissions:
            states = local.serve(db, runs.submit(db, submission, None, local=True))
            finished.append(reporting.follow(map(RunView.of, states), as_json=as_json))
    reporting.conclude(finished, as_json=as_json)


@commands.command()
def rescore(benchmark: str, track: TrackOption = None) -> None:
    """Score a track's stored replies again, without a model, and say what changed."""
    from sqlalchemy import select

    from app.boards import ranking
    from app.runs import results
    from app.runs.tables import Run, Status
    from countboard.reader import READER_VERSION

    with site.opened() as db:
        found = site.find_track(db, benchmark, track)
        if found.reader_version != READER_VERSION:
            raise Conflict(
                f"{found.address} keeps the scores of reader {found.reader_version}. Use '{found.name}'."
            )
        finished = db.scalars(
            select(Run).where(Run.track_id == found.id, Run.status == Status.SUCCEEDED)
        ).all()
        changed = sum(results.rescore(db, run) for run in finished)
        ranking.rebuild(db, found)
        db.commit()
    print(f"Scored {len(finished)} runs again. {changed} outcomes changed.")


def _parse_json(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise Invalid(f"--backend is not valid JSON: {error}.") from error
