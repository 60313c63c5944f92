"""One question's labels, as a snapshot or an audit holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crewlabel.library.tables import SOURCES, confidence_where_known, sources
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import likeliest
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import Answer, Question
from crewlabel.strategies.careless.joint_assessment import Panel
from crewlabel.worker.state import State
from crewlabel.worker.subproblems import Aspect, ticks


@dataclass(frozen=True)
class Labels:
    """The arrays follow `items`, which ascend. Audits store these fields by name, so they are part of the format."""

    question: str
    classes: tuple[str, ...]
    items: Ints
    label: Ints  # a class number, or for a multi-label question a row of 0 and 1
    confidence: Floats  # NaN where nothing is known, and the label then means nothing
    votes: Ints
    decided: Mask  # by the owner

    @classmethod
    def of(cls, state: State, question: Question, chances: Floats) -> Self:
        aspects, kept = state.aspects[question.id], np.flatnonzero(state.kept)
        votes = np.max([np.bincount(a.record.counted.item, minlength=len(state.kept)) for a in aspects], axis=0)
        label, confidence = likeliest(chances, multiple=question.multiple)
        answered = votes > 0
        for aspect in aspects:
            answered[aspect.record.gold.item] = True
        confidence = confidence_where_known(confidence, answered[kept], state.ready[kept])
        labels = cls(question.name, question.classes, kept, label, confidence, votes[kept], np.zeros(len(kept), bool))
        return labels.with_decisions(question, state.decided[question.id])

    def with_decisions(self, question: Question, decided: Mapping[int, Decision]) -> Self:
        mask = np.isin(self.items, list(decided))
        owned, label = ticks(question, [decided[item].ids for item in self.items[mask].tolist()]), self.label.copy()
        label[mask] = owned if self.multiple else owned.argmax(axis=1)
        return replace(self, label=label, confidence=np.where(mask, 1.0, self.confidence), decided=mask)

    @property
    def multiple(self) -> bool:
        return self.label.ndim == 2

    @property
    def known(self) -> Mask:
        """Which items have a label."""
        return ~np.isnan(self.confidence)

    @property
    def chance_right(self) -> Floats:
        """The confidence, with 0 for an item that has no label."""
        return np.nan_to_num(self.confidence)

    def has(self, number: int) -> Mask:
        return np.asarray(self.known & (self.label[:, number] == 1 if self.multiple else self.label == number))

    def answer(self, row: int) -> Answer | None:
        if np.isnan(self.confidence[row]):
            return None
        if self.multiple:
            return [self.classes[number] for number in np.flatnonzero(self.label[row])]
        return self.classes[int(self.label[row])]

    def source(self, row: int) -> str:
        return SOURCES[int(sources(self.confidence[[row]], self.votes[[row]], self.decided[[row]])[0])]


def class_probabilities(state: State, question: Question, panel: Panel | None) -> Floats:
    """(kept items, classes). An item without a vector is judged by its votes alone."""
    parts = [_from_votes_alone(aspect, len(state.kept)) for aspect in state.aspects[question.id]]
    for part, review in zip(parts, panel.by_question[question.id] if panel else (), strict=False):
        part[state.encoded] = review.fit.probabilities()
    return (np.column_stack([part[:, 1] for part in parts]) if question.multiple else parts[0])[state.kept]


def _from_votes_alone(aspect: Aspect, n_items: int) -> Floats:
    n_classes = len(aspect.classes)
    voted, counts = aspect.record.counted.tally(n_classes)
    chances = np.full((n_items, n_classes), 1 / n_classes)
    chances[voted] = (counts + 1 / n_classes) / (counts.sum(axis=1, keepdims=True) + 1)
    return aspect.record.gold.imposed(chances)
