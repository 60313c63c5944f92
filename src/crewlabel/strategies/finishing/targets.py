"""The qualities that can be certified. Each is bounded by a count of one kind of error.

A label array holds a class number per item, or for a multi-label question a row of 0 and 1.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask

Measure = Literal["accuracy", "recall", "precision", "macro-F1"]


def has_class(labels: Ints, number: int) -> Mask:
    """Return which rows of a label array name this class."""
    return np.asarray(labels == number if labels.ndim == 1 else labels[:, number] == 1)


@dataclass(frozen=True)
class Sizes:
    """How many items there are, and how many are labelled with each class of one question."""

    items: int
    classes: Floats
    is_multi_label: bool

    @classmethod
    def of(cls, labels: Ints, weights: Floats, n_items: int, n_classes: int) -> "Sizes":
        """Count each label by its weight, which is 0 for an item that is removed or has none."""
        is_multi_label = labels.ndim == 2
        counts = weights @ labels if is_multi_label else np.bincount(labels, weights, n_classes)
        return cls(n_items, counts.astype(np.float64), is_multi_label)


@dataclass(frozen=True)
class Target:
    """A level that one measure has to reach on one question. `label` is the class of a recall or a precision."""

    measure: Measure
    level: float
    question: int = 0
    label: int = -1

    @property
    def key(self) -> str:
        """The name of the kind of error that this target counts."""
        return f"{self.question}/{self.label}/{self.measure}" if self.label >= 0 else f"{self.question}"

    def errors(self, labels: Ints, truth: Ints) -> Mask:
        """Return which of these labels count against the target."""
        if self.label < 0:
            return np.asarray(labels != truth if labels.ndim == 1 else (labels != truth).any(axis=1))
        return np.asarray(self.could_err(labels) & (has_class(labels, self.label) != has_class(truth, self.label)))

    def could_err(self, labels: Ints) -> Mask:
        """Return which of these labels could count against the target, whatever the truth."""
        return has_class(labels, self.label) if self.measure == "precision" else np.ones(len(labels), dtype=bool)

    def chance_of_error(self, labels: Ints, confidence: Floats, chances: Floats) -> Floats:
        """Return the model's chance that each label counts against the target. `chances` is (items, classes)."""
        if self.label < 0:
            return np.nan_to_num(1 - confidence, nan=1)
        own = chances[:, self.label]
        chance = np.where(has_class(labels, self.label), 1 - own, own) * self.could_err(labels)
        return np.where(np.isnan(confidence), 1, chance)

    def bound(self, errors: int, sizes: Sizes) -> float:
        """Return the lowest value that the measure can have with no more than this many errors."""
        if self.measure == "accuracy":
            return max(1 - errors / sizes.items, 0)
        if self.measure == "macro-F1":
            return _least_macro_f1(errors, sizes)
        size = float(sizes.classes[self.label])
        if errors >= size:
            return float(errors == 0)  # with no error and no item, the class is truly empty
        return 1 - errors / size if self.measure == "precision" else size / (size + errors)

    def most_errors(self, sizes: Sizes) -> int:
        """Return the most errors with which the level is still reached."""
        return bisect_left(range(sizes.items + 1), True, key=lambda n: self.bound(n, sizes) < self.level - 1e-12) - 1


def _least_macro_f1(errors: int, sizes: Sizes) -> float:
    """Return a lower bound on the mean F1 of the classes.

    A class with P labels loses at most 1 / P of its F1 by each false positive, and 1 / 2P by each false negative.
    """
    counts = np.sort(np.maximum(sizes.classes, 0.5))
    if sizes.is_multi_label:  # one wrong item can harm every class
        loss = np.minimum(errors / counts, 1).sum()
    else:  # it harms two, and most of all the smallest
        loss = sum(np.clip((errors - np.cumsum(room) + room) / room, 0, 1).sum() for room in (counts, 2 * counts))
    return max(1 - float(loss) / len(counts), 0)
