"""Dumping a workspace's rows as JSON Lines, and loading them again."""

from collections.abc import Callable, Iterable, Iterator

from crewlabel.store.dumping import load_table, table_lines
from crewlabel.store.engine.database import Transaction
from crewlabel.store.workspace.schema import metadata, revocations

# A restored workspace has nobody signed in, and no link that may have been used since.
_KEPT = [table for table in metadata.sorted_tables if table.name not in ("account_tokens", "attempts", "role_links")]


def dump(tx: Transaction) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield each table's name with its rows as lines of JSON."""
    return ((table.name, table_lines(tx, table)) for table in _KEPT)


def load(tx: Transaction, version: int, lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Load a dump of this format into empty tables. `lines_of` returns the lines of the table with a given name.

    The workspace's row keeps its format, so the rest of an upgrade happens when the workspace is opened.
    """
    for table in _KEPT:
        if version > 1 or table is not revocations:
            load_table(tx, table, lines_of(table.name))
