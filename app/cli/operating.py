"""Commands for whoever keeps a site running. `backup` and `doctor` leave the site as they find it."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Save the database and the images to one file. The site may be running."""
    from app.operations.backup import back_up

    totals = back_up(file)
    print(f"Saved {sum(totals.rows.values()):,} rows and {totals.images:,} images to {file}.")
    print("The secret key is not in it. Keep a copy of that apart.")


@commands.command()
def restore(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Fill an unused site from a backup, on either database."""
    from app.operations import restore as restoring

    manifest = restoring.restore(file)
    print(f"Restored the site as it was on {manifest.created_at:%Y-%m-%d at %H:%M} UTC.")


@commands.command()
def doctor() -> None:
    """Check each part that the site needs, and say how to mend it."""
    from app.operations.doctor import examine

    broken = False
    for part, finding in examine():
        print(f"{finding.state:8} {part:11} {finding.detail}", flush=True)
        if finding.cure:
            print(f"{'':20} {finding.cure}")
        broken = broken or finding.state == "broken"
    raise typer.Exit(1 if broken else 0)
