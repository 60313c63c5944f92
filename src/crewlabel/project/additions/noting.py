"""Noting an addition, and drawing the few of its items that go to people first."""

import time

from crewlabel.store import additions
from crewlabel.store.engine.database import Transaction


def note_addition(tx: Transaction, first: int, size: int, *, abstained: bool) -> None:
    """Note that `size` items were added, numbered from `first` on. The caller holds the project row."""
    if size:
        additions.add(tx, first, size, time.time(), [], abstained=abstained)
