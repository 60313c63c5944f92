"""The evidence on one labeler, in plain values that can be shown, sent and stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crewlabel.project.snapshots.results import ESTIMATES, Results
from crewlabel.store import audits, items
from crewlabel.store.engine.database import Transaction
from crewlabel.strategies.careless.assessment import OWN_VIEW, PATTERNS

_DISAGREEMENTS_SHOWN = 12


@dataclass(frozen=True)
class Disagreement:
    """A vote that differs from its item's label.

    `label` is the vote. `expected` and `confidence` describe the item's label without this vote.
    """

    item: str
    key: str
    kind: str
    text: str
    label: str
    expected: str
    confidence: float


@dataclass(frozen=True)
class LabelerEvidence:
    """The evidence on whether one labeler is careless.

    `about` names the question that speaks most against them. `confusion` counts their votes by expected class, and then
    by answer.
    """

    about: str
    classes: list[str]
    votes: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    seconds_per_vote: float | None
    statistic: float
    threshold: float
    pattern: str | None
    confusion: dict[str, dict[str, int]]
    disagreements: list[Disagreement]
    quality_by_vote: Sequence[float]
    statistic_by_vote: Sequence[float | None]

    @property
    def own_view(self) -> bool:
        """Whether they fail the test only by disagreeing with the majority, for which nobody is paused."""
        return self.pattern == PATTERNS[OWN_VIEW]


def evidence_for(tx: Transaction, results: Results | None, labeler: int) -> LabelerEvidence | None:
    """Return the evidence on a labeler, or None if the results hold no vote of theirs."""
    if results is None or (evidence := results.evidence(labeler)) is None:
        return None
    pace = results.estimates[labeler, ESTIMATES.index("seconds_per_vote")]
    # An open audit must stay blind, so its items are not shown.
    shown = evidence.disagreements[~evidence.disagreements["item"].isin(audits.open_sample(tx))]
    clearest = shown.head(_DISAGREEMENTS_SHOWN)[["item", "label", "expected", "confidence"]].to_numpy().tolist()
    known = items.described(tx, [row[0] for row in clearest])
    confusion = {
        str(expected): {str(label): int(count) for label, count in counts.items() if count}
        for expected, counts in evidence.confusion.iterrows()
        if counts.any()
    }
    return LabelerEvidence(
        evidence.about,
        evidence.confusion.columns.tolist(),
        len(evidence.votes),
        evidence.accuracy,
        *evidence.interval,
        None if np.isnan(pace) else float(pace),
        evidence.statistic,
        evidence.threshold,
        evidence.pattern,
        confusion,
        [Disagreement(known[i].name, known[i].key, known[i].kind, known[i].text, *rest) for i, *rest in clearest],
        evidence.votes["quality"].astype(float).round(3).tolist(),
        [None if np.isnan(value) else round(value, 2) for value in evidence.votes["statistic"].tolist()],
    )
