"""What the latest answers on the owner's pages changed, kept so that each can be undone."""

from typing import Any

from sqlalchemy import delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import queue_answers

KEPT_SECONDS = 7 * 24 * 3600


def read(tx: Transaction, key: str) -> tuple[int, list[Any]] | None:
    """Return an answer's item and changes, or None if no answer has this key."""
    row = tx.execute(select(queue_answers).where(queue_answers.c.key == key)).first()
    return None if row is None else (row.item, row.changes)


def store(tx: Transaction, key: str, item: int, changes: list[Any], now: float) -> None:
    """Store what an answer changed, and forget the oldest answers. The caller holds the project row."""
    tx.execute(
        delete(queue_answers).where((queue_answers.c.key == key) | (queue_answers.c.answered_at < now - KEPT_SECONDS))
    )
    tx.execute(insert(queue_answers).values(key=key, item=item, answered_at=now, changes=changes))
