"""The queue for mending: the items that lack the owner's label, the likeliest mistakes first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.models.arrays import Ints, Mask, with_first
from crewlabel.project.finishing.queueing import most_useful, waiting_sample
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.numbers.margins import drawn_for_margin
from crewlabel.project.review.audit_scores import auditable
from crewlabel.project.review.gallery import outside_audit
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import live_labels
from crewlabel.store import additions, reviewing, snapshots
from crewlabel.store.engine.database import Transaction

_MOST_SAMPLED = 20  # of the newest additions' items, so that the likely mistakes do not wait behind many days' samples


@dataclass(frozen=True)
class Unreviewed:
    """How many items without the owner's label are `waiting`, `postponed`, or hidden for a blind answer.

    The hidden ones are `in_audit`, or else drawn for a proof or a margin, `in_proof`.
    """

    waiting: int
    postponed: int
    in_audit: int
    in_proof: int


def count_unreviewed(project: ProjectStorage) -> Unreviewed:
    """Count the items that lack the owner's label."""
    results = newest_results(project)
    with project.database.reading() as tx:
        found = live_labels(tx, results, every_item=True)
        shown, postponed = int(_reviewable(tx, found).sum()), len(left_for_later(tx, found))
        in_audit = int((auditable(found) & ~outside_audit(tx, found[0].items)).sum())
    return Unreviewed(shown - postponed, postponed, in_audit, int(auditable(found).sum()) - shown - in_audit)


def likely_mistakes(tx: Transaction, found: Sequence[Labels]) -> Ints:
    """Return the items to review: the least sure, after those that say most about the others.

    Those are the items that would settle a dispute, the additions' samples, and the most useful.
    """
    numbers = found[0].items
    waiting = _reviewable(tx, found) & ~np.isin(numbers, reviewing.postponed(tx))
    all_right = np.prod([labels.chance_right[waiting] for labels in found], axis=0)
    queue = numbers[waiting]
    queue = with_first(queue[np.argsort(all_right, kind="stable")], most_useful(tx))
    if sampled := [item for own in reversed(additions.read_all(tx)) for item in own.sample]:
        is_due = np.isin(sampled, numbers[np.all([labels.votes == 0 for labels in found], axis=0)])
        queue = with_first(queue, np.array(sampled, dtype=np.intp)[is_due][:_MOST_SAMPLED])
    return queue[np.argsort(~np.isin(queue, _settling_items(tx)), kind="stable")]


def left_for_later(tx: Transaction, found: Sequence[Labels]) -> Ints:
    """Return the items to review that were left for later, in the order in which they were."""
    postponed = np.array(reviewing.postponed(tx), dtype=np.intp)
    return postponed[np.isin(postponed, found[0].items[_reviewable(tx, found)])]


def _reviewable(tx: Transaction, found: Sequence[Labels]) -> Mask:
    """Return which items may be shown with their labels. A label that is seen would bias the answer of a sample."""
    numbers, drawn = found[0].items, np.concatenate([waiting_sample(tx, found), drawn_for_margin(tx)])
    return auditable(found) & outside_audit(tx, numbers) & ~np.isin(numbers, drawn)


def _settling_items(tx: Transaction) -> list[int]:
    snapshot = snapshots.newest(tx)
    splits = [question.get("split") for question in snapshot.summary["questions"]] if snapshot else []
    return [item for split in splits if split for item in split["items"]]
