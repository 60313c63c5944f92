"""What a snapshot holds: a file with every label and the evidence, and a summary in the store."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from crewlabel.library.evidence import Evidence, evidence_on
from crewlabel.models.arrays import Floats
from crewlabel.models.stats.agreement import alpha
from crewlabel.project.snapshots.labels import Labels, class_probabilities
from crewlabel.store import decisions, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.strategies.careless.assessment import Findings
from crewlabel.strategies.careless.joint_assessment import Panel
from crewlabel.worker.state import State

ESTIMATES = ("accuracy", "quality", "accuracy_low", "accuracy_high", "statistic", "seconds_per_vote")


@dataclass(frozen=True)
class Hearing:
    """The findings on the labelers in one aspect."""

    title: str
    classes: tuple[str, ...]
    findings: Findings


@dataclass(frozen=True)
class Results:
    labels: tuple[Labels, ...]  # per question
    hearings: tuple[Hearing, ...]  # none while no item has its vector
    estimates: Floats  # (labelers, ESTIMATES)

    @classmethod
    def of(cls, state: State, panel: Panel | None) -> Self:
        reviews = panel.reviews if panel else []
        labels = [Labels.of(state, q, class_probabilities(state, q, panel)) for q in state.questions]
        hearings = []
        for aspect, review in zip(chain(*state.aspects), reviews, strict=False):
            findings = review.findings()
            hearings.append(Hearing(aspect.title, aspect.classes, replace(findings, item=state.encoded[findings.item])))
        known = (panel.estimates() if panel else {}) | {"seconds_per_vote": state.pace}
        estimates = np.column_stack([known.get(name, np.full(len(state.labelers), np.nan)) for name in ESTIMATES])
        return cls(tuple(labels), tuple(hearings), estimates)

    @property
    def informed(self) -> bool:
        return any(labels.votes.any() or labels.decided.any() for labels in self.labels)

    def evidence(self, labeler: int) -> tuple[str, Evidence] | None:
        """The title of the aspect that speaks most against them, and the evidence there, with items by number."""
        heard = [hearing for hearing in self.hearings if labeler in hearing.findings.labeler]
        if not heard:
            return None
        worst = max(heard, key=lambda hearing: float(hearing.findings.statistic[labeler]))
        return worst.title, evidence_on(labeler, worst.findings, range(worst.findings.item.max() + 1), worst.classes)

    def summary(self, state: State, caveat: str | None) -> dict[str, Any]:
        """What the owner's first page needs, so that it never reads the file."""
        votes = state.filled("voted")[state.wanted]
        return {
            "encoded": int(state.ready.sum()),
            "voted_items": int(np.any([labels.votes for labels in self.labels], axis=0).sum()),
            "informed": self.informed,
            "caveat": caveat,
            "below_floor": int(np.maximum((state.rules.floor or 0) - votes, 0).sum()),
            "scope": state.scope,
            "cap": state.rules.cap,
            "below_cap": int((votes < state.rules.cap).sum()),
            "questions": [
                {
                    "labels": {name: int(labels.has(number).sum()) for number, name in enumerate(labels.classes)},
                    "estimated_accuracy": float(labels.chance_right.mean()),
                    "agreement": alpha(aspect.record.counted.tally(len(aspect.classes))[1] for aspect in aspects),
                }
                for labels, aspects in zip(self.labels, state.aspects, strict=True)
            ],
            "labelers": [
                {name: None if np.isnan(value) else value for name, value in zip(ESTIMATES, own, strict=True)}
                for own in self.estimates.tolist()
            ],
        }


def live_labels(tx: Transaction, results: Results) -> list[Labels]:
    """With the owner's labels as they are now."""
    return [
        labels.with_decisions(q, decisions.read_final(tx, q)) if labels.classes == q.classes else labels
        for labels, q in zip(results.labels, questions.read(tx), strict=True)
    ]
