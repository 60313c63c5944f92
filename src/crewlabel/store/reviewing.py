"""What the owner has noted while looking through items: postponed items, dismissed reports, and bulk actions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Table, bindparam, delete, func, insert, select, update

from crewlabel.store.engine.bulk import execute_each
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import bulk_actions, dismissed_reports, postponed_items

KEPT_ACTIONS = 20


class StoredAction(NamedTuple):
    """A bulk action without its changes. The `bulk_actions` table in schema.py explains the fields."""

    number: int
    question: int
    summary: str
    undone: bool


def postponed(tx: Transaction) -> list[int]:
    """Return the items that were left for later, in the order in which they were."""
    return list(tx.scalars(select(postponed_items.c.item).order_by(postponed_items.c.postponed_at)))


def set_postponed(tx: Transaction, times: Mapping[int, float | None]) -> None:
    """Store when each item was left for later. None stands for not at all."""
    _set_times(tx, postponed_items, times)


def dismissed(tx: Transaction) -> dict[int, float]:
    """Return when each item's reports as broken were last dismissed."""
    return {row.item: row.dismissed_at for row in tx.execute(select(dismissed_reports))}


def set_dismissed(tx: Transaction, times: Mapping[int, float | None]) -> None:
    """Store when each item's reports were dismissed. None stands for never."""
    _set_times(tx, dismissed_reports, times)


def _set_times(tx: Transaction, table: Table, times: Mapping[int, float | None]) -> None:
    execute_each(tx, delete(table).where(table.c.item == bindparam("number")), [{"number": item} for item in times])
    rows = [dict(zip(table.c.keys(), pair, strict=True)) for pair in times.items() if pair[1] is not None]
    execute_each(tx, insert(table), rows)


def record_action(tx: Transaction, question: int, summary: str, changes: list[Any]) -> int:
    """Store a bulk action, forget the oldest, and return its number. The caller holds the project row."""
    number: int = tx.execute(select(func.coalesce(func.max(bulk_actions.c.number), 0) + 1)).scalar_one()
    values = {"question": question, "summary": summary, "changes": changes}
    tx.execute(insert(bulk_actions).values(number=number, undone=False, **values))
    tx.execute(delete(bulk_actions).where(bulk_actions.c.number <= number - KEPT_ACTIONS))
    return number


def read_actions(tx: Transaction) -> list[StoredAction]:
    """Return the latest bulk actions, newest first."""
    query = select(*bulk_actions.c[StoredAction._fields]).order_by(bulk_actions.c.number.desc())
    return [StoredAction._make(row) for row in tx.execute(query)]


def withdraw_action(tx: Transaction, number: int) -> list[Any]:
    """Mark a bulk action as undone, and return its changes. There are none if it was undone before."""
    own = bulk_actions.c.number == number
    changes: list[Any] = tx.execute(select(bulk_actions.c.changes).where(own)).scalar_one()
    tx.execute(update(bulk_actions).where(own).values(undone=True, changes=[]))
    return changes
