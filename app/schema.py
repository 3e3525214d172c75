"""Every table, and the migrations that bring a database up to them."""

import importlib
from importlib import resources
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData

from app import database
from app.problems import Conflict


def metadata() -> MetaData:
    for module in sorted(Path(__file__).parent.glob("*/tables.py")):
        importlib.import_module(f"app.{module.parent.name}.tables")
    return database.Table.metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(resources.files("countboard_migrations")).replace("%", "%%")
    )
    return config


def migrate() -> None:
    """Bring the database to the newest revision, in one transaction."""
    with database.engine().connect() as connection:
        config = alembic_config(connection)
        scripts = ScriptDirectory.from_config(config)
        current = MigrationContext.configure(connection).get_current_revision()
        if current == scripts.get_current_head():
            return
        if current is not None and current not in {script.revision for script in scripts.walk_revisions()}:
            raise Conflict(
                f"This database (revision {current}) is from a newer Countboard. Upgrade to open it."
            )
        if connection.dialect.name == "sqlite":
            _migrate_sqlite(connection, config)
        else:
            command.upgrade(config, "head")
        connection.commit()


def _migrate_sqlite(connection: Connection, config: Config) -> None:
    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    # Alembic alters a SQLite table by copying and dropping it, and with foreign keys on, the drop cascades.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    # The connection never returns to the pool with its foreign keys off.
    connection.detach()
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    command.upgrade(config, "head")
    if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise Conflict(f"The migration would orphan rows of {broken[0]}, so nothing was changed.")
