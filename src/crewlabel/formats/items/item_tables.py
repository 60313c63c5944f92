"""Reading a table of items: an id each, and perhaps a text or a file's path."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.columns import FILE_COLUMNS, ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.reading import missing_columns_error, read_table
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions, Table, TableSource, plain_name

_LONGEST_ID = 500


class ItemRow(NamedTuple):
    """An item's row in a table. `text` may be empty, and `file` is where its file would be, relative to the table."""

    text: str
    file: str


def read_item_table(path: TableSource, reading: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a table that is expected to have a column of ids or of texts."""
    return read_table(path, [*ITEM_COLUMNS, *TEXT_COLUMNS], reading)


def id_position(table: Table) -> int | None:
    """Return the position of the column of item ids, or None.

    Failing a known name, a first column without a name is taken, since that is how pandas and R write their index.
    """
    position = table.position(ITEM_COLUMNS)
    return 0 if position is None and table.header[:1] == [""] else position


def items_of(table: Table) -> dict[str, ItemRow]:
    """Return a table's items by id, in the table's order. Refuse missing, overlong and repeated ids."""
    if (position := id_position(table)) is None:
        raise missing_columns_error(table, ["item"], "Give each item an id there.")
    ids = table.cells(position)
    path = table.path
    if not ids:
        raise InputError(f"{path} has a header but no items. Add a row per item.")
    if bad := [line for line, id_ in zip(table.lines, ids, strict=True) if not 0 < len(id_.strip()) <= _LONGEST_ID]:
        raise InputError(
            f"In {path}, lines {listing(bad)} have no id, or one of over {_LONGEST_ID} characters. "
            "Give each item a short id."
        )
    if repeated := [id_ for id_, times in Counter(ids).items() if times > 1]:
        raise InputError(f"{path} lists the items {listing(repeated)} more than once. Give each its own id.")
    if plain_name(ids[-1]) in ("total", "sum", "grand_total"):
        table.warnings.append(f"Line {table.lines[-1]}, {ids[-1]!r}, was taken as an item. If it is a sum, remove it.")
    rows = map(ItemRow, table.column(TEXT_COLUMNS) or [""] * len(ids), table.column(FILE_COLUMNS) or ids)
    return dict(zip(ids, rows, strict=True))


def read_items(path: Path) -> dict[str, ItemRow]:
    """Return the items in a table file, by id."""
    return items_of(read_item_table(path))
