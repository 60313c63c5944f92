"""Checking a project for damage. Nothing is changed."""

from dataclasses import dataclass

import numpy as np

from crewlabel.errors import InputError, listing
from crewlabel.items import ITEM_KINDS, ItemKind
from crewlabel.models.arrays import blocks
from crewlabel.models.features import checked_features
from crewlabel.progress import Progress, silent
from crewlabel.project.finishing.verifying import check_certified
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.file_checks import with_checked_files
from crewlabel.project.items.file_paths import as_found
from crewlabel.project.snapshots.files import load_results
from crewlabel.remedies import remedy
from crewlabel.store import integrity, items, snapshots


@dataclass(frozen=True)
class CheckReport:
    """The findings of a check. Problems need the owner, and notes are about things that mend themselves."""

    problems: list[str]
    notes: list[str]


def check(project: ProjectStorage, progress: Progress = silent) -> CheckReport:
    """Check the project's database, newest snapshot, certificate, features and items' files."""
    with project.database.reading() as tx:
        problems = [f"{problem} Restore the database from a copy." for problem in integrity.problems(tx)]
        stored = [as_found(project.root, item) for item in items.read_all(tx)]
        newest = snapshots.newest(tx)
        removed = set(items.removed(tx))
    mismatches, notes = check_certified(project)
    report = CheckReport(problems + mismatches, notes)
    if newest and not load_results(project, newest.file):
        report.notes.append(f"The newest snapshot cannot be read, and has to be made again. {remedy('stale_results')}")
    _check_features(project, stored, removed, report)
    for kind in (kind for kind in ITEM_KINDS.values() if kind.has_files):
        _check_files(kind, [item for number, item in enumerate(stored) if number not in removed], report, progress)
    return report


def _check_features(project: ProjectStorage, stored: list[items.Item], removed: set[int], report: CheckReport) -> None:
    project = project.pinned()
    ready = project.vectors.ready(len(stored))
    advice = remedy("stale_results" if project.setup.encoder else "lost_features")
    unneeded = removed if project.setup.encoder else ()  # an encoder takes them when they are put back
    if waiting := [stored[row].name for row in np.flatnonzero(~ready) if row not in unneeded]:
        if project.setup.encoder:
            report.notes.append(f"{len(waiting)} items are not encoded yet. {advice}")
        else:
            report.problems.append(f"The features of {listing(waiting)} are missing. {advice}")
    for part in project.vectors.parts:
        try:
            features = part.rows(np.flatnonzero(ready))
            for block in blocks(*features.shape):
                checked_features(features[block], allow_none=True)
        except InputError:
            report.problems.append(
                f"The features are damaged. Delete {part.folder}, so that they are made again. {advice}"
            )


def _check_files(kind: ItemKind, stored: list[items.Item], report: CheckReport, progress: Progress) -> None:
    if not (own := {item.name: item for item in stored if item.kind == kind.name}):
        return
    readable, unreadable = with_checked_files(list(own.values()), progress)
    if unreadable:
        name, reason = next(iter(unreadable.items()))
        report.problems.append(
            f"Cannot read the {kind.name}s {listing(unreadable)} ({' or '.join(own[name].files)}: {reason}). "
            f"Put them back. {remedy('moved_files')}"
        )
    if changed := [item.name for item in readable if item.digest != own[item.name].digest]:
        report.problems.append(
            f"The {kind.name}s {listing(changed)} have changed since they were added. Put the originals back."
        )
