"""Reading features from a table's numeric columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.table import Table, cell_text, plain_name
from crewlabel.models.arrays import Floats
from crewlabel.models.features import ANSWER_COLUMNS
from crewlabel.remedies import remedy

MISSING = frozenset({"", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL"})

_ANSWERS = (*ANSWER_COLUMNS, "unnamed:_0")  # a row's number may give the answer away too
_SAMPLE = 1000  # rows that show whether a column holds prose
_NUMBER = r"[-+−]?(?:\d[\d.,' \xa0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?"
_ANY_NUMBER = re.compile(_NUMBER)
_NOT_PLAIN = re.compile("[^-+.0-9eE]")
# By decimal mark, the pattern of a number that uses that mark, with or without thousands separators.
_NUMBER_BY_MARK = {
    mark: re.compile(rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{other}' \xa0\u202f]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Features:
    """The features in a table: a row of values per item, the columns' names, and warnings for the user."""

    values: Floats
    columns: list[str]
    warnings: list[str]


def features_of(table: Table, decimal: str | None) -> Features | None:
    """Return the features in a table's numeric columns, or None if no column is mostly numbers.

    A column of lists of numbers counts as that many columns.
    """
    numeric: dict[str, list[str]] = {}
    skipped = []
    ids = id_position(table)
    for position, name in enumerate(table.header):
        if position == ids or not name.strip() or plain_name(name) in (*ITEM_COLUMNS, *TEXT_COLUMNS):
            continue
        parts = _expand_lists(name, [row[position].strip() for row in table.rows])
        if plain_name(name) in _ANSWERS or not are_mostly_numbers(list(chain(*parts.values()))):
            skipped.append(name)
        elif any(part in numeric for part in parts):
            raise InputError(f"{table.path} has two columns named {name!r}. Remove or rename one.")
        else:
            numeric |= parts
    if not numeric:
        return None
    mark = decimal or _decimal_mark(table, numeric.values())
    values = np.column_stack([_values(table, name, cells, mark) for name, cells in numeric.items()])
    warning = f"Did not take the columns {listing(skipped)} as features."
    prose_names = prose_columns(table)
    if prose_names and table.position(TEXT_COLUMNS) is None:
        warning += " " + remedy("unused_text", column=prose_names[0])
    return Features(values, list(numeric), [warning] if skipped else [])


def prose_columns(table: Table) -> list[str]:
    """Return the columns, other than ids and answers, in which most cells have several words."""
    found, ids = [], id_position(table)
    for position, name in enumerate(table.header):
        if position != ids and plain_name(name) not in (*_ANSWERS, *ITEM_COLUMNS):
            cells = [cell for row in table.rows[:_SAMPLE] if (cell := row[position].strip()) not in MISSING]
            prose = [cell for cell in cells if " " in cell and not is_number(cell) and not parsed(cell)]
            if 2 * len(prose) > len(cells):
                found.append(name)
    return found


def is_number(cell: str) -> bool:
    """Return whether a cell looks like a number, with either decimal mark."""
    return bool(_ANY_NUMBER.fullmatch(cell.strip()))


def _are_plain(cells: list[str]) -> bool:
    """Return whether the cells have nothing but what Python writes in a number, which spares a look at each."""
    return not _NOT_PLAIN.search("".join(cells))


def are_mostly_numbers(cells: list[str]) -> bool:
    """Return whether most of the cells that have a value are numbers."""
    present = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(1 for cell in present if _ANY_NUMBER.fullmatch(cell)) > len(present)


def _expand_lists(name: str, cells: list[str]) -> dict[str, list[str]]:
    """Return a column by its name or, if it holds lists, a column for each position in them."""
    first = parsed(cells[0]) if cells else None
    if not (isinstance(first, list) and first):
        return {name.strip(): cells}
    lists = [value if isinstance(value, list) else [] for value in map(parsed, cells)]
    return {f"{name}[{place}]": list(map(cell_text, own)) for place, own in enumerate(zip_longest(*lists))}


def _decimal_mark(table: Table, columns: Collection[list[str]]) -> str:
    """Return the decimal mark that fits more of the cells. Refuse a table whose commas could be read both ways."""
    if all(map(_are_plain, columns)):
        return "."
    cells = (pair for own in columns for pair in zip(table.lines, own, strict=True))
    marked = [(line, cell) for line, cell in cells if ("." in cell or "," in cell) and _ANY_NUMBER.fullmatch(cell)]
    fits = {mark: sum(1 for _, cell in marked if pattern.fullmatch(cell)) for mark, pattern in _NUMBER_BY_MARK.items()}
    if fits["."] == fits[","] == len(marked):
        for line, cell in marked:
            if "," in cell:
                raise InputError(
                    f"In {table.path}, line {line} has {cell!r}, whose comma may mark decimals or thousands.",
                    code="ambiguous_decimal",
                )
    return "," if fits[","] > fits["."] else "."


def _values(table: Table, name: str, cells: list[str], mark: str) -> Floats:
    plain = cells
    if mark != "." or not _are_plain(cells):
        changes = str.maketrans(dict.fromkeys(".,' \xa0\u202f") | {mark: ".", "\u2212": "-"})
        plain = [cell.translate(changes) if _NUMBER_BY_MARK[mark].fullmatch(cell) else "" for cell in cells]
    values = np.asarray(pd.to_numeric(np.array(plain, dtype=object), errors="coerce"), dtype=float)
    bad = np.flatnonzero(~(np.abs(values) <= np.finfo(np.float32).max))  # negated, so that NaN is bad too
    if len(bad):
        raise InputError(
            f"In {table.path}, lines {listing(table.lines[row] for row in bad)} have no finite number in the column "
            f"{name!r}, but {listing(dict.fromkeys(cells[row] for row in bad), 3)}. Fill them in, or remove the column."
        )
    return values
