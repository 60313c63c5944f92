"""Imported votes as arrays, and storing those whose labeler has had no lease on the item, which is the usual case."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select, update

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.store import people
from crewlabel.store.engine.bulk import batched, insert_columns
from crewlabel.store.engine.database import Transaction
from crewlabel.store.items import new_key
from crewlabel.store.lease_states import after_import
from crewlabel.store.schema import history, import_changes, items, leases, votes

_ROWS_IN_MEMORY = 100_000


class ImportedVote(NamedTuple):
    """One labeler's answers on one item, as sorted [question, class] pairs."""

    labeler: int
    item: int
    answers: list[list[int]]
    counted: bool
    cast_at: float


@dataclass(frozen=True)
class VoteColumns:
    """Imported votes, of which no two have the same labeler and item. `answer` is each one's place in `answers`."""

    labeler: Ints
    item: Ints
    answer: Ints
    counted: Mask
    cast_at: Floats
    answers: Sequence[list[list[int]]]

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, rows: Ints | Mask | slice) -> "VoteColumns":
        labeler, item, answer = self.labeler[rows], self.item[rows], self.answer[rows]
        return VoteColumns(labeler, item, answer, self.counted[rows], self.cast_at[rows], self.answers)

    def __iter__(self) -> Iterator[ImportedVote]:
        answers = [self.answers[place] for place in self.answer.tolist()]
        columns = self.labeler.tolist(), self.item.tolist(), answers, self.counted.tolist(), self.cast_at.tolist()
        return map(ImportedVote, *columns)

    def parts(self, size: int) -> Iterator["VoteColumns"]:
        """Yield the votes in order, `size` at a time."""
        return (self[start : start + size] for start in range(0, len(self), size))


def store_first_votes(tx: Transaction, number: int, new: VoteColumns, paused: Collection[int], now: float) -> None:
    """Store votes that need a lease each, as changes of the import `number`. The caller holds the project row."""
    for part in new.parts(_ROWS_IN_MEMORY):
        _insert(tx, part, now)
    for part in new[np.lexsort((new.item, new.labeler))].parts(_ROWS_IN_MEMORY):  # the order of the log's index
        _log(tx, number, part)
    takes_a_place = new.counted & ~np.isin(new.labeler, list(paused))
    add_taken(tx, *np.unique(new.item[takes_a_place], return_counts=True))
    who, places = np.unique(new.labeler, return_inverse=True)
    counts = np.bincount(places[new.counted], minlength=len(who))
    people.add_imported(tx, dict(zip(who.tolist(), counts.tolist(), strict=True)))


def add_taken(tx: Transaction, numbers: Ints, more: Ints) -> None:
    """Add to the places that these items have filled."""
    for amount in np.unique(more[more != 0]).tolist():
        for batch in batched(numbers[more == amount].tolist()):
            tx.execute(update(items).where(items.c.id.in_(batch)).values(taken=items.c.taken + amount))


def _insert(tx: Transaction, new: VoteColumns, now: float) -> None:
    answers, places = _distinct_answers(new)
    # Names that count up go into their index much faster than random ones. Nobody is ever given these.
    start = new_key()[:16]
    states = _objects([after_import(has_answers=True, counted=counted).value for counted in (False, True)])
    columns = {
        "name": [f"{start}{place:08x}" for place in range(len(new))],
        "labeler": new.labeler.tolist(),
        "item": new.item.tolist(),
        "state": states[new.counted.astype(np.intp)].tolist(),
    }
    insert_columns(tx, leases, columns, seq=0, leased_at=now, expires_at=0.0, excused=False)
    own = leases.c.name.between(f"{start}00000000", f"{start}ffffffff")
    ids = np.array(tx.scalars(select(leases.c.id).where(own).order_by(leases.c.name)).all())
    rows, pairs = _expanded(answers, places)
    columns = {"lease": ids[rows].tolist(), "cast_at": new.cast_at[rows].tolist()}
    insert_columns(tx, votes, columns | {"question": pairs[0], "label": pairs[1]})
    columns = {"lease": ids.tolist(), "answers": _objects([str(each) for each in answers])[places].tolist()}
    insert_columns(tx, history, columns, seq=0, received_at=now)


def _log(tx: Transaction, number: int, new: VoteColumns) -> None:
    answers, places = _distinct_answers(new)
    by_question = [
        [(question, str([id_ for own, id_ in pairs if own == question])) for question in {own for own, _ in pairs}]
        for pairs in answers
    ]
    rows, (questions, after) = _expanded(by_question, places)
    columns = {"labeler": new.labeler[rows].tolist(), "item": new.item[rows].tolist()}
    insert_columns(tx, import_changes, columns | {"question": questions, "after": after}, number=number)


def _distinct_answers(new: VoteColumns) -> tuple[list[list[list[int]]], Ints]:
    """Return the answers that these votes give, and each vote's place among them."""
    used, places = np.unique(new.answer, return_inverse=True)
    return [new.answers[place] for place in used.tolist()], places


def _expanded(lists: Sequence[Sequence[Sequence[Any]]], places: Ints) -> tuple[Ints, list[list[Any]]]:
    """Return a row for each pair in each vote's list: the votes' positions, and the pairs as two columns."""
    lengths = np.array([len(pairs) for pairs in lists])
    rows = np.repeat(np.arange(len(places)), lengths[places])
    within = np.arange(len(rows)) - np.searchsorted(rows, rows)
    at = (np.cumsum(lengths) - lengths)[places[rows]] + within
    return rows, [_objects([pair[side] for pairs in lists for pair in pairs])[at].tolist() for side in (0, 1)]


def _objects(values: list[Any]) -> NDArray[np.object_]:
    return np.array(values, dtype=object)
