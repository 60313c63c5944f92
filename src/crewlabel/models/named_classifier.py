"""How a classifier, and so a model file, tells which kind of question it answers."""

from dataclasses import dataclass

from crewlabel.models.arrays import Floats
from crewlabel.models.classifiers import Classifier


@dataclass(frozen=True)
class NamedClassifier:
    """A classifier with the name of the kind of question that it answers."""

    inner: Classifier
    kind: str

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return self.inner.width

    def probabilities(self, features: Floats) -> Floats:
        """Return each item's class probabilities, shape (items, classes)."""
        return self.inner.probabilities(features)
