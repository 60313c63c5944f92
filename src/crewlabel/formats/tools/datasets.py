"""Labels in the forms that other tools take: Hugging Face's imagefolder, class folders, and Label Studio's tasks."""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from crewlabel.errors import InputError
from crewlabel.formats.files import building_folder, safe_file_name
from crewlabel.formats.locations import location, open_file

FOLDER_FORMATS = ("imagefolder", "folders")
TOOL_FORMATS = (*FOLDER_FORMATS, "label-studio")
LOCAL_FILES = "/data/local-files/?d="


@dataclass(frozen=True)
class LabelledItem:
    """An item with its labels, ready for export.

    `content` is a file's path, or a text. The dicts go by question, and hold None where nothing is known.
    """

    item: str
    is_file: bool
    field: str  # the key for the content in a Label Studio task
    content: str
    labels: dict[str, str | list[str] | None]
    confidence: dict[str, float | None]


def write_imagefolder(items: Sequence[LabelledItem], folder: Path) -> None:
    """Write photos and their labels as a Hugging Face imagefolder.

    The photos get no subfolders, since that library would take one called `test` for a split.
    """
    with building_folder(folder) as draft:
        train = draft / "train"
        train.mkdir()
        with (train / "metadata.jsonl").open("w", encoding="utf-8") as metadata:
            for item, name in zip(items, _photo_names(items), strict=True):
                _copy(item, train / name)
                record: dict[str, object] = {"file_name": name, "item": item.item}
                for question, label in item.labels.items():
                    # The library makes pictures of columns with these names.
                    taken = question in ("item", "image") or question.endswith(("file_name", "file_names"))
                    column = f"{question}_label" if taken else question
                    if len(item.labels) == 1 and column != "confidence":
                        confidence_column = "confidence"
                    else:
                        confidence_column = f"{column}_confidence"
                    record |= {column: label, confidence_column: item.confidence[question]}
                metadata.write(json.dumps(record) + "\n")


def write_class_folders(items: Sequence[LabelledItem], folder: Path) -> None:
    """Copy photos into a folder per class, for one question.

    A photo with several classes is in each of their folders, and one with no class is left out.
    """
    classes = sorted({name for item in items for label in item.labels.values() for name in _listed(label)})
    folder_names = dict(zip(classes, _file_names((name, "") for name in classes), strict=True))
    with building_folder(folder) as draft:
        for item, name in zip(items, _photo_names(items), strict=True):
            (label,) = item.labels.values()
            for each in _listed(label):
                (draft / folder_names[each]).mkdir(exist_ok=True)
                _copy(item, draft / folder_names[each] / name)


def write_label_studio(items: Iterable[LabelledItem], file: BinaryIO, url_prefix: str) -> int:
    """Write items as Label Studio tasks with their labels as predictions, and return how many.

    The labeling config there needs a `Choices` named like each question, and an `image` or `text`.
    """
    count = 0
    file.write(b"[")
    for count, item in enumerate(items, 1):
        field = item.field
        shown = url_prefix + quote(item.item) if item.is_file else (item.content or item.item)
        result = [
            {"from_name": question, "to_name": field, "type": "choices", "value": {"choices": _listed(label)}}
            for question, label in item.labels.items()
            if label is not None
        ]
        score = min((each for each in item.confidence.values() if each is not None), default=None)
        prediction = {"model_version": "crewlabel", "score": score, "result": result}
        task = {"data": {"item": item.item, field: shown}, "predictions": [prediction] if result else []}
        file.write(f"{',' if count > 1 else ''}\n{json.dumps(task)}".encode())
    file.write(b"\n]\n")
    return count


def _copy(item: LabelledItem, target: Path) -> None:
    try:
        photo = open_file(location(item.content))
    except FileNotFoundError:
        raise InputError(f"The photo {item.content} is gone.", code="moved_files") from None
    with photo, target.open("wb") as file:
        shutil.copyfileobj(photo, file)


def _listed(label: str | list[str] | None) -> list[str]:
    return [label] if isinstance(label, str) else label or []


def _photo_names(items: Sequence[LabelledItem]) -> list[str]:
    if not all(item.is_file for item in items):
        raise InputError("This format is for photos, but the items are no files. Choose csv, jsonl or parquet.")
    suffixes = [Path(item.content).suffix for item in items]
    return _file_names((item.item.removesuffix(suffix), suffix) for item, suffix in zip(items, suffixes, strict=True))


def _file_names(stems_and_suffixes: Iterable[tuple[str, str]]) -> list[str]:
    """Return for each stem and suffix a name that stays in its folder, is not hidden, and is unique in any case."""
    names = []
    last: dict[str, int] = {}  # by name in lower case, the last number that was tried for it
    for stem, suffix in stems_and_suffixes:
        stem = safe_file_name(stem)
        name = stem + suffix
        first = name.casefold()
        while name.casefold() in last:
            last[first] += 1
            name = f"{stem}-{last[first]}{suffix}"
        last[name.casefold()] = 1
        names.append(name)
    return names
