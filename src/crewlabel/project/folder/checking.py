"""Looking a project over for damage. Nothing is changed."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from crewlabel.errors import InputError, listing
from crewlabel.formats.items.folders import check_photos
from crewlabel.formats.locations import location
from crewlabel.models.arrays import blocks
from crewlabel.models.features import checked_features
from crewlabel.progress import Progress, silent
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.snapshots.files import load_results
from crewlabel.store import integrity, items, snapshots


@dataclass(frozen=True)
class Findings:
    """Problems need the owner. Notes are about things that mend themselves."""

    problems: list[str]
    notes: list[str]


def check(project: Project, progress: Progress = silent) -> Findings:
    with project.database.reading() as tx:
        problems = [f"{problem} Restore the database from a copy." for problem in integrity.problems(tx)]
        stored = [as_found(project.folder, item) for item in items.read_all(tx)]
        newest, removed = snapshots.newest(tx), set(items.removed(tx))
    findings = Findings(problems, [])
    if newest and not load_results(project, newest.file):
        findings.notes.append("The newest snapshot cannot be read. `serve` or `export` will make it again.")
    _check_features(project, stored, findings)
    _check_photos([item for number, item in enumerate(stored) if number not in removed], findings, progress)
    return findings


def _check_features(project: Project, stored: list[items.Item], findings: Findings) -> None:
    ready = project.vectors.ready(len(stored))
    again = "`crewlabel export`" if project.settings.encoder else "`crewlabel add` with the items and --features"
    if waiting := [stored[row].name for row in np.flatnonzero(~ready)]:
        if project.settings.encoder:
            findings.notes.append(f"{len(waiting)} items are not encoded yet. `serve` or `export` will do it.")
        else:
            findings.problems.append(f"The features of {listing(waiting)} are missing. Run {again}.")
    try:
        features = project.vectors.rows(np.flatnonzero(ready))
        for block in blocks(*features.shape):
            checked_features(features[block])
    except InputError:
        findings.problems.append(f"The features are damaged. Delete {project.vectors.folder}, and run {again}.")


def _check_photos(stored: list[items.Item], findings: Findings, progress: Progress) -> None:
    photos = {item.name: item for item in stored if item.kind == "photo"}
    paths = {name: location(item.content) for name, item in photos.items()}
    scan = check_photos(paths, partial(progress, "Checking photos"))
    if scan.unreadable:
        name, reason = next(iter(scan.unreadable.items()))
        findings.problems.append(
            f"Cannot read the photos {listing(scan.unreadable)} ({paths[name]}: {reason}). "
            "Put them back, or if the folder has moved, run `crewlabel add` on its new place."
        )
    if changed := [photo.id for photo in scan.photos if photo.digest != photos[photo.id].digest]:
        findings.problems.append(
            f"The photos {listing(changed)} have changed since they were added. Put the originals back."
        )
