"""A table of items: an id each, and perhaps a text."""

from collections import Counter
from pathlib import Path

from crewlabel.errors import InputError, listing
from crewlabel.formats.delimited import read_table

ITEM_COLUMNS = ("item", "item_id", "task", "task_id", "id", "file_name", "filename", "file", "image", "path")
_LONGEST_ID = 500


def read_items(path: Path) -> dict[str, str]:
    """Each item's text by its id, in the table's order. The text is empty where there is none."""
    table = read_table(path, ITEM_COLUMNS)
    ids = table.column(ITEM_COLUMNS)
    if not ids:
        raise InputError(f"{path} has a header but no items. Add a row per item.")
    if bad := [line for line, id_ in zip(table.lines, ids, strict=True) if not 0 < len(id_.strip()) <= _LONGEST_ID]:
        raise InputError(
            f"In {path}, lines {listing(bad)} have no id, or one of over {_LONGEST_ID} characters. "
            "Give each item a short id."
        )
    if repeated := [id_ for id_, times in Counter(ids).items() if times > 1]:
        raise InputError(f"{path} lists the items {listing(repeated)} more than once. Give each its own id.")
    return dict(zip(ids, table.column(["text"]) or [""] * len(ids), strict=True))
