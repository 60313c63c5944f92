"""Items on which two sides give different labels, where votes cannot say which is right but the owner can.

The sides are a minority of the labelers and the rest, or the machines and the crowd.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.special import expit

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Choice, Gold

FEWEST_DISPUTED, LEAST_SHARE_DISPUTED = 5, 0.03  # of the items that both sides have answered, to trouble the owner
ITEMS_TO_SETTLE = 10  # few enough to ask of the owner, and enough to turn `MOST_LOG_ODDS` round
MOST_LOG_ODDS = 3.0  # that a fit can claim for one side of a dispute, since it takes all mistakes as independent
_SHIFT_DEVIATION = 2.0  # of the log odds between the sides, before the owner has labelled any of the items


@dataclass(frozen=True)
class Dispute:
    """The disputed `items`, in the order in which to ask the owner, with each side's label for them.

    `labelers` are the minority. There are none if the machines are the challengers.
    """

    labelers: Ints
    items: Ints
    challengers_labels: Ints
    crowds_labels: Ints

    def to_settle(self, gold: Gold) -> Ints:
        """Return the few items that the owner should label, which are none once they have labelled enough."""
        wanted = max(ITEMS_TO_SETTLE - len(self._decided(gold)[0]), 0)
        return self.items[~np.isin(self.items, gold.item)][:wanted]

    def settled(self, chances: Floats, gold: Gold) -> Floats:
        """Return the pool's probabilities, with the odds between the sides shifted as the owner's labels show.

        One shift serves all disputed items, so those with the clearest votes are the last to change.
        """
        places, labels = self._decided(gold)
        one, other = chances[self.items, self.challengers_labels], chances[self.items, self.crowds_labels]
        for_one = labels == self.challengers_labels[places]
        takes_side = for_one | (labels == self.crowds_labels[places])
        if not takes_side.any():
            return chances
        odds = np.clip(np.log(one / other), -MOST_LOG_ODDS, MOST_LOG_ODDS)

        def slope(shift: float) -> float:
            return float(for_one.sum() - expit(odds[places[takes_side]] + shift).sum() - shift / _SHIFT_DEVIATION**2)

        widest = takes_side.sum() * _SHIFT_DEVIATION**2
        share = expit(odds + scipy.optimize.brentq(slope, -widest, widest))
        result = chances.copy()
        result[self.items, self.challengers_labels] = share * (one + other)
        result[self.items, self.crowds_labels] = (1 - share) * (one + other)
        return result

    def _decided(self, gold: Gold) -> tuple[Ints, Ints]:
        """Return the places in `items` and the classes of the owner's labels, apart from those that they picked."""
        sample = gold.where(~gold.chosen(Choice.PICKED))
        _, here, there = np.intersect1d(self.items, sample.item, return_indices=True)
        return here, sample.label[there]
