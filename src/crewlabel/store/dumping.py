"""Dumping a database's rows as JSON Lines and loading them again, on SQLite or PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import LargeBinary, MetaData, Table, func, insert, select, update

from crewlabel.store import versions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import metadata, project

_REBUILT = ("snapshots", "worklists", "alembic_version")
_BATCH = 5000


def dump(tx: Transaction) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each table's name with its rows as lines of JSON. Tables that a refit rebuilds are left out."""
    for table in metadata.sorted_tables:
        if table.name not in _REBUILT:
            query = select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH)
            yield (
                table.name,
                (json.dumps(row._asdict(), default=_to_base64).encode() + b"\n" for row in tx.execute(query)),
            )


def load(tx: Transaction, version: int, lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Load a dump into an empty database.

    The tables are created in the dump's own format `version`, and then migrated like those of any old project.
    `lines_of` returns the lines of the table with a given name.
    """
    versions.create_tables(tx, version)
    old = MetaData()
    old.reflect(tx)
    for table in old.sorted_tables:
        if table.name not in _REBUILT:
            rows = (_decode_row(table, line) for line in lines_of(table.name))
            while batch := list(islice(rows, _BATCH)):
                tx.execute(insert(table), batch)
            _continue_numbering(tx, table)
    versions.migrate(tx)
    tx.execute(update(project).values(published=-1))


def _to_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _decode_row(table: Table, line: bytes) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    return row | {c.name: base64.b64decode(row[c.name]) for c in table.c if isinstance(c.type, LargeBinary)}


def _continue_numbering(tx: Transaction, table: Table) -> None:
    """Move a table's PostgreSQL sequence past the loaded ids, since explicit ids do not advance it."""
    if tx.dialect.name == "postgresql" and "id" in table.c and table.c.id.server_default is not None:
        tx.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
