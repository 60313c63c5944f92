"""A kernel matrix in memory and time linear in the items, for pools that are too large for the exact one.

    K ≈ ΦΦᵀ + D

Φ holds the leading eigenfunctions through inducing points (Nyström). The diagonal D makes each k(x, x) exact, so
that an item's own votes weigh on it as much as they would otherwise.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from crewlabel.models.arrays import Floats, Ints, blocks
from crewlabel.models.kernels import Space


@dataclass(frozen=True, eq=False)
class LowRank:
    """A kernel matrix that is stored as factor @ factor.T + diag(rest)."""

    factor: Floats
    rest: Floats

    def __len__(self) -> int:
        return len(self.rest)

    def __matmul__(self, columns: Floats) -> Floats:
        product: Floats = (columns.T @ self.factor @ self.factor.T + self.rest * columns.T).T  # faster when transposed
        return product

    def __array__(self, *_: Any, **__: Any) -> Floats:
        return self.factor @ self.factor.T + np.diag(self.rest)

    def inverse_diagonal(self, weights: Floats, shift: float) -> Floats:
        """Return the diagonal of (shift·I + W^½ K W^½)⁻¹, by Woodbury's identity."""
        own = shift + weights * self.rest
        scaled = self.factor * np.sqrt(weights / own)[:, None]
        root = cholesky(np.eye(scaled.shape[1]) + scaled.T @ scaled, lower=True)
        whitened = solve_triangular(root, scaled.T, lower=True, overwrite_b=True)
        diagonal: Floats = (1 - np.einsum("ij,ij->j", whitened, whitened)) / own
        return diagonal


Gram = Floats | LowRank


@dataclass(frozen=True, eq=False)
class Sketch:
    """The Nyström approximation of a pool's kernel matrix.

    `coordinates` are the pool's Φ = k(x, landmarks) @ axes, and `rest` is the diagonal D.
    """

    landmarks: Ints
    axes: Floats
    coordinates: Floats
    rest: Floats

    @classmethod
    def of(cls, space: Space, rank: int, rng: np.random.Generator) -> Self:
        """Return an approximation of at most this rank, from randomly drawn landmarks."""
        n_items, width = space.features.shape
        landmarks = np.sort(rng.permutation(n_items)[: 4 * rank])
        points = space.points(landmarks)
        values, vectors = np.linalg.eigh(space.kernel(points, points))
        keep = np.flatnonzero(values > 1e-6 * values[-1])[-rank:]
        axes = (vectors[:, keep] / np.sqrt(values[keep])).astype(np.float32)
        points = points.astype(np.float32)
        coordinates, rest = np.empty((n_items, len(keep)), dtype=np.float32), np.empty(n_items)
        for block in blocks(n_items, width):
            some = space.points(block).astype(np.float32)
            coordinates[block] = space.kernel(some, points) @ axes
            rest[block] = np.maximum(space.kernel.diagonal(some) - (coordinates[block] ** 2).sum(axis=1), 0)
        return cls(landmarks, axes, coordinates, rest)

    def gram(self, rows: Ints) -> LowRank:
        """Return the approximate kernel matrix of these pool items."""
        return LowRank(self.coordinates[rows].astype(np.float64), self.rest[rows])

    def expansion(self, support: Ints, alpha: Floats) -> Floats:
        """Return the coefficients on the landmarks that stand for `alpha` on `support`."""
        return self.axes @ self._weights(support, alpha)

    def expand(self, support: Ints, alpha: Floats, rows: Ints) -> Floats:
        """Return K[rows, support] @ alpha. `support` must ascend."""
        weights = self._weights(support, alpha).astype(np.float32)
        scores = np.zeros((len(rows), alpha.shape[1]))
        for block in blocks(len(rows) if len(support) else 0, len(weights)):
            scores[block] = self.coordinates[rows[block]] @ weights
        own = np.isin(rows, support)
        scores[own] += self.rest[rows[own], None] * alpha[np.searchsorted(support, rows[own])]
        return scores

    def _weights(self, support: Ints, alpha: Floats) -> Floats:
        weights = np.zeros((self.axes.shape[1], alpha.shape[1]))
        for block in blocks(len(support), len(weights)):
            weights += self.coordinates[support[block]].T @ alpha[block]
        return weights
