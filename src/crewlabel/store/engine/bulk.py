"""Working on many rows at once. Inserts go straight to the driver, so JSON must come to them as its text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Executable, Table

from crewlabel.store.engine.database import Transaction

Columns = Mapping[str, Sequence[Any]]  # equally many values for each of a table's columns, by name
Value = TypeVar("Value")
_ROWS_AT_ONCE = 1000
_MOST_PARAMETERS = 10_000  # of one statement


def batched(values: Sequence[Value]) -> Iterator[Sequence[Value]]:
    """Yield the values in order, in parts that one statement can take as its parameters."""
    return (values[start : start + _MOST_PARAMETERS] for start in range(0, len(values), _MOST_PARAMETERS))


def execute_each(tx: Transaction, statement: Executable, rows: Iterable[Mapping[str, Any]]) -> None:
    """Run a statement with the parameters of each row. Unlike `execute`, this does nothing if there are no rows."""
    for batch in batched(list(rows)):
        tx.execute(statement, batch)


def insert_rows(tx: Transaction, table: Table, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Insert rows. After an error, the transaction must be rolled back."""
    if listed := list(rows):
        insert_columns(tx, table, dict(zip(columns, zip(*listed, strict=True), strict=True)))


def insert_columns(tx: Transaction, table: Table, columns: Columns, **in_all: object) -> None:
    """Insert rows that are given by column, with the values `in_all` of them. After an error, roll back."""
    is_sqlite = tx.dialect.name == "sqlite"
    quoted = ", ".join(map(tx.dialect.identifier_preparer.quote, [*in_all, *columns]))
    marks = "".join("?, " if is_sqlite else f"%s::{table.c[name].type.compile(tx.dialect)}, " for name in in_all)
    start = f"INSERT {'OR FAIL ' * is_sqlite}INTO {table.name} ({quoted}) SELECT {marks}given.* FROM "
    if not (is_sqlite and table.foreign_keys and len(next(iter(columns.values()))) > _ROWS_AT_ONCE):
        for given, values in _as_tables(tx, table, columns):
            tx.exec_driver_sql(start + given, (*in_all.values(), *values))
        return
    # Even with OR FAIL, a statement that checks foreign keys copies each page that it changes, so that it can be
    # undone. One statement for all rows copies each page once.
    staged = f"staged_{len(columns)}"
    tx.exec_driver_sql(f"CREATE TEMP TABLE IF NOT EXISTS {staged} ({', '.join(f'c{n}' for n in range(len(columns)))})")
    for given, values in _as_tables(tx, table, columns):
        tx.exec_driver_sql(f"INSERT INTO {staged} SELECT * FROM {given}", (*values,))
    tx.exec_driver_sql(f"{start}{staged} AS given", (*in_all.values(),))
    tx.exec_driver_sql(f"DELETE FROM {staged}")


def ids_of(tx: Transaction, table: Table, key: Columns) -> list[int]:
    """Return the ids of the rows that have one of these values of a unique key, in any order."""
    same = " AND ".join(f"{table.name}.{name} = given.column{place}" for place, name in enumerate(key, 1))
    return [
        id_
        for given, values in _as_tables(tx, table, key)
        for (id_,) in tx.exec_driver_sql(f"SELECT id FROM {given} CROSS JOIN {table.name} WHERE {same}", (*values,))
    ]


@contextmanager
def larger_cache(tx: Transaction, n_bytes: int) -> Iterator[None]:
    """Let SQLite keep this much more in memory, since each row that misses its cache reads and writes whole pages."""
    if tx.dialect.name != "sqlite":
        yield
        return
    usual = tx.exec_driver_sql("PRAGMA cache_size").scalar_one()  # negative, in KiB
    tx.exec_driver_sql(f"PRAGMA cache_size = {usual - n_bytes // 1024}")
    try:
        yield
    finally:
        tx.exec_driver_sql(f"PRAGMA cache_size = {usual}")


def _as_tables(tx: Transaction, table: Table, columns: Columns) -> Iterator[tuple[str, list[Any]]]:
    """Yield the rows in parts, each as the SQL and parameters of a table `given` with `column1`, `column2` etc."""
    width, count = len(columns), len(next(iter(columns.values())))
    if tx.dialect.name == "sqlite":
        # SQLite sets up its checks and cursors anew for each statement, which costs more than a row does.
        marks = f"({','.join('?' * width)})"
        for start in range(0, count, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, count - start)
            values: list[Any] = [None] * (size * width)
            for place, column in enumerate(columns.values()):
                values[place::width] = column[start : start + size]
            yield f"(VALUES {','.join([marks] * size)}) AS given", values
    elif count:
        arrays = ", ".join(f"%s::{table.c[name].type.compile(tx.dialect)}[]" for name in columns)
        names = ", ".join(f"column{place + 1}" for place in range(width))
        yield f"unnest({arrays}) AS given({names})", [list(column) for column in columns.values()]
