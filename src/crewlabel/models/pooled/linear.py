"""A logistic regression on the features, with which the pooled model's classifier is blended for new items.

The pooled model is built to learn from few and noisy votes. With many labels, or many classes, a logistic regression
tells new items apart better. A blend of their logits is about as good as the better of the two, in either case.
"""

from dataclasses import replace

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.special import log_softmax

from crewlabel.models.arrays import Floats, Mask, Rows
from crewlabel.models.classifiers import BasisClassifier
from crewlabel.models.pooled.basis import JoinedBasis

_VARIANCE = 20.0  # of its weights before any label, on features of mean square length 1
_DISCRIMINANT = 0.05  # the weight of an analysis that is far too sure by itself, but makes sure mistakes rarer
_LEAST_WITHIN = 0.1  # of the variance, that it takes to lie within the classes
_MOST_COLUMNS = 4096  # for that analysis, whose time grows as their cube
_UNANSWERED_WEIGHT = 0.1  # of an item whose label is only the pooled model's guess
_MOST_ANSWERED, _MOST_UNANSWERED = 20_000, 4000  # items, so that the time does not grow with the pool
_MOST_STEPS = 60


def blended(
    pooled: BasisClassifier, features: Rows, chances: Floats, is_answered: Mask, shares: Floats
) -> BasisClassifier:
    """Return the pooled model's classifier blended with a logistic regression on the pool's delivered `chances`.

    `shares` has the weight that each encoder has earned.
    """
    order = np.random.default_rng(0).permutation(len(features))
    answered, others = order[is_answered[order]][:_MOST_ANSWERED], order[~is_answered[order]][:_MOST_UNANSWERED]
    rows = np.sort(np.concatenate([answered, others]))
    parts = pooled.basis.parts if isinstance(pooled.basis, JoinedBasis) else (pooled.basis,)
    centre = np.concatenate([part.scaling.centre for part in parts])
    spread = np.concatenate([part.scaling.spread for part in parts])
    points = ((features[rows] - centre) / spread).astype(np.float32)
    encoder = np.repeat(np.arange(len(parts)), [part.width for part in parts])
    squares = np.bincount(encoder, np.einsum("ij,ij->j", points, points)) / len(points)
    scale = np.sqrt(shares / np.maximum(squares, 1e-12))[encoder].astype(np.float32)
    design = np.hstack([points * scale, np.ones((len(points), 1), np.float32)])
    wanted = (np.where(is_answered[rows], 1, _UNANSWERED_WEIGHT)[:, None] * chances[rows]).astype(np.float32)
    found = _logistic(design, wanted)
    if len(centre) <= _MOST_COLUMNS:
        found += _DISCRIMINANT * _discriminant(design[:, :-1], wanted)
    weights, bias = found[:-1], found[-1]
    own = 1 / np.sqrt(chances.shape[1])  # the pooled model's share, which is the better the fewer classes there are
    linear = (1 - own) * weights * (scale / spread)[:, None]
    return replace(
        pooled, slope=own * pooled.slope, bias=own * pooled.bias + (1 - own) * bias - centre @ linear, linear=linear
    )


def _discriminant(points: Floats, wanted: Floats) -> Floats:
    """Return the weights of a linear discriminant analysis with a shrunk covariance, and in a last row its biases."""
    sizes, counts = wanted.sum(axis=0, dtype=np.float64), wanted.sum(axis=1)
    means = wanted.T @ points / (sizes[:, None] + 1e-3)
    within = ((points.T * counts) @ points - (means.T * sizes) @ means) / sizes.sum()
    within.flat[:: len(within) + 1] += max(np.trace(within), _LEAST_WITHIN) / len(within)
    weights = np.linalg.solve(within, means.T)
    return np.vstack([weights, np.log(sizes + 1) - (means.T * weights).sum(axis=0) / 2])


def _logistic(design: Floats, wanted: Floats) -> Floats:
    """Return the weights of a multinomial logistic regression. `wanted` has each row's count of each class."""
    totals = wanted.sum(axis=1, keepdims=True)

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(design @ flat.reshape(design.shape[1], -1).astype(np.float32), axis=1)
        value = flat @ flat / (2 * _VARIANCE) - (wanted * logs).sum(dtype=np.float64)
        return float(value), (design.T @ (totals * np.exp(logs) - wanted)).ravel() + flat / _VARIANCE

    start, options = np.zeros(design.shape[1] * wanted.shape[1]), {"maxiter": _MOST_STEPS, "ftol": 1e-5}
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
    return np.asarray(best).reshape(design.shape[1], -1)
