"""Who holds an item of the owner's queue, so that their colleagues get other items."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, insert, select

from crewlabel.store.engine.bulk import execute_each
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import held_items


def holders(tx: Transaction, now: float) -> dict[int, str]:
    """Return the holder of each item that is held."""
    return {row.item: row.holder for row in tx.execute(select(held_items).where(held_items.c.held_until > now))}


def hold(tx: Transaction, items: Collection[int], holder: str, now: float, seconds: float) -> None:
    """Hold these items for so many seconds, and forget the holds that have ended. The caller holds the project row."""
    tx.execute(delete(held_items).where(held_items.c.held_until <= now))
    release(tx, items)
    execute_each(tx, insert(held_items).values(holder=holder, held_until=now + seconds), [{"item": n} for n in items])


def release(tx: Transaction, items: Collection[int]) -> None:
    """End the holds on these items. The caller holds the project row."""
    execute_each(tx, delete(held_items).where(held_items.c.item == bindparam("number")), [{"number": n} for n in items])
