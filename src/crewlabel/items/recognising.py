"""Recognising the kinds of item that a table holds in columns of their own, such as conversations and pairs."""

from dataclasses import replace
from pathlib import PurePath

from crewlabel.formats.items.feature_tables import is_number
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import FILE_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.paths import EACH, flattened, last_part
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


def with_nested_contents(table: Table) -> Table:
    """Return a table that has its texts, messages or files only within records, such as `data.text`, flattened.

    The fields of the record that holds them go by their own names, where no other column has those.
    """
    wanted, names = {*TEXT_COLUMNS, *KIND_COLUMNS, *FILE_COLUMNS}, set(map(plain_name, table.header))
    if wanted & names or (flat := flattened(table)) is table:
        return table
    paths = {at: name for at, name in enumerate(flat.header) if "." in name and EACH not in name}
    parents = {name.rpartition(".")[0] for name in paths.values() if plain_name(last_part(name)) in wanted}
    has_features = any(is_number(cell) and "." in cell for row in table.rows[:10] for cell in row)
    if len(parents) != 1 or has_features:  # then the records only describe the rows
        return table
    own = {at: last_part(name) for at, name in paths.items() if name.rpartition(".")[0] in parents}
    own = {at: name for at, name in own.items() if plain_name(name) not in names}
    if id_position(flat) is None:  # a batch of requests to a model has the caller's own ids
        own |= {at: "item" for at, name in enumerate(flat.header) if name in ("custom_id", "external_id")}
    header = [own.get(at, name) for at, name in enumerate(flat.header)]
    return replace(flat, header=header, original={**flat.original, **{own[at]: flat.header[at] for at in own}})
