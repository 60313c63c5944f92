"""How often a label is wrong where only machines and the owner's labels speak.

Without features, a fit to the owner's doubtful items says little about the sure ones, and ranks them badly. The
machines' own confidence does rank them. So a logistic model of error keeps that ranking, and learns from the owner's
labels how steep it is, and which answers are worse than they claim.
"""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.pooled.shared_mistakes import with_labels_most_probable
from crewlabel.models.votes import Gold, Votes

_DOUBT = (0.005, 0.7)  # the range within which a machine's doubt is taken at its word
# Of the priors, around the machines' own confidence.
_SLOPE_DEVIATION, _LEVEL_DEVIATION, _CLASS_DEVIATION = 0.5, 1.0, 0.6
_MOST_ERROR = 0.9  # so that no label is taken as certainly wrong


def with_measured_error(chances: Floats, machines: MachinePrior, votes: Votes, gold: Gold) -> Floats:
    """Return the probabilities, changed in place so that labels without votes have the machines' measured error."""
    labels, n_classes = chances.argmax(axis=1), chances.shape[1]
    is_theirs = machines.covered()
    is_theirs[votes.item] = False
    error = _chance_of_error(labels, machines.opinions_of(labels), gold.where(is_theirs[gold.item]), n_classes)
    rows = np.flatnonzero(is_theirs)
    chances[rows, labels[rows]] = 0
    chances *= np.where(is_theirs, error / chances.sum(axis=1), 1)[:, None]
    chances[rows, labels[rows]] = 1 - error[rows]
    return with_labels_most_probable(chances, labels)


def _chance_of_error(labels: Ints, opinions: Sequence[Floats], gold: Gold, n_classes: int) -> Floats:
    """Return each label's chance to be wrong. `opinions` are probabilities that machines give to those labels."""
    n_items = len(labels)
    slopes = np.column_stack([logit(np.clip(1 - own, *_DOUBT)) for own in opinions])
    classes = csr_array((np.ones(n_items), (np.arange(n_items), labels)), (n_items, n_classes))
    design = hstack([csr_array(slopes), csr_array(np.ones((n_items, 1))), classes], format="csr")
    sizes = [len(opinions), 1, n_classes]
    mean = np.repeat([1 / len(opinions), 0, 0], sizes)
    precision = np.repeat([_SLOPE_DEVIATION, _LEVEL_DEVIATION, _CLASS_DEVIATION], sizes) ** -2.0
    rows, is_wrong = design[gold.item], labels[gold.item] != gold.label

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, offsets = rows @ weights, weights - mean
        value = np.logaddexp(0, logits).sum() - logits[is_wrong].sum() + precision @ offsets**2 / 2
        return float(value), rows.T @ (expit(logits) - is_wrong) + precision * offsets

    weights = scipy.optimize.minimize(loss, mean, jac=True, method="L-BFGS-B").x
    return np.asarray(np.clip(expit(design @ weights), 1e-6, _MOST_ERROR))
