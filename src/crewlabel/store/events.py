"""Storing what has happened in a project, for the webhooks that tell pipelines of it."""

import time
from typing import Any, Literal, get_args

from sqlalchemy import delete, insert, select

from crewlabel.store import webhooks
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import events, known_states

EventType = Literal[
    "project.stopped",
    "labels.certified",
    "addition.drifted",
    "labeler.paused",
    "machine.stopped",
    "project.fault",
    "model.published",
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)

_KEPT_SECONDS = 30 * 86_400


def record(tx: Transaction, kind: EventType, /, **data: Any) -> None:
    """Note an event, in the transaction that makes it happen. `data` is JSON."""
    now = time.time()
    number = tx.execute(insert(events).values(type=kind, data=data, happened_at=now).returning(events.c.id))
    webhooks.queue(tx, number.scalar_one(), kind, now)
    old = select(events.c.id).where(events.c.happened_at < now - _KEPT_SECONDS).with_for_update(skip_locked=True)
    tx.execute(delete(events).where(events.c.id.in_(old)))


def known_state(tx: Transaction, subject: str) -> str | None:
    """Return the state that was last noted for a subject, or None."""
    return tx.scalars(select(known_states.c.state).filter_by(subject=subject)).first()


def note_state(tx: Transaction, subject: str, state: str | None) -> bool:
    """Note a subject's state, or with None its end, and return whether one begins. The caller holds the project row."""
    if state == known_state(tx, subject):
        return False
    tx.execute(delete(known_states).filter_by(subject=subject))
    if state:
        tx.execute(insert(known_states).values(subject=subject, state=state))
    return bool(state)
