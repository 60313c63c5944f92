"""The owner's own labels."""

from collections.abc import Mapping

from sqlalchemy import bindparam, delete, insert, select

from crewlabel.store import settings
from crewlabel.store.database import Transaction
from crewlabel.store.schema import decisions


def read(tx: Transaction, question: int) -> dict[int, int]:
    """The class by item."""
    query = select(*decisions.c["item", "label"]).where(decisions.c.question == question).order_by(decisions.c.item)
    return {item: label for item, label in tx.execute(query)}  # noqa: C416


def store(tx: Transaction, question: int, labels: Mapping[int, int | None], now: float) -> None:
    """None takes a label back."""
    settings.advance(tx)
    if labels:
        earlier = delete(decisions).where(decisions.c.question == question, decisions.c.item == bindparam("number"))
        tx.execute(earlier, [{"number": item} for item in labels])
    if rows := [{"item": item, "label": label} for item, label in labels.items() if label is not None]:
        tx.execute(insert(decisions).values(question=question, decided_at=now), rows)
