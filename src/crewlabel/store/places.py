"""Places under the budget and an item's cap. An open lease holds one, and so does a counted vote."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import ColumnElement, or_, select, update

from crewlabel.store.database import Transaction
from crewlabel.store.schema import items, leases, project

CAP = select(project.c.cap).scalar_subquery()


def take(tx: Transaction, item: int) -> bool:
    """Take a place if there is one. Counting first would race on PostgreSQL; a guarded update cannot."""
    has_room = or_(project.c.budget.is_(None), project.c.taken < project.c.budget)
    if not tx.execute(update(project).where(has_room).values(taken=project.c.taken + 1)).rowcount:
        return False
    claim = update(items).where(items.c.id == item, items.c.taken < CAP).values(taken=items.c.taken + 1)
    if tx.execute(claim).rowcount:
        return True
    tx.execute(update(project).values(taken=project.c.taken - 1))
    return False


def give_back(tx: Transaction, item_numbers: Sequence[int], *, paid: bool = True) -> None:
    if item_numbers:  # even if not paid for, since the project row is locked before any item
        tx.execute(update(project).values(taken=project.c.taken - paid * len(item_numbers)))
    for item, places in Counter(item_numbers).items():
        tx.execute(update(items).where(items.c.id == item).values(taken=items.c.taken - places))


def expire(tx: Transaction, which: ColumnElement[bool]) -> None:
    """End open leases and free their places. One that is locked is being voted on, and is left alone."""
    due = select(leases.c.id).where(leases.c.state == "open", which).with_for_update(skip_locked=True)
    ending = update(leases).where(leases.c.id.in_(due)).values(state="expired", holds=False)
    give_back(tx, tx.scalars(ending.returning(leases.c.item)).all())


def expire_overdue(tx: Transaction, now: float) -> None:
    expire(tx, leases.c.expires_at < now)


def expire_held_by(tx: Transaction, labeler: int) -> None:
    expire(tx, leases.c.labeler == labeler)
