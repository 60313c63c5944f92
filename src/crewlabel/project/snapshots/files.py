"""The files that hold snapshots' results. The store names the newest, and a refit can always make it again."""

import re
import secrets
import time

from crewlabel.engine.findings import SubproblemFindings
from crewlabel.engine.labels import Labels
from crewlabel.formats.archives.archive import DAMAGE_ERRORS, Archive
from crewlabel.project.additions.reports import Addition, Shift
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.results import MachineLabels, Results
from crewlabel.store import snapshots
from crewlabel.strategies.careless.assessment import Findings

FOLDER = "snapshots"
_HEADER = {"format": 4}
RESULT_PARTS = {
    "results": Results,
    "labels": Labels,
    "subproblem": SubproblemFindings,
    "findings": Findings,
    "machine": MachineLabels,
    "addition": Addition,
    "shift": Shift,
}
_ARCHIVE = Archive(RESULT_PARTS)
_ABANDONED_SECONDS = 3600  # far longer than writing a snapshot takes


def save_results(project: ProjectStorage, results: Results, number: int) -> str:
    """Write the results to a new file, and return its name, which starts with the snapshot's number."""
    name = f"{number}-{secrets.token_hex(4)}.npz"
    with project.files.writing(f"{FOLDER}/{name}") as file:
        _ARCHIVE.write(file, _HEADER, results)
    return name


def load_results(project: ProjectStorage, file: str) -> Results | None:
    """Return the results in a snapshot's file, or None if it is gone, damaged or of another format."""
    try:
        status = None if project.store else (project.folder / FOLDER / file).stat()
        version = (file, status and (status.st_mtime_ns, status.st_size))
        cached = project.cached_results  # read once, since another thread may replace it
        if cached[0] != version:
            with project.files.open(f"{FOLDER}/{file}") as opened:
                project.cached_results = cached = (version, _ARCHIVE.read(opened, _HEADER)[1])
        results: Results | None = cached[1]
        return results
    except (OSError, *DAMAGE_ERRORS):
        return None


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
    for name, written_at in project.files.listing(FOLDER).items():
        is_older = (own := re.fullmatch(r"(\d+)-.*\.npz", name)) and int(own[1]) < number
        # A worker was writing such a file when it was killed.
        if is_older or (name.endswith(".part") and written_at < time.time() - _ABANDONED_SECONDS):
            project.files.delete(f"{FOLDER}/{name}")
