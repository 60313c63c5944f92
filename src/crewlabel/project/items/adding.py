"""Appending items to a project. Many are stored in parts that stay hidden, so that labelers need not wait."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from crewlabel.items import ITEM_KINDS
from crewlabel.models.arrays import Mask, blocks
from crewlabel.project.additions.noting import note_addition
from crewlabel.project.cleaning.storing import add_given, labels_apart, labels_to_take
from crewlabel.project.encoding.changing import start_reencoding
from crewlabel.project.folder.storage import ProjectStorage, stored_setup
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.items.columns import (
    CellChanges,
    changed_cells,
    columns_with,
    note_columns,
    unseen_differences,
)
from crewlabel.project.items.file_paths import as_stored
from crewlabel.project.items.limit import check_room
from crewlabel.project.items.made_ids import with_project_ids
from crewlabel.project.items.sources import Source, check_comparable, check_same_kind, in_order
from crewlabel.project.settings.names import checked_name
from crewlabel.remedies import remedy
from crewlabel.store import items, people, project_row, unfinished_imports
from crewlabel.store.engine import parts
from crewlabel.store.engine.database import Transaction

_NAME_TAKEN = "the project has a different item of this name"


@dataclass(frozen=True)
class Added:
    """The outcome of adding items: how many were new or known, and which were left out."""

    new: int
    known: int  # were in the project already
    left_out: dict[str, str]  # the reason, by name
    warnings: list[str]
    understood: str = field(default="", compare=False)  # how the items were read, as a sentence
    columns: list[str] = field(default_factory=list, compare=False)  # their other columns, without any of given labels


class Counts(NamedTuple):
    """How many of a source's items are new, are in the project already, or have the name or the file of another."""

    new: int
    known: int
    clashing: int


def placed_under(source: Source, folder: str) -> Source:
    """Return the source with a folder's name, if there is one, before each of its items' ids."""
    if not (folder := folder.strip().strip("/")):
        return source
    folder = checked_name(folder, "folder")
    return replace(
        source, items=[replace(own, name=f"{folder}/{own.name}") for own in source.items], has_made_ids=False
    )


def add_source(project: ProjectStorage, source: Source, *, overwrite: bool = False, abstained: bool = False) -> Added:
    """Add items that have been read, if their features are of the project's kind.

    Known items get the cells that they lack, and with `overwrite` also those that differ. `abstained` says that the
    items come because a model has abstained on them.
    """
    with unfinished_imports.importing_alone(project.database):
        vectors = project.vectors
        with project.database.reading() as tx:  # for many items this is slow, and no labeler should wait
            source, matched = _compared(project, tx, source, overwrite=overwrite)
            is_in_use = people.anybody_may_work(tx)
        _write_vectors(vectors, source, matched)
        n_hidden = len(matched.new) if is_in_use and len(matched.new) > parts.PART else 0
        for start in parts.with_gaps(project.database, range(0, n_hidden, parts.PART)):
            with project.database.writing(slow=True) as tx:
                items.hide_from(tx, matched.first)
                _append(tx, source, matched, slice(start, start + parts.PART))
        with project.database.writing(slow=True) as tx:
            project_row.advance(tx)
            _append(tx, source, matched, slice(n_hidden, None))
            note_addition(tx, matched.first, len(matched.new), abstained=abstained)
            return _finish(tx, source, matched, partial(start_reencoding, project, tx))


def preview_source(project: ProjectStorage, source: Source, *, overwrite: bool = False) -> Added:
    """Return what `add_source` would warn of and leave out, and as `understood` what it would do. Nothing is stored."""
    return count_source(project, source, overwrite=overwrite)[0]


def count_source(project: ProjectStorage, source: Source, *, overwrite: bool) -> tuple[Added, Counts]:
    """Return what `preview_source` does, and the counts behind it."""
    with project.database.reading() as tx:
        source, matched = _compared(project, tx, source, overwrite=overwrite)
    counts = Counts(len(matched.new), len(matched.known), len(matched.clashes))
    said = f"{counts.new:,} would be new, and the project has {counts.known:,} already."
    said += f" {matched.cells.filled:,} of their empty cells would be filled." if matched.cells.filled else ""
    warnings = _of_clashes(matched) + matched.cells.warnings + source.warnings
    return Added(0, 0, source.left_out | matched.clashes, warnings, said, source.other_columns), counts


def _of_clashes(matched: "_Matched") -> list[str]:
    """Return a warning if some items are left out since others have their names."""
    count = list(matched.clashes.values()).count(_NAME_TAKEN)
    cause = f"The project has different items under {count:,} of these names, so those are left out."
    return [f"{cause} {remedy('repeated_names')}"] if count else []


def store_source(tx: Transaction, vectors: VectorFile, source: Source) -> Added:
    """Store a new project's items and their vectors."""
    project_row.advance(tx)
    matched = _match(tx, vectors, source, overwrite=False)
    _write_vectors(vectors, source, matched)
    _append(tx, source, matched, slice(0, None))
    return _finish(tx, source, matched, bool)


class _Matched(NamedTuple):
    """A source's items, compared with the stored ones while labelers saw the columns `shown`."""

    shown: list[str]
    first: int  # the number of the first new item
    new: list[int]  # their positions in the source
    known: dict[int, int]  # their numbers, by position
    clashes: dict[str, str]  # the reason, by name
    moved: dict[int, str]  # the new place of a known file, by number
    cells: CellChanges
    copies: dict[int, int | None]
    unseen: list[str]  # a warning of items that labelers cannot tell apart
    labels: dict[str, str] = {}  # noqa: RUF012 (it is never changed); those that the items come with, by name


def _compared(project: ProjectStorage, tx: Transaction, source: Source, *, overwrite: bool) -> tuple[Source, _Matched]:
    """Return a source as the project would store it, and how it compares with the stored items."""
    source, labels = labels_apart(tx, source)
    source = in_order(source, project.setup.columns)
    check_comparable(source, project.setup.encoder, project.setup.width)
    if any(kind.has_sides for kind in (items.first_kind(tx), ITEM_KINDS[source.items[0].kind])):
        check_same_kind(source, items.first_kind(tx))
    source = replace(source, items=[as_stored(project.folder, item) for item in source.items])
    source = with_project_ids(tx, source, overwrite=overwrite)
    check_room(tx, source)
    matched = _match(tx, project.vectors, source, overwrite=overwrite)
    by_name = {own.name: label for own, label in zip(source.items, labels, strict=False) if label}
    by_name = {name: own for name, own in by_name.items() if name not in matched.clashes}
    taken, warnings = labels_to_take(tx, by_name, overwrite=overwrite)
    return replace(source, warnings=source.warnings + warnings), matched._replace(labels=taken)


def _match(tx: Transaction, vectors: VectorFile, source: Source, *, overwrite: bool) -> _Matched:
    columns_with(setup := stored_setup(tx), source)  # too many are refused before anything is stored
    first, stored = items.count(tx), items.resembling(tx, source.items)
    new, known, clashes = _match_with_stored(source, stored, vectors, vectors.ready(first))
    moved = {number: source.items[at].content for at, number in known.items() if source.items[at] != stored[number]}
    cells = changed_cells(tx, source, known, overwrite=overwrite)
    copies = items.find_copies(tx, [source.items[at] for at in new])
    unseen = unseen_differences(source, setup.shown_columns)
    return _Matched(setup.shown_columns, first, new, known, clashes, moved, cells, copies, unseen)


def _write_vectors(vectors: VectorFile, source: Source, matched: _Matched) -> None:
    """Write the features that are new or were lost. An item must never be there without those that its owner gave."""
    if source.vectors is not None:
        ready = vectors.ready(matched.first)
        lost = {position: number for position, number in matched.known.items() if not ready[number]}
        positions = np.array([*lost, *matched.new], dtype=np.intp)
        rows = np.concatenate([np.fromiter(lost.values(), np.intp), matched.first + np.arange(len(matched.new))])
        for block in blocks(len(rows), vectors.width, 2**16):
            vectors.write(rows[block], source.vectors[positions[block]])


def _append(tx: Transaction, source: Source, matched: _Matched, part: slice) -> None:
    """Store a part of the new items."""
    first, positions = matched.first + part.start, matched.new[part]
    items.append(tx, [source.items[position] for position in positions], first)
    numbers = range(first, first + len(positions))
    items.set_column(tx, "copy_of", {number: matched.copies[number] for number in numbers if number in matched.copies})


def _finish(tx: Transaction, source: Source, matched: _Matched, encode_again: Callable[[], object]) -> Added:
    """Show the new items, and note the new places and other cells of known ones."""
    items.hide_from(tx, None)
    items.set_column(tx, "content", matched.moved)
    note_columns(tx, source)
    add_given(tx, matched.labels)
    changed = matched.cells.changed
    items.set_column(tx, "fields", {number: new.fields for number, (_, new) in changed.items()})
    shown, originals = items.shown_columns(tx), matched.copies
    if any(old.as_seen(shown) != new.as_seen(shown) for old, new in changed.values()):
        encode_again()
    if shown != matched.shown or changed:
        items.set_column(tx, "copy_of", found := items.find_copies(tx))
        originals = originals | found
    else:
        items.set_column(tx, "copy_of", {number: own for number, own in originals.items() if number < matched.first})
    if matched.new:
        project_row.note_new_work(tx)
    notes = [f"Noted a new place for {len(matched.moved):,} of the project's files."] if matched.moved else []
    if copies := sum(original is not None for original in originals.values()):
        notes.append(f"{copies:,} of the items repeat another exactly. They get its label, and are not asked about.")
    notes += _of_clashes(matched) + matched.cells.warnings + matched.unseen
    left_out = source.left_out | matched.clashes
    return Added(
        len(matched.new), len(matched.known), left_out, source.warnings + notes, source.understood, source.other_columns
    )


def _match_with_stored(
    source: Source, stored: dict[int, items.Item], vectors: VectorFile, ready: Mask
) -> tuple[list[int], dict[int, int], dict[str, str]]:
    """Divide a source's items into those that are new, those that are known, and those that clash with stored ones.

    Return the new items' positions in the source, the known items' numbers by position, and the reason for each clash
    by name.
    """
    numbers = {item.name: number for number, item in stored.items()}
    names_by_file = {os.path.normpath(item.content): item.name for item in stored.values() if item.is_file}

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
            clashes[item.name] = _NAME_TAKEN
        elif item.is_file and (name := names_by_file.get(os.path.normpath(item.content))):
            clashes[item.name] = f"the project has this file already, as {name}"
        else:
            new.append(position)
    return new, known, clashes
