"""Labelers whose reliability depends on the item, after Yan, Rosales, Fung and Dy (ICML 2011).

Each labeler has a function g(x), linear in the kernel's space, with the penalty λ‖g‖². A `Noise` says how g sets
the likelihood of a right and of a wrong vote. A high g means reliable, for both.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.linalg import cholesky, solve_triangular
from scipy.special import expit, log_expit

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.kernels import Space
from crewlabel.models.votes import Votes

_JITTER = 1e-6  # on a kernel matrix's diagonal, so that it has a Cholesky factor even if two items are equal
_LARGEST_G = 3.0  # g is cut off here for the Gaussian, whose likelihood has no bound


class Noise(Protocol):
    """A model of how a labeler's reliability g sets the likelihood of their vote."""

    def log_likelihoods(self, g: Floats, n_classes: int) -> tuple[Floats, Floats]:
        """Return the log likelihood of a right vote and that of a wrong vote."""

    def slope(self, g: Floats, right: Floats) -> Floats:
        """Return the derivative in g of the expected log likelihood, given each vote's chance to be `right`."""


class Bernoulli:
    """The noise model in which a vote is right with the chance σ(g), and otherwise names any other class."""

    def log_likelihoods(self, g: Floats, n_classes: int) -> tuple[Floats, Floats]:
        return log_expit(g), log_expit(-g) - np.log(n_classes - 1)

    def slope(self, g: Floats, right: Floats) -> Floats:
        return right - expit(g)


class Gaussian:
    """The noise model in which a vote is normal around the truth, with the standard deviation σ(-g).

    A wrong vote lies at distance 1.
    """

    def log_likelihoods(self, g: Floats, n_classes: int) -> tuple[Floats, Floats]:
        g = np.minimum(g, _LARGEST_G)
        return -log_expit(-g), -log_expit(-g) - 0.5 / expit(-g) ** 2

    def slope(self, g: Floats, right: Floats) -> Floats:
        bounded = np.minimum(g, _LARGEST_G)
        return np.where(g < _LARGEST_G, expit(bounded) * (1 - (1 - right) / expit(-bounded) ** 2), 0)


@dataclass(frozen=True, eq=False)
class Expertise:
    """Each labeler's reliability function, g = Σ α_j k(x_j, ·) over their own votes j."""

    space: Space
    votes: Votes
    alpha: Floats

    def on(self, labeler: int, rows: Ints) -> Floats:
        """Return this labeler's reliability g on these pool items."""
        own = self.votes.labeler == labeler
        return self.space.expand(self.votes.item[own], self.alpha[own, None], self.space.features, rows)[:, 0]


class ExpertiseFitter:
    """The M step, which fits all labelers' reliability functions at once.

    It works in coordinates u with g = Lu and ‖g‖ = ‖u‖. `votes` must be sorted by labeler.
    """

    def __init__(self, space: Space, votes: Votes, noise: Noise, ridge: float, n_classes: int) -> None:
        self._space = space
        self._votes = votes
        self._noise = noise
        self._ridge = ridge
        self._n_classes = n_classes
        self._ends = np.flatnonzero(np.diff(votes.labeler)) + 1
        groups = np.split(votes.item, self._ends)
        self._factors = [cholesky(space.gram(rows) + _JITTER * np.eye(len(rows)), lower=True) for rows in groups]
        self._factor: Any = scipy.sparse.block_diag(self._factors, format="csr")
        self._u = np.zeros(len(votes))

    def fit(self, right: Floats) -> tuple[Floats, Floats]:
        """Fit g to each vote's chance to be `right`, and return each vote's log likelihood if right and if wrong."""

        def cost(u: Floats) -> tuple[float, Floats]:
            g = self._factor @ u
            if_right, if_wrong = self._noise.log_likelihoods(g, self._n_classes)
            value = self._ridge * u @ u - right @ if_right - (1 - right) @ if_wrong
            return float(value), 2 * self._ridge * u - self._factor.T @ self._noise.slope(g, right)

        self._u = scipy.optimize.minimize(cost, self._u, jac=True, method="L-BFGS-B", options={"maxiter": 15}).x
        return self._noise.log_likelihoods(self._factor @ self._u, self._n_classes)

    def expertise(self) -> Expertise:
        """Return the reliability functions as they were last fitted."""
        parts = zip(self._factors, np.split(self._u, self._ends), strict=True)
        return Expertise(self._space, self._votes, np.concatenate([solve_triangular(f.T, u) for f, u in parts]))
