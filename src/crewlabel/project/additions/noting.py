"""Noting an addition, and drawing the few of its items that go to people first."""

import math
import time

import numpy as np

from crewlabel.store import additions
from crewlabel.store.engine.database import Transaction

_MOST_SAMPLED = 10
_DAY = 86400  # seconds, in which the items on which a model abstains make one addition


def note_addition(tx: Transaction, first: int, size: int, *, abstained: bool) -> None:
    """Note that `size` items were added, numbered from `first` on. The caller holds the project row."""
    if not size:
        return
    now, last = time.time(), additions.newest(tx)
    if abstained and last and last.abstained and not last.dismissed and now < last.added_at + _DAY:
        additions.change(tx, last.number, size=last.size + size)
        return
    count = min(math.ceil(math.sqrt(size)), _MOST_SAMPLED) if not abstained and additions.has_answers(tx) else 0
    sample = first + np.random.default_rng(first).choice(size, count, replace=False)
    additions.add(tx, first, size, now, sample.tolist(), abstained=abstained)
