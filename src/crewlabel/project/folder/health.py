"""Faults that stop the work until the owner mends them."""

import shutil
from dataclasses import dataclass

from crewlabel.errors import Unavailable
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import features_lost
from crewlabel.project.items.outages import outage
from crewlabel.store import project_row

KINDS = ("disk", "features", "photos")
LEAST_FREE = 2**20  # bytes; a disk with less counts as full


@dataclass(frozen=True)
class Problem:
    """A fault that the owner has to mend, with the message that tells them how."""

    kind: str  # one of KINDS
    message: str


def problems(project: ProjectStorage) -> list[Problem]:
    """Return the project's current faults: a full disk, lost features, or files that cannot be reached."""
    found = (cannot_write(project), features_lost(project), outage(project))
    return [Problem(kind, message) for kind, message in zip(KINDS, found, strict=True) if message]


def check_serving(project: ProjectStorage) -> None:
    """Raise Unavailable unless the database answers and votes can be stored."""
    with project.database.reading() as tx:
        project_row.read(tx)
    if problem := cannot_write(project):
        raise Unavailable(problem)


def cannot_write(project: ProjectStorage) -> str | None:
    """Return why nothing can be stored, or None if writing works.

    Either the project's disk is full, or a write has failed and a trial write fails too.
    """
    if shutil.disk_usage(project.folder).free < LEAST_FREE:
        return f"The disk of {project.folder} is full, so votes or labels cannot be stored. Make room on it."
    if project.database.write_fault:
        try:
            with project.database.writing() as tx:
                project_row.probe(tx)
        except Unavailable as error:
            return str(error)
        project.database.write_fault = None
    return None
