"""Correcting a fit by the owner's labels, which count for too little in EM beside the crowd's many items.

A logistic model predicts the owner's label from three inputs: the fit, the features, and a ridge regression of the
fit's errors on the features and on who voted for what. Before any label, it returns the fit as it is.

The likelihood is that of the label given the votes and features. So it does not matter if items were chosen for being
doubtful. It would matter if they were chosen for being wrong, and such labels must be left out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from crewlabel.models.arrays import Floats, Ints, Rows, blocks
from crewlabel.models.passes import column_means, product
from crewlabel.models.votes import Gold, Votes

_MOST_LABELS = 1500  # more add little to so few parameters, and the ridge regression's cost is their cube
_MOST_CLASSES_AT_ONCE = 30  # in one pass over the pool, which bounds the memory
_RIDGE = 3.0  # beside blocks of the kernel that are each scaled to a mean square of 1
_SHARES_WEIGHT = 0.5  # of the votes' shares in the ridge regression's kernel, beside who voted for what
# Each input's weight: its mean and deviation before any label, and its least value. A fit that is worse than useless on
# the doubtful items is no reason to reverse its sure ones.
_PRIORS = {"fit": (1, 0.3, 0.02), "ridge": (0, 3, 0), "features": (0, 0.3, -np.inf)}


@dataclass(frozen=True)
class FirstStage:
    """What a fit says of each item, in no case from the item's own gold label. Shapes are (items, classes)."""

    probabilities: Floats
    feature_logits: Floats
    votes: Votes
    reliability: Floats  # per vote
    coordinates: Rows | None  # the pool in the basis


def corrected(first: FirstStage, gold: Gold) -> Floats:
    """Return the pool's probabilities as the owner's labels correct them."""
    chosen = np.argsort(gold.item)[np.unique(np.linspace(0, len(gold) - 1, _MOST_LABELS).astype(int))]
    rows, labels = gold.item[chosen], gold.label[chosen]
    n_items, n_classes = first.probabilities.shape
    ridge = _ridge_scores(first, rows, labels)

    def design(part: Ints | slice) -> Floats:
        return np.stack([np.log(first.probabilities[part]), ridge[part], first.feature_logits[part]], axis=2)

    weights = _weights(design(rows), labels)
    for part in blocks(n_items, n_classes * len(weights) * 3):
        ridge[part] = softmax(design(part) @ weights, axis=1)  # in place, to save memory
    return ridge


def _ridge_scores(first: FirstStage, rows: Ints, labels: Ints) -> Floats:
    """Regress the fit's errors on the votes and features. The scores of the owner's items are leave-one-out."""
    votes, (n_items, n_classes) = first.votes, first.probabilities.shape
    shares = csr_array((first.reliability, (votes.item, votes.label)), (n_items, n_classes)).toarray() + 1 / n_classes
    shares /= shares.sum(axis=1, keepdims=True)
    scale = 1 / np.sqrt(np.bincount(votes.item)[votes.item])
    cells, cell = np.unique(votes.labeler * n_classes + votes.label, return_inverse=True)
    answers = csr_array((scale, (votes.item, cell)), (n_items, len(cells)))
    groups: list[tuple[Any, float]] = [(answers, 1.0), (shares, _SHARES_WEIGHT)]
    if first.coordinates is not None:
        groups.append((first.coordinates, 1.0))

    # Each block is centred on the pool's mean and scaled to a mean square of 1, without ever being made dense.
    kernel, parts = np.zeros((len(rows), len(rows))), []
    for block, weight in groups:
        mean = np.asarray(block.mean(axis=0), dtype=np.float64) if block is answers else column_means(block)
        own = block[rows]
        products = own @ own.T
        toward_mean = own @ mean
        gram = (products.toarray() if block is answers else products) - toward_mean[:, None] - toward_mean + mean @ mean
        factor = weight / max(float(np.diag(gram).mean()), 1e-2)
        kernel += factor * gram
        parts.append((block, own, mean, factor))

    targets = np.eye(n_classes)[labels] - first.probabilities[rows]
    inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(rows)))
    dual = inverse @ targets
    scores = np.zeros((n_items, n_classes))
    for block, own, mean, factor in parts:
        for some in blocks(n_classes, max(block.shape) * 8) if n_classes > _MOST_CLASSES_AT_ONCE else [slice(None)]:
            weights = factor * (own.T @ dual[:, some] - np.outer(mean, dual[:, some].sum(axis=0)))
            rounded = weights.astype(own.dtype)
            scores[:, some] += (block @ rounded if block is answers else product(block, rounded)) - mean @ weights
    scores[rows] = targets - dual / np.diag(inverse)[:, None]
    return scores


def _weights(design: Floats, labels: Ints) -> Floats:
    """Return the inputs' most probable weights. `design` is (labels, classes, inputs)."""
    mean, deviation, least = np.array(list(_PRIORS.values())).T
    of_labels = design[np.arange(len(labels)), labels].sum(axis=0)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, offsets = design @ weights, (weights - mean) / deviation
        value = logsumexp(logits, axis=1).sum() - of_labels @ weights + offsets @ offsets / 2
        return float(value), np.tensordot(softmax(logits, axis=1), design, 2) - of_labels + offsets / deviation

    bounds = [(each, None) for each in least]
    return np.asarray(scipy.optimize.minimize(loss, mean, jac=True, method="L-BFGS-B", bounds=bounds).x)
