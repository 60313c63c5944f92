"""The classifiers of `models/classifiers.py` as parts of an ONNX graph, in double precision like those."""

import math
from itertools import accumulate
from typing import assert_never

import numpy as np

from crewlabel.encoders.composing import Value
from crewlabel.models.classifiers import (
    BasisClassifier,
    Classifier,
    EnsembleClassifier,
    MultiLabelClassifier,
    NamedClassifier,
    NestedClassifier,
    OrderedClassifier,
    PairClassifier,
)
from crewlabel.models.kernels import Kernel, Rbf, Scaling
from crewlabel.models.orientation import AS_GIVEN, EQUAL, MARKS
from crewlabel.models.pooled.basis import Basis, JoinedBasis
from crewlabel.models.pooled.model import LEAST_PROBABILITY
from crewlabel.models.pooled.regression import FLOOR


class Classifiers:
    """Adds classifiers of the same `features` to their graph. What several share is computed once."""

    def __init__(self, features: Value) -> None:
        self._features, self._graph = features.cast(np.float64), features.graph
        self._bases: dict[int, Value] = {}

    def probabilities(self, own: Classifier) -> Value:
        """Return what the classifier's method of this name does."""
        match own:
            case BasisClassifier():
                return _softmax(self._pooled_logits(own))
            case EnsembleClassifier():
                return _softmax(self._ensemble_scores(own))
            case MultiLabelClassifier():
                return self._graph.concatenate([self.probabilities(part).take([1], 1) for part in own.parts], 1)
            case NestedClassifier():
                product = self._features.like(1)
                for part, places in zip(own.parts, own.places, strict=True):
                    product *= self._graph.constant(places >= 0).choose(self.probabilities(part).take(places, 1), 1)
                return product
            case OrderedClassifier():
                return self.probabilities(own.unordered)
            case NamedClassifier():
                return self.probabilities(own.inner)
            case PairClassifier():
                chances, mark = self.probabilities(own.inner), self._features.take([0], 1)
                least, other = math.sqrt(MARKS[AS_GIVEN] * MARKS[EQUAL]), chances.take(own.mirror, 1)
                return (mark > least).choose(chances, (mark < -least).choose(other, (chances + other) / 2))
        assert_never(own)

    def _pooled_logits(self, own: BasisClassifier) -> Value:
        scores: Value = self._coordinates(own.basis) @ own.weights[1:] + own.weights[0]
        logits: Value = ((scores + 1 / own.weights.shape[1]).op("Max", 0) + FLOOR).op("Log")
        logits = (logits - logits.reduce("Mean", 1, keep=True)) * own.slope + own.bias
        return logits if own.linear is None else logits + self._features.op("MatMul", own.linear)

    def _coordinates(self, basis: Basis | JoinedBasis) -> Value:
        """Return the basis's columns after the constant."""
        parts, found = basis.parts if isinstance(basis, JoinedBasis) else (basis,), []
        for part, end in zip(parts, accumulate(part.width for part in parts), strict=True):
            if (key := id(part.anchors)) not in self._bases:
                points = _scaled(self._features.cut(end - part.width, end, 1), part.scaling)
                similarities = _kernel(part.kernel, points, points.like(part.landmarks))
                own = (similarities - part.spectrum.centre) @ part.spectrum.axes
                count = self._graph.ints([min(part.neighbours, len(part.anchors) // 10) + 1])
                closeness = own @ own.like(part.anchors).op("Transpose")
                _, nearest = self._graph.node("TopK", [closeness, count], [np.float64, np.int64])
                around = self._graph.constant(part.smoothed_anchors).take(nearest).cast(np.float64).reduce("Sum", 1)
                clusters = (around.unit() - part.clusters.centre) @ part.clusters.axes
                self._bases[key] = self._graph.concatenate([own, clusters], 1)
            found.append(self._bases[key])
        return self._graph.concatenate(found, 1)

    def _ensemble_scores(self, own: EnsembleClassifier) -> Value:
        space, points = own.space, _scaled(self._features, own.space.scaling)
        pool = _scaled(points.like(np.asarray(space.features)), space.scaling)
        shares = np.ones((len(space.features), len(own.members)), dtype=bool)
        if own.nearest:
            for number, member in enumerate(own.members):
                shares[:, number] = np.isin(np.arange(len(shares)), member.share)
            shares |= ~shares.any(axis=1, keepdims=True)
        nearest = _squared_distances(points, pool).op("ArgMin", dtype=np.int64, axis=1, keepdims=0)
        asked, similarities = (
            self._graph.constant(shares).take(nearest).cast(np.float64),
            _kernel(space.kernel, points, pool),
        )
        total = points.take([0], 1) * np.zeros(own.n_classes)
        for number, member in enumerate(own.members):
            if len(member.rows):
                total += similarities.take(member.rows, 1) @ member.alpha * asked.take([number], 1)
        return total / asked.reduce("Sum", 1, keep=True) if own.members else total


def _softmax(logits: Value) -> Value:
    padded = logits.op("Softmax", axis=1) + LEAST_PROBABILITY
    return padded / padded.reduce("Sum", 1, keep=True)


def _scaled(features: Value, scaling: Scaling) -> Value:
    return (features - scaling.centre) / scaling.spread


def _squared_distances(a: Value, b: Value) -> Value:
    return (a @ b.op("Transpose") * -2 + (a * a).reduce("Sum", 1, keep=True) + (b * b).reduce("Sum", 1)).op("Max", 0)


def _kernel(kernel: Kernel, a: Value, b: Value) -> Value:
    if isinstance(kernel, Rbf):
        return (_squared_distances(a, b) * (-1 / kernel.width**2)).op("Exp")
    return a @ b.op("Transpose") * (2 / kernel.width**2) + 1
