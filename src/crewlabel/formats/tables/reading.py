"""The one reader of users' tables. A file's kind is told by its content."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.delimited import read_delimited
from crewlabel.formats.tables.json_records import read_records
from crewlabel.formats.tables.table import (
    DEFAULT_OPTIONS,
    LARGEST_FILE,
    LONGEST_CELL,
    ReadOptions,
    Table,
    TableSource,
    plain_name,
)
from crewlabel.remedies import remedy

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")

_BYTE_ORDER_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[][{"])')
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def read_table(path: TableSource, names: Sequence[str], reading: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a table from a file of any supported kind, or check one that is in memory.

    `names` are the columns that are expected, the likeliest first. They help to find the header.
    """
    names = [*names, *map(plain_name, reading.columns.values())]
    if isinstance(path, Table):
        return _renamed(_checked(path), reading, names)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is larger than 2 GB, which is the limit for a table. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if data.startswith(b"PAR1"):
        from crewlabel.formats.tables.parquet import read_parquet

        return _renamed(_checked(read_parquet(path)), reading, names)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        from crewlabel.formats.tables.workbooks import read_workbook

        return _renamed(_checked(read_workbook(path, names, reading.sheet)), reading, names)
    text, warnings = _decoded(path, data, reading.encoding)
    if _JSON.match(text):
        table = _checked(read_records(path, text))
    else:
        table = read_delimited(path, text, names, raw=reading.raw)
    table.warnings.extend(warnings)
    return _renamed(table, reading, names)


def _decoded(path: Path, data: bytes, named: str | None) -> tuple[str, list[str]]:
    """Return a file's text, with a warning if its encoding had to be guessed."""
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if data.startswith(mark)]
    for encoding in marked[:1] or ["utf-8-sig", named or "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        except LookupError:
            raise InputError(f"There is no encoding {named!r}. Give one such as cp1251 or shift_jis.") from None
        if "\0" not in text:
            guess = f"{path.name} is not in UTF-8, and was read as Windows-1252. {remedy('guessed_encoding')}"
            return text, [guess] if encoding == "cp1252" and not named else []
    raise InputError(f"{path} is not a text table.", code="unknown_encoding")


def _checked(table: Table) -> Table:
    """Return the table, unless a cell is too long or cannot be stored.

    Delimited text needs no such check, since decoding and parsing it rule both out.
    """
    for line, row in zip([0, *table.lines], [table.header, *table.rows], strict=True):
        if any(len(cell) > LONGEST_CELL for cell in row):
            raise InputError(f"In {table.path}, line {line} has a cell of over {LONGEST_CELL:,} characters, the limit.")
        if _UNSTORABLE.search("".join(row)):
            raise InputError(f"In {table.path}, line {line} holds a NUL or half a character. Remove it.")
    return table


def _renamed(table: Table, reading: ReadOptions, names: Sequence[str]) -> Table:
    """Return the table with each column that the user chose for a role renamed to that role.

    Another column that already has the role's name is marked as unused.
    """
    header = list(table.header)
    for role, name in reading.columns.items():
        if (position := table.position([plain_name(name)])) is not None:
            header = [f"{cell} (unused)" if plain_name(cell) == role else cell for cell in header]
            header[position] = role
        elif role in names and table.position(["annotations", "completions"]) is None:  # there it names a nested field
            complaint = f"{table.path} has no column {name!r}; its header is {listing(table.header, 8)}."
            if role in ("labeler", "label"):
                raise InputError(complaint, code="unknown_column", column=name)
            table.warnings.append(complaint)  # it may be meant for the command's other table
    return replace(table, header=header)


def missing_columns_error(table: Table, columns: Sequence[str], advice: str) -> InputError:
    """Return the error for a table that lacks these columns."""
    return InputError(
        f"{table.path} has no column {listing(columns)}; its header is {listing(table.header, 8)}. {advice}",
        code="missing_column",
        role=columns[0],
        header=table.header,
    )
