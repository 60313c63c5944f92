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
    """A photo that is known already is looked for in its new place from now on."""
    return add_source(project, read_source(path, features, progress, reading))


def add_source(project: ProjectStorage, source: Source) -> Added:
    source = in_order(source, project.setup.columns)
    check_comparable(source, project.setup.encoder, project.setup.width)
    source = replace(source, items=[as_stored(project.folder, item) for item in source.items])
    with project.database.writing(slow=True) as tx:
        return store_source(tx, project.vectors, source)


def store_source(tx: Transaction, vectors: VectorFile, source: Source) -> Added:
    project_row.advance(tx)
    stored = items.read_all(tx)
    ready = vectors.ready(len(stored))
    new, known, clashes = _sort_out(source, stored, vectors, ready)
    moved = {n: source.items[p].content for p, n in known.items() if source.items[p] != stored[n]}
    items.relocate(tx, moved)
    first = items.append(tx, [source.items[position] for position in new])
    if new:
        project_row.note_new_work(tx)
    if source.vectors is not None:
        wanted = {p: n for p, n in known.items() if not ready[n]} | {p: first + i for i, p in enumerate(new)}
        # Before the commit: an item must never be there without the features that only its owner has.
        positions, rows = np.fromiter(wanted, np.intp), np.fromiter(wanted.values(), np.intp)
        for block in blocks(len(rows), vectors.width, 2**16):
            vectors.write(rows[block], source.vectors[positions[block]])
    notes = [f"Noted a new place for {len(moved):,} of the project's files."] if moved else []
    return Added(len(new), len(known), source.left_out | clashes, source.warnings + notes)


def _sort_out(
    source: Source, stored: list[items.Item], vectors: VectorFile, ready: Mask
) -> tuple[list[int], dict[int, int], dict[str, str]]:
    """The new items' positions in the source, the known ones' numbers by position, and why others cannot go in."""
    numbers = {item.name: number for number, item in enumerate(stored)}
    names_by_file = {os.path.normpath(item.content): item.name for item in stored if item.is_file}

    def is_same(position: int, number: int) -> bool:
        if not stored[number].content and source.vectors is not None and ready[number]:  # only features tell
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
