"""The interface of a strategy. Items, labelers and classes are all numbered from 0."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier
from crewlabel.models.disputes import Dispute
from crewlabel.models.machines.findings import MachineFindings
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.predictions import Predictions
from crewlabel.models.stats.estimates import NO_LEEWAY, Leeway
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.dealer import Dealer


class Fit(Protocol):
    """The result of one refit. Later refits do not change it.

    Unless a subclass says otherwise, it is not calibrated by the owner's labels, has no machines, and has one
    classifier for all labelers.
    """

    machines: MachinePrior | None = None  # those that the fit has used

    def probabilities(self) -> Floats:
        """Return each pool item's class probabilities, shape (items, classes)."""

    @property
    def sample_size(self) -> float:
        """How many random labels of the owner's the calibration of the probabilities is worth."""
        return 0.0

    @property
    def leeway(self) -> Leeway:
        """How far the accuracy depends on how the owner's labels were chosen, where that is not known."""
        return NO_LEEWAY

    @property
    def machine_dispute(self) -> Dispute | None:
        """The items on which the owner's machines and the crowd disagree in a pattern that votes do not settle."""
        return None

    def classifier(self) -> Classifier:
        """Return the classifier for new items."""

    def encoder_weights(self) -> Floats | None:
        """Return the share of the weight that each encoder of the features has earned, or None if they count alike."""
        return None

    def accuracy(self) -> Floats:
        """Return each labeler's estimated share of right votes, or NaN if they have none."""

    @property
    def predictions(self) -> Predictions:
        """The predictions against which the labelers are tested."""

    def candidates(self, labeler: int) -> Ints:
        """Return the rows, ascending, that this labeler could be asked about, even those they have voted on."""

    def shortlist(self, labeler: int) -> Ints:
        """Return the rows, ascending, of this labeler's candidates that the dealer would look at first."""
        return self.candidates(labeler)

    def labeler_probabilities(self) -> dict[int, tuple[Ints, Floats]]:
        """Return the share, and the class probabilities on it, of each labeler who has a classifier of their own."""
        return {}

    def dealer(self) -> Dealer:
        """Return a new dealer, which has handed out no item yet."""

    def most_useful(self, count: int) -> Ints:
        """Return the rows on which the owner's labels would put most labels right, or none if the least sure do."""
        return np.zeros(0, dtype=np.intp)

    def machine_findings(self, among: Mask) -> list[MachineFindings]:
        """Return how each of the fit's machines compares with people's answers, on the items that `among` marks."""
        return []


class Strategy(Protocol):
    """A model together with its rule for who is asked about what.

    It is built as `Strategy(features, n_classes, seed, **options)`, and may keep state to refit faster.
    A strategy that subclasses this takes no machines, unless it sets `uses_machines` and has its own `machine_prior`.
    """

    keeps_state: bool  # between refits. If not, one object can serve all questions with as many classes.
    cap: int  # the most votes that one item should get, unless the owner says otherwise
    uses_machines: bool = False

    def machine_prior(self, outputs: Sequence[MachineOutput]) -> MachinePrior | None:
        """Prepare machines for `refit`, which is slow enough to be kept. Return None if they say nothing."""
        return None

    def refit(self, votes: Votes, present: Mask, gold: Gold = NO_GOLD, machines: MachinePrior | None = None) -> Fit:
        """Learn from the votes that count. `present[i]` says whether labeler i still takes work."""
