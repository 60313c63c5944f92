"""Reading CSV and its relatives. Every cell stays the text that the file holds."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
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


def read_table(path: Path, names: Sequence[str]) -> Table:
    """The header and the separator are found by the column `names` that are expected, the likeliest first."""
    text = _read_text(path)
    separator, header_line = _find_header(path, text, names)
    # Spaces belong to a cell, unless the header shows that this file puts one after every separator.
    header = next(row for line, row in _records(path, text, separator, strict=False) if line == header_line)
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    records = [record for record in _records(path, text, separator, spaced=spaced) if record[0] >= header_line]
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


def _records(
    path: Path, text: str, separator: str, *, strict: bool = True, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=spaced)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"Cannot read {path} at line {reader.line_num}: {error}. Look for a quote that is never closed."
        ) from None


def _find_header(path: Path, text: str, names: Sequence[str]) -> tuple[str, int]:
    """The separator, and the line of the early row that holds the most of `names`."""
    found = []
    for separator in _SEPARATORS:
        widest_above = 0
        for line, row in islice(_records(path, text, separator, strict=False), _HEADER_WITHIN):
            cells = [plain_name(cell) for cell in row if cell.strip()]
            known = sum(cell in names for cell in cells)
            # One familiar word below rows as full as its own is more likely data than a header.
            if known > 1 or names[0] in cells or (known and len(cells) > widest_above):
                found.append((-known, line, -len(row), _SEPARATORS.index(separator)))
            widest_above = max(widest_above, len(cells))
    if not found:
        first = text.strip().partition("\n")[0].strip()[:100]
        seen = f"its first line is {first!r}" if first else "it is empty"
        raise InputError(f"{path} has no column of item ids: {seen}. Add a header that calls one column {names[0]!r}.")
    _, line, _, separator_number = min(found)
    return _SEPARATORS[separator_number], line
