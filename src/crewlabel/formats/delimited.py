"""Reading CSV and its relatives. Every cell stays the text that the file holds."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from crewlabel.errors import InputError, listing

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20  # rows, so that a title may stand above it
_LONGEST_CELL = 10_000_000
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


@dataclass(frozen=True)
class Table:
    """Rows are as wide as the header. `lines[i]` is the line of the file on which row i ends."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def column(self, names: Collection[str]) -> list[str] | None:
        """The column with the first of `names` that the header has, however it is capitalised or spaced."""
        plain = [plain_name(cell) for cell in self.header]
        for name in names:
            if plain.count(name) > 1:
                raise InputError(f"{self.path} has two columns named {name!r}. Remove or rename one.")
            if name in plain:
                position = plain.index(name)
                return [row[position] for row in self.rows]
        return None


def plain_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().casefold())


def read_table(path: Path, key_names: Collection[str]) -> Table:
    """Read the table whose header has one of `key_names`, which is also how its separator is found."""
    text = _read_text(path)
    separator, header_line = _find_header(path, text, key_names)
    records = [record for record in _records(path, text, separator) if record[0] >= header_line]
    (_, header), *body = records
    while not header[-1].strip():
        header.pop()
    width = len(header)
    if wide := [line for line, row in body if any(cell.strip() for cell in row[width:])]:
        raise InputError(
            f"In {path}, lines {listing(wide)} have more cells than the header. "
            f"Put quotes around cells that hold {separator!r}, or name every column."
        )
    rows = [row[:width] + [""] * (width - len(row)) for _, row in body]
    return Table(path, header, rows, [line for line, _ in body])


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    marked = [encoding for mark, encoding in _MARKS if data.startswith(mark)]
    for encoding in marked[:1] or ["utf-8-sig", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError(f"{path} is not a text table. Save it as CSV in UTF-8.")


def _records(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"Cannot read {path} at line {reader.line_num}: {error}. Look for a quote that is never closed."
        ) from None


def _find_header(path: Path, text: str, key_names: Collection[str]) -> tuple[str, int]:
    found = []
    for separator in _SEPARATORS:
        rows = _records(path, text, separator, strict=False)
        for _, (line, row) in zip(range(_HEADER_WITHIN), rows, strict=False):
            if any(plain_name(cell) in key_names for cell in row):
                found.append((line, -len(row), _SEPARATORS.index(separator)))
                break
    if not found:
        first = text.strip().partition("\n")[0].strip()[:100]
        seen = f"its first line is {first!r}" if first else "it is empty"
        raise InputError(
            f"{path} has no column of item ids: {seen}. Add a header that calls one column {next(iter(key_names))!r}."
        )
    line, _, separator_number = min(found)
    return _SEPARATORS[separator_number], line
