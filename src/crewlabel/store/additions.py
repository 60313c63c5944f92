"""Storing a project's additions."""

from typing import NamedTuple

from sqlalchemy import func, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import additions


class StoredAddition(NamedTuple):
    """One addition. The `additions` table in schema.py explains the fields."""

    number: int
    first: int
    size: int
    added_at: float
    abstained: bool
    sample: list[int]
    drifted: bool
    dismissed: bool

    @property
    def end(self) -> int:
        """The number that follows its last item's."""
        return self.first + self.size


def read_all(tx: Transaction) -> list[StoredAddition]:
    """Return all additions, oldest first."""
    return list(map(StoredAddition._make, tx.execute(select(additions).order_by(additions.c.number))))


def add(tx: Transaction, first: int, size: int, time: float, sample: list[int], *, abstained: bool) -> None:
    """Store a new addition. The caller holds the project row."""
    number = tx.execute(select(func.coalesce(func.max(additions.c.number), 0) + 1)).scalar_one()
    values = {"first": first, "size": size, "added_at": time, "sample": sample, "abstained": abstained}
    tx.execute(insert(additions).values(number=number, drifted=False, dismissed=False, **values))


def change(tx: Transaction, number: int, **values: object) -> None:
    """Set columns of an addition's row."""
    tx.execute(update(additions).filter_by(number=number).values(**values))
