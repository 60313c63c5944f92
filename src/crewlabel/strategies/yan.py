"""`ml-bernoulli` and `ml-gaussian`: one logistic classifier, and labelers whose reliability depends on the item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, softmax

from crewlabel.models.arrays import Floats, Ints, Mask, Rows
from crewlabel.models.ensemble.ensemble import tally_with_gold
from crewlabel.models.ensemble.expertise import Expertise, ExpertiseFitter, Noise
from crewlabel.models.ensemble.losses import LOGISTIC
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.pooled.model import never_certain
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.base import Strategy
from crewlabel.strategies.cal import EnsembleFit, blank_ensemble

_ROUNDS = 5  # of EM in each refit; few, since their cost is quadratic in the votes
_SHORTLIST = 2  # uncertain items per labeler, which go to whoever is most reliable on them


class Yan(Strategy):
    """The strategy of Yan, Rosales, Fung and Dy, which fits a classifier and the labelers' reliability by EM.

    EM starts afresh at each refit, from the proportions of each item's votes, so that no early mistake sticks.
    """

    cap = 10
    keeps_state = False

    def __init__(
        self, noise: Noise, features: Rows, n_classes: int, seed: int, *, kernel: str = "linear", ridge: float = 0.1
    ) -> None:
        self._noise, self._seed = noise, seed
        self._blank = blank_ensemble(features, n_classes, seed, kernel, ridge, LOGISTIC)

    def refit(
        self, votes: Votes, present: Mask, gold: Gold = NO_GOLD, machines: MachinePrior | None = None
    ) -> "YanFit":
        blank, n_classes = self._blank.blank, self._blank.n_classes
        rows, counts = tally_with_gold(votes, gold, n_classes)
        beliefs = counts / counts.sum(axis=1, keepdims=True)
        ensemble = self._blank.of_one(votes, len(present), gold, rows, beliefs)
        if not len(votes):
            return YanFit(ensemble, False, self._seed, True, Expertise(blank.space, votes, np.zeros(0)), present)
        ordered = votes.where(np.argsort(votes.labeler, kind="stable"))
        fitter = ExpertiseFitter(blank.space, ordered, self._noise, blank.ridge, n_classes)
        places = np.searchsorted(rows, ordered.item)
        decided = Gold(np.searchsorted(rows, gold.item), gold.label)
        for _ in range(_ROUNDS):
            if_right, if_wrong = fitter.fit(beliefs[places, ordered.label])
            # Halved with two classes, whose scores are (-f, f).
            logs = log_softmax(ensemble.pool_scores[rows] / (2 if n_classes == 2 else 1), axis=1)
            np.add.at(logs, (places, ordered.label), if_right - if_wrong)
            beliefs = decided.imposed(softmax(logs, axis=1))
            ensemble = ensemble.of_one(votes, len(present), gold, rows, beliefs)
        return YanFit(ensemble, False, self._seed, True, fitter.expertise(), present)


@dataclass(frozen=True)
class YanFit(EnsembleFit):
    """A fit of `Yan`: one kernel machine, and each labeler's reliability on each item."""

    expertise: Expertise
    present: Mask

    def probabilities(self) -> Floats:
        chances = softmax(self.ensemble.pool_scores, axis=1)
        for machine in self.ensemble.machines[:1]:
            chances[machine.rows] = machine.counts
        return self.ensemble.gold.imposed(never_certain(chances))

    def rank(self, labeler: int, rows: Ints) -> Ints:
        """Return `rows`, with those most uncertain items first on which the fewest other labelers are more reliable.

        People come when they like, so the strategy cannot choose the labeler for an item as the published method
        does.
        """
        rows = super().rank(labeler, rows)
        uncertain, rest = np.split(rows, [_SHORTLIST * max(1, int(self.present.sum()))])
        rivals = (self._reliability[:, uncertain] > self._reliability[labeler, uncertain]).sum(axis=0)
        return np.concatenate([uncertain[np.argsort(rivals, kind="stable")], rest])

    @cached_property
    def _reliability(self) -> Floats:
        """Each labeler's reliability on each item, shape (labelers, items).

        It is -inf for someone who has left or has voted on the item, so that they are nobody's rival for it.
        """
        everything = np.arange(len(self.ensemble.pool_scores))
        votes = self.ensemble.votes
        table = np.array([self.expertise.on(labeler, everything) for labeler in range(len(self.present))])
        table[~self.present] = -np.inf
        table[votes.labeler, votes.item] = -np.inf
        return table
