"""Classifying a few items at a time, as a route does, with the results of a large batch.

For one item, the time goes into reading a basis's arrays, and into converting them to double precision. So they are
converted once, the largest is searched in single precision, and the classifiers that share a basis share its result.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from crewlabel.models.arrays import Floats, Rows
from crewlabel.models.classifiers import Classifier
from crewlabel.models.pooled.basis import Basis

MOST_ITEMS = 32  # beyond which a batch pays for the conversions
_SPARE = 16  # anchors that are compared again beside the nearest, in case rounding has changed their order


def for_few_items(classifiers: tuple[Classifier, ...]) -> tuple[Classifier, ...]:
    """Return classifiers that give the same probabilities, and are faster for up to `MOST_ITEMS` items."""
    bases: dict[int, Basis] = {}

    def prepared(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(prepared, value))
        if isinstance(value, Basis):
            return bases.setdefault(id(value.anchors), _KeptBasis(*(getattr(value, own.name) for own in fields(value))))
        if not is_dataclass(value) or isinstance(value, type):
            return value
        return replace(value, **{own.name: prepared(getattr(value, own.name)) for own in fields(value)})

    return tuple(map(prepared, classifiers))


@dataclass(frozen=True, eq=False)
class _KeptBasis(Basis):
    def __call__(self, features: Rows, dtype: type[np.floating[Any]] = np.float64) -> Floats:
        return self._coordinates(self.scaling(features[:]).astype(np.float64).tobytes())

    @cached_property
    def _coordinates(self) -> Callable[[bytes], Floats]:
        """The map from the bytes of scaled features to the coordinates, which remembers its last result."""
        landmarks, spectrum, clusters = (
            self.landmarks.astype(np.float64),
            *(replace(own, axes=own.axes.astype(np.float64)) for own in (self.spectrum, self.clusters)),
        )
        anchors, smoothed, width = self.anchors, self.smoothed_anchors, self.kernel.width
        squares = np.einsum("ij,ij->i", self.landmarks, self.landmarks)  # rounded as the kernel rounds them
        count = min(self.neighbours, len(anchors) // 10) + 1
        most = min(count + _SPARE, len(anchors))

        @lru_cache(1)
        def coordinates(scaled: bytes) -> Floats:
            points = np.frombuffer(scaled).reshape(-1, landmarks.shape[1])
            distances = squares - 2 * (points @ landmarks.T) + (points**2).sum(axis=1, keepdims=True)
            own = spectrum(np.exp(np.maximum(distances, 0) / -(width**2)))
            near = np.argpartition(own.astype(anchors.dtype) @ anchors.T, -most, axis=1)[:, -most:]
            order = np.argsort((anchors[near] * own[:, None]).sum(axis=2), axis=1)
            around = smoothed[np.take_along_axis(near, order[:, -count:], axis=1)].sum(axis=1, dtype=np.float64)
            around /= np.maximum(np.linalg.norm(around, axis=1, keepdims=True), 1e-12)
            return np.hstack([np.ones((len(own), 1)), own, clusters(around)])

        return coordinates
