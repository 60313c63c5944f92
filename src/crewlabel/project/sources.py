"""Reading the items that a user names: a folder of photos, one photo or a table, with or without features."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from crewlabel.encoders import ENCODERS, EncoderSpec
from crewlabel.errors import InputError, listing
from crewlabel.formats.folders import Scan, check_photos, scan_folder
from crewlabel.formats.item_tables import read_items
from crewlabel.formats.photos import PHOTO_SUFFIXES
from crewlabel.formats.vectors import read_array
from crewlabel.models.arrays import Floats
from crewlabel.models.features import checked_features
from crewlabel.project.progress import Progress
from crewlabel.store.items import Item


@dataclass(frozen=True)
class Source:
    """`listed` names the items in the user's order, those that are `left_out` included."""

    items: list[Item]
    listed: list[str]
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by name
    warnings: list[str] = field(default_factory=list)
    vectors: Floats | None = None


def read_source(path: Path, features: Path | None, progress: Progress, *, need_vectors: bool = True) -> Source:
    vectors = None if features is None else checked_features(read_array(features), f"The features in {features}")
    source = _read_items(path, progress)
    if not source.items:
        reasons = "".join(f" {name}: {reason}." for name, reason in list(source.left_out.items())[:3])
        raise InputError(f"{path} holds no readable photo.{reasons} Give a folder of photos, or a table of items.")
    if vectors is None:
        encodable = [item for item in source.items if item.kind != "row"]
        if need_vectors and not encodable:
            usual = f"The items of {path} are neither photos nor texts, so they need features. Give --features F.npy."
            raise InputError(" ".join(source.warnings) or usual)
        empty = {item.name: "its text is empty" for item in source.items if item.kind == "row"}
        return replace(source, items=encodable, left_out=source.left_out | empty) if encodable else source
    if len(vectors) == len(source.items):
        return replace(source, vectors=vectors)
    if len(vectors) == len(source.listed):
        return replace(source, vectors=vectors[[name not in source.left_out for name in source.listed]])
    raise InputError(
        f"{features} has {len(vectors)} rows, but {path} has {len(source.listed)} items. "
        "Give a row per item, in the order of a table's rows or of a folder's sorted relative paths."
    )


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
            "The features so far were given with --features, so new items need --features of the same kind."
        )
    if source.vectors is not None and source.vectors.shape[1] != width:
        raise InputError(
            f"These features have {source.vectors.shape[1]} columns, but those so far have {width}. "
            "Compute both in the same way."
        )


def _read_items(path: Path, progress: Progress) -> Source:
    checking = partial(progress, "Checking photos")
    if not path.exists():
        raise InputError(f"There is no {path}. Give a folder of photos, or a table of items.")
    if path.is_dir():
        scan = scan_folder(path, checking)
        return _of_photos(scan, sorted([*(photo.id for photo in scan.photos), *scan.unreadable]))
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return _of_photos(check_photos({path.name: path}), [path.name])
    rows = read_items(path)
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
