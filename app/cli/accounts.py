"""Commands for users and their credentials."""

from typing import Annotated

import typer

from app.cli import site

token = typer.Typer(help="API tokens.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(token, name="token")


@token.command()
def create(
    user: Annotated[str, typer.Option(metavar="NAME", help="The user, who is added if new.")],
    admin: Annotated[bool, typer.Option("--admin", help="Make the user an admin.")] = False,
) -> None:
    """Print a new API token. It cannot be shown again."""
    from app.accounts import service as accounts

    with site.opened() as db:
        print(accounts.create_token(db, accounts.ensure_user(db, user, admin=admin)))
