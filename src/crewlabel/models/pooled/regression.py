"""Bayesian linear regression from the basis to soft labels: a Gaussian process of low rank.

One factorisation serves all classes, and gives exact leave-one-out scores, so that no item's own votes vouch
for themselves. Shapes: `rows` (voted items, columns); targets and scores (voted items, classes).
Variances are in units of a centred one-hot label's, which is 1 / classes in each direction.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.linalg import lapack

from crewlabel.models.arrays import Floats, Ints

_BLOCK_VARIANCES = np.array([0.05, 0.5, 0.15])  # expected variances of the constant, the spectrum and the clusters
_BAND_PRIOR_STRENGTH = 20.0  # observations that those expectations are worth
_NOISE_PRIOR_STRENGTH = 40.0
# Mistakes that labelers share look like signal, so the evidence alone would choose too little noise.
_LEAST_NOISE = 0.8
_SWITCHED_OFF = 1e-8
_MEAN_DEVIATION = 0.4  # of the weight of each part of a prior mean
_VOTE_VARIANCE = 0.25  # of a one-hot label along such a part


@dataclass(frozen=True)
class Prior:
    """The regression's hyperparameters: a prior variance of the weights for each band of columns, and the noise.

    Learning the variances chooses how smooth the scores are.
    """

    bands: Ints  # the band of each column
    expected: Floats  # each band's variance before any data
    variances: Floats  # each band's current variance
    noise: float = 1.0

    @classmethod
    def default(cls, blocks: Ints) -> Self:
        """Return the initial prior, with three bands per block, split at the block's 24th and 120th column."""
        place = np.arange(len(blocks)) - np.searchsorted(blocks, blocks)
        expected = np.repeat(_BLOCK_VARIANCES, 3)
        return cls(3 * blocks + np.digitize(place, [24, 120]), expected, expected)

    def without_clusters(self) -> "Prior":
        """Return this prior with next to no variance for the weights of the cluster block."""
        factors = np.repeat([1, 1, _SWITCHED_OFF], 3)
        return Prior(self.bands, self.expected * factors, self.variances * factors, self.noise)


@dataclass(frozen=True)
class Mean:
    """A prior mean of the scores: a sum of `parts`, (parts, voted items, classes), with weights that are learned."""

    parts: Floats
    expected: Floats  # each part's weight before any data


@dataclass(frozen=True)
class Regression:
    """A fitted regression: the weights' posterior, the leave-one-out scores and the updated prior."""

    weights: Floats  # (columns, classes)
    root: Floats  # the weights' posterior covariance is root @ root.T
    held_out: Floats  # each voted item's scores without its own target
    prior: Prior  # one step closer to the greatest evidence
    mean_weights: Floats  # of the prior mean's parts; empty without one


def regress(rows: Floats, beliefs: Floats, prior: Prior, mean: Mean | None = None) -> Regression:
    """Fit the regression from `rows` to `beliefs`, and update the prior by one step.

    `beliefs` are class probabilities from each item's votes alone. The flatter they are, the less they weigh.
    """
    n_classes = beliefs.shape[1]
    centred = beliefs - 1 / n_classes
    certainty = np.clip((centred**2).sum(axis=1) / (1 - 1 / n_classes), 1e-3, 1)
    # An unbiased guess at the centred one-hot label, with a variance of 1 / certainty - 1.
    targets = centred / certainty[:, None]
    precision = 1 / (prior.noise + 1 / certainty - 1)

    spread = np.sqrt(prior.variances[prior.bands], dtype=np.float32)
    scale = np.sqrt(precision)[:, None]
    design = rows * spread * scale.astype(np.float32)
    inverse = _inverse_factor(design)
    whitened = design @ inverse.T
    leverage = np.einsum("ij,ij->i", whitened, whitened)[:, None]
    mean_weights: Floats = np.zeros(0)
    offsets: Floats = np.zeros(())
    if mean is not None:
        mean_weights = _mean_weights(mean, targets, scale, whitened)
        offsets = np.tensordot(mean_weights, mean.parts, 1)
        targets = targets - offsets
    standard = inverse.T @ (whitened.T @ (targets * scale).astype(np.float32))
    weights = standard * spread[:, None]
    fitted = rows @ weights

    # MacKay's fixed point for the evidence, drawn toward what was expected.
    determined = np.bincount(prior.bands, 1 - np.einsum("ij,ij->j", inverse, inverse), len(prior.expected))
    squares = np.bincount(prior.bands, n_classes * (weights**2).sum(axis=1), len(prior.expected))
    free = min(n_classes - 1, 2)  # an item is in doubt between a few classes, however many there are
    sum_of_squares = squares * free / (n_classes - 1) + _BAND_PRIOR_STRENGTH * prior.expected
    variances = sum_of_squares / (free * determined + _BAND_PRIOR_STRENGTH)
    misfit = precision**2 @ ((targets - fitted) ** 2).sum(axis=1) * n_classes / (n_classes - 1)
    expected_misfit = precision @ (1 - leverage[:, 0])
    noise = prior.noise * (misfit + _NOISE_PRIOR_STRENGTH) / (expected_misfit + _NOISE_PRIOR_STRENGTH * prior.noise)
    learned = Prior(prior.bands, prior.expected, variances, max(float(noise), _LEAST_NOISE))
    held_out = offsets + (fitted - leverage * targets) / (1 - leverage)
    return Regression(weights, (inverse * spread).T, held_out, learned, mean_weights)


def _mean_weights(mean: Mean, targets: Floats, scale: Floats, whitened: Floats) -> Floats:
    """Return the most probable weights of the mean's parts, none negative, by generalised least squares."""
    scaled = np.concatenate([mean.parts, targets[None]], dtype=np.float32) * scale.astype(np.float32)
    whole, explained = (np.tensordot(each, each, ((1, 2), (1, 2))) for each in (scaled, whitened.T @ scaled))
    products = (whole.astype(np.float64) - explained) / _VOTE_VARIANCE
    rounding = 1e-5 * np.trace(whole) / _VOTE_VARIANCE  # two parts may be equal, and single precision blurs that
    root = np.linalg.cholesky(products[:-1, :-1] + np.eye(len(mean.parts)) * (_MEAN_DEVIATION**-2 + rounding))
    wanted = np.linalg.solve(root, products[:-1, -1] + mean.expected / _MEAN_DEVIATION**2)
    return np.asarray(scipy.optimize.nnls(root.T, wanted)[0])


def _inverse_factor(design: Floats) -> Floats:
    """Return L⁻¹, where LLᵀ = I + DᵀD and D is the design matrix."""
    system = (design.T @ design).astype(np.float64)
    system.flat[:: len(system) + 1] += 1
    factor, _ = lapack.dpotrf(system.T, lower=1, overwrite_a=1)
    inverse: Floats = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    return inverse.astype(np.float32)
