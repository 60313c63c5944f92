"""Reading the items that a user names: a folder of photos, one photo or a table, with or without features."""

import hashlib
import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from crewlabel.encoders import ENCODERS, EncoderSpec
from crewlabel.errors import InputError, listing
from crewlabel.formats.items.feature_arrays import read_array
from crewlabel.formats.items.feature_tables import features_of, is_number
from crewlabel.formats.items.folders import Scan, check_photos, scan_folder
from crewlabel.formats.items.item_tables import ITEM_COLUMNS, ItemRow, id_position, items_of, read_item_table
from crewlabel.formats.items.photos import PHOTO_SUFFIXES
from crewlabel.formats.locations import Location
from crewlabel.formats.tables.reading import TABLE_SUFFIXES
from crewlabel.formats.tables.table import USUAL, Reading, Table, plain_name
from crewlabel.models.arrays import Floats
from crewlabel.models.features import checked_features
from crewlabel.progress import Progress
from crewlabel.store.items import Item


@dataclass(frozen=True)
class Source:
    """`listed` names the items in the user's order, those that are `left_out` included."""

    items: list[Item]
    listed: list[str]
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by name
    warnings: list[str] = field(default_factory=list)
    vectors: Floats | None = None
    columns: list[str] | None = None  # the features' names, where a table gave them


def read_source(
    path: Location, features: Path | None, progress: Progress, reading: Reading = USUAL, *, need_vectors: bool = True
) -> Source:
    """Without `features`, a table of neither photos nor texts has them in its numeric columns."""
    source, table = _read_items(path, progress, reading)
    if not source.items:
        reasons = "".join(f" {name}: {reason}." for name, reason in list(source.left_out.items())[:3])
        raise InputError(f"{path} holds no readable photo.{reasons} Give a folder of photos, or a table of items.")
    if features is not None:
        return _with_features(source, path, features, reading)
    if encodable := [item for item in source.items if item.kind != "row"]:
        empty = {item.name: "its text is empty" for item in source.items if item.kind == "row"}
        return replace(source, items=encodable, left_out=source.left_out | empty)
    if table and (found := features_of(table, reading.decimal)):
        return replace(source, vectors=found.values, columns=found.columns, warnings=source.warnings + found.warnings)
    if need_vectors:
        usual = (
            f"The items of {path} are neither photos nor texts, so they need features: numeric columns, or --features."
        )
        raise InputError(" ".join([*source.warnings, usual]))
    return source


def _with_features(source: Source, path: Location, features: Path, reading: Reading) -> Source:
    if features.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        vectors = checked_features(read_array(features), f"The features in {features}")
    else:
        table = read_item_table(features, reading)
        if id_position(table) is None and all(map(is_number, table.header)) and len(table.rows) < len(source.items):
            numbers = [str(number) for number in range(len(table.header))]  # it has no header
            table = replace(table, header=numbers, rows=[table.header, *table.rows], lines=[1, *table.lines])
        if (found := features_of(table, reading.decimal)) is None:
            raise InputError(f"{features} has no column of numbers. Give a row of numbers per item, or a .npy file.")
        vectors, warnings = found.values, list(dict.fromkeys(source.warnings + table.warnings + found.warnings))
        source = replace(source, columns=found.columns, warnings=warnings)
        if rows := _rows_by_id(table, source):
            if missing := [item.name for item in source.items if item.name not in rows]:
                raise InputError(f"{features} has no row for the items {listing(missing)}. Add them, under these ids.")
            return replace(source, vectors=vectors[[rows[item.name] for item in source.items]])
    if len(vectors) == len(source.items):
        return replace(source, vectors=vectors)
    if len(vectors) == len(source.listed):
        return replace(source, vectors=vectors[[name not in source.left_out for name in source.listed]])
    raise InputError(
        f"{features} has {len(vectors)} rows, but {path} has {len(source.listed)} items. "
        "Give a row per item, in the order of a table's rows or of a folder's sorted relative paths."
    )


def _rows_by_id(table: Table, source: Source) -> dict[str, int]:
    """Empty if the table's rows go by position."""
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
    """Features with named columns are put in the order of those that a project or model knows."""
    if source.vectors is None or not (columns and source.columns) or not isinstance(columns[0], str):
        return source
    places: dict[Hashable, int] = {name: place for place, name in enumerate(source.columns)}
    loosely = {plain_name(name): place for place, name in enumerate(source.columns)}
    places = {name: loosely[key] for name in columns if (key := plain_name(str(name))) in loosely} | places
    if missing := [name for name in columns if name not in places]:
        raise InputError(f"The new features lack the columns {listing(missing)}. Give those that the others have.")
    return replace(source, vectors=source.vectors[:, [places[name] for name in columns]])


def check_comparable(source: Source, encoder: EncoderSpec | None, width: int) -> None:
    """Refuse new items whose vectors would not be of the kind that a project or model knows."""
    if encoder and source.vectors is not None:
        raise InputError(
            f"The features so far come from the encoder {encoder.name}, and others cannot be "
            "mixed in. Give the items without --features."
        )
    if encoder and (kind := source.items[0].kind) != ENCODERS[encoder.name]:
        raise InputError(
            f"These items are {kind}s, but those so far are {ENCODERS[encoder.name]}s. Give the same kind."
        )
    if not encoder and source.vectors is None:
        raise InputError(
            "The features so far were your own, so new items need --features or numeric columns of the same kind."
        )
    if source.vectors is not None and source.vectors.shape[1] != width:
        raise InputError(
            f"These features have {source.vectors.shape[1]} columns, but those so far have {width}. "
            "Compute both in the same way."
        )


def _read_items(path: Location, progress: Progress, reading: Reading) -> tuple[Source, Table | None]:
    checking = partial(progress, "Checking photos")
    if isinstance(path, Path) and not path.exists():
        raise InputError(f"There is no {path}. Give a folder of photos, or a table of items.")
    if isinstance(path, str) or path.is_dir():
        scan = scan_folder(path, checking)
        return _of_photos(scan, sorted([*(photo.id for photo in scan.photos), *scan.unreadable])), None
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return _of_photos(check_photos({path.name: path}), [path.name]), None
    table = read_item_table(path, reading)
    source = _of_rows(path, items_of(table), checking)
    return replace(source, warnings=table.warnings + source.warnings), table


def _of_rows(path: Path, rows: dict[str, ItemRow], checking: Callable[[int, int], None]) -> Source:
    files = {name: path.parent / row.file for name, row in rows.items()}
    photos = [file for file in files.values() if file.suffix.lower() in PHOTO_SUFFIXES]
    if any(os.path.isfile(photo) for photo in photos):  # noqa: PTH113 (Path's raises on a long name)
        return _of_photos(check_photos(files, checking), list(rows))
    items = [
        Item(name, "text" if row.text else "row", row.text, hashlib.sha256(row.text.encode()).hexdigest())
        for name, row in rows.items()
    ]
    warning = "The table names photos, but there is no {}, so nobody can see them. Paths start from the table's folder."
    return Source(items, list(rows), warnings=[warning.format(photo) for photo in photos[:1]])


def _of_photos(scan: Scan, listed: list[str]) -> Source:
    items = [Item(photo.id, "photo", str(photo.path), photo.digest) for photo in scan.photos]
    others = [f"Passed over files without a photo's suffix: {listing(scan.others)}."] if scan.others else []
    return Source(items, listed, scan.unreadable, others)
