"""How many votes the machines have saved, by comparison with fits that lack them."""

import numpy as np

from crewlabel.models.arrays import Floats
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.strategies.pooled import PooledFit

_FEWEST_VOTES = 20
_MOST_VOTES = 2000  # machines save most at the start, and this bounds the cost of the further fits
_LEAST_GAIN = 0.05  # labels put right per vote


def votes_saved(fit: PooledFit) -> Floats | None:
    """Return, per machine, the further votes that labels as good would have taken without machines.

    That is the labels which the machines put right, divided by what a vote puts right without them. Return None while
    the votes are too few.
    """
    machines, regression = fit.machines, fit.model.regression
    count = min(len(fit.votes), _MOST_VOTES)
    if machines is None or regression is None or count < _FEWEST_VOTES:
        return None
    chances = fit.probabilities()

    def error(n_votes: int, prior: MachinePrior | None) -> float:
        is_same = n_votes == len(fit.votes) and prior is machines
        other = fit if is_same else fit.refit(fit.votes.where(np.arange(n_votes)), fit.gold, prior)
        labels = other.model.probabilities().argmax(axis=1)
        return 1 - float(chances[np.arange(len(labels)), labels].mean())

    with_machines, without, halfway = error(count, machines), error(count, None), error(count // 2, None)
    # A vote on a random item mends that item's own label at least.
    gain = max((halfway - without) * len(chances) / (count / 2), without, _LEAST_GAIN)
    total = max(without - with_machines, 0) * len(chances) / gain
    sizes = regression.mean_weights * np.abs(machines.versions).mean(axis=(1, 2))
    return np.asarray(total * np.bincount(machines.machine, sizes, len(machines.outputs)) / max(sizes.sum(), 1e-9))
