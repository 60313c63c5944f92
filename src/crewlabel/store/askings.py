"""Storing and reading, for each item, whether a language model has been asked about it and what came of that."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, func, insert, or_, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import askings, items, machines


class Asking(NamedTuple):
    """One item's asking. The table `askings` in schema.py explains the fields."""

    machine: int
    draft: bool
    item: int
    due: bool
    started_at: float | None
    waits_for: str | None
    version: str | None
    failure: str | None
    reason: str | None
    positions: dict[str, list[int]] | None
    own_order: dict[str, Any] | None
    was_example: bool


DRAFT, IN_USE = askings.c.draft, ~askings.c.draft
UNDER_WAY = askings.c.waits_for.is_not(None)
PENDING = or_(askings.c.due, UNDER_WAY)
FAILED = and_(askings.c.failure.is_not(None), ~PENDING)
ANSWERED = and_(askings.c.version.is_not(None), askings.c.failure.is_(None))
IN_BOTH_ORDERS = askings.c.positions.is_not(None)
WAS_EXAMPLE = askings.c.was_example
_KEPT = askings.c.item.not_in(select(items.c.id).where(items.c.removed))
_REASONS = (
    select(askings.c.item, machines.c.name, askings.c.reason)
    .join_from(askings, machines)
    .where(IN_USE, ~machines.c.removed, askings.c.reason.is_not(None))
)


def among(numbers: Collection[int]) -> ColumnElement[bool]:
    """Return the condition that an asking is about one of a few items."""
    return askings.c.item.in_(numbers)


def outdated(version: str) -> ColumnElement[bool]:
    """Return the condition that an item's answer was given under other instructions than those of this version."""
    return and_(IN_USE, ANSWERED, ~PENDING, askings.c.version.not_in(["", version]))


def read(tx: Transaction, machine: int, *conditions: ColumnElement[bool]) -> list[Asking]:
    """Return a machine's askings that meet the conditions, by item. Those of removed items are left out."""
    query = select(askings).where(askings.c.machine == machine, _KEPT, *conditions)
    return list(map(Asking._make, tx.execute(query.order_by(askings.c.item, askings.c.draft))))


def count(tx: Transaction, machine: int, *conditions: ColumnElement[bool]) -> int:
    """Return how many askings `read` would give."""
    query = select(func.count()).select_from(askings).where(askings.c.machine == machine, _KEPT, *conditions)
    return tx.execute(query).scalar_one()


def one(tx: Transaction, machine: int, item: int, *, draft: bool) -> Asking | None:
    """Return one item's asking, or None."""
    row = tx.execute(select(askings).filter_by(machine=machine, item=item, draft=draft)).first()
    return Asking._make(row) if row else None


def put(tx: Transaction, machine: int, item: int, *, draft: bool, **values: object) -> None:
    """Set columns of an item's asking, which is added if it is new. The caller holds the machine's row."""
    key = {"machine": machine, "item": item, "draft": draft}
    if not tx.execute(update(askings).filter_by(**key).values(**values)).rowcount:
        tx.execute(insert(askings).values({"due": False, "was_example": False} | key | values))


def change(tx: Transaction, machine: int, *conditions: ColumnElement[bool], **values: object) -> None:
    """Set columns of a machine's askings that meet the conditions."""
    tx.execute(update(askings).where(askings.c.machine == machine, *conditions).values(**values))


def give_up(tx: Transaction, machine: int, cause: str) -> None:
    """Note that the calls which seem under way have failed. A reply that comes after all can still be stored."""
    version = func.coalesce(askings.c.version, "")
    change(tx, machine, UNDER_WAY, due=False, waits_for=None, own_order=None, failure=cause, version=version)


def name_version(tx: Transaction, machine: int, version: str) -> None:
    """Give this version to the askings from before versions were stored."""
    change(tx, machine, askings.c.version == "", version=version)


def forget(tx: Transaction, machine: int, *conditions: ColumnElement[bool]) -> None:
    """Delete a machine's askings that meet the conditions."""
    tx.execute(delete(askings).where(askings.c.machine == machine, *conditions))


def call_off(tx: Transaction, machine: int | None = None) -> None:
    """Make no item due, of one machine or of all. Calls that are under way are finished."""
    own = [] if machine is None else [askings.c.machine == machine]
    tx.execute(delete(askings).where(*own, askings.c.version.is_(None), askings.c.started_at.is_(None)))
    tx.execute(update(askings).where(*own, askings.c.due).values(due=False))


def reasons(tx: Transaction, numbers: Sequence[int] | None = None) -> list[tuple[int, str, str]]:
    """Return the item, the machine's name and the text of each reason in use: all, or those on a few items."""
    query = _REASONS if numbers is None else _REASONS.where(among(numbers))
    return [(item, name, text) for item, name, text in tx.execute(query.order_by(machines.c.id, askings.c.item))]


def has_reasons(tx: Transaction, machine: int) -> bool:
    """Return whether a machine has any such reason."""
    return tx.execute(_REASONS.where(askings.c.machine == machine).limit(1)).first() is not None
