"""Writing tables."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.guard import guarded

FORMATS = ("csv", "jsonl", "parquet")
_OTHER_SUFFIXES = (".json", ".tsv", ".xls", ".xlsx")


def choose_format(name: str | None, path: Path | None, others: tuple[str, ...] = ()) -> str:
    """The named format, or else the one that the file's suffix stands for, or else CSV."""
    suffix = path.suffix.lower() if path else ""
    if name is None and suffix in _OTHER_SUFFIXES:
        raise InputError(f"Cannot write {suffix} files. End the name in .csv, .jsonl or .parquet, or give --format.")
    chosen = name or (suffix[1:] if suffix[1:] in FORMATS else "csv")
    if chosen not in (*FORMATS, *others):
        raise InputError(f"There is no format {name!r} for this. Choose one of: {', '.join((*FORMATS, *others))}.")
    return chosen


def utc(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_table(table: pd.DataFrame, file: BinaryIO, format_name: str, *, raw: bool = False) -> int:
    """A missing value is an empty cell, or null. Returns how many CSV cells were guarded as formulas."""
    if format_name == "jsonl":
        for record in table.astype(object).where(table.notna(), None).to_dict("records"):
            file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        return 0
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    if format_name == "parquet":  # whose columns cannot mix lists and texts
        mixed = [name for name in texts if table[name].map(lambda value: isinstance(value, list)).nunique() > 1]
        file.write(table.assign(**{str(name): table[name].map(_listless) for name in mixed}).to_parquet(index=False))
        return 0
    plain = table.assign(**{str(name): table[name].map(_listless) for name in texts})
    safe = plain if raw else plain.assign(**{str(name): plain[name].map(_harmless) for name in texts})
    # Only with this line end does the writer quote a cell that holds a lone carriage return.
    returns = any(safe[name].astype(str).str.contains("\r").any() for name in texts)
    safe.to_csv(file, index=False, encoding="utf-8", lineterminator="\r\n" if returns else "\n")
    return int((safe[texts].fillna("") != plain[texts].fillna("")).to_numpy().sum())


def _listless(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _harmless(value: object) -> object:
    return guarded(value) if isinstance(value, str) else value
