"""Dumping a database's rows as JSON Lines and loading them again, on SQLite or PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from sqlalchemy import LargeBinary, MetaData, Table, delete, exists, func, insert, select, update

from crewlabel.store import askings, versions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import decisions, examples, items, machines, metadata, project

_REBUILT = ("snapshots", "worklists", "request_counts", "notices", "feature_parts", "alembic_version")
_LEFT_OUT = (*_REBUILT, "events", "deliveries")  # so that a restored project tells no receiver of the past
_BACKED_UP = [table for table in metadata.sorted_tables if table.name not in _LEFT_OUT]
_WITHOUT_WORK = (
    "project",
    "questions",
    "written_questions",
    "classes",
    "class_gaps",
    "items",
    "examples",
    "decisions",
    "machines",
    "predictions",
    "given_table",
    "draft_predictions",
    "askings",
)
_BATCH = 5000


def dump(tx: Transaction, tables: Iterable[Table] = _BACKED_UP) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each table's name with its rows as lines of JSON. The default is all that a project cannot rebuild."""
    return ((table.name, _lines(tx, table)) for table in tables)


def _lines(tx: Transaction, table: Table) -> Iterator[bytes]:
    """Yield a table's rows as lines of JSON."""
    for row in tx.execute(select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH)):
        yield json.dumps(row._asdict(), default=_to_base64).encode() + b"\n"


def load_table(tx: Transaction, table: Table, lines: Iterable[bytes]) -> None:
    """Insert the rows that `dump` gave for a table."""
    rows = (_decode_row(table, line) for line in lines)
    while batch := list(islice(rows, _BATCH)):
        tx.execute(insert(table), batch)
    _continue_numbering(tx, table)


def load(tx: Transaction, version: int, lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Load a dump into an empty database.

    The tables are created in the dump's own format `version`, and then migrated like those of any old project.
    `lines_of` returns the lines of the table with a given name.
    """
    versions.create_tables(tx, version)
    old = MetaData()
    old.reflect(tx)
    for table in old.sorted_tables:
        if table.name not in _LEFT_OUT:
            load_table(tx, table, lines_of(table.name))
    versions.migrate(tx)
    tx.execute(update(project).values(published=-1))


def forget_work(tx: Transaction, uid: str) -> None:
    """Make a loaded project a new one: delete its people and all that they did, apart from the owner's examples."""
    is_example = exists().where(examples.c.item == decisions.c.item, examples.c.question == decisions.c.question)
    tx.execute(delete(decisions).where(~is_example))
    for table in reversed(metadata.sorted_tables):
        if table.name not in _WITHOUT_WORK:
            tx.execute(delete(table))
    tx.execute(update(items).values(taken=0))
    tx.execute(update(machines).values(call_limit=machines.c.calls))  # or the copy would go on paying for calls
    askings.call_off(tx)
    tx.execute(update(project).values(uid=uid, taken=0, stopped=None, local_url=None, public_url=None))


def _to_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _decode_row(table: Table, line: bytes) -> dict[str, Any]:
    row: dict[str, Any] = json.loads(line)
    return row | {c.name: base64.b64decode(row[c.name]) for c in table.c if isinstance(c.type, LargeBinary)}


def _continue_numbering(tx: Transaction, table: Table) -> None:
    """Move a table's PostgreSQL sequence past the loaded ids, since explicit ids do not advance it."""
    if tx.dialect.name == "postgresql" and table.autoincrement_column is not None:
        tx.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
