"""The trained classifiers that label new items. They hold only arrays, so they can be saved without pickles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.kernels import Space
from crewlabel.models.orientation import orientation_of, turned
from crewlabel.models.pooled.basis import Basis, JoinedBasis
from crewlabel.models.pooled.model import never_certain
from crewlabel.models.pooled.regression import link


@dataclass(frozen=True, eq=False)
class BasisClassifier:
    """The pooled model's classifier: softmax(slope · link(basis(x) @ weights) + x @ linear + bias)."""

    basis: Basis | JoinedBasis
    weights: Floats
    slope: float
    bias: Floats
    linear: Floats | None = None  # model files from before format 5 have none

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.basis.width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        # In double precision, so that an item's result does not depend on its place in the batch.
        logits = self.slope * link(self.basis(features, np.float64) @ self.weights) + self.bias
        if self.linear is not None:
            logits += features @ self.linear
        return never_certain(softmax(logits, axis=1))


@dataclass(frozen=True, eq=False)
class Member:
    """One labeler's kernel machine in an ensemble: their `share`, and the coefficients `alpha` on the pool's `rows`."""

    share: Ints
    rows: Ints
    alpha: Floats


@dataclass(frozen=True, eq=False)
class EnsembleClassifier:
    """The paper's classifier, which averages the scores of the labelers' kernel machines.

    With `nearest`, only the members whose share holds the nearest pool item are averaged (Eq. 5).
    """

    space: Space
    members: tuple[Member, ...]
    n_classes: int
    nearest: bool

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return len(self.space.scaling.centre)

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return never_certain(softmax(self.scores(features), axis=1))

    def scores(self, features: Floats) -> Floats:
        """Return the members' mean score for each item and class, shape (items, classes)."""
        asked = np.ones((len(self.members), len(features)), dtype=bool)
        if self.nearest and self.members:
            neighbours = self.space.nearest(features)
            asked = np.array([np.isin(neighbours, member.share) for member in self.members])
            asked |= ~asked.any(axis=0)  # shares that were fixed by hand may leave items out
        total = np.zeros((len(features), self.n_classes))
        for member, rows in zip(self.members, map(np.flatnonzero, asked), strict=True):
            total[rows] += self.space.expand(member.rows, member.alpha, features, rows)
        mean: Floats = total / np.maximum(asked.sum(axis=0), 1)[:, None]
        return mean


@dataclass(frozen=True)
class MultiLabelClassifier:
    """A set of no/yes classifiers, one per class, so a row of probabilities need not sum to 1."""

    parts: tuple["Classifier", ...]

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.parts[0].width

    def probabilities(self, features: Floats) -> Floats:
        """Return the probability that each class applies to each item, shape (items, classes)."""
        return np.column_stack([part.probabilities(features)[:, 1] for part in self.parts])


@dataclass(frozen=True, eq=False)
class NestedClassifier:
    """A choice among groups of classes, and choices within groups. `places` is as for `nested_probabilities`."""

    parts: tuple["Classifier", ...]
    places: Ints

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.parts[0].width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return nested_probabilities([part.probabilities(features) for part in self.parts], self.places)


@dataclass(frozen=True)
class OrderedClassifier:
    """A classifier whose classes lie in a row, from the lowest to the highest."""

    unordered: "Classifier"

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.unordered.width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return self.unordered.probabilities(features)


@dataclass(frozen=True)
class NamedClassifier:
    """A classifier with the name of the kind of question that it answers."""

    inner: "Classifier"
    kind: str

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.inner.width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return self.inner.probabilities(features)


@dataclass(frozen=True, eq=False)
class PairClassifier:
    """A classifier of pairs in their fitted order, whose answers are turned back by the classes' `mirror`."""

    inner: "Classifier"
    mirror: Ints

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.inner.width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return turned(self.inner.probabilities(features), orientation_of(features[:, 0]), self.mirror)


def nested_probabilities(parts: Sequence[Floats], places: Ints) -> Floats:
    """Multiply the probabilities of nested choices. `places[choice, class]` is the class's column there, or -1."""
    product = np.ones((len(parts[0]), places.shape[1]))
    for chances, own in zip(parts, places, strict=True):
        product[:, own >= 0] *= chances[:, own[own >= 0]]
    return product


Classifier = (
    BasisClassifier
    | EnsembleClassifier
    | MultiLabelClassifier
    | NamedClassifier
    | NestedClassifier
    | OrderedClassifier
    | PairClassifier
)
