"""The interface of a strategy. Items, labelers and classes are all numbered from 0."""

from typing import Protocol

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.classifiers import Classifier
from crewlabel.models.predictions import Predictions
from crewlabel.models.stats.estimates import Leeway
from crewlabel.models.votes import NO_GOLD, Gold, Votes
from crewlabel.strategies.dealer import Dealer


class Fit(Protocol):
    """The result of one refit. Later refits do not change it."""

    def probabilities(self) -> Floats:
        """Return each pool item's class probabilities, shape (items, classes)."""

    @property
    def sample_size(self) -> float:
        """How many random labels of the owner's the calibration of the probabilities is worth."""

    @property
    def leeway(self) -> Leeway:
        """How far the accuracy depends on how the owner's labels were chosen, where that is not known."""

    def classifier(self) -> Classifier:
        """Return the classifier for new items."""

    def accuracy(self) -> Floats:
        """Return each labeler's estimated share of right votes, or NaN if they have none."""

    def quality(self) -> Floats:
        """Return each labeler's quality Q (Eq. 9), or NaN if they have no votes."""

    @property
    def predictions(self) -> Predictions:
        """The predictions against which the labelers are tested."""

    def candidates(self, labeler: int) -> Ints:
        """Return the rows, ascending, that this labeler could be asked about, even those they have voted on."""

    def shortlist(self, labeler: int) -> Ints:
        """Return the rows, ascending, of this labeler's candidates that the dealer would look at first."""

    def labeler_probabilities(self) -> dict[int, tuple[Ints, Floats]]:
        """Return the share, and the class probabilities on it, of each labeler who has a classifier of their own."""

    def dealer(self) -> Dealer:
        """Return a new dealer, which has handed out no item yet."""


class Strategy(Protocol):
    """A model together with its rule for who is asked about what.

    It is built as `Strategy(features, n_classes, seed, **options)`, and may keep state to refit faster.
    """

    @property
    def keeps_state(self) -> bool:
        """Whether it keeps state between refits. If not, one object can serve all questions with as many classes."""

    @property
    def cap(self) -> int:
        """The most votes that one item should get, unless the owner says otherwise."""

    def refit(self, votes: Votes, present: Mask, gold: Gold = NO_GOLD) -> Fit:
        """Learn from the votes that count. `present[i]` says whether labeler i still takes work."""
