"""Spreading a long change over many transactions, so that claims and votes get their turn between them."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from crewlabel.store.engine.database import Database

Part = TypeVar("Part")

PART = 2000  # rows in one transaction, while labelers may be waiting
_GAP_SECONDS = 0.11  # a process that waits for SQLite asks again every 0.1


def with_gaps(database: Database, parts: Iterable[Part]) -> Iterator[Part]:
    """Yield each part after a pause, in which another writer can start."""
    for part in parts:
        # A reader or a vote may have held up the checkpoint after the last part. The log would then grow by every
        # part, and a commit that enlarges it takes several times as long.
        database.checkpoint()
        time.sleep(_GAP_SECONDS)
        yield part
