"""The labels that have changed since a cursor.

A cursor names the labels as they were given out, and these are compared with today's. So no change has to be tracked
where it is made, and none can be missed.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError
from crewlabel.library.tables import SOURCES, sources
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.results import FreshResults
from crewlabel.store import items, label_versions, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.label_versions import NO_LABELS, Digests, Int64s, Step, Version

_CURSOR = re.compile(r"([0-9a-f]+)-([0-9]{1,18})-([0-9a-f]{16})")
_ROWS_PER_ITEM = 2**24  # a row is an item's number times this, plus a question's id
_START_AGAIN = "Fetch without a cursor, and let those labels replace all that you have."


@dataclass(frozen=True, slots=True)
class ChangedLabel:
    """An item's present label for one question. If the item is `removed`, it has none any more."""

    item: str
    question: str
    label: str | list[str] | None
    confidence: float | None
    votes: int
    source: str
    removed: bool


@dataclass(frozen=True)
class ChangedLabels:
    """The labels that have changed, and the cursor to give next time."""

    labels: list[ChangedLabel]
    cursor: str


def changed_labels(project: ProjectStorage, fresh: FreshResults, cursor: str | None) -> ChangedLabels:
    """Return the labels that differ from those at a cursor, or without one all, after every stored vote."""
    with project.database.reading() as tx:
        _version_of(project, tx, cursor)  # a refusal need not wait for a refit
    found = fresh.results().labels
    now = _digests_of(found)
    with project.database.reading() as tx:
        then = label_versions.read(tx, since) if (since := _version_of(project, tx, cursor)) else NO_LABELS
        changes = _described(tx, found, then.unlike(now).rows)
    version = _stored(project, now)
    return ChangedLabels(changes, f"{project.uid}-{version.number}-{version.key}")


def _version_of(project: ProjectStorage, tx: Transaction, cursor: str | None) -> Version | None:
    if cursor is None:
        return None
    if not (match := _CURSOR.fullmatch(cursor)):
        cause = f"{cursor[:80]!r} is no cursor. Give the one that came with the last changes, or start again."
    elif match[1] != project.uid:
        cause = "The cursor belongs to another project. Ask that one, or start again."
    elif not label_versions.exists(tx, version := Version(int(match[2]), match[3])):
        cause = "The project no longer knows the cursor, which is too old, or newer than the backup that was restored."
    else:
        return version
    raise InputError(f"{cause} {_START_AGAIN}", code="unknown_cursor")


def _digests_of(found: Sequence[Labels]) -> Digests:
    """Return the digests of the labels as users see them, so that a renamed class changes them too."""

    @cache
    def digest(answer: str) -> int:
        return int.from_bytes(hashlib.blake2b(answer.encode(), digest_size=8).digest(), signed=True) | 1  # never ABSENT

    rows = np.concatenate([own.items.astype(np.int64) * _ROWS_PER_ITEM + number for number, own in enumerate(found)])
    values = np.array([digest(ascii(answer)) for own in found for answer in own.answers(slice(None))], np.int64)
    order = np.argsort(rows, kind="stable")
    return Digests(rows[order], values[order])


def _stored(project: ProjectStorage, now: Digests) -> Version:
    """Return the version that has these labels, which is new unless the newest has them."""
    while True:
        with project.database.reading() as tx:
            last = label_versions.newest(tx)
            difference = label_versions.read(tx, last).unlike(now) if last else NO_LABELS
        if last and not len(difference.rows):
            return last
        step = Step.after(last, difference, now)
        with project.database.writing() as tx:
            project_row.read(tx, lock=True)
            if label_versions.take(tx, step):
                return step.new


def _described(tx: Transaction, found: Sequence[Labels], rows: Int64s) -> list[ChangedLabel]:
    numbers, questions = np.divmod(rows, _ROWS_PER_ITEM)
    names = items.names_of(tx, np.unique(numbers).tolist())
    described = {}
    for question, labels in enumerate(found):
        changed = numbers[questions == question]
        own = labels.rows(np.flatnonzero(np.isin(labels.items, changed)))
        confidence = [sure if known else None for sure, known in zip(own.confidence.tolist(), own.known, strict=True)]
        source = map(SOURCES.__getitem__, sources(own.confidence, own.votes, own.decided))
        cells = zip(own.answers(slice(None)), confidence, own.votes.tolist(), source, strict=True)
        for item, own_cells in zip(own.items.tolist(), cells, strict=True):
            described[item, question] = ChangedLabel(names[item], labels.question, *own_cells, removed=False)
        for item in np.setdiff1d(changed, own.items).tolist():
            described[item, question] = ChangedLabel(names[item], labels.question, None, None, 0, "none", removed=True)
    return [described[key] for key in zip(numbers.tolist(), questions.tolist(), strict=True)]
