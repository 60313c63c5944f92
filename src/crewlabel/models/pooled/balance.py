"""A correction of the class sizes for the crowd's bias toward some classes.

A crowd that favours one of two similar classes makes it look larger, and neither its votes nor a classifier
trained on them can show that. But a crowd that errs a share e of the time can distort a class's log size by
only about e. So sizes are shrunk toward equal by the James-Stein rule with that much noise: small differences
go, large ones stay, and with three classes or fewer nothing changes.
"""

import numpy as np

from crewlabel.models.arrays import Floats

_PULL = 15.0  # times the error: the change of a class's log odds per unit of log size still to correct
_ROUNDS = 20


def balancing_factors(chances: Floats, error: float) -> Floats:
    """Return the factor for each class's probability that moves the mean of `chances` toward the shrunk sizes.

    `error` is the share of the votes that are wrong.
    """
    n_classes = chances.shape[1]
    factors = np.ones(n_classes)
    if n_classes <= 3:
        return factors
    sizes = np.log(chances.mean(axis=0))
    sizes -= sizes.mean()
    kept = max(0.0, 1 - (n_classes - 3) * error**2 / max(sizes @ sizes, 1e-12))
    wanted = np.exp(kept * sizes) / np.exp(kept * sizes).sum()
    softness = _PULL * error / (1 + _PULL * error)
    for _ in range(_ROUNDS):  # Sinkhorn's iteration, softened so that items which are clear stay as they are
        factors = (wanted * len(chances) / (chances.T @ (1 / (chances @ factors)))) ** softness
    factors /= np.exp(np.log(factors).mean())
    return factors
