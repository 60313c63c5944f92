"""Making a machine's classes equally large, which removes the offset per class that zero-shot scores carry.

In a lopsided pool that would do harm, and without votes nothing shows for certain which case it is. But an offset hides
among the items that the machine is unsure of, so removing it costs the machine little confidence, and changes about as
many answers as it expects to have wrong. Forcing equal sizes on a lopsided pool costs more on both counts.
The bounds on both were chosen on the pools of `benchmarks/machines.py`.
"""

import numpy as np

from crewlabel.models.arrays import Floats

_FEWEST_CLASSES = 4  # with fewer, sizes say too little about offsets
_FEWEST_ITEMS_PER_CLASS = 10  # with fewer, sizes differ much by chance
_ROUNDS = 30  # of Sinkhorn's iteration; a fixed number bounds the time
_CONFIDENCE_KEPT = (0.84, 0.89)  # between these shares, the weight of equal sizes goes from none to full
_CHANGES_PER_ERROR = (1.75, 2.5)  # between these, it goes from full to none


def with_equal_class_sizes(chances: Floats) -> Floats:
    """Return the probabilities, (items, classes), with a factor per class that equalises the known classes."""
    known = np.asarray(chances.any(axis=0))
    padded = chances + 1e-6 * known
    factors = np.ones(len(known))
    for _ in range(_ROUNDS):
        factors = known / np.maximum(padded.T @ (1 / (padded @ factors)), 1e-30)
    scaled = padded * factors
    return np.asarray(scaled / scaled.sum(axis=1, keepdims=True), dtype=np.float32)


def weight_of_equal_sizes(chances: Floats, equalised: Floats) -> float:
    """Return how far, from 0 to 1, to follow the `equalised` probabilities before any vote is known."""
    n_known = int(chances.any(axis=0).sum())
    if n_known < _FEWEST_CLASSES or len(chances) < _FEWEST_ITEMS_PER_CLASS * n_known:
        return 0.0
    confidence = chances.max(axis=1).mean()
    changes = (chances.argmax(axis=1) != equalised.argmax(axis=1)).mean()
    by_confidence = np.interp(equalised.max(axis=1).mean() / confidence, _CONFIDENCE_KEPT, (0, 1))
    return float(by_confidence * np.interp(changes / max(1 - confidence, 1e-6), _CHANGES_PER_ERROR, (1, 0)))
