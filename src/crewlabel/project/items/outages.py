"""Telling an outage of the photos' folder or store from one photo that is gone."""

from collections.abc import Iterable

import numpy as np

from crewlabel.errors import Unavailable
from crewlabel.formats.locations import folder_of, is_readable, location
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_paths import as_found
from crewlabel.store import items, leases

_COMPARED = 6  # other photos that are tried when one cannot be opened
_SPREAD, _HELD = 8, 50  # photos from across the project, and from open leases, whose folders a status looks at


def check_reachable(project: ProjectStorage, item: int) -> None:
    """Raise Unavailable if this item is a photo that cannot be opened, and the others of its folder cannot either."""
    if not (path := _paths(project, [item]).get(item)) or is_readable(location(path)):
        return
    # A folder's photos are numbered in a row, so doubling steps find some of them in a folder of any size.
    steps = [sign * 2**power for power in reversed(range(30)) for sign in (1, -1)]
    others, folder = list(_paths(project, [item + step for step in steps]).values()), folder_of(path)
    siblings = [other for other in others if folder_of(other) == folder]
    compared = siblings if len(siblings) > 1 else siblings + others
    if not any(is_readable(location(other)) for other in compared[:_COMPARED]):
        raise Unavailable(
            f"The photos in {folder} cannot be opened, so labelers wait. Put the folder back or mount its disk.",
            code="moved_files",
        )


def outage(project: ProjectStorage) -> str | None:
    """Why photos cannot be shown, judged by a few from across the project and those that labelers wait for."""
    with project.database.reading() as tx:
        sample = [*leases.longest_held(tx, _HELD), *np.linspace(0, items.count(tx) - 1, _SPREAD).astype(int).tolist()]
    try:
        for item in {folder_of(path): item for item, path in _paths(project, sample).items()}.values():
            check_reachable(project, item)
    except Unavailable as error:
        return str(error)
    return None


def _paths(project: ProjectStorage, numbers: Iterable[int]) -> dict[int, str]:
    """The places of the photos among these items, in the order given."""
    numbers = list(numbers)
    with project.database.reading() as tx:
        found = items.files_among(tx, numbers)
    return {number: as_found(project.folder, found[number]).content for number in numbers if number in found}
