"""Kernels, and the scaling of features that lets one set of defaults serve any data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from crewlabel.errors import InputError
from crewlabel.models.arrays import Floats, Ints, Rows, blocks

KERNELS = ("rbf", "linear")
_SAMPLE = 1000  # rows that are enough to estimate a median distance
_MOST_CACHED = 3000  # items up to which the whole kernel matrix is kept


@dataclass(frozen=True)
class Scaling:
    """The feature scaling (x - centre) / spread."""

    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, features: Rows) -> Self:
        """Return the scaling that standardises each column. Embeddings of unit length are only centred."""
        parts = blocks(*features.shape)
        centre = sum((features[part].sum(axis=0, dtype=np.float64) for part in parts), np.zeros(1)) / len(features)
        if all(np.allclose(np.linalg.norm(features[part].astype(np.float64), axis=1), 1, atol=0.01) for part in parts):
            return cls(centre, np.ones_like(centre))
        squares = sum((((features[part] - centre) ** 2).sum(axis=0) for part in parts), np.zeros(1))
        spread = np.sqrt(squares / len(features))
        constant = spread <= 1e-12 * np.abs(centre)
        return cls(centre, np.where(constant, 1.0, spread))

    def __call__(self, features: Floats) -> Floats:
        scaled = features - self.centre
        scaled /= self.spread
        return scaled

    def single(self, features: Rows, rows: Ints) -> Floats:
        """Return these rows of `features`, scaled, in single precision."""
        scaled = np.empty((len(rows), features.shape[1]), dtype=np.float32)
        for block in blocks(*scaled.shape):
            scaled[block] = self(features[rows[block]])
        return scaled


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the squared distances ‖a_i - b_j‖², shape (len(a), len(b))."""
    distances = a @ b.T
    distances *= -2
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return np.maximum(distances, 0, out=distances)


@dataclass(frozen=True)
class Rbf:
    """The radial basis function kernel, k(a, b) = exp(-‖a - b‖² / width²)."""

    width: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        values = squared_distances(a, b)
        values *= -1 / self.width**2
        return np.exp(values, out=values)

    def diagonal(self, a: Floats) -> Floats:
        """Return k(x, x) for each row x of `a`."""
        return np.ones(len(a))


@dataclass(frozen=True)
class Linear:
    """The linear kernel, k(a, b) = 1 + 2·a·b / width².

    The 1 stands in for the bias term that the paper's classifiers lack.
    """

    width: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        return 1 + (a @ b.T) * (2 / self.width**2)

    def diagonal(self, a: Floats) -> Floats:
        """Return k(x, x) for each row x of `a`."""
        values: Floats = 1 + (a**2).sum(axis=1) * (2 / self.width**2)
        return values


Kernel = Rbf | Linear


def median_distance(points: Floats) -> float:
    """Return the median distance between points that differ, or 1 if none do."""
    distances = squared_distances(points, points)[np.triu_indices(len(points), 1)]
    apart = distances[distances > 1e-12]
    return float(np.sqrt(np.median(apart))) if len(apart) else 1.0


@dataclass(frozen=True, eq=False)
class Space:
    """The pool's features, together with the scaling and the kernel by which they are compared."""

    features: Rows
    scaling: Scaling
    kernel: Kernel

    @classmethod
    def with_median_width(cls, features: Rows, kernel: str, rng: np.random.Generator) -> Self:
        """Return a space whose kernel is as wide as the median distance between the scaled features."""
        if kernel not in KERNELS:
            raise InputError(f"There is no kernel {kernel!r}. Choose one of: {', '.join(KERNELS)}.")
        scaling = Scaling.fit(features)
        rows = np.sort(rng.choice(len(features), min(len(features), _SAMPLE), replace=False))
        width = median_distance(scaling(features[rows]))
        return cls(features, scaling, Rbf(width) if kernel == "rbf" else Linear(width))

    def points(self, rows: Ints | slice) -> Floats:
        """Return the scaled features of these pool items."""
        return self.scaling(self.features[rows])

    def gram(self, rows: Ints) -> Floats:
        """Return the kernel matrix of these pool items."""
        if self._cached_gram is not None:
            return np.asarray(self._cached_gram[np.ix_(rows, rows)])
        points = self.points(rows)
        return self.kernel(points, points)

    def expand(self, support: Ints, alpha: Floats, features: Rows, rows: Ints) -> Floats:
        """Return f(x) = Σ_j α_j k(x_j, x) for these rows of `features`, where j runs over `support` (Eq. 2)."""
        if features is self.features and self._cached_gram is not None:
            return np.asarray(self._cached_gram[np.ix_(rows, support)] @ alpha)
        points, scores = self.points(support), np.zeros((len(rows), alpha.shape[1]))
        for block in blocks(len(rows) if len(support) else 0, features.shape[1]):
            scores[block] = self.kernel(self.scaling(features[rows[block]]), points) @ alpha
        return scores

    def nearest(self, features: Floats) -> Ints:
        """Return the row of the closest pool item for each row of `features`."""
        found = np.zeros(len(features), dtype=np.intp)
        for new in blocks(*features.shape):
            points = self.scaling(features[new])
            least = np.full(len(points), np.inf)
            for known in blocks(*self.features.shape):
                distances = squared_distances(points, self.points(known))
                closer = np.flatnonzero(distances.min(axis=1) < least)
                least[closer] = distances[closer].min(axis=1)
                found[new.start + closer] = known.start + distances[closer].argmin(axis=1)
        return found

    @cached_property
    def _cached_gram(self) -> Floats | None:
        """The kernel matrix of the whole pool, or None if the pool is too large to keep it."""
        if len(self.features) > _MOST_CACHED:
            return None
        points = self.points(slice(None))
        return self.kernel(points, points)
