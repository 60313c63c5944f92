"""Kernel logistic regression on vote counts: one labeler's part of Eq. 3, for all classes at once.

Items without a vote have coefficient zero at the optimum, so only the n voted items appear.
Shapes: `gram` (n, n); `positive`, `negative`, coefficients α and scores f = Kα all (n, columns), or (n,).
Each column is a problem of its own; they share the matrix products.
"""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit

from crewlabel.models.arrays import Floats
from crewlabel.models.ensemble.lowrank import Gram, LowRank

_TOLERANCE = 1e-7  # on the distance to the least objective
_MOST_STEPS = 200  # only a guard: the tolerance is what ends the iteration
_DIRECT_WORK = 128**2  # columns × n² up to which factoring beats conjugate gradients


def objective(alpha: Floats, scores: Floats, positive: Floats, negative: Floats, ridge: float) -> Floats:
    """Return the objective Σ p·log(1 + e^-f) + n·log(1 + e^f) + λ αᵀKα of each column."""
    loss = (positive + negative) * np.logaddexp(0.0, scores) - positive * scores
    total: Floats = (loss + ridge * alpha * scores).sum(axis=0)
    return total


def solve(gram: Gram, positive: Floats, negative: Floats, ridge: float, start: Floats | None = None) -> Floats:
    """Minimise `objective` by damped Newton steps from `start`, and return α."""
    alpha = np.zeros(positive.shape) if start is None else start
    if not len(gram):
        return alpha
    if positive.shape[1:] == (1,):  # vectors halve the cost of the two-class case
        return solve(gram, positive[:, 0], negative[:, 0], ridge, alpha[:, 0])[:, None]
    counts = positive + negative
    scores = _product(gram, alpha)
    for _ in range(_MOST_STEPS):
        chance = expit(scores)
        expected = counts * chance
        residual = expected - positive + 2 * ridge * alpha
        gradient = _product(gram, residual)
        # The objective is 2λ-strongly convex in f, which bounds its distance to the optimum.
        if _dot(residual, gradient).max() <= 4 * ridge * _tolerance(gram):
            break
        step = _newton_step(gram, expected * (1 - chance), residual, gradient, ridge)
        change = _product(gram, step)
        # A full step that moves no score by more than 1 provably lowers a logistic loss.
        if np.abs(change).max() > 1:
            size = _step_size(alpha, scores, step, change, positive, negative, ridge)
            step, change = size * step, size * change
        alpha, scores = alpha + step, scores + change
    return alpha


def newton_system(gram: Floats, root: Floats, ridge: float) -> Floats:
    """Return the matrix 2λI + W^½ K W^½, which is positive definite even where K is singular. `root` is W^½."""
    system = gram * root
    system *= root[:, None]
    system.flat[:: len(root) + 1] += 2 * ridge
    return system


def _tolerance(gram: Gram) -> float:
    """Return the tolerance on the objective.

    For an approximate kernel it is per item, or the steps would grow in number with the votes.
    """
    return _TOLERANCE * len(gram) if isinstance(gram, LowRank) else _TOLERANCE


def _dot(a: Floats, b: Floats) -> Floats:
    product: Floats = a.dot(b) if a.ndim == 1 else np.einsum("ij,ij->j", a, b)
    return product


def _product(gram: Gram, columns: Floats) -> Floats:
    """Return K·columns. Reading K is what takes the time, and for one column half of it is enough."""
    if isinstance(gram, LowRank) or columns.ndim == 2:
        return gram @ columns
    product: Floats = blas.dsymv(1.0, gram.T, columns)
    return product


def _step_size(
    alpha: Floats,
    scores: Floats,
    step: Floats,
    change: Floats,
    positive: Floats,
    negative: Floats,
    ridge: float,
) -> Floats:
    """Return each column's step size, halved until the step lowers the objective or is small enough to be sure to."""
    before = objective(alpha, scores, positive, negative, ridge)
    reach = np.abs(change).max(axis=0)
    size: Floats = np.ones_like(before)
    while True:
        after = objective(alpha + size * step, scores + size * change, positive, negative, ridge)
        too_far = (after >= before) & (size * reach > 1)
        if not too_far.any():
            return size
        size = np.where(too_far, size / 2, size)


def _newton_step(gram: Gram, weights: Floats, residual: Floats, gradient: Floats, ridge: float) -> Floats:
    """Solve (WK + 2λI)·step = -residual, where gradient = K·residual."""
    if isinstance(gram, LowRank) or weights.size * len(gram) > _DIRECT_WORK:
        return _conjugate_gradients(gram, weights, residual, gradient, ridge)
    if weights.ndim == 2:
        columns = zip(weights.T, residual.T, gradient.T, strict=True)
        return np.column_stack([_newton_step(gram, w, r, g, ridge) for w, r, g in columns])
    root = np.sqrt(weights)
    _, solved, _ = lapack.dposv(newton_system(gram, root, ridge).T, root * gradient, lower=1, overwrite_a=1)
    step: Floats = (root * solved - residual) / (2 * ridge)
    return step


def _conjugate_gradients(gram: Gram, weights: Floats, residual: Floats, gradient: Floats, ridge: float) -> Floats:
    """Return an inexact Newton step, by conjugate gradients in the inner product of K.

    Each round takes one product with K. A kernel matrix has few large eigenvalues, so this needs far fewer rounds
    than there are items. Every round lowers the quadratic model, so stopping early still gives a descent direction.
    """
    step = np.zeros_like(residual)
    left = direction = -residual
    k_direction = -gradient
    norm = _dot(residual, gradient)
    enough = np.maximum(norm * 3e-3, 2 * ridge * _tolerance(gram))
    unconverged = norm > enough
    for _ in range(10 * len(gram)):
        curved = weights * k_direction + 2 * ridge * direction
        # A finished column divides 0 by about 1, and so stands still.
        length = unconverged * norm / (_dot(curved, k_direction) + ~unconverged)
        step += length * direction
        left = left - length * curved
        k_left = _product(gram, left)
        previous, norm = norm, _dot(left, k_left)
        unconverged = norm > enough
        if not np.count_nonzero(unconverged):
            break
        beta = unconverged * norm / (previous + ~unconverged)
        direction, k_direction = left + beta * direction, k_left + beta * k_direction
    return step
