"""The review: the items that lack the owner's label, the likeliest mistakes first."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.audit_scores import auditable
from crewlabel.project.review.decisions import numbers_by_name
from crewlabel.project.review.gallery import Tile, outside_audit, tiles_of
from crewlabel.project.review.holds import MOST_CANDIDATES, hold_next
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import live_labels
from crewlabel.store import project_row, reviewing, snapshots
from crewlabel.store.engine.database import Transaction


@dataclass(frozen=True)
class ReviewQueue:
    """The next items to review, and how many are `waiting`, `postponed`, or hidden since they are `in_audit`."""

    tiles: list[Tile]
    waiting: int
    postponed: int
    in_audit: int


def review_queue(project: ProjectStorage, count: int, *, later: bool = False, holder: str | None = None) -> ReviewQueue:
    """Return `count` items to review, or with `later` that many of those that were left for later.

    The items that would settle a split in the crowd come before all others. With a `holder`, the items on their
    colleagues' pages come last, and the first item is held for them.
    """
    results = newest_results(project)
    with project.database.reading() as tx:
        found = live_labels(tx, results, every_item=True)
        numbers, undecided = found[0].items, auditable(found)
        shown = undecided & outside_audit(tx, numbers)
        postponed = np.array(reviewing.postponed(tx), dtype=np.intp)
        postponed = postponed[np.isin(postponed, numbers[shown])]
        waiting = shown & ~np.isin(numbers, postponed)
        all_right = np.prod([labels.chance_right[waiting] for labels in found], axis=0)
        queue = numbers[waiting]
        queue = queue[np.lexsort([all_right, ~np.isin(queue, _settling_items(tx))])]
    first = (postponed if later else queue)[: max(count, MOST_CANDIDATES)].tolist()
    if holder is not None and first:
        with project.database.writing() as tx:
            first = hold_next(tx, holder, first)
    with project.database.reading() as tx:
        tiles = tiles_of(tx, found, first[:count])
        return ReviewQueue(tiles, len(queue), len(postponed), int((undecided & ~shown).sum()))


def postpone(project: ProjectStorage, names: Sequence[str]) -> None:
    """Leave items for later. Those that were left before go to the end of that list."""
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        reviewing.set_postponed(tx, dict.fromkeys(numbers_by_name(tx, names).values(), time.time()))


def _settling_items(tx: Transaction) -> list[int]:
    snapshot = snapshots.newest(tx)
    splits = [question.get("split") for question in snapshot.summary["questions"]] if snapshot else []
    return [item for split in splits if split for item in split["items"]]
