"""A logistic regression on the features, which makes up most of the classifier for new items.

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

_SHARE = 0.7  # of the logistic regression in the blend
_VARIANCE = 20.0  # of its weights before any label, on features of mean square length 1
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
    weights, bias = _logistic(points * scale, chances[rows], np.where(is_answered[rows], 1, _UNANSWERED_WEIGHT))
    linear = _SHARE * weights * (scale / spread)[:, None]
    bias = (1 - _SHARE) * pooled.bias + _SHARE * bias - centre @ linear
    return replace(pooled, slope=(1 - _SHARE) * pooled.slope, bias=bias, linear=linear)


def _logistic(points: Floats, targets: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the weights and biases of a multinomial logistic regression on soft targets, each with its count."""
    design = np.hstack([points, np.ones((len(points), 1), np.float32)])
    totals = counts.astype(np.float32)[:, None]
    wanted = totals * targets.astype(np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(design @ flat.reshape(design.shape[1], -1).astype(np.float32), axis=1)
        value = flat @ flat / (2 * _VARIANCE) - (wanted * logs).sum(dtype=np.float64)
        return float(value), (design.T @ (totals * np.exp(logs) - wanted)).ravel() + flat / _VARIANCE

    start, options = np.zeros(design.shape[1] * targets.shape[1]), {"maxiter": _MOST_STEPS, "ftol": 1e-5}
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
    found = best.reshape(design.shape[1], -1)
    return found[:-1], found[-1]
