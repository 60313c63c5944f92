"""Which of a project's items are established. It follows from the stored data alone, so all processes agree.

A basis tells classes apart poorly if it was built without their items. So the recent items become established not
only when they are many, but at any sign that they hold a new class.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain

import numpy as np

from crewlabel.engine.job import Job
from crewlabel.models.arrays import Ints
from crewlabel.models.passes import count_established
from crewlabel.store.additions import StoredAddition

_FEWEST_ANSWERED = 3  # recent items of a class, so that a stray answer or two cost no new basis
_MOST_RECENT = 0.25  # of a class's established items with an answer; well above what an ordinary class gains


def count_recent(additions: Sequence[StoredAddition], job: Job) -> int:
    """Return how many of the encoded items are recent. They are the last ones."""
    encoded, known = job.pool.encoded, [own for own in additions if own.end <= len(job.pool)]
    n_earlier = int(np.searchsorted(encoded, _first_recent(known, job))) if known else len(encoded)
    return len(encoded) - count_established(n_earlier, len(encoded))


def _first_recent(additions: Sequence[StoredAddition], job: Job) -> int:
    """Return the number of the first recent item, which is the first of an addition or follows the last one."""
    first = additions[0].first
    for addition in additions:  # by size alone, so that no vote moves the steps of the past
        first = count_established(first, addition.end)
    class_added_at = max((gap.ended_at for question in job.questions for gap in question.gaps), default=0)
    first = max([first, *(own.end for own in additions if own.drifted or own.added_at <= class_added_at)])
    ends = [own.end for own in additions]
    by_class = _answered_by_class(job) if first < ends[-1] else []
    while telling := [item for own in by_class if (item := _telling_item(own, first)) < ends[-1]]:
        first = ends[bisect_right(ends, min(telling))]
    return first


def _answered_by_class(job: Job) -> list[Ints]:
    """Return for each class of each subproblem the items, ascending, that somebody has given it."""
    found = []
    for record in (subproblem.record for subproblem in chain(*job.subproblems)):
        items = np.concatenate([record.counted.item, record.gold.item])
        labels = np.concatenate([record.counted.label, record.gold.label]).astype(np.int64)
        labels, items = np.divmod(np.unique(labels * len(job.pool) + items), len(job.pool))
        found += np.split(items, np.flatnonzero(np.diff(labels)) + 1)
    return found


def _telling_item(answered: Ints, first_recent: int) -> float:
    """Return the item with which too many of a class's `answered` items are recent, or infinity if there is none."""
    n_earlier = int(np.searchsorted(answered, first_recent))
    place = n_earlier + max(_FEWEST_ANSWERED, math.ceil(_MOST_RECENT * n_earlier)) - 1
    return int(answered[place]) if place < len(answered) else math.inf
