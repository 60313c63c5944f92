"""Appending items to a project."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crewlabel.project.folder import Project
from crewlabel.project.progress import Progress, silent
from crewlabel.project.sources import Source, check_comparable, read_source
from crewlabel.project.vectors import VectorFile
from crewlabel.store import items, settings
from crewlabel.store.database import Transaction

_NAME_TAKEN = "the project has a different item of this name; rename this one"


@dataclass(frozen=True)
class Added:
    new: int
    known: int  # were in the project already
    left_out: dict[str, str]  # the reason, by name
    other_files: list[str]


def add_items(project: Project, path: Path, features: Path | None = None, progress: Progress = silent) -> Added:
    """A photo that is known already is looked for in its new place from now on."""
    source = read_source(path, features, progress)
    check_comparable(source, project.settings)
    with project.database.writing() as tx:
        return store_source(tx, project.vectors, source)


def store_source(tx: Transaction, vectors: VectorFile, source: Source) -> Added:
    settings.advance(tx)
    stored = items.read_all(tx)
    numbers = {item.name: number for number, item in enumerate(stored)}
    new: list[int] = []  # positions in the source
    known: dict[int, int] = {}  # item number by position
    clashes = {}
    for position, item in enumerate(source.items):
        if item.name not in numbers:
            new.append(position)
        elif item.digest == stored[numbers[item.name]].digest:
            known[position] = numbers[item.name]
        else:
            clashes[item.name] = _NAME_TAKEN
    items.relocate(tx, {n: source.items[p].content for p, n in known.items() if source.items[p] != stored[n]})
    first = items.append(tx, [source.items[position] for position in new])
    if source.vectors is not None:
        ready = vectors.ready(first)
        wanted = {p: n for p, n in known.items() if not ready[n]} | {p: first + i for i, p in enumerate(new)}
        # Before the commit: an item must never be there without the features that only its owner has.
        vectors.write(np.array(list(wanted.values()), dtype=np.intp), source.vectors[list(wanted)])
    return Added(len(new), len(known), source.left_out | clashes, source.other_files)
