"""What a fit predicts of items and votes, which is the basis for assessing labelers."""

from dataclasses import dataclass

from crewlabel.models.arrays import Floats


@dataclass(frozen=True)
class Predictions:
    """A fit's class probabilities for the pool, and its leave-one-out probabilities for each vote."""

    pool: Floats  # (items, classes): calibrated probabilities
    scores: Floats  # (items, classes): on the scale of the strategy's Q
    held_out: Floats  # (classes, votes): each fitted vote's item's probabilities, had it not been cast
    margins: Floats  # each fitted vote's term of Q
