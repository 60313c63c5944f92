"""Writing tables."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.tables.formula_guard import guarded

FORMATS = ("csv", "jsonl", "parquet", "xlsx")
MACHINE_PREFIX = "machine_"  # of the columns that hold machines' answers, in the same form as `label`
# Suffixes of formats that are not written here, so that a file with one would mislead.
_OTHER_SUFFIXES = (
    *(".json", ".tsv", ".xls", ".xlsm", ".ods", ".html", ".xml", ".feather", ".arrow", ".sqlite", ".db"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z"),
    *(".pkl", ".pickle", ".joblib", ".npy", ".h5", ".onnx", ".pt", ".pth", ".safetensors"),
)
# Only with this in its line end does the writer quote a cell that holds a lone carriage return.
_LINE_END = "\r\n\ud800"


@dataclass(frozen=True)
class ChunkedTable:
    """A table to be written, as one DataFrame or several in turn.

    `answer_types` holds the types that the cells of the column `label` may have, out of `str` and `list`.
    `answer_columns` names the columns for which that holds instead, if the table has no `label`.
    """

    frames: Iterable[pd.DataFrame]
    answer_types: Collection[type] = ()
    warnings: Sequence[str] = ()
    answer_columns: Sequence[str] = ()

    @classmethod
    def of(cls, table: pd.DataFrame) -> "ChunkedTable":
        """Return a DataFrame as a table of one chunk."""
        return cls(
            [table], {list if isinstance(cell, list) else str for cell in table.get("label", ()) if cell is not None}
        )

    def whole(self) -> pd.DataFrame:
        """Return all chunks as one DataFrame."""
        return pd.concat(self.frames, ignore_index=True)


class Written(NamedTuple):
    """The counts of the rows that were written, and of the cells that were guarded."""

    rows: int
    guarded: int  # CSV cells that a spreadsheet would have run as formulas


def choose_format(name: str | None, path: Path | None, others: tuple[str, ...] = ()) -> str:
    """Return the named format, or else the one that the file's suffix stands for, or else CSV."""
    suffix = path.suffix.lower() if path else ""
    if name is None and suffix in (*_OTHER_SUFFIXES, ".npz"):
        or_named = ", or name the format" if others else ""
        raise InputError(f"Cannot write {suffix} files. End the name in .csv, .jsonl, .parquet or .xlsx{or_named}.")
    chosen = name or (suffix[1:] if suffix[1:] in FORMATS else "csv")
    if chosen not in (*FORMATS, *others):
        raise InputError(f"There is no format {name!r} for this. Choose one of: {', '.join((*FORMATS, *others))}.")
    return chosen


def check_model_name(path: Path) -> None:
    """Refuse a name for a model file whose suffix stands for another format."""
    if (suffix := path.suffix.lower()) != ".onnx" and (suffix in _OTHER_SUFFIXES or suffix[1:] in FORMATS):
        raise InputError(f"A model cannot be written as {suffix}. End the name in .npz, or in .onnx for ONNX Runtime.")


def utc(moment: float) -> str:
    """Return a Unix time in ISO 8601, in UTC and to the second."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_table(table: pd.DataFrame | ChunkedTable, file: BinaryIO, format_name: str, *, raw: bool = False) -> Written:
    """Write a table as CSV, JSON Lines, Parquet or a workbook. A missing value is an empty cell, or null."""
    parts = table if isinstance(table, ChunkedTable) else ChunkedTable.of(table)
    if format_name == "parquet":
        return Written(_write_parquet(parts, file), 0)
    if format_name == "xlsx":
        from crewlabel.formats.tables.excel_writing import write_workbook

        return Written(write_workbook((_with_texts(frame, _list_as_json) for frame in parts.frames), file), 0)
    rows = changed = 0
    for frame in parts.frames:
        if format_name == "csv":
            changed += _write_csv(frame, file, header=not rows, raw=raw)
        else:
            for record in frame.astype(object).where(frame.notna(), None).to_dict("records"):
                file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        rows += len(frame)
    return Written(rows, changed)


def _write_csv(table: pd.DataFrame, file: BinaryIO, *, header: bool, raw: bool) -> int:
    """Write one chunk as CSV, and return how many cells were guarded as formulas."""
    plain = _with_texts(table, _list_as_json)
    safe = plain if raw else _with_texts(plain, _guard_text).rename(columns=_guard_text)
    file.write(safe.to_csv(index=False, header=header, lineterminator=_LINE_END).replace(_LINE_END, "\n").encode())
    changed = (safe.to_numpy(object, na_value="") != plain.to_numpy(object, na_value="")).sum()
    return int(changed + header * (safe.columns != plain.columns).sum())


def _with_texts(table: pd.DataFrame, change: Callable[[object], object]) -> pd.DataFrame:
    """Return a table with `change` applied to each cell of the columns that hold no numbers."""
    columns = {
        name: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(change) for name, cells in table.items()
    }
    return pd.DataFrame(columns)


def _write_parquet(parts: ChunkedTable, file: BinaryIO) -> int:
    """Write all chunks as Parquet, and return the number of rows."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    mixed = len(parts.answer_types) > 1  # a column cannot have both lists and texts
    frames = iter(map(_with_lists_as_json, parts.frames) if mixed else parts.frames)
    first = next(frames)
    schema = pa.Schema.from_pandas(first, preserve_index=False)
    for place, column in enumerate(schema):
        if pa.types.is_null(column.type) or pa.types.is_large_string(column.type):  # text, also if it is all empty
            schema = schema.set(place, column.with_type(pa.string()))
    if set(parts.answer_types) == {list}:  # the first lists may all be empty
        for name in parts.answer_columns or _answer_columns(first):
            schema = schema.set(schema.get_field_index(name), pa.field(name, pa.list_(pa.string())))
    rows = 0
    with ParquetWriter(file, schema) as writer:
        for frame in chain([first], filter(len, frames)):
            writer.write_table(pa.Table.from_pandas(frame, schema, preserve_index=False))
            rows += len(frame)
    return rows


def _answer_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if name == "label" or name.startswith(MACHINE_PREFIX)]


def _with_lists_as_json(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        **{
            name: table[name].map(_list_as_json).astype("str").where(table[name].notna())
            for name in _answer_columns(table)
        }
    )


def _list_as_json(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _guard_text(value: object) -> object:
    return guarded(value) if isinstance(value, str) else value
