"""Reading JSON and JSON Lines. Numbers stay as they were written."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.errors import InputError
from crewlabel.formats.tables.table import Table, cell_text

MAX_DEPTH = 100

_MOST_CELLS = 200_000_000
_FIELDS = {"item", "labeler", "label", "text"}
_OF_CELLS = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NOT_BLANK = re.compile(r"\S")


class _Number(str):
    """A number as it was written."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=lambda _: None)


def read_records(path: Path, text: str) -> Table:
    """Return the table in JSON text: objects, one a line or in a list, or a table as pandas writes it."""
    _check_depth(path, text)
    values = []
    end = 0
    try:
        while found := _NOT_BLANK.search(text, end):
            value, end = _DECODER.raw_decode(text, found.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON at line {error.lineno}: {error.msg}. Correct it there.") from None
    records = _records_in(values[0]) if len(values) == 1 else values
    if all(isinstance(record, str) for record in records):
        records = [{"text": record} for record in records]
    if all(map(_is_conversation, records)):
        records = [{"messages": record} for record in records]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'{path} is JSON, but no table. Give a list of objects, such as [{{"item": "a"}}].')
    header = list({name: None for record in records for name in record})
    if len(header) * len(records) > _MOST_CELLS:  # a few bytes can name a new field in each record
        raise InputError(
            f"{path} has {len(records):,} records with {len(header):,} fields in all, "
            f"over the limit of {_MOST_CELLS:,} cells. Give each the same few fields."
        )
    rows = [(number, [_cell(record.get(name)) for name in header]) for number, record in enumerate(records, 1)]
    return Table.below(path, header, [(number, row) for number, row in rows if any(row)], "")


def _is_conversation(value: Any) -> bool:
    """Return whether a value is a list of messages."""
    first = value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}
    return any(names <= first.keys() for names in ({"role", "content"}, {"role", "parts"}, {"from", "value"}))


def _cell(value: Any) -> str:
    """Return a value as a cell. In a conversation, numbers stay numbers, since a tool's arguments are judged too."""
    return _as_written(value) if _is_conversation(value) else str(cell_text(value))


def _as_written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_written(name)}: {_as_written(own)}" for name, own in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_written, value)) + "]"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def parsed(cell: str) -> Any:
    """Return the JSON list or object that a cell holds, or None."""
    try:
        return _OF_CELLS.decode(cell) if cell.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        return None


def _records_in(value: Any) -> list[Any]:
    """Return the records in a single JSON value, which may be in any of pandas' layouts."""
    if _is_conversation(value) and not _FIELDS.union(["id"]) & value[0].keys():
        return [value]
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if {"result", "task"} <= value.keys() or {"annotations", "data"} <= value.keys():  # one record of Label Studio's
        return [value]
    parts = list(value.values())
    if any(map(_is_conversation, parts)):
        return [value]
    # pandas' index, which may hold the ids, stands first and without a name, as in its CSV.
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        rows = [
            dict(zip(map(cell_text, value["columns"]), row, strict=False)) if isinstance(row, list) else row
            for row in value["data"]
        ]
        index = value["index"] if isinstance(value.get("index"), list) else []
        return [{"": name} | row for name, row in zip(index, rows, strict=False) if isinstance(row, dict)] or rows
    if parts and all(isinstance(part, dict) for part in parts):
        if not _FIELDS & value.keys() and _FIELDS & parts[0].keys():
            return [{"": name} | row for name, row in value.items()]
        return [
            {"": row} | {name: part.get(row) for name, part in value.items()}
            for row in {r: None for p in parts for r in p}
        ]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(tables) == 1 and not isinstance(value.get("data"), dict) and "_input_hash" not in value:  # nor one task
        return tables[0]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return [value]


def _check_depth(path: Path, text: str) -> None:
    marks = np.frombuffer(re.sub(rb"[^][{}]+", b"", _STRING.sub(b"", text.encode())), dtype=np.uint8)
    if np.cumsum(np.where(np.isin(marks, list(b"[{")), 1, -1)).max(initial=0) > MAX_DEPTH:
        raise InputError(
            f"{path} is nested more than {MAX_DEPTH} deep, which is the limit. Give a flat list of objects."
        )
