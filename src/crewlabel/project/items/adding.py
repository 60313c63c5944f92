"""Appending items to a project."""

import os
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.formats.tables.table import DEFAULT_OPTIONS, ReadOptions
from crewlabel.models.arrays import Mask, blocks
from crewlabel.progress import Progress, silent
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.items.file_paths import as_stored
from crewlabel.project.items.sources import FeatureSource, ItemSource, Source, check_comparable, in_order, read_source
from crewlabel.store import items, project_row
from crewlabel.store.engine.database import Transaction


@dataclass(frozen=True)
class Added:
    """The outcome of adding items: how many were new or known, and which were left out."""

    new: int
    known: int  # were in the project already
    left_out: dict[str, str]  # the reason, by name
    warnings: list[str]


def add_items(
    project: ProjectStorage,
    path: ItemSource,
    features: FeatureSource | None = None,
    progress: Progress = silent,
    reading: ReadOptions = DEFAULT_OPTIONS,
) -> Added:
    """Read items and add them to the project.

    A file that the project has already is looked for in its new place from now on.
    """
    return add_source(project, read_source(path, features, progress, reading))


def add_source(project: ProjectStorage, source: Source) -> Added:
    """Add items that have been read, if their features are of the project's kind."""
    source = in_order(source, project.setup.columns)
    check_comparable(source, project.setup.encoder, project.setup.width)
    source = replace(source, items=[as_stored(project.folder, item) for item in source.items])
    with project.database.writing(slow=True) as tx:
        return store_source(tx, project.vectors, source)


def store_source(tx: Transaction, vectors: VectorFile, source: Source) -> Added:
    """Store a source's new items and their vectors, and note the new places of known files."""
    project_row.advance(tx)
    stored = items.read_all(tx)
    ready = vectors.ready(len(stored))
    new, known, clashes = _match_with_stored(source, stored, vectors, ready)
    moved = {
        number: source.items[position].content
        for position, number in known.items()
        if source.items[position] != stored[number]
    }
    items.relocate(tx, moved)
    first = items.append(tx, [source.items[position] for position in new])
    if new:
        project_row.note_new_work(tx)
    if source.vectors is not None:
        wanted = {position: number for position, number in known.items() if not ready[number]}
        wanted |= {position: number for number, position in enumerate(new, first)}
        # Before the commit: an item must never be there without the features that only its owner has.
        positions, rows = np.fromiter(wanted, np.intp), np.fromiter(wanted.values(), np.intp)
        for block in blocks(len(rows), vectors.width, 2**16):
            vectors.write(rows[block], source.vectors[positions[block]])
    notes = [f"Noted a new place for {len(moved):,} of the project's files."] if moved else []
    return Added(len(new), len(known), source.left_out | clashes, source.warnings + notes)


def _match_with_stored(
    source: Source, stored: list[items.Item], vectors: VectorFile, ready: Mask
) -> tuple[list[int], dict[int, int], dict[str, str]]:
    """Divide a source's items into those that are new, those that are known, and those that clash with stored ones.

    Return the new items' positions in the source, the known items' numbers by position, and the reason for each clash
    by name.
    """
    numbers = {item.name: number for number, item in enumerate(stored)}
    names_by_file = {os.path.normpath(item.content): item.name for item in stored if item.is_file}

    def is_same(position: int, number: int) -> bool:
        # Items without content can only be told apart by their features.
        if not stored[number].content and source.vectors is not None and ready[number]:
            return np.allclose(source.vectors[position], vectors.read(np.array([number]))[0], rtol=1e-3)
        return source.items[position].digest == stored[number].digest

    new, known, clashes = [], {}, {}
    for position, item in enumerate(source.items):
        if item.name in numbers and is_same(position, numbers[item.name]):
            known[position] = numbers[item.name]
        elif item.name in numbers:
            clashes[item.name] = "the project has a different item of this name; rename this one"
        elif item.is_file and (name := names_by_file.get(os.path.normpath(item.content))):
            clashes[item.name] = f"the project has this file already, as {name}"
        else:
            new.append(position)
    return new, known, clashes
