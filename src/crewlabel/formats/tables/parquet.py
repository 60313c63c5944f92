"""Reading Parquet."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from crewlabel.errors import InputError
from crewlabel.formats.tables.table import LARGEST_FILE, Table, cell_text


def read_parquet(path: Path) -> Table:
    """Return the table in a Parquet file."""
    try:
        with pq.ParquetFile(path) as file:
            about = file.metadata
            unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            if max(unpacked, about.num_rows * about.num_columns) > LARGEST_FILE:
                raise InputError(f"{path} unpacks to more than 2 GB, which is the limit. Divide it.")
            stored = file.read()
        kept = [place for place, name in enumerate(stored.column_names) if not name.startswith("__index_level_")]
        # pandas' unnamed index, which may hold the ids, stands first and without a name, as in its CSV.
        order = sorted(range(stored.num_columns), key=kept.__contains__)
        columns = [[cell_text(value) for value in stored.column(place).to_pylist()] for place in order]
    except (pa.ArrowException, OSError, OverflowError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path} is not a whole Parquet file ({cause}). Write it again.") from None
    rows = [(number, list(row)) for number, row in enumerate(zip(*columns, strict=True), 1) if any(row)]
    return Table.below(path, [stored.column_names[place] if place in kept else "" for place in order], rows, "")
