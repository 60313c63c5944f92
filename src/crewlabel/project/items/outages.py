"""Telling an outage of a whole folder or store from a single file that is gone."""

from collections.abc import Iterable

import numpy as np

from crewlabel.errors import Unavailable
from crewlabel.formats.locations import folder_of, is_readable, location
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.store import items, leases

_COMPARED = 6  # other files that are tried when one cannot be opened
_SAMPLED_EVENLY = 8  # files from across the project whose folders a status looks at
_SAMPLED_FROM_LEASES = 50  # files of open leases whose folders it looks at too


def check_reachable(project: ProjectStorage, item: int) -> None:
    """Raise Unavailable if this item is a file that cannot be opened, and the others of its folder cannot either."""
    path = _paths(project, [item]).get(item)
    if not path or is_readable(location(path)):
        return
    # A folder's files are numbered in a row, so doubling steps find some of them in a folder of any size.
    steps = [sign * 2**power for power in reversed(range(30)) for sign in (1, -1)]
    others = list(_paths(project, [item + step for step in steps]).values())
    folder = folder_of(path)
    siblings = [other for other in others if folder_of(other) == folder]
    compared = siblings if len(siblings) > 1 else siblings + others
    if not any(is_readable(location(other)) for other in compared[:_COMPARED]):
        raise Unavailable(
            f"The files in {folder} cannot be opened, so labelers wait. Put the folder back or mount its disk.",
            code="moved_files",
        )


def outage(project: ProjectStorage) -> str | None:
    """Return why the items' files cannot be shown, or None if they can.

    It tries a few files from across the project, and those that labelers wait for.
    """
    with project.database.reading() as tx:
        held = leases.longest_held(tx, _SAMPLED_FROM_LEASES)
        spread = np.linspace(0, items.count(tx) - 1, _SAMPLED_EVENLY).astype(int).tolist()
    try:
        one_per_folder = {folder_of(path): item for item, path in _paths(project, [*held, *spread]).items()}
        for item in one_per_folder.values():
            check_reachable(project, item)
    except Unavailable as error:
        return str(error)
    return None


def _paths(project: ProjectStorage, numbers: Iterable[int]) -> dict[int, str]:
    """Return the first path of each of these items that has files, by number and in the order given."""
    numbers = list(numbers)
    with project.database.reading() as tx:
        found = items.files_among(tx, numbers)
    return {number: as_found(project.root, found[number]).files[0] for number in numbers if number in found}
