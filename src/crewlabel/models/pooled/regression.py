"""Bayesian linear regression from the basis to soft labels: a Gaussian process of low rank.

One factorisation serves all classes, and gives exact leave-one-out scores, so that no item's own votes vouch
for themselves. Shapes: `rows` (voted items, columns); targets and scores (voted items, classes).
Variances are in units of a centred one-hot label's, which is 1 / classes in each direction.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.linalg import lapack

from crewlabel.models.arrays import Floats, Ints, blocks

_CONSTANT_VARIANCE = 0.05  # expected of the constant
_ENCODER_VARIANCES = np.repeat([0.5, 0.3], 3)  # the same for the bands of the spectrum and of the clusters
_SHARE_PRIOR_STRENGTH = 2.0  # observations that say that all encoders are equally good
_BAND_PRIOR_STRENGTH = 20.0  # observations that those expectations are worth
_NOISE_PRIOR_STRENGTH = 40.0  # the same for the noise
# Mistakes that labelers share look like signal, so the evidence alone would choose too little noise.
_LEAST_NOISE = 0.8
FLOOR = 0.1  # scores this close to a probability of zero are noise
_SWITCHED_OFF = 1e-8  # the factor on the variances of bands that are dropped
_STRIP = 112  # columns of a triangular matrix that are multiplied at once
_BLOCK = 1024  # rows at a time, so that no copy of all is made
_MEAN_DEVIATION = 0.4  # of the weight of each part of a prior mean
_VOTE_VARIANCE = 0.25  # of a one-hot label along such a part


@dataclass(frozen=True)
class Prior:
    """The regression's hyperparameters: a prior variance of the weights for each band of columns, and the noise.

    Learning the variances chooses how smooth the scores are, and how much each encoder counts.
    """

    bands: Ints  # the band of each column
    variances: Floats  # of each band: three for the constant, then six for each encoder
    shares: Floats  # of each encoder in the expected variances, which sum to 1
    noise: float = 1.0
    kept: Floats | float = 1.0  # a factor on each band's expected variance

    @classmethod
    def default(cls, blocks: Ints) -> Self:
        """Return the initial prior, with three bands per block, divided at the block's 24th and 120th column."""
        place = np.arange(len(blocks)) - np.searchsorted(blocks, blocks)
        n_encoders = max(1, (blocks.max() + 1) // 2)
        shares = np.full(n_encoders, 1 / n_encoders)
        return cls(3 * blocks + np.digitize(place, [24, 120]), _expected(shares), shares)

    def without_clusters(self) -> Self:
        """Return the prior with each encoder's clusters dropped for good."""
        block = np.arange(len(self.variances)) // 3
        kept = np.where((block > 0) & (block % 2 == 0), _SWITCHED_OFF, 1.0)
        return replace(self, variances=self.variances * kept, kept=kept)

    def by_band(self, values: Floats) -> Floats:
        """Return the sum of the columns' values in each band."""
        return np.asarray(np.bincount(self.bands, values, len(self.variances)), dtype=np.float64)

    def learned(self, squares: Floats, determined: Floats, noise: float) -> "Prior":
        """Return the prior after one step of MacKay's fixed point for the evidence, drawn toward what was expected.

        For each band, `squares` sums its weights' squares, and `determined` counts those that the data determine.
        """
        n_encoders = len(self.shares)
        own_squares, own_count = (each[3:].reshape(n_encoders, -1) for each in (squares, determined))
        shares = (own_squares / _ENCODER_VARIANCES).sum(axis=1) + _SHARE_PRIOR_STRENGTH / n_encoders
        shares /= own_count.sum(axis=1) + _SHARE_PRIOR_STRENGTH
        shares /= shares.sum()
        expected = _expected(shares) * self.kept
        variances = (squares + _BAND_PRIOR_STRENGTH * expected) / (determined + _BAND_PRIOR_STRENGTH)
        return replace(self, variances=variances, shares=shares, noise=noise)


def _expected(shares: Floats) -> Floats:
    """Return the variance of each band that is expected if the encoders have these shares."""
    return np.concatenate([np.full(3, _CONSTANT_VARIANCE), np.outer(shares, _ENCODER_VARIANCES).ravel()])


@dataclass(frozen=True)
class Mean:
    """A prior mean of the scores: a sum of `parts`, (parts, voted items, classes), with weights that are learned."""

    parts: Floats
    expected: Floats  # each part's weight before any data


@dataclass(frozen=True)
class Regression:
    """A fitted regression: the weights' posterior, the leave-one-out scores and the updated prior."""

    weights: Floats  # (columns, classes)
    root: Floats  # upper triangular; the weights' posterior covariance is root @ root.T
    held_out: Floats  # each voted item's scores without its own target
    prior: Prior  # one step closer to the greatest evidence
    mean_weights: Floats  # of the prior mean's parts; empty without one


def regress(rows: Floats, beliefs: Floats, prior: Prior, mean: Mean | None = None) -> Regression:
    """Fit the regression from `rows` to `beliefs`, and update the prior by one step.

    `beliefs` are class probabilities from each item's votes alone. The flatter they are, the less they weigh.
    """
    n_classes = beliefs.shape[1]
    targets, precision = _targets(beliefs, prior.noise)
    spread = np.sqrt(prior.variances[prior.bands], dtype=np.float32)
    scale = np.sqrt(precision)[:, None]
    inverse = _inverse_factor(_gram(rows, scale) * spread * spread[:, None])
    root = (inverse * spread).T
    leverage = precision * _squared_lengths(rows, root)

    def explained(scaled: Floats) -> Floats:
        return root.T @ (rows.T @ (scaled * scale).astype(np.float32))

    mean_weights: Floats = np.zeros(0)
    offsets: Floats = np.zeros(())
    if mean is not None:
        mean_weights = _mean_weights(mean, targets, scale, explained)
        offsets = np.tensordot(mean_weights, mean.parts, 1)
        targets = targets - offsets
    weights = root @ explained(targets * scale)
    fitted, own = rows @ weights, leverage[:, None]
    residuals, held_out = targets - fitted, offsets + (fitted - own * targets) / (1 - own)

    free = min(n_classes - 1, 2)  # an item is in doubt between a few classes, however many there are
    determined = free * prior.by_band(1 - np.einsum("ij,ij->j", inverse, inverse))
    squares = free * n_classes / (n_classes - 1) * prior.by_band((weights**2).sum(axis=1))
    misfit = precision**2 @ (residuals**2).sum(axis=1) * n_classes / (n_classes - 1)
    expected_misfit = precision @ (1 - leverage)
    noise = prior.noise * (misfit + _NOISE_PRIOR_STRENGTH) / (expected_misfit + _NOISE_PRIOR_STRENGTH * prior.noise)
    learned = prior.learned(squares, determined, max(float(noise), _LEAST_NOISE))
    return Regression(weights, root, held_out, learned, mean_weights)


def extend(regression: Regression, rows: Floats, beliefs: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Return how the weights change if further rows are observed, and those rows' leave-one-out scores.

    `scores` are theirs under the present weights. The prior and the earlier rows' targets stay as they are.
    """
    targets, precision = _targets(beliefs, regression.prior.noise)
    scale = np.sqrt(precision, dtype=np.float32)[:, None]
    design = rows @ regression.root * scale
    inverse = _inverse_factor(design.T @ design)
    whitened = design @ inverse.T
    leverage = np.einsum("ij,ij->i", whitened, whitened)[:, None]
    change = regression.root @ (inverse.T @ (whitened.T @ ((targets - scores) * scale).astype(np.float32)))
    return change, (scores + rows @ change - leverage * targets) / (1 - leverage)


def times_root(rows: Floats, root: Floats) -> Floats:
    """Return `rows @ root`, without most of the work on the zeros below its diagonal."""
    product = np.empty((len(rows), len(root)), dtype=np.float32)
    for start in range(0, len(root), _STRIP):
        end = start + _STRIP
        np.matmul(rows[:, :end], root[:end, start:end], out=product[:, start:end])
    return product


def _gram(rows: Floats, scale: Floats) -> Floats:
    """Return DᵀD, where D is `rows * scale`."""
    gram, single = np.zeros((rows.shape[1],) * 2), scale.astype(np.float32)
    for part in blocks(len(rows), rows.shape[1], _BLOCK):
        design = rows[part] * single[part]
        gram += design.T @ design
    return gram


def _squared_lengths(rows: Floats, root: Floats) -> Floats:
    """Return the squared length of each row of `rows @ root`."""
    lengths = np.empty(len(rows), dtype=np.float32)
    for part in blocks(len(rows), rows.shape[1], _BLOCK):
        whitened = times_root(rows[part], root)
        lengths[part] = np.einsum("ij,ij->i", whitened, whitened)
    return lengths


def link(scores: Floats, offsets: Floats | None = None, rows: Ints | slice = slice(None)) -> Floats:
    """Return centred logits for regression scores, which are noisy probabilities minus 1 / classes.

    The scores are those of these `rows` of the pool, whose `offsets` are added.
    """
    logits = np.log(np.maximum(scores + 1 / scores.shape[1], 0) + FLOOR)
    if offsets is not None:
        logits += offsets[rows]
    centred: Floats = logits - logits.mean(axis=1, keepdims=True)
    return centred


def _targets(beliefs: Floats, noise: float) -> tuple[Floats, Floats]:
    """Return an unbiased guess at each centred one-hot label, and its precision."""
    n_classes = beliefs.shape[1]
    centred = beliefs - 1 / n_classes
    certainty = np.clip((centred**2).sum(axis=1) / (1 - 1 / n_classes), 1e-3, 1)
    return centred / certainty[:, None], 1 / (noise + 1 / certainty - 1)


def _mean_weights(mean: Mean, targets: Floats, scale: Floats, explained_of: Callable[[Floats], Floats]) -> Floats:
    """Return the most probable weights of the mean's parts, none negative, by generalised least squares."""
    scaled = np.concatenate([mean.parts, targets[None]], dtype=np.float32) * scale.astype(np.float32)
    whole, explained = (np.tensordot(each, each, ((1, 2), (1, 2))) for each in (scaled, explained_of(scaled)))
    products = (whole.astype(np.float64) - explained) / _VOTE_VARIANCE
    rounding = 1e-5 * np.trace(whole) / _VOTE_VARIANCE  # two parts may be equal, and single precision blurs that
    root = np.linalg.cholesky(products[:-1, :-1] + np.eye(len(mean.parts)) * (_MEAN_DEVIATION**-2 + rounding))
    wanted = np.linalg.solve(root, products[:-1, -1] + mean.expected / _MEAN_DEVIATION**2)
    return np.asarray(scipy.optimize.nnls(root.T, wanted)[0])


def _inverse_factor(gram: Floats) -> Floats:
    """Return L⁻¹, where LLᵀ = I + DᵀD and `gram` is DᵀD for the design matrix D."""
    system = gram.astype(np.float64)
    system.flat[:: len(system) + 1] += 1
    factor, _ = lapack.dpotrf(system.T, lower=1, overwrite_a=1)
    inverse: Floats = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    return inverse.astype(np.float32)
