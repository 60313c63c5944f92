"""Reading features from a table's numeric columns."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.item_tables import id_position
from crewlabel.formats.tables.columns import ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.json_records import parsed
from crewlabel.formats.tables.table import Table, plain_name
from crewlabel.models.arrays import Floats
from crewlabel.models.features import ANSWER_COLUMNS
from crewlabel.remedies import remedy

MISSING = frozenset({"", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL"})

_ANSWERS = (*ANSWER_COLUMNS, "unnamed:_0")  # a row's number may give the answer away too
_SAMPLE = 1000  # rows that show whether a column holds prose
_NUMBER = r"[-+−]?(?:\d[\d.,' \xa0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?"
# By decimal mark, the pattern of a number that uses that mark, with or without thousands separators.
_NUMBER_BY_MARK = {
    mark: rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{other}' \xa0\u202f]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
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
    numeric: dict[str, pd.Series[str]] = {}
    skipped = []
    ids = id_position(table)
    for position, name in enumerate(table.header):
        if position == ids or not name.strip() or plain_name(name) in (*ITEM_COLUMNS, *TEXT_COLUMNS):
            continue
        parts = _expand_lists(name, pd.Series(table.cells(position), table.lines, dtype=str).str.strip())
        present = pd.concat(parts.values()).loc[lambda cells: ~cells.isin(MISSING)]
        if plain_name(name) in _ANSWERS or not present.str.fullmatch(_NUMBER).mean() > 0.5:
            skipped.append(name)
        elif numeric.keys() & parts.keys():
            raise InputError(f"{table.path} has two columns named {name!r}. Remove or rename one.")
        else:
            numeric |= parts
    if not numeric:
        return None
    mark = decimal or _decimal_mark(table, pd.concat(numeric.values()))
    values = np.column_stack([_values(table, name, cells, mark) for name, cells in numeric.items()])
    warning = f"Did not take the columns {listing(skipped)} as features."
    prose_names = prose_columns(table)
    if prose_names and table.position(TEXT_COLUMNS) is None:
        warning += " " + remedy("unused_text", column=prose_names[0])
    return Features(values, list(numeric), [warning] if skipped else [])


def prose_columns(table: Table) -> list[str]:
    """Return the columns, other than ids and answers, in which most cells have several words."""
    found = []
    for position, name in enumerate(table.header):
        if position != id_position(table) and plain_name(name) not in (*_ANSWERS, *ITEM_COLUMNS):
            cells = [cell.strip() for cell in table.cells(position)[:_SAMPLE] if cell.strip() not in MISSING]
            prose = [cell for cell in cells if " " in cell and not is_number(cell) and not parsed(cell)]
            if 2 * len(prose) > len(cells):
                found.append(name)
    return found


def is_number(cell: str) -> bool:
    """Return whether a cell looks like a number, with either decimal mark."""
    return bool(re.fullmatch(_NUMBER, cell.strip()))


def _expand_lists(name: str, cells: "pd.Series[str]") -> dict[str, "pd.Series[str]"]:
    """Return a column by its name or, if it holds lists, a column for each position in them."""
    first = parsed(cells.iloc[0]) if len(cells) else None
    if not (isinstance(first, list) and first):
        return {name.strip(): cells}
    lists = [value if isinstance(value, list) else [] for value in map(parsed, cells)]
    wide = pd.DataFrame(lists, cells.index, dtype=object).fillna("").astype(str)
    return {f"{name}[{place}]": wide[place] for place in wide.columns}


def _decimal_mark(table: Table, cells: "pd.Series[str]") -> str:
    """Return the decimal mark that fits more of the cells. Refuse a table whose commas could be read both ways."""
    marked = cells[cells.str.contains("[.,]") & cells.str.fullmatch(_NUMBER)]
    fits = {mark: marked.str.fullmatch(pattern) for mark, pattern in _NUMBER_BY_MARK.items()}
    if fits["."].all() and fits[","].all():
        ambiguous = marked[marked.str.contains(",")]
        if ambiguous.size:
            raise InputError(
                f"In {table.path}, line {ambiguous.index[0]} has {ambiguous.iloc[0]!r}, whose comma may mark decimals "
                "or thousands.",
                code="ambiguous_decimal",
            )
    return "," if fits[","].sum() > fits["."].sum() else "."


def _values(table: Table, name: str, cells: "pd.Series[str]", mark: str) -> Floats:
    plain = cells.where(cells.str.fullmatch(_NUMBER_BY_MARK[mark]), "").str.replace(
        f"[^-+−\\deE{re.escape(mark)}]", "", regex=True
    )
    values = pd.to_numeric(plain.str.replace(",", ".").str.replace("−", "-"), errors="coerce").to_numpy(dtype=float)
    bad = ~(np.abs(values) <= np.finfo(np.float32).max)  # negated, so that NaN is bad too
    if bad.any():
        raise InputError(
            f"In {table.path}, lines {listing(cells.index[bad].tolist())} have no finite number in the column "
            f"{name!r}, but {listing(cells[bad].unique().tolist(), 3)}. Fill them in, or remove that column."
        )
    return values
