"""How the labels differ from those that an audit scored, and what it still proves of them."""

from typing import NamedTuple

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.project.review.frozen_labels import frozen_labels
from crewlabel.store import audits, decisions, items, project_row, questions, snapshots
from crewlabel.store.engine.database import Transaction


class Changes(NamedTuple):
    """How one question's labels of so many `items` have changed since an audit. Snapshots store these in order."""

    items: int
    corrected: int  # the owner has given another label
    withdrawn: int  # the audit took the owner's label for right, and they have changed it or taken it back
    drifted: int  # votes or the model have given another label

    @property
    def total(self) -> int:
        """How many labels have changed."""
        return self.corrected + self.withdrawn + self.drifted

    def bound(self, audited: float, n_audited: int) -> float:
        """Return the lower bound on the present labels' accuracy, from the one on the `n_audited` labels.

        A correction mends one of the errors that the audit allows for, unless there are more corrections than those,
        which disproves it. Any other change may have made an error.
        """
        allowed = round((1 - audited) * n_audited)
        left = allowed - self.corrected if self.corrected <= allowed else allowed + self.corrected
        return min(max(self.items - left - self.withdrawn - self.drifted, 0) / self.items, audited)


def changes_since(frozen: Labels, now: Labels) -> Changes:
    """Compare a question's labels with those that an audit froze. A label that it never saw counts as drifted."""
    _, old, new = np.intersect1d(frozen.items, now.items, assume_unique=True, return_indices=True)
    before, after = frozen.rows(old), now.rows(new)
    differs = ~(before.known & after.known & before.agree_with(after.label))
    corrected = ~before.decided & after.decided & differs
    withdrawn = before.decided & (differs | ~after.decided)
    drifted = before.known & ~before.decided & ~after.decided & differs
    return Changes(
        len(now.items), int(corrected.sum()), int(withdrawn.sum()), int(drifted.sum()) + len(now.items) - len(new)
    )


def labels_of_audits(tx: Transaction) -> dict[int, tuple[Labels, ...]]:
    """Return the frozen labels of the finished audits that cover the present items and classes, by number."""
    scope = project_row.read(tx).scope
    return {
        row.number: frozen_labels(tx, row.number) for row in audits.read_all(tx) if row.scores and row.scope == scope
    }


def present_changes(tx: Transaction, number: int) -> list[Changes]:
    """Return each question's changes since an audit: the owner's as they are now, and others as of the last refit."""
    snapshot = snapshots.newest(tx)
    summary = snapshot.summary if snapshot else {}
    stored = [Changes(*own) for own in summary.get("audits", {}).get(str(number), [])]
    if stored and summary["edits"] == project_row.read(tx).edits:
        return stored
    found, removed = [], items.removed(tx)
    for question, frozen in zip(questions.read(tx), frozen_labels(tx, number), strict=True):
        kept = frozen.rows(np.flatnonzero(~np.isin(frozen.items, removed)))
        changes = changes_since(frozen, kept.with_decisions(question, decisions.read_final(tx, question)))
        found.append(changes._replace(drifted=stored[question.id].drifted) if stored else changes)
    return found
