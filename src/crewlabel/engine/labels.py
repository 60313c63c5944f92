"""One question's labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from crewlabel.engine.question import Decisions, Question
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.questions import QUESTION_KINDS, Answer, QuestionKind

_COLUMNS = ("label", "confidence", "votes", "decided")


@dataclass(frozen=True)
class Labels:
    """One question's labels. The arrays have one row for each of `items`, which are in ascending order.

    Audits store these fields by name, so they are part of the database's format.
    """

    question: str
    classes: tuple[Any, ...]
    items: Ints
    label: Ints  # a label array of the question's kind
    confidence: Floats  # NaN where nothing is known, and the label then means nothing
    votes: Ints
    decided: Mask  # by the owner
    kind: str = ""  # of the question; empty in audits from before format 3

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
        for name in _COLUMNS:
            getattr(wider, name)[rows] = getattr(self, name)[own_rows]
        return wider

    def rows(self, rows: Ints | slice) -> Self:
        """Return the labels in these rows."""
        return replace(self, **{name: getattr(self, name)[rows] for name in ("items", *_COLUMNS)})

    def with_decisions(self, question: Question, decided: Decisions) -> Self:
        """Return these labels with the owner's decisions in the place of the model's."""
        if not (decided or self.decided.any()):
            return self
        mask = np.isin(self.items, list(decided))
        label = self.label.copy()
        numbers = [question.class_numbers(decided[item].ids) for item in self.items[mask].tolist()]
        label[mask] = self.question_kind.label_array(numbers, len(self.classes))
        return replace(self, label=label, confidence=np.where(mask, 1.0, self.confidence), decided=mask)

    def with_frozen(self, label: Ints, confidence: Floats, chances: Floats) -> Self:
        """Return these labels with frozen ones in the place of the model's. A `confidence` of NaN freezes nothing.

        Later votes may speak against a frozen label, so its confidence comes from the present `chances`.
        """
        differs = ~self.decided & ~np.isnan(confidence) & ~(self.known & self.agree_with(label))
        as_now = np.where(self.known, self.question_kind.confidence_in(label, chances), confidence)
        delivered = self.label.copy()
        delivered[differs] = label[differs]
        return replace(self, label=delivered, confidence=np.where(differs, as_now, self.confidence))

    @property
    def question_kind(self) -> QuestionKind:
        """The kind of question that these labels answer."""
        return QUESTION_KINDS[self.kind]

    @property
    def known(self) -> Mask:
        """A mask of the items that have a label."""
        return ~np.isnan(self.confidence)

    @property
    def chance_right(self) -> Floats:
        """The confidence, with 0 for an item that has no label."""
        return np.fmax(self.confidence, 0)

    def has(self, number: int) -> Mask:
        """Return a mask of the items that are labelled with this class."""
        return self.known & self.question_kind.has_class(self.label, number)

    def agree_with(self, label: Ints) -> Mask:
        """Return a mask of the rows in which another label array says the same."""
        return np.asarray(np.all(self.label == label, axis=tuple(range(1, label.ndim))))

    def answers(self, rows: Ints | slice) -> list[Answer | None]:
        """Return the labels in these rows as users see them, with None where nothing is known."""
        named = self.question_kind.answers(self.label[rows], self.classes).tolist()
        return [None if np.isnan(sure) else answer for answer, sure in zip(named, self.confidence[rows], strict=True)]
