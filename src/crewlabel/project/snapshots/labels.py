"""One question's labels as a snapshot or an audit holds them, beside the stored questions and decisions."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from crewlabel.engine import labels
from crewlabel.library.tables import SOURCES, sources
from crewlabel.models.arrays import Ints
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import Question


class Labels(labels.Labels):
    """A project's labels for one question. They may be older than its items, classes and decisions."""

    @classmethod
    def of(cls, found: labels.Labels) -> Self:
        """Return the engine's labels as a project's."""
        return cls(**vars(found))

    @classmethod
    def unknown(cls, question: Question, items: Ints) -> Self:
        """Return labels that say nothing about any of these items."""
        count = len(items)
        return cls(
            question=question.name,
            classes=question.classes,
            items=items,
            label=question.kind.label_array([[]] * count, len(question.classes)),
            confidence=np.full(count, np.nan),
            votes=np.zeros(count, np.intp),
            decided=np.zeros(count, bool),
            kind=question.kind.name,
        )

    def over(self, question: Question, items: Ints) -> Self:
        """Return the labels of these ascending items. Nothing is known of those that have no row here."""
        if items is self.items or np.array_equal(items, self.items):
            return self
        wider = self.unknown(question, items)
        _, rows, own_rows = np.intersect1d(items, self.items, assume_unique=True, return_indices=True)
        for name in labels.COLUMNS:
            getattr(wider, name)[rows] = getattr(self, name)[own_rows]
        return wider

    def with_decisions(self, question: Question, decided: Mapping[int, Decision]) -> Self:
        """Return these labels with the owner's stored decisions in the place of the model's."""
        return self.with_owners_labels({item: question.class_numbers(own.ids) for item, own in decided.items()})

    def source(self, row: int) -> str:
        """Return where the label in this row comes from, as one of `SOURCES`."""
        return SOURCES[int(sources(self.confidence[[row]], self.votes[[row]], self.decided[[row]])[0])]
