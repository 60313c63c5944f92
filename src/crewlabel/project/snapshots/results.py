"""The results of a refit, as a snapshot's file holds them: every label, and the evidence on every labeler."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crewlabel.engine.findings import SubproblemFindings, most_against
from crewlabel.engine.labels import Labels
from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.library.model import Model
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.additions.reports import Addition
from crewlabel.store import decisions, items, questions
from crewlabel.store.engine.database import Transaction

ESTIMATES = ("accuracy", "quality", "accuracy_low", "accuracy_high", "statistic", "seconds_per_vote")


@dataclass(frozen=True)
class MachineLabels:
    """One machine's own answers to one question."""

    machine: str
    labels: Labels


@dataclass(frozen=True)
class Results:
    """The content of a snapshot's file: every label, and the evidence on every labeler."""

    labels: tuple[Labels, ...]  # per question
    subproblems: tuple[SubproblemFindings, ...]  # none while no item has its vector
    estimates: Floats  # (labelers, ESTIMATES)
    machines: tuple[MachineLabels, ...]
    # Per question, the numbers of a few likeliest classes for each row of its labels, best first. Older files lack it.
    likeliest: tuple[Ints, ...] = ()
    chances: tuple[Floats, ...] = ()  # the probabilities of those classes
    doubt: Floats | None = None  # for each row of the labels, the chance that its given label is wrong
    additions: tuple[Addition, ...] = ()
    unlike: Ints | None = None  # the added items that are unlike the earlier ones, and may fit no class

    @property
    def informed(self) -> bool:
        """Whether any item has a label, from a vote, a decision or a machine."""
        return any(labels.known.any() for labels in self.labels)

    def evidence(self, labeler: int) -> Evidence | None:
        """Return the evidence in the subproblem that speaks most against a labeler.

        The evidence names items by number. Return None if the labeler has no votes.
        """
        if (worst := most_against(labeler, self.subproblems)) is None:
            return None
        return evidence_on(labeler, worst, range(worst.findings.item.max() + 1))


class FreshResults(Protocol):
    """A source of results that reflect every stored vote, for the use cases that cannot do with older ones."""

    def results(self) -> Results:
        """Return an up-to-date snapshot's results."""

    def probabilities(self) -> tuple[Sequence[Labels], Sequence[Floats]]:
        """Return each question's labels, and its probabilities as (items, classes), which no snapshot keeps."""

    def models(self) -> list[Model]:
        """Return the classifier of each question that has votes or decisions."""


def live_labels(tx: Transaction, results: Results | None, *, every_item: bool = False) -> list[Labels]:
    """Return a snapshot's labels with the owner's decisions as they are now.

    Where there is no snapshot yet, or a question's classes have changed since, only the decisions are known.
    With `every_item`, the rows are those of the items that the project has now, and not those that the snapshot saw.
    """
    if results and not every_item:
        kept = results.labels[0].items
    else:
        count, removed = items.count(tx), items.removed(tx)
        kept = results.labels[0].items if results else np.zeros(0, np.intp)
        places = np.minimum(np.searchsorted(kept, removed), len(kept) - 1)
        if not len(kept) or len(kept) + len(removed) != count or np.isin(removed, kept[places]).any():
            kept = np.delete(np.arange(count), removed)
    found = []
    for question in questions.read(tx):
        labels = results.labels[question.id] if results and question.id < len(results.labels) else None
        if labels is None or labels.classes != question.classes:
            labels = Labels.unknown(question, kept)
        found.append(labels.over(question, kept).with_decisions(question, decisions.read_final(tx, question)))
    return found
