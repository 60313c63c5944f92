"""Labels as Label Studio's tasks, with the addresses at which it finds the items' files."""

import json
from collections.abc import Iterable
from pathlib import PurePath
from typing import BinaryIO
from urllib.parse import quote

from crewlabel.formats.tools.datasets import LabelledItem, classes_of

LOCAL_FILES = "/data/local-files/?d="


def write_label_studio(
    items: Iterable[LabelledItem], file: BinaryIO, url_prefix: str | None, *, all_in_subfolders: bool
) -> int:
    """Write items as Label Studio tasks with their labels as predictions, and return how many.

    The labeling config there needs a `Choices` named like each question, and a tag named like the items' `field`.
    """
    count = 0
    file.write(b"[")
    for count, item in enumerate(items, 1):
        field = item.field
        shown = _address(item, url_prefix, all_in_subfolders) if item.is_file else (item.content or item.item)
        result = [
            {"from_name": question, "to_name": field, "type": "choices", "value": {"choices": classes_of(label)}}
            for question, label in item.labels.items()
            if label is not None
        ]
        score = min((each for each in item.confidence.values() if each is not None), default=None)
        prediction = {"model_version": "crewlabel", "score": score, "result": result}
        task = {"data": {"item": item.item, field: shown}, "predictions": [prediction] if result else []}
        file.write(f"{',' if count > 1 else ''}\n{json.dumps(task)}".encode())
    file.write(b"\n]\n")
    return count


def _address(item: LabelledItem, url_prefix: str | None, all_in_subfolders: bool) -> str:
    """Return where Label Studio finds a file.

    It serves only files in folders below its document root. So unless every id starts with a folder, each address
    starts with the folder that holds the items.
    """
    if url_prefix is not None:
        return url_prefix + quote(item.item)
    depth = item.item.count("/") + (1 if all_in_subfolders else 2)
    return LOCAL_FILES + quote("/".join(PurePath(item.content).as_posix().split("/")[-depth:]))
