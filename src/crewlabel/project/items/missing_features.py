"""Finding the items that lack their features, and whether only the owner can bring those back."""

import numpy as np

from crewlabel.errors import NotReady
from crewlabel.models.arrays import Ints
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.store import items


def without_features(project: ProjectStorage, part: VectorFile | None = None) -> Ints:
    """Return the numbers of the items that are not removed and have no vector, or none in the file `part`."""
    with project.database.reading() as tx:
        lacking = ~(part or project.vectors).ready(items.count(tx))
        lacking[items.removed(tx)] = False
    return np.flatnonzero(lacking)


def features_lost(project: ProjectStorage) -> str | None:
    """Return a message for the owner if features are gone that only they can bring back, or else None.

    An encoder's features are never lost, since they are computed again.
    """
    if project.setup.encoder:
        return None
    count = len(without_features(project))
    if not count:
        return None
    return (
        f"The features of {count:,} of the items are missing from {project.vectors.place}, so no labels can be "
        "worked out. The votes are safe. Add the items again with their features, or restore a backup."
    )


def check_features(project: ProjectStorage) -> None:
    """Raise NotReady if the owner's own features are lost."""
    if problem := features_lost(project):
        raise NotReady(problem)
