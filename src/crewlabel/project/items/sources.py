"""Reading the items that a user names: a folder of files, one file or a table, with or without features."""

import hashlib
import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders import EncoderSpec
from crewlabel.errors import InputError, counted, listing
from crewlabel.formats.items.feature_arrays import read_features
from crewlabel.formats.items.feature_tables import features_of, is_number, prose_columns
from crewlabel.formats.items.folders import Scan, check_files, scan_folder
from crewlabel.formats.items.item_tables import ItemRow, id_position, ids_from, items_of, other_cells, read_item_table
from crewlabel.formats.locations import Location
from crewlabel.formats.row_files import RowFile
from crewlabel.formats.tables.columns import ITEM_COLUMNS, TEXT_COLUMNS
from crewlabel.formats.tables.paths import flattened
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions, Table, TableSource, path_of, plain_name
from crewlabel.formats.tables.used_options import all_options_used
from crewlabel.items import ITEM_KINDS, ItemKind, file_kinds, kind_of_file
from crewlabel.items.encoding import kind_for
from crewlabel.items.recognising import KIND_COLUMNS, recognised, with_contents_as_texts, with_nested_contents
from crewlabel.models.arrays import Floats
from crewlabel.models.features import checked_features
from crewlabel.progress import Progress
from crewlabel.project.items.file_checks import with_checked_files
from crewlabel.remedies import remedy
from crewlabel.store.items import Item

ItemSource = Location | Table  # a folder, one file, or a table
FeatureSource = TableSource | NDArray[Any]  # a table, a .npy file or an array
_NO_CONTENT = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Source:
    """The items that were read from a folder, a file or a table, with their features if they came with any.

    `listed` names the items in the user's order, those that are `left_out` included.
    """

    items: list[Item]
    listed: list[str]
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by name
    warnings: list[str] = field(default_factory=list)
    vectors: Floats | RowFile | None = None
    columns: list[str] | None = None  # the features' names, where a table gave them
    doubt: str | None = None  # for a table with ids alone, why it seems meant to hold files or texts
    other_columns: list[str] = field(default_factory=list)  # the names of the items' `fields`
    roles: Mapping[str, str] = field(default_factory=dict)  # the columns that the user chose
    understood: str = ""  # how it was read, as a sentence
    has_made_ids: bool = False  # made from the texts, since the table has none

    @property
    def has_ids_alone(self) -> bool:
        """Whether the items come without features, and no encoder can give them any."""
        return self.vectors is None and ITEM_KINDS[self.items[0].kind].default_encoder is None


@all_options_used()
def read_source(
    items: ItemSource,
    features: FeatureSource | None,
    progress: Progress,
    reading: ReadOptions = DEFAULT_OPTIONS,
    within: Path | None = None,
    remembered: Mapping[str, str] | None = None,
) -> Source:
    """Read items, and their features if they come with any. With `within`, no file outside that folder is opened.

    Without `features`, a table that has nothing to encode takes them from its numeric columns, or has ids alone.
    `remembered` has the columns that were chosen for earlier tables. Each holds if this table has it too.
    """
    name = items if isinstance(items, str) else path_of(items)
    if isinstance(items, Path) and not items.exists():
        raise InputError(f"There is no {name}. Give a folder of photos, or a table of items.")
    if isinstance(items, Table) or (isinstance(items, Path) and not items.is_dir() and not kind_of_file(items)):
        table = with_nested_contents(read_item_table(items, reading, remembered, KIND_COLUMNS, or_lines=True))
        if found := recognised(
            table,
            is_text_chosen=bool(reading.columns.get("text") or (remembered or {}).get("text"))
            and "text" in table.original,
        ):
            table = with_contents_as_texts(table, found[1])
            source = _of_kind(found[0], table, progress, within)
        else:
            table = _with_texts_or_ids(table, reading)
            source = _of_table(table, features is not None, progress, reading, within)
        source = _with_other_cells(source, table)
        source = replace(source, understood=_understood(table, source), has_made_ids=id_position(table) is None)
        source = replace(source, roles={role: own for role, own in reading.columns.items() if role in ("item", "text")})
    else:
        source = _of_folder(items, progress)
        source = replace(source, understood=f"Found {_count_of(source)}." if source.items else "")
    if not source.items:
        reasons = "".join(f" {item}: {reason}." for item, reason in list(source.left_out.items())[:3])
        raise InputError(f"{name} holds no readable photo.{reasons} Give a folder of photos, or a table of items.")
    return source if features is None else _with_features(source, name, features, reading)


def _of_kind(kind: ItemKind, table: Table, progress: Progress, within: Path | None) -> Source:
    """Read the items of a kind whose contents a table has as its texts. Their files' paths start from its folder."""
    rows, folder = items_of(table), table.path.parent.absolute()
    items = [Item(name, kind.name, row.text, _digest(row.text)) for name, row in rows.items() if row.text]
    left_out = {name: "its text is empty" for name, row in rows.items() if not row.text}
    if kind.has_files and items:
        items = [item.with_files(lambda place: os.path.normpath(folder / place)) for item in items]
        if within and not all(Path(place).is_relative_to(within.absolute()) for item in items for place in item.files):
            raise InputError("The table names files on the server. Send the files themselves.")
        items, unreadable = with_checked_files(items, progress)
        left_out = dict.fromkeys(left_out, "it lacks a file") | unreadable
    return Source(items, list(rows), left_out, list(table.warnings))


def _with_texts_or_ids(table: Table, reading: ReadOptions) -> Table:
    """Return a table that has neither ids nor texts under a known name with a column for either, if that is clear."""
    if id_position(table) is not None or table.position(TEXT_COLUMNS) is not None or not table.rows:
        return table
    prose = prose_columns(table) if reading.columns.get("text") != "" else []
    if len(prose) > 1:
        raise InputError(
            f"In {table.path}, each of {listing(prose)} could be the text.", code="ambiguous_column", role="text"
        )
    if len(table.header) == 1 and all(kind_of_file(PurePath(cell)) for cell in table.cells(0)):
        return replace(table, header=["file"], original={"file": table.header[0]})
    if prose or (len(table.header) == 1 and not all(map(is_number, table.cells(0)))):
        name = (prose or table.header)[0]
        return replace(
            table, header=["text" if cell == name else cell for cell in table.header], original={"text": name}
        )
    if reading.columns.get("item") == "":
        ids = ids_from(["\t".join(row) for row in table.rows])
        rows = [[id_, *row] for id_, row in zip(ids, table.rows, strict=True)]
        return replace(table, header=["item", *table.header], rows=rows, original={"item": "made from each row"})
    return table


def _understood(table: Table, source: Source) -> str:
    ids, texts = id_position(table), table.position(TEXT_COLUMNS)
    taken = ["ids made from the texts" if ids is None else f"ids: {table.name_at(ids)!r}"]
    taken += [] if texts is None else [f"text: {table.name_at(texts)!r}"]
    taken += [f"{len(source.columns):,} columns of features"] if source.columns else []
    how = "; ".join(taken) + _also_kept(source.other_columns)
    return f"Read {table.path.name} ({how}): {_count_of(source) if source.items else 'no items'}."


def _also_kept(names: Sequence[str]) -> str:
    return f"; also kept: {listing(names)}" if names else ""


def with_other_columns(source: Source, names: list[str], fields: Sequence[dict[str, str]]) -> Source:
    """Return a source that has other columns with these in their place. `fields` has each item's filled cells."""
    found = [replace(item, fields=own or None) for item, own in zip(source.items, fields, strict=True)]
    return replace(source, items=found, other_columns=names, understood=understood_with(source, names))


def understood_with(source: Source, names: Sequence[str]) -> str:
    """Return how a source was read, if these other columns are kept in the place of its own."""
    kept = _also_kept(source.other_columns)
    return source.understood.replace(kept, _also_kept(names)) if kept else source.understood


def _count_of(source: Source) -> str:
    count, left_out = len(source.items), len(source.left_out)
    return counted(count, source.items[0].kind) + f", and {left_out:,} left out" * bool(left_out)


def _with_other_cells(source: Source, table: Table) -> Source:
    known = len(table.warnings)
    are_files = bool(source.items) and source.items[0].is_file
    names, rows = other_cells(table, set(source.columns or ()), are_files=are_files)
    if are_files and (texts := table.column(TEXT_COLUMNS)) and any(texts):
        names, rows = (
            ["text", *names],
            [{"text": text} | row if text else row for text, row in zip(texts, rows, strict=True)],
        )
    if not names:
        return source
    by_id = dict(zip(source.listed, rows, strict=True))
    found = [replace(item, fields=by_id[item.name] or None) for item in source.items]
    return replace(source, items=found, other_columns=names, warnings=source.warnings + table.warnings[known:])


def _of_folder(place: Location, progress: Progress) -> Source:
    """Read one file, or a folder's files of the first kind that it has any of."""
    if isinstance(place, Path) and not place.is_dir() and (own := kind_of_file(place)):
        return _of_files(own, {place.name: place}, progress)
    for kind in file_kinds():
        assert kind.file_type is not None
        scan = scan_folder(place, partial(progress, f"Checking {kind.name}s"), kind.file_type)
        if scan.files or scan.unreadable:
            return _of_scan(kind, scan, sorted([*(file.id for file in scan.files), *scan.unreadable]))
    return Source([], [])


def _of_files(kind: ItemKind, files: Mapping[str, Path], progress: Progress) -> Source:
    assert kind.file_type is not None
    return _of_scan(kind, check_files(files, partial(progress, f"Checking {kind.name}s"), kind.file_type), list(files))


def _of_scan(kind: ItemKind, scan: Scan, listed: list[str]) -> Source:
    items = [Item(file.id, kind.name, str(file.path), file.digest) for file in scan.files]
    others = [f"Passed over files without a {kind.name}'s suffix: {listing(scan.others)}."] if scan.others else []
    return Source(items, listed, scan.unreadable, others)


def _of_table(
    table: Table, has_features: bool, progress: Progress, reading: ReadOptions, within: Path | None
) -> Source:
    """Read a table's items: the files that it names if they are there, or else its rows themselves."""
    rows = items_of(table)
    folder = table.path.parent
    named = list(islice(_named_files(folder, rows), 1))
    is_outside = within and not all(
        Path(os.path.normpath(folder / row.file)).is_relative_to(within) for row in rows.values()
    )
    if named and not is_outside:
        for file, kind in _named_files(folder, rows):
            if os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a long name)
                source = _of_files(kind, {name: folder / row.file for name, row in rows.items()}, progress)
                return replace(source, warnings=table.warnings + source.warnings)
    source = _of_rows(table, rows, has_features, reading)
    if not has_features and ITEM_KINDS[source.items[0].kind].default_encoder is None:
        source = _checked_for_addresses(table, source)
    if is_outside and named and source.has_ids_alone and not has_features:
        nouns = f"{named[0][1].name}s"
        raise InputError(f"The table names {nouns} on the server. Send the {nouns} themselves.")
    gone = [
        f"The table names {kind.name}s, but there is no {file}, so nobody can see them. "
        "Paths start from the table's folder."
        for file, kind in named
    ]
    if (
        gone and source.has_ids_alone and not source.doubt and table.path.is_file()
    ):  # in a DataFrame, such names are usually just ids
        source = replace(source, doubt=gone[0])
    return replace(source, warnings=table.warnings + gone + source.warnings)


def _checked_for_addresses(table: Table, source: Source) -> Source:
    """Refuse a table that names photos or clips by address, if its whole numbers would pass for their features."""
    for place, cell in enumerate(table.rows[0]):
        if cell.startswith(("http://", "https://")) and (kind := kind_of_file(PurePath(cell.partition("?")[0]))):
            cause = f"{table.path} names {kind.name}s by address in {table.name_at(place)!r}. They are not fetched."
            if source.vectors is None:
                return replace(source, doubt=f"{cause} Download them, and give their folder.")
            if (np.asarray(source.vectors) % 1 == 0).all():
                raise InputError(cause, code="files_by_address", column=table.name_at(place))
    return source


def _named_files(folder: Path, rows: dict[str, ItemRow]) -> Iterator[tuple[Path, ItemKind]]:
    """Yield the files that a table's rows seem to name, with their kinds."""
    has_texts = any(row.text for row in rows.values())
    for file in (folder / row.file for row in rows.values() if "." in row.file):
        if (kind := kind_of_file(file)) and not (has_texts and kind.has_transcripts):
            yield file, kind


def _of_rows(table: Table, rows: dict[str, ItemRow], has_features: bool, reading: ReadOptions) -> Source:
    """Read a table's rows as items that come with features, can be encoded, have numeric columns, or are ids alone."""
    items = [_item_of(name, row, has_features=has_features) for name, row in rows.items()]
    if has_features:
        return Source(items, list(rows))
    if encodable := [item for item in items if ITEM_KINDS[item.kind].default_encoder]:
        kept = {item.name for item in encodable}
        return Source(encodable, list(rows), {name: "its text is empty" for name in rows if name not in kept})
    if found := features_of(table, reading.decimal):
        items = [_item_of(name, row, has_features=True) for name, row in rows.items()]
        return Source(items, list(rows), {}, found.warnings, found.values, found.columns)
    texts = prose_columns(flattened(table.top(1000)))
    return Source(items, list(rows), doubt=remedy("unused_text", column=texts[0]) if texts else None)


def _item_of(name: str, row: ItemRow, *, has_features: bool) -> Item:
    """Return a row as an item of the first kind that fits it."""
    for kind in ITEM_KINDS.values():
        if (content := kind.content_in(name, row, has_features=has_features)) is not None:
            break
    assert content is not None  # an id alone always fits
    return Item(name, kind.name, content, _digest(content) if content else _NO_CONTENT)


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


def _with_features(source: Source, path: Location, given: FeatureSource, reading: ReadOptions) -> Source:
    """Give the items their features, by id where a table has ids, and otherwise by position."""
    features = "The array of features" if isinstance(given, np.ndarray) else path_of(given)
    vectors: Floats | RowFile
    if isinstance(given, np.ndarray):
        vectors = checked_features(given)
    elif isinstance(given, Path) and given.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        vectors = read_features(given)
    else:
        table = read_item_table(given, reading)
        if id_position(table) is None and all(map(is_number, table.header)) and len(table.rows) < len(source.items):
            numbers = [str(number) for number in range(len(table.header))]  # it has no header
            table = replace(table, header=numbers, rows=[table.header, *table.rows], lines=[1, *table.lines])
        if (found := features_of(table, reading.decimal)) is None:
            raise InputError(f"{features} has no column of numbers. Give a row of numbers per item, or a .npy file.")
        vectors = found.values
        warnings = list(dict.fromkeys(source.warnings + table.warnings + found.warnings))
        source = replace(source, columns=found.columns, warnings=warnings)
        if rows := _rows_by_id(table, source):
            if missing := [item.name for item in source.items if item.name not in rows]:
                raise InputError(f"{features} has no row for the items {listing(missing)}. Add them, under these ids.")
            return replace(source, vectors=found.values[[rows[item.name] for item in source.items]])
    if len(vectors) == len(source.items):
        return replace(source, vectors=vectors)
    if len(vectors) == len(source.listed):
        return replace(source, vectors=vectors[np.array([name not in source.left_out for name in source.listed])])
    raise InputError(
        f"{features} has {len(vectors)} rows, but {path} has {len(source.listed)} items. "
        "Give a row per item, in the order of a table's rows or of a folder's sorted relative paths."
    )


def _rows_by_id(table: Table, source: Source) -> dict[str, int]:
    """Return the row of each id in a table of features, or an empty dict if its rows go by position."""
    names = {item.name for item in source.items}
    if table.position(ITEM_COLUMNS) is None:
        # A column of numbers holds the ids only if it is the unnamed first.
        holders = [table.cells(p) for p, name in enumerate(table.header) if not (name and is_number(table.rows[0][p]))]
        if ids := next((cells for cells in holders if names <= set(cells)), None):
            return {name: row for row, name in enumerate(ids)}
        if id_position(table) is None or table.cells(0) == [str(row) for row in range(len(table.rows))]:
            return {}
    return {name: row for row, name in enumerate(items_of(table))}


def in_order(source: Source, columns: Sequence[Hashable] | None) -> Source:
    """Return the source with its named feature columns in the order of `columns`, which a project or model knows."""
    if source.vectors is None or not (columns and source.columns) or not isinstance(columns[0], str):
        return source
    places: dict[Hashable, int] = {name: place for place, name in enumerate(source.columns)}
    loosely = {plain_name(name): place for place, name in enumerate(source.columns)}
    places = {name: loosely[key] for name in columns if (key := plain_name(str(name))) in loosely} | places
    if missing := [name for name in columns if name not in places]:
        raise InputError(f"The new features lack the columns {listing(missing)}. Give those that the others have.")
    return replace(source, vectors=np.asarray(source.vectors)[:, [places[name] for name in columns]])


def check_same_kind(source: Source, known: ItemKind) -> None:
    """Refuse new items that could not be encoded or asked about like those of the `known` kind."""
    kind = ITEM_KINDS[source.items[0].kind]
    if (kind.encoded_as, kind.has_sides) != (known.encoded_as, known.has_sides):
        raise InputError(f"These items are {kind.name}s, but those so far are {known.name}s. Give the same kind.")


def check_comparable(source: Source, encoder: EncoderSpec | None, width: int) -> None:
    """Refuse new items whose vectors would not be of the kind that a project or model knows."""
    if encoder and source.vectors is not None:
        raise InputError(
            f"The features so far come from the encoder {encoder.name}, and others cannot be mixed in.",
            code="features_unwanted",
        )
    if encoder:
        check_same_kind(source, kind_for(encoder))
    if not encoder and not width:
        if source.vectors is not None:
            raise InputError(
                "The items so far have no features, so new ones cannot have any.", code="features_unwanted"
            )
    elif not encoder and source.vectors is None:
        raise InputError(
            "The features so far were your own, so new items need features of the same kind. "
            "Numeric columns count only in a table without texts or files.",
            code="features_needed",
        )
    if source.vectors is not None and source.vectors.shape[1] != width:
        raise InputError(
            f"These features have {source.vectors.shape[1]} columns, but those so far have {width}. "
            "Compute both in the same way."
        )
