"""The files that hold snapshots' results. The store names the newest, and a refit can always make it again."""

import secrets
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from crewlabel.formats.archives.archive import DAMAGE_ERRORS, Archive
from crewlabel.formats.files import replacing
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.labels import Labels
from crewlabel.project.snapshots.results import MachineLabels, Results, SubproblemFindings
from crewlabel.store import snapshots
from crewlabel.strategies.careless.assessment import Findings

FOLDER = "snapshots"
_HEADER = {"format": 4}
_ARCHIVE = Archive(
    {
        "results": Results,
        "labels": Labels,
        "subproblem": SubproblemFindings,
        "findings": Findings,
        "machine": MachineLabels,
    }
)
_ABANDONED_SECONDS = 3600


def save_results(project: ProjectStorage, results: Results, number: int) -> str:
    """Write the results to a new file, and return its name, which starts with the snapshot's number."""
    path = project.folder / FOLDER / f"{number}-{secrets.token_hex(4)}.npz"
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        _ARCHIVE.write(file, _HEADER, results)
    return path.name


def load_results(project: ProjectStorage, file: str) -> Results | None:
    """Return the results in a snapshot's file, or None if it is gone, damaged or of another format."""
    path = project.folder / FOLDER / file
    try:
        status = path.stat()
        return _load(path, status.st_mtime_ns, status.st_size)
    except (OSError, *DAMAGE_ERRORS):
        return None


@lru_cache(1)
def _load(path: Path, *_version: int) -> Results | None:
    """Read a snapshot's file. `_version` is only part of the cache's key, so that a changed file is read again."""
    with path.open("rb") as file:
        results: Results | None = _ARCHIVE.read(file, _HEADER)[1]
    return results


def newest_results(project: ProjectStorage) -> Results | None:
    """Return the newest snapshot's results, or None if there are none that can be read.

    This does not refit, so the results may be behind the votes.
    """
    tried = None
    while True:
        with project.database.reading() as tx:
            snapshot = snapshots.newest(tx)
        if snapshot is None or snapshot.file == tried:
            return None
        if found := load_results(project, snapshot.file):
            return found
        tried = snapshot.file  # the worker may just have replaced it


def is_current(snapshot: snapshots.Snapshot | None, revision: int, n_encoded: int) -> bool:
    """Return whether the snapshot has seen every change, and every vector that there is now."""
    return snapshot is not None and (snapshot.number, snapshot.summary["encoded"]) == (revision, n_encoded)


def remove_older(project: ProjectStorage, number: int) -> None:
    """Delete the files of the snapshots before this number, and abandoned partial files."""
    folder = project.folder / FOLDER
    for path in folder.glob("[0-9]*-*.npz"):
        if int(path.name.partition("-")[0]) < number:
            path.unlink(missing_ok=True)
    for path in folder.glob(".*.part"):  # what a worker was writing when it was killed
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                path.unlink()
