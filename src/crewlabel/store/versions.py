"""The format version of a database, and bringing it up to date."""

from pathlib import Path

from sqlalchemy import Column, MetaData, String, Table, insert, inspect, select, text

from crewlabel.errors import CrewlabelError, InputError, listing
from crewlabel.store.engine.database import Database, Transaction
from crewlabel.store.schema import metadata

VERSION = 16  # the last migration's revision
_MIGRATIONS = Path(__file__).with_name("migrations")
_ALEMBIC_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def check_unused(tx: Transaction) -> None:
    """Refuse a database that already has any of a project's tables."""
    if clashes := sorted({"alembic_version", *metadata.tables} & set(inspect(tx).get_table_names())):
        raise InputError(
            f"The database already has the tables {listing(clashes)}. "
            "Each project needs a database of its own: create an empty one and give its URL."
        )


def create_tables(tx: Transaction, version: int = VERSION) -> None:
    """Create a project's tables in an unused database, in the format `version`."""
    check_unused(tx)
    if version < VERSION:
        migrate(tx, version)
        return
    # A test shows that all migrations together give the same schema. They take several times as long.
    metadata.create_all(tx, checkfirst=False)
    _ALEMBIC_VERSION.create(tx)
    tx.execute(insert(_ALEMBIC_VERSION).values(version_num=str(VERSION)))


def upgrade(database: Database) -> None:
    """Run the migrations that an older database lacks, and refuse a newer one."""
    with database.reading() as tx:
        found = tx.scalar(select(_ALEMBIC_VERSION)) if inspect(tx).has_table(_ALEMBIC_VERSION.name) else None
    if found is None:
        raise CrewlabelError(
            f"The database {database.name} holds no project. Restore it, or correct its address in crewlabel.json."
        )
    if not found.isdigit() or int(found) > VERSION:
        raise CrewlabelError(too_new(f"The database {database.name}", found, VERSION))
    if int(found) < VERSION:
        with database.migrating() as tx:
            if tx.dialect.name == "postgresql":  # several servers may start at once
                tx.execute(text("LOCK TABLE alembic_version"))
            migrate(tx)


def too_new(what: object, found: object, newest: object) -> str:
    """Return the message that refuses a database, a folder or a backup that a later release has stored."""
    return f"{what} has format {found}, and this crewlabel reads up to format {newest}. Upgrade crewlabel."


def migrate(tx: Transaction, version: int = VERSION) -> None:
    """Run the migrations up to the format `version`."""
    from alembic import command  # slow to import, and rarely needed
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, str(version))
