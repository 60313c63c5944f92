"""A table of items: an id each, and perhaps a text."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from crewlabel.errors import InputError, listing
from crewlabel.formats.delimited import read_table

_FILE_COLUMNS = ("file_name", "filename", "file", "image", "path")
ITEM_COLUMNS = ("item", "item_id", "task", "task_id", "id", *_FILE_COLUMNS)
_LONGEST_ID = 500


class ItemRow(NamedTuple):
    """`text` may be empty. `file` is where a photo would be, relative to the table."""

    text: str
    file: str


def read_items(path: Path) -> dict[str, ItemRow]:
    """By id, in the table's order."""
    table = read_table(path, [*ITEM_COLUMNS, "text"])
    ids = table.column(ITEM_COLUMNS)
    if ids is None:
        raise InputError(f"{path} has no column of item ids. Add one, and call it 'item'.")
    if not ids:
        raise InputError(f"{path} has a header but no items. Add a row per item.")
    if bad := [line for line, id_ in zip(table.lines, ids, strict=True) if not 0 < len(id_.strip()) <= _LONGEST_ID]:
        raise InputError(
            f"In {path}, lines {listing(bad)} have no id, or one of over {_LONGEST_ID} characters. "
            "Give each item a short id."
        )
    if repeated := [id_ for id_, times in Counter(ids).items() if times > 1]:
        raise InputError(f"{path} lists the items {listing(repeated)} more than once. Give each its own id.")
    rows = map(ItemRow, table.column(["text"]) or [""] * len(ids), table.column(_FILE_COLUMNS) or ids)
    return dict(zip(ids, rows, strict=True))
