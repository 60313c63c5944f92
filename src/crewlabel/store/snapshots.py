"""Publishing a refit's results, and finding the newest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from crewlabel.store import stops
from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.schema import project, snapshots, worklists

SHARED_LISTS = 16  # for all who have none of their own. They are stored under the labelers -1, -2 and so on.
_WORKLIST = Prepared(select(*worklists.c["ranked", "checks"]).where(worklists.c.labeler == bindparam("number")))


@dataclass(frozen=True)
class Snapshot:
    """The record of one refit. `number` is the revision that it read, and the labels themselves are in `file`."""

    number: int
    file: str
    summary: dict[str, Any]

    @property
    def is_update(self) -> bool:
        """Whether it comes from an update, so that its results depend on when the last refit ran."""
        return bool(self.summary.get("is_update"))


@dataclass(frozen=True)
class Worklist:
    """The items that a refit has chosen for one labeler."""

    labeler: int
    ranked: dict[int, int]  # the items, best first, and their votes as the refit saw them
    checks: dict[int, int]  # check items, by the number of leases that the labeler is given before


def publish(tx: Transaction, new: Snapshot, lists: Sequence[Worklist]) -> bool:
    """Replace the snapshot and the worklists unless newer ones are there, and return whether it did.

    A snapshot with an equal number replaces the stored one, which may be damaged, unless it is only an update.
    """
    is_older = project.c.published < new.number if new.is_update else project.c.published <= new.number
    if not tx.execute(update(project).where(is_older).values(published=new.number)).rowcount:
        return False
    tx.execute(delete(snapshots))
    tx.execute(insert(snapshots).values(vars(new)))
    tx.execute(delete(worklists))
    if rows := [{"labeler": w.labeler, "ranked": [*w.ranked.items()], "checks": [*w.checks.items()]} for w in lists]:
        tx.execute(insert(worklists), rows)
    stops.note(tx)
    return True


def read_worklists(tx: Transaction) -> dict[int, Worklist]:
    """Return the stored worklists, by labeler."""
    rows = tx.execute(select(worklists))
    return {labeler: Worklist(labeler, dict(ranked), dict(checks)) for labeler, ranked, checks in rows}


def shared_number(labeler: int) -> int:
    """Return the number of the list that a labeler uses while they have none of their own."""
    return -1 - labeler % SHARED_LISTS


def shared_worklist(tx: Transaction, labeler: int) -> Worklist:
    """Return the list for a labeler who has none of their own. It is empty unless many are not at work."""
    ranked, checks = _WORKLIST.first(tx, {"number": shared_number(labeler)}) or ((), ())
    return Worklist(labeler, dict(ranked), dict(checks))


def newest(tx: Transaction) -> Snapshot | None:
    """Return the newest snapshot, or None if none has been published."""
    row = tx.execute(select(snapshots).order_by(snapshots.c.number.desc())).first()
    return None if row is None else Snapshot(*row)
