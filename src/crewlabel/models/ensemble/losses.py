"""The losses that a kernel machine can have: each solves Σ p·loss(f) + n·loss(-f) + λ αᵀKα for every column."""

from typing import Protocol

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from crewlabel.models.arrays import Floats
from crewlabel.models.ensemble import solver
from crewlabel.models.ensemble.lowrank import Gram, LowRank

_ON_MARGIN = 0.01  # a score this close to ±1 counts as on the margin, since the solver is not exact


class Loss(Protocol):
    """A loss function, with its solver and its leave-one-out approximation."""

    def solve(self, gram: Gram, positive: Floats, negative: Floats, ridge: float, start: Floats) -> Floats:
        """Return the coefficients α that minimise the objective for these counts of positive and negative votes."""

    def leverage(self, gram: Gram, scores: Floats, totals: Floats, ridge: float) -> Floats:
        """Return how far each item's score would fall back without its votes, per unit of its `pull`."""

    def pull(self, scores: Floats, counts: Floats, alpha: Floats, ridge: float) -> Floats:
        """Return the α that each item's own votes account for.

        Where K is singular, many other values of α give the same scores.
        """


class Logistic:
    """The logistic loss, log(1 + e^-f), which the paper uses."""

    def solve(self, gram: Gram, positive: Floats, negative: Floats, ridge: float, start: Floats) -> Floats:
        return solver.solve(gram, positive, negative, ridge, start)

    def leverage(self, gram: Gram, scores: Floats, totals: Floats, ridge: float) -> Floats:
        """Return the leverage from one Newton step, with one factorisation for all classes."""
        chance = expit(scores)
        return _leverage(gram, np.maximum(totals * (chance * (1 - chance)).mean(axis=1), 1e-9), ridge)[:, None]

    def pull(self, scores: Floats, counts: Floats, alpha: Floats, ridge: float) -> Floats:
        pull: Floats = (counts - counts.sum(axis=1, keepdims=True) * expit(scores)) / (2 * ridge)
        return pull


class Hinge:
    """The hinge loss, max(0, 1 - f), of a support vector machine."""

    def solve(self, gram: Gram, positive: Floats, negative: Floats, ridge: float, start: Floats) -> Floats:
        if not len(gram):
            return start
        whole = np.asarray(gram)
        return np.column_stack([_svm(whole, p, n, ridge) for p, n in zip(positive.T, negative.T, strict=True)])

    def leverage(self, gram: Gram, scores: Floats, totals: Floats, ridge: float) -> Floats:
        """Return the leverage if items on the margin keep their scores and the others are free to move."""
        curvatures = np.where(np.abs(np.abs(scores) - 1) < _ON_MARGIN, 1e3, 1e-6)
        return np.column_stack([_leverage(gram, column, ridge) for column in curvatures.T])

    def pull(self, scores: Floats, counts: Floats, alpha: Floats, ridge: float) -> Floats:
        return alpha


def _leverage(gram: Gram, curvature: Floats, ridge: float) -> Floats:
    """Return each item's leave-one-out leverage, given the loss's curvature at its score."""
    if isinstance(gram, LowRank):
        diagonal = gram.inverse_diagonal(curvature, 2 * ridge)
    else:
        factor, _ = lapack.dpotrf(solver.newton_system(gram, np.sqrt(curvature), ridge).T, lower=1, overwrite_a=1)
        inverse, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)
        diagonal = np.einsum("ij,ij->j", inverse, inverse)
    leverage: Floats = (1 / diagonal - 2 * ridge) / curvature
    return leverage


def _svm(gram: Floats, positive: Floats, negative: Floats, ridge: float) -> Floats:
    """Return the coefficients of a support vector machine without a bias term.

    libsvm insists on a bias and on two classes. Giving it each point and its mirror image cancels both needs.
    """
    from sklearn.svm import SVC  # slow to import, and only these baselines need it

    rows = np.concatenate([np.flatnonzero(positive), np.flatnonzero(negative)])
    weights = np.concatenate([positive[positive > 0], negative[negative > 0]])
    signs = np.repeat([1.0, -1.0], [np.count_nonzero(positive), np.count_nonzero(negative)])
    signed = gram[np.ix_(rows, rows)] * np.outer(signs, signs)
    svm = SVC(C=1 / (4 * ridge), kernel="precomputed", tol=1e-4)
    svm.fit(np.block([[signed, -signed], [-signed, signed]]), np.repeat([1, -1], len(rows)), np.tile(weights, 2))
    used = svm.support_ % len(rows)
    return np.bincount(rows[used], np.abs(svm.dual_coef_[0]) * signs[used], len(gram)).astype(np.float64)


LOGISTIC, HINGE = Logistic(), Hinge()
