"""Creating a workspace's tables, its single row, and a PostgreSQL schema for each project."""

import secrets
from typing import NamedTuple

from sqlalchemy import func, insert, inspect, make_url, select, update
from sqlalchemy.schema import CreateSchema, DropSchema

from crewlabel.errors import CrewlabelError, InputError, listing
from crewlabel.store.engine.database import Transaction
from crewlabel.store.versions import too_new
from crewlabel.store.workspace.schema import VERSION, metadata, workspace

_SCHEMA_OPTION = "-csearch_path="


class WorkspaceRow(NamedTuple):
    """The workspace's row. The `workspace` table in schema.py explains the fields."""

    version: int
    uid: str
    secret: str
    local_url: str | None
    public_url: str | None


def create_tables(tx: Transaction) -> None:
    """Create a workspace's tables in a database that has none of them."""
    if clashes := sorted({"alembic_version", *metadata.tables} & set(inspect(tx).get_table_names())):
        raise InputError(f"The database already has the tables {listing(clashes)}. Give the URL of an empty one.")
    metadata.create_all(tx, checkfirst=False)


def create_row(tx: Transaction, uid: str) -> None:
    """Insert the row of a new workspace."""
    tx.execute(insert(workspace).values(id=1, version=VERSION, uid=uid, secret=secrets.token_hex(32)))


def checked_row(tx: Transaction, name: str) -> WorkspaceRow:
    """Return the workspace's row, or refuse a database that has none or is of a newer format."""
    if not inspect(tx).has_table(workspace.name):
        raise CrewlabelError(f"The database {name} holds no workspace. Restore it, or correct its address.")
    if (version := tx.execute(select(workspace.c.version)).scalar_one()) > VERSION:
        raise CrewlabelError(too_new(f"The database {name}", version, VERSION))
    return read(tx)


def read(tx: Transaction, *, lock: bool = False) -> WorkspaceRow:
    """Return the workspace's row. With `lock`, other writers wait until the transaction ends."""
    query = select(*workspace.c[WorkspaceRow._fields])
    return WorkspaceRow._make(tx.execute(query.with_for_update() if lock else query).one())


def set_addresses(tx: Transaction, local: str, public: str | None) -> None:
    """Store the server's local and public URLs. A `public` of None keeps the stored one."""
    tx.execute(update(workspace).values(local_url=local, public_url=func.coalesce(public, workspace.c.public_url)))


def create_schema(tx: Transaction, url: str) -> str:
    """Create a PostgreSQL schema for a project, and return the database's `url` with that schema chosen."""
    name, address = f"project_{secrets.token_hex(8)}", make_url(url)
    tx.execute(CreateSchema(name))
    options = f"{address.query.get('options', '')} {_SCHEMA_OPTION}{name}".strip()  # the last one counts
    return address.update_query_dict({"options": options}).render_as_string(hide_password=False)


def drop_schema(tx: Transaction, project_url: str) -> None:
    """Drop the schema that `create_schema` made for this URL. A database that the project brought along stays."""
    name = str(make_url(project_url).query.get("options", "")).rpartition(_SCHEMA_OPTION)[2]
    if name.startswith("project_"):
        tx.execute(DropSchema(name, cascade=True, if_exists=True))
