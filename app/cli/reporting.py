"""Showing runs in a terminal."""

from collections.abc import Iterable, Sequence

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from app.runs.schemas import RunView
from app.runs.tables import Status


def follow(states: Iterable[RunView], *, as_json: bool) -> RunView:
    """Show a progress bar on stderr for a run's successive states, and return the last."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=None)
        for run in states:
            label = f"{run.benchmark} {run.track}: {run.status}"
            progress.update(
                bar, description=label, completed=run.progress.done, total=run.progress.total or None
            )
    if as_json:
        print(run.model_dump_json(), flush=True)
    return run


def conclude(runs: Sequence[RunView], *, as_json: bool) -> None:
    """Print the results, and end with status 1 if a run did not succeed."""
    succeeded = [run for run in runs if run.status == Status.SUCCEEDED]
    if succeeded and not as_json:
        Console(markup=False, highlight=False).print(_table(succeeded))
    for run in runs:
        if run.status != Status.SUCCEEDED:
            typer.echo(f"Run {run.id} on {run.benchmark} {run.status}. {run.error or ''}".strip(), err=True)
    if len(succeeded) < len(runs):
        raise typer.Exit(1)


def _table(runs: Sequence[RunView]) -> Table:
    table = Table(title=runs[0].model, title_justify="left", box=None, pad_edge=False)
    table.add_column("Track", overflow="fold")
    for heading in ("Accuracy", "95% interval", "Correct", "MAE", "Unread", "Cut off"):
        table.add_column(heading, justify="right", no_wrap=True)
    for run in runs:
        metrics, outcomes = run.metrics or {}, run.outcomes or {}
        interval = metrics["accuracy_interval"]
        table.add_row(
            f"{run.benchmark} {run.track}"
            + (" (trial)" if run.limit else "")
            + (f" ({run.control})" if run.control else ""),
            "-" if metrics["accuracy"] is None else f"{metrics['accuracy']:.1%}",
            "-" if interval is None else f"{interval[0]:.1%}–{interval[1]:.1%}",
            f"{metrics['correct']} of {metrics['total']}",
            "-" if metrics["mae"] is None else f"{metrics['mae']:.2f}",
            str(outcomes["unread"]),
            str(outcomes["truncated"]),
        )
    return table
