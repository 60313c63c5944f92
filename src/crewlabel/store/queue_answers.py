"""What the latest answers on the owner's pages changed, kept so that each can be undone."""

from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import queue_answers

KEPT_SECONDS = 7 * 24 * 3600


class StoredAnswer(NamedTuple):
    """One answer. The `queue_answers` table in schema.py explains the fields."""

    item: int
    changes: list[Any]
    unsure_in: str | None = None


def read(tx: Transaction, key: str) -> StoredAnswer | None:
    """Return the answer with this key, or None if there is none."""
    row = tx.execute(select(*queue_answers.c[StoredAnswer._fields]).where(queue_answers.c.key == key)).first()
    return None if row is None else StoredAnswer._make(row)


def store(tx: Transaction, key: str, answer: StoredAnswer, now: float) -> None:
    """Store what an answer changed, and forget the oldest answers. The caller holds the project row."""
    tx.execute(
        delete(queue_answers).where((queue_answers.c.key == key) | (queue_answers.c.answered_at < now - KEPT_SECONDS))
    )
    tx.execute(insert(queue_answers).values(key=key, answered_at=now, **answer._asdict()))
