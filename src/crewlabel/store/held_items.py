"""Who has an item on their page for an answer, so that their colleagues' pages show other items."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import held_items

_AT_ONCE = 5000


class Hold(NamedTuple):
    """Whose page showed or answered an item last, and until when others pass it over."""

    holder: str
    held_until: float


def read(tx: Transaction, items: Collection[int]) -> dict[int, Hold]:
    """Return the holds on these items, expired ones too."""
    numbers = list(items)
    return {
        row.item: Hold(row.holder, row.held_until)
        for start in range(0, len(numbers), _AT_ONCE)
        for row in tx.execute(select(held_items).where(held_items.c.item.in_(numbers[start : start + _AT_ONCE])))
    }


def store(tx: Transaction, items: Collection[int], hold: Hold) -> None:
    """Put a hold on these items, in the place of any other. The caller holds the project row."""
    if items:
        tx.execute(delete(held_items).where(held_items.c.item == bindparam("number")), [{"number": n} for n in items])
        tx.execute(insert(held_items).values(hold._asdict()), [{"item": item} for item in items])
