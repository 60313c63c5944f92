"""Publishing a refit's results, and finding the newest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import project, snapshots, worklists


@dataclass(frozen=True)
class Snapshot:
    """The record of one refit. `number` is the revision that it read, and the labels themselves are in `file`."""

    number: int
    file: str
    summary: dict[str, Any]


@dataclass(frozen=True)
class Worklist:
    """The items that a refit has chosen for one labeler."""

    labeler: int
    ranked: dict[int, int]  # the items, best first, and their votes as the refit saw them
    checks: dict[int, int]  # check items, by the number of leases that the labeler is given before


def publish(tx: Transaction, new: Snapshot, lists: Sequence[Worklist]) -> bool:
    """Replace the snapshot and the worklists unless newer ones are there, and return whether it did.

    A snapshot with an equal number replaces the stored one, which may be damaged.
    """
    if not tx.execute(update(project).where(project.c.published <= new.number).values(published=new.number)).rowcount:
        return False
    tx.execute(delete(snapshots))
    tx.execute(insert(snapshots).values(vars(new)))
    tx.execute(delete(worklists))
    if rows := [{"labeler": w.labeler, "ranked": [*w.ranked.items()], "checks": [*w.checks.items()]} for w in lists]:
        tx.execute(insert(worklists), rows)
    return True


def newest(tx: Transaction) -> Snapshot | None:
    """Return the newest snapshot, or None if none has been published."""
    row = tx.execute(select(snapshots).order_by(snapshots.c.number.desc())).first()
    return None if row is None else Snapshot(*row)
