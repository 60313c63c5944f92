"""Storing what has happened in a project, for the webhooks that tell pipelines of it."""

import time
from typing import Any, Literal

from sqlalchemy import insert

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema_of_pipelines import events

EventType = Literal[
    "project.stopped",
    "labels.certified",
    "addition.drifted",
    "labeler.paused",
    "machine.stopped",
    "project.fault",
    "model.published",
]


def record(tx: Transaction, kind: EventType, **data: Any) -> None:
    """Note an event, in the transaction that makes it happen. `data` is JSON."""
    tx.execute(insert(events).values(type=kind, data=data, happened_at=time.time()))
