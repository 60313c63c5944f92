"""Checking that items' files can be read, and taking their digests."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crewlabel.formats.items.folders import check_files
from crewlabel.formats.locations import location
from crewlabel.items import ITEM_KINDS
from crewlabel.progress import Progress
from crewlabel.store.items import Item


def with_checked_files(given: Sequence[Item], progress: Progress) -> tuple[list[Item], dict[str, str]]:
    """Return the items of one kind whose files can be read, with their digests, and the others' reasons by name."""
    of_files = ITEM_KINDS[ITEM_KINDS[given[0].kind].encoded_as]
    assert of_files.file_type is not None
    places = {place: location(place) for item in given for place in item.files}
    scan = check_files(places, partial(progress, f"Checking {of_files.name}s"), of_files.file_type)
    digests = {file.id: file.digest for file in scan.files}
    readable, unreadable = [], {}
    for item in given:
        if reasons := [scan.unreadable[place] for place in item.files if place in scan.unreadable]:
            unreadable[item.name] = reasons[0]
        else:
            content = item.with_files(digests.__getitem__).content  # which for one file is its digest
            digest = content if item.is_file else hashlib.sha256(content.encode()).hexdigest()
            readable.append(replace(item, digest=digest))
    return readable, unreadable
