"""Giving different items to colleagues who work through the same list."""

import time
from collections.abc import Sequence

from crewlabel.store import held_items, project_row
from crewlabel.store.engine.database import Transaction

MOST_CANDIDATES = 500  # more than there are colleagues
_HOLD_SECONDS = 300


def hold_next(tx: Transaction, holder: str, waiting: Sequence[int]) -> list[int]:
    """Return the first of the waiting items with those that colleagues hold put last, and hold the very first."""
    project_row.read(tx, lock=True)
    candidates, now = waiting[:MOST_CANDIDATES], time.time()
    holds = held_items.read(tx, candidates)
    taken = {item for item, hold in holds.items() if hold.holder != holder and hold.held_until > now}
    ordered = sorted(candidates, key=taken.__contains__)
    held_items.store(tx, ordered[:1], held_items.Hold(holder, now + _HOLD_SECONDS))
    return ordered
