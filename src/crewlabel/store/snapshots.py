"""Publishing a refit's results, and finding the newest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select, update

from crewlabel.store.database import Transaction
from crewlabel.store.schema import checks, project, rankings, snapshots


@dataclass(frozen=True)
class Snapshot:
    """`number` is the revision that the refit read. The labels themselves are in `file`."""

    number: int
    file: str
    summary: dict[str, Any]


class Ranked(NamedTuple):
    labeler: int
    position: int
    item: int
    votes: int


class Check(NamedTuple):
    """A check item, for the lease that the labeler is given after `turn` others."""

    labeler: int
    turn: int
    item: int


def publish(tx: Transaction, new: Snapshot, lists: Sequence[Ranked], planned: Sequence[Check] = ()) -> bool:
    """Replace the snapshot and lists, unless newer ones are there. An equal number replaces a damaged one."""
    if not tx.execute(update(project).where(project.c.published <= new.number).values(published=new.number)).rowcount:
        return False
    tx.execute(delete(snapshots))
    tx.execute(insert(snapshots).values(vars(new)))
    for table, entries in ((rankings, lists), (checks, planned)):
        tx.execute(delete(table))
        if entries:
            tx.execute(insert(table), [entry._asdict() for entry in entries])
    return True


def newest(tx: Transaction) -> Snapshot | None:
    row = tx.execute(select(snapshots).order_by(snapshots.c.number.desc())).first()
    return None if row is None else Snapshot(*row)
