"""Writing tables."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from crewlabel.errors import InputError

FORMATS = ("csv", "jsonl")
_OTHER_SUFFIXES = (".json", ".parquet", ".tsv", ".xls", ".xlsx")


def choose_format(name: str | None, path: Path | None) -> str:
    """The named format, or else the one that the file's suffix stands for, or else CSV."""
    suffix = path.suffix.lower() if path else ""
    if name is None and suffix in _OTHER_SUFFIXES:
        raise InputError(f"Cannot write {suffix} files. End the name in .csv or .jsonl, or give --format.")
    chosen = name or ("jsonl" if suffix == ".jsonl" else "csv")
    if chosen not in FORMATS:
        raise InputError(f"There is no format {name!r}. Choose one of: {', '.join(FORMATS)}.")
    return chosen


def utc(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_table(table: pd.DataFrame, file: BinaryIO, format_name: str) -> None:
    """As UTF-8. A missing value is an empty cell, or null; a list is JSON in its cell."""
    if format_name == "csv":
        lists = {name: column.map(_cell) for name, column in table.items() if column.dtype == object}
        table.assign(**{str(name): cells for name, cells in lists.items()}).to_csv(
            file, index=False, encoding="utf-8", lineterminator="\n"
        )
        return
    for record in table.astype(object).where(table.notna(), None).to_dict("records"):
        file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
