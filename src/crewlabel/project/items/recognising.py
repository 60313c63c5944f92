"""Recognising the kinds of item that a table holds in columns of their own, such as conversations and pairs."""

from dataclasses import replace
from pathlib import PurePath

from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import FILE_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.table import Table, plain_name
from crewlabel.items import ITEM_KINDS, ItemKind, kind_of_file
from crewlabel.items.base import Recognised

KIND_COLUMNS = list(dict.fromkeys(name for kind in ITEM_KINDS.values() for name in kind.columns))


def recognised(table: Table, *, is_text_chosen: bool) -> tuple[ItemKind, Recognised] | None:
    """Return the first kind that finds its items in a table, with those.

    A column that is chosen as the text wins, and so do the photos or clips that a table names.
    """
    has_texts = table.position(TEXT_COLUMNS) is not None
    for kind in () if is_text_chosen and has_texts else ITEM_KINDS.values():
        if kind.columns and (found := kind.in_table(table, has_texts=has_texts)):
            return (kind, found) if kind.has_files or not _names_files(table) else None
    return None


def _names_files(table: Table) -> bool:
    ids = id_position(table)
    names = table.column(FILE_COLUMNS) or ([] if ids is None else table.cells(ids))
    return 2 * sum(bool(kind_of_file(PurePath(name))) for name in names if "." in name) > len(names)


def with_contents_as_texts(table: Table, found: Recognised) -> Table:
    """Return the table with the items' contents as its column of texts, in the place of those that they are from."""
    named = replace(table, header=[found.renamed.get(at, cell) for at, cell in enumerate(table.header)])
    rest = named.only([at for at in range(len(table.header)) if at not in found.used])
    header = [f"{cell} (2)" if plain_name(cell) == "text" else cell for cell in rest.header]
    original = {**rest.original, "text": ", ".join(table.header[at] for at in sorted(found.used))}
    rows = [[*row, content] for row, content in zip(rest.rows, found.contents, strict=True)]
    return replace(rest, header=[*header, "text"], rows=rows, original=original)
