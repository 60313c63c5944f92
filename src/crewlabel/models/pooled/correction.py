"""Correcting a fit by the owner's labels, which count for too little in EM beside the crowd's many items.

A logistic model predicts the owner's label from what the fit says without it. It can change how sure the fit is,
the class sizes, the weight of the features and of a plain majority, and it can hand the decision to a ridge regression
on who voted for what. Four such models, each freer than the last, are averaged by their evidence, so that a few labels
change little unless they are clear.

The likelihood is that of the label given the votes and features. So it does not matter if items were chosen for being
doubtful. It would matter if they were chosen for being wrong, and such labels must be left out.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from crewlabel.models.arrays import Floats, Ints, Rows, blocks
from crewlabel.models.passes import column_means, product
from crewlabel.models.votes import Gold, Votes

_MOST_LABELS = 1500  # more add little to so few parameters, and the ridge regression's cost is their cube
_MOST_BIASED_CLASSES = 30  # with more, each class has too few labels for a bias of its own
_RIDGE = 3.0  # beside blocks of the kernel that are each scaled to a mean square of 1
_MACHINE_WEIGHT = (0.0, 1.0)  # the mean and deviation of the weight of what machines say
_SHARES_WEIGHT = 0.5  # of the votes' shares in the ridge regression's kernel, beside who voted for what
_NEGLIGIBLE = 1e-3  # a model's weight below which it is not applied to the pool


class _Model(NamedTuple):
    """The priors of one logistic model: the mean and deviation of each input's weight, and that of the class biases."""

    log_prior: float
    weights: dict[str, tuple[float, float]]
    bias_deviation: float


_MODELS = (
    _Model(0.0, {"fit": (1, 0.4)}, 0.0),
    _Model(-1.0, {"fit": (1, 0.4), "majority": (0, 0.5), "independent": (0, 0.3), "features": (0, 0.3)}, 0.5),
    _Model(-2.0, {"fit": (0.7, 0.5), "ridge": (2, 2), "independent": (0, 0.3), "features": (0, 0.3)}, 0.5),
    _Model(-2.0, {"fit": (0.2, 0.3), "ridge": (6, 3)}, 0.5),
)


@dataclass(frozen=True)
class FirstStage:
    """What a fit says of each item, in no case from the item's own gold label. Shapes are (items, classes)."""

    probabilities: Floats
    independent: Floats  # the probabilities if all mistakes are independent
    feature_logits: Floats
    votes: Votes
    reliability: Floats  # per vote
    coordinates: Rows | None  # the pool in the basis
    machines: Floats | None  # the probabilities from machines alone, as a check on the crowd


def corrected(first: FirstStage, gold: Gold) -> Floats:
    """Return the pool's probabilities as the owner's labels correct them."""
    chosen = np.argsort(gold.item)[np.unique(np.linspace(0, len(gold) - 1, _MOST_LABELS).astype(int))]
    rows, labels = gold.item[chosen], gold.label[chosen]
    n_items, n_classes = first.probabilities.shape
    shares = csr_array((first.reliability, (first.votes.item, first.votes.label)), (n_items, n_classes)).toarray()
    shares += 1 / n_classes
    shares /= shares.sum(axis=1, keepdims=True)
    ridge = _ridge_scores(first, shares, rows, labels)

    def inputs_of(part: Ints | slice) -> dict[str, Floats]:
        return {
            "fit": np.log(first.probabilities[part]),
            "majority": np.log(shares[part]),
            "independent": _soft_log(first.independent[part]) - _soft_log(first.probabilities[part]),
            "features": first.feature_logits[part],
            "ridge": ridge[part],
        } | ({} if first.machines is None else {"machines": _soft_log(first.machines[part])})

    further = {} if first.machines is None else {"machines": _MACHINE_WEIGHT}
    models = [model._replace(weights=model.weights | further) for model in _MODELS]
    inputs = inputs_of(rows)
    fits = [_fit(model, {name: inputs[name] for name in model.weights}, labels) for model in models]
    model_weights = softmax([model.log_prior + fit.log_evidence for model, fit in zip(_MODELS, fits, strict=True)])
    for part in blocks(n_items, n_classes * len(inputs) * 2):
        inputs, mean = inputs_of(part), np.zeros_like(ridge[part])
        for model_weight, fit in zip(model_weights, fits, strict=True):
            if model_weight > _NEGLIGIBLE:
                logits = sum(weight * inputs[name] for name, weight in fit.weights.items())
                mean += model_weight * softmax(logits + fit.bias, axis=1)
        ridge[part] = mean / mean.sum(axis=1, keepdims=True)  # in place, to save memory
    return ridge


def _soft_log(chances: Floats) -> Floats:
    return np.asarray(np.log(0.95 * chances + 0.05 / chances.shape[1]))


def _ridge_scores(first: FirstStage, shares: Floats, rows: Ints, labels: Ints) -> Floats:
    """Regress the owner's labels on the votes and features. The scores of their own items are leave-one-out."""
    votes, (n_items, n_classes) = first.votes, shares.shape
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

    targets = np.eye(n_classes)[labels] - first.probabilities.mean(axis=0)
    inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(rows)))
    dual = inverse @ targets
    scores = np.zeros((n_items, n_classes))
    for block, own, mean, factor in parts:
        for some in blocks(n_classes, max(block.shape) * 8) if n_classes > _MOST_BIASED_CLASSES else [slice(None)]:
            weights = factor * (own.T @ dual[:, some] - np.outer(mean, dual[:, some].sum(axis=0)))
            rounded = weights.astype(own.dtype)
            scores[:, some] += (block @ rounded if block is answers else product(block, rounded)) - mean @ weights
    scores[rows] = targets - dual / np.diag(inverse)[:, None]
    return scores


class _Fit(NamedTuple):
    weights: dict[str, float]
    bias: Floats
    log_evidence: float


def _fit(model: _Model, inputs: dict[str, Floats], labels: Ints) -> _Fit:
    """Fit one model by damped Newton steps, and find its evidence by Laplace's approximation."""
    design = np.stack(list(inputs.values()), axis=2)  # (labels, classes, parameters)
    n_labels, n_classes, n_inputs = design.shape
    mean, deviation = np.array(list(model.weights.values()), dtype=float).T
    has_bias = model.bias_deviation > 0 and n_classes <= _MOST_BIASED_CLASSES
    if has_bias:
        design = np.concatenate([design, np.tile(np.eye(n_classes), (n_labels, 1, 1))], axis=2)
        mean = np.append(mean, np.zeros(n_classes))
        deviation = np.append(deviation, np.full(n_classes, model.bias_deviation))
    rows = np.arange(n_labels)

    def loss(point: Floats) -> float:
        return float((((point - mean) / deviation) ** 2).sum() / 2 - log_softmax(design @ point, 1)[rows, labels].sum())

    point = mean
    for _ in range(30):
        chances = softmax(design @ point, axis=1)
        centred = design - np.einsum("ik,ikp->ip", chances, design)[:, None]
        weighted = (centred * np.sqrt(chances)[:, :, None]).reshape(-1, len(point))
        hessian = weighted.T @ weighted + np.diag(deviation**-2)
        gradient = (point - mean) / deviation**2 - centred[rows, labels].sum(axis=0)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-4:
            break
        before = loss(point)
        while loss(point - step) > before:
            step /= 2
        point = point - step
    log_evidence = -loss(point) - np.linalg.slogdet(hessian)[1] / 2 - np.log(deviation).sum()
    # A fit that is worse than useless on the owner's items is no reason to reverse its other labels.
    weights = dict(zip(inputs, point[:n_inputs].tolist(), strict=True))
    weights["fit"] = max(weights["fit"], 0.02)
    return _Fit(weights, point[n_inputs:] if has_bias else np.zeros(n_classes), float(log_evidence))
