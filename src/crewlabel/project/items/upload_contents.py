"""Telling what an upload's files are: the items, a table that lists or describes them, and their features."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from crewlabel.errors import InputError, counted, listing, renamed
from crewlabel.formats.items.item_tables import id_position, items_of, read_item_table
from crewlabel.formats.tables.columns import FILE_COLUMNS
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.formats.tables.table import ReadOptions, Table, plain_name
from crewlabel.items import file_kinds, kind_of_file, plural_names
from crewlabel.items.recognising import KIND_COLUMNS, recognised
from crewlabel.progress import Progress
from crewlabel.project.cleaning.reading import GivenLabels, read_labelled
from crewlabel.project.items.sources import Source, read_source
from crewlabel.project.items.uploads import Upload
from crewlabel.store.items import folded


@dataclass(frozen=True)
class Contents:
    """An upload's `files` by name. The `items` are its folder, or its `table` as it is or as fitted to the files."""

    upload: Upload
    files: Mapping[str, Path]
    items: Path | Table
    table: Path | None
    features: Path | None
    warnings: list[str] = field(default_factory=list)
    file_column: str | None = None  # the table's own name for the column of the files' names

    @property
    def understood(self) -> str:
        """A sentence on how the table was matched to the files, if there are both."""
        return "" if self.file_column is None else f"The files' names are in the column {self.file_column!r}."

    def item_files(self) -> list[str]:
        """Return the names of the files of the first kind of item that there are any of."""
        return _item_files(self.files)

    def read(
        self,
        progress: Progress,
        reading: ReadOptions,
        labels: str | None = None,
        remembered: Mapping[str, str] | None = None,
    ) -> tuple[Source, GivenLabels | None]:
        """Read the items, and with `labels` those that they have."""
        folder, given = self.upload.folder, None
        if isinstance(self.items, Table) and reading.columns.get("item") == self.file_column:  # it has another name now
            reading = replace(reading, columns={role: own for role, own in reading.columns.items() if role != "item"})
        if labels:
            source, given = read_labelled(self.items, self.features, labels, progress, reading, folder, self.table)
        else:
            source = read_source(self.items, self.features, progress, reading, folder, remembered)
        warnings = self.warnings + source.warnings
        if self.items == folder and len(source.listed) + bool(self.features) == len(self.files):
            warnings = [own for own in warnings if not own.startswith("Passed over files")]  # the features were used
        return replace(source, warnings=[renamed(own, self.upload.names) for own in warnings]), given


def contents_of(
    upload: Upload, progress: Progress, reading: ReadOptions, table: str | None = None, features: str | None = None
) -> Contents:
    """Unpack an upload, and return what it holds.

    `table` names the file that lists the items, and `features` the one with their features. Without them, the upload
    holds the items' files or one table or both, and perhaps a .npy file.
    """
    upload.unpack(progress)
    files = upload.files()
    if missing := [name for name in (table, features) if name is not None and name not in files]:
        raise InputError(f"The upload has no file {listing(missing)}. Upload it first.")
    if table:
        return Contents(upload, files, files[table], files[table], files.get(features or ""))
    has_item_files = bool(_item_files(files))
    tables = [path for path in files.values() if path.suffix.lower() in TABLE_SUFFIXES]
    if not has_item_files:
        tables = tables or [path for path in files.values() if path.suffix.lower() == ".txt"]
    arrays = [path for path in files.values() if path.suffix.lower() == ".npy"]
    if len(arrays) > 1 or not (has_item_files or len(tables) == 1):
        raise InputError(f"Send {plural_names(file_kinds())}, or one table, and at most one .npy file of features.")
    contents = Contents(upload, files, upload.folder, None, next(iter(arrays), None))
    if len(tables) != 1:
        several = f"None of the tables {listing(own.name for own in tables)} is used. Send just one beside the files."
        return replace(contents, warnings=[several] if tables else [])
    contents = replace(contents, table=tables[0])
    try:
        return _beside_files(contents, tables[0], reading) if has_item_files else replace(contents, items=tables[0])
    except InputError as error:
        if "readings" in error.details:
            raise
        unused = renamed(f"{tables[0].name} is not used. {error.cause}", upload.names)
        return replace(contents, table=None, warnings=[unused])


def _item_files(files: Mapping[str, Path]) -> list[str]:
    present = set(map(kind_of_file, files.values()))
    kind = next((kind for kind in file_kinds() if kind in present), None)
    return [name for name, path in files.items() if kind and kind_of_file(path) is kind]


def _beside_files(contents: Contents, path: Path, reading: ReadOptions) -> Contents:
    """Return the contents with a table that came with the files as one that lists them all."""
    folder, names = contents.upload.folder, contents.item_files()
    table = read_item_table(path, replace(reading, columns={}, ignore=()), others=KIND_COLUMNS)
    if (found := recognised(table, is_text_chosen=False)) and found[0].has_files:
        return replace(contents, items=path)
    place, matched = _file_column(table, names, PurePosixPath(path.parent.relative_to(folder)), reading)
    contents = replace(contents, file_column=table.header[place])
    header = [f"{cell} (2)" if plain_name(cell) == FILE_COLUMNS[0] else cell for cell in table.header]
    header[place] = FILE_COLUMNS[0]
    fitted = replace(table, path=folder / path.name, header=header, original={header[place]: table.header[place]})
    own = (place, id_position(table) if id_position(fitted) != place else place)
    rows = [
        [*row[:place], name or row[place], *row[place + 1 :]] for row, name in zip(table.rows, matched, strict=True)
    ]
    unlisted = sorted(set(names).difference(matched))
    rows += [[name * (at in own) for at in range(len(header))] for name in unlisted]
    fitted = replace(fitted, rows=rows, lines=[*table.lines, *[0] * len(unlisted)])
    items_of(fitted)  # refuses one that names a file twice
    if not unlisted and id_position(table) is not None and _lists_as_is(table, folder, matched):
        return replace(contents, items=path)
    missing = f"{path.name} has no row for {counted(len(unlisted), 'file')}, taken without cells: {listing(unlisted)}."
    return replace(contents, items=fitted, warnings=[missing] if unlisted else [])


def _file_column(
    table: Table, names: list[str], start: PurePosixPath, reading: ReadOptions
) -> tuple[int, list[str | None]]:
    """Return the position of the column that names the files, whatever its own name is, and the file of each row.

    Names without a suffix count only if no column has whole ones, since row numbers may look like those.
    """
    by_spelling, stems = _spellings(names, start), {_spelt(PurePosixPath(name).stem) for name in names}
    cells = [list(map(_spelt, table.cells(at))) for at in range(len(table.header))]
    matches = [list(map(by_spelling.get, own)) for own in cells]
    counts = {at: count for at, own in enumerate(matches) if (count := len(set(own) - {None}))}
    if not counts:
        raise InputError(f"None of its columns has the names of the files, such as {names[0]!r}.")
    whole = {
        at: count
        for at, count in counts.items()
        if (by_spelling.keys() & cells[at]) - stems and 2 * cells[at].count("") < len(table.rows)
    }
    counts = whole or counts
    rivals = sorted((at for at in counts if 2 * counts[at] > max(counts.values())), key=lambda at: -counts[at])
    best, *others = [at for at in rivals if table.header[at] == reading.columns.get("item")] or rivals
    if any(own not in (None, first) for at in others for own, first in zip(matches[at], matches[best], strict=True)):
        readings = [
            {
                "options": {"columns": {**reading.columns, "item": table.header[at]}},
                "outcome": f"the files that {table.header[at]!r} names: {listing(filter(None, matches[at]), 3)}",
            }
            for at in rivals
        ]
        columns = listing(table.header[at] for at in rivals)
        raise InputError(f"In {table.path.name}, each of {columns} could name the files.", readings=readings)
    return best, matches[best]


def _lists_as_is(table: Table, folder: Path, matched: list[str | None]) -> bool:
    """Return whether a table names each row's file as it would have to in a command, so that its ids can stay."""
    rows = zip(items_of(table).values(), matched, strict=True)
    return all(table.path.parent / row.file == folder / name for row, name in rows if name)


def _spellings(names: list[str], start: PurePosixPath) -> dict[str, str]:
    """Return the file that each way of naming one stands for. A name without folder or suffix must be unique."""
    paths = list(map(PurePosixPath, names))
    short = [(_spelt(own), str(path)) for path in paths for own in (path.name, path.stem)]
    counts = Counter(own for own, _ in short)
    relative = {_spelt(str(path.relative_to(start))): str(path) for path in paths if path.is_relative_to(start)}
    return {own: name for own, name in short if counts[own] == 1} | {_spelt(name): name for name in names} | relative


def _spelt(name: str) -> str:
    return folded(name.strip().replace("\\", "/").removeprefix("./"))
