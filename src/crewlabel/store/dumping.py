"""A database's rows as JSON, out and in again, on either engine."""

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
    """Each table's name, and a line per row. Tables that a refit makes again are left out."""
    for table in metadata.sorted_tables:
        if table.name not in _REBUILT:
            query = select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH)
            yield table.name, (json.dumps(row._asdict(), default=_text).encode() + b"\n" for row in tx.execute(query))


def load(tx: Transaction, version: int, lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Into an empty database. It is built in the dump's own format, and then migrated like any old project."""
    versions.create_tables(tx, version)
    (old := MetaData()).reflect(tx)
    for table in old.sorted_tables:
        if table.name not in _REBUILT:
            rows = (_row(table, line) for line in lines_of(table.name))
            while batch := list(islice(rows, _BATCH)):
                tx.execute(insert(table), batch)
            _continue_numbering(tx, table)
    versions.migrate(tx)
    tx.execute(update(project).values(published=-1))


def _text(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _row(table: Table, line: bytes) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    return row | {c.name: base64.b64decode(row[c.name]) for c in table.c if isinstance(c.type, LargeBinary)}


def _continue_numbering(tx: Transaction, table: Table) -> None:
    """PostgreSQL's sequences do not notice ids that were given by hand."""
    if tx.dialect.name == "postgresql" and "id" in table.c and table.c.id.server_default is not None:
        tx.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
