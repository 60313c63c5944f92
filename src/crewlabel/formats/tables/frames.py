"""A DataFrame as a table, so that it is understood by the same rules as a file."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crewlabel.formats.tables.columns import ITEM_COLUMNS
from crewlabel.formats.tables.table import Table, cell_text, plain_name


def table_of(frame: pd.DataFrame) -> Table:
    """Return a DataFrame's cells as text. Its rows count as lines from 1, and paths start from the working folder.

    A named index is a column. One without a name stands first, as in pandas' CSV, unless it only numbers the rows:
    it counts from 0, or it holds whole numbers and a column has the ids.
    """
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    header = [cell_text(name) for name in frame.columns]
    columns = [_cells(frame.iloc[:, place]) for place in range(len(header))]
    has_ids = any(plain_name(name) in ITEM_COLUMNS for name in header)
    counts_from_zero = frame.index.equals(pd.RangeIndex(len(frame)))
    if not (pd.api.types.is_integer_dtype(frame.index) and (has_ids or counts_from_zero)):
        header = ["", *header]
        columns = [_cells(frame.index.to_series()), *columns]
    rows = [(line, list(row)) for line, row in enumerate(zip(*columns, strict=True), 1) if any(row)]
    return Table.below(Path("the DataFrame"), header, rows, "Name every column.")


def _cells(column: "pd.Series[Any]") -> list[str]:
    values = column.astype(object).where(column.notna(), None)
    return [cell_text(value.tolist() if isinstance(value, np.generic | np.ndarray) else value) for value in values]
