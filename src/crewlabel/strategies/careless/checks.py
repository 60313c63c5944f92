"""Check items, whose class is as good as known. They are mixed in since uncertain items say little of a labeler."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.models.careless.crowd_checks import CLEARED
from crewlabel.strategies.careless.assessment import Assessment

_GRACE = 3  # first items without a check: many who come stay no longer
_NEWCOMER_ITEMS = 48  # the most for which someone is checked as a newcomer, until they show that they look at the items
_NEWCOMER_RATE = 0.3  # checks use the budget, so they are frequent only while little is known of a labeler
_SUSPECT_RATE = 0.6  # for a newcomer whose statistic is above 0, so that the test decides soon
_LATER_RATE = 0.06  # some go on, to notice somebody who gets worse
_WINDOW, _MOST_IN_WINDOW = 25, 3  # later, at most 12% of any 25 items in a row are checks
_SURE, _FAIRLY_SURE = 0.95, 0.7  # the confidence that a check item should have, and the least that it must
_CHOICE = 5  # items per class at least, so that labelers get different ones
_SUPPLY = 10_000  # items to choose from, over all classes
_LEAST_SUPPLY = 50  # items to choose from per class, however many classes there are


class Checks:
    """The rule for when a labeler gets a check item, and which.

    Chance decides when one comes and its class, so neither rhythm nor answer gives it away.
    """

    def __init__(self, assessment: Assessment, seed: int) -> None:
        self._assessment, self._seed = assessment, seed
        pool = assessment.predictions.pool
        self._label, self._confidence = pool.argmax(axis=1), pool.max(axis=1)
        self._gold = np.zeros(len(pool), dtype=bool)
        self._gold[assessment.record.gold.item] = True

    def with_assessment(self, assessment: Assessment) -> Self:
        """Return checks with these same items, for the labelers as a later assessment finds them."""
        later = copy(self)
        later._assessment = assessment
        return later

    @cached_property
    def supply(self) -> Ints:
        """The rows to choose check items from, so that a large pool is not searched for each check."""
        tie_breaks = np.random.default_rng([self._seed, 4]).random(len(self._label))
        rows = np.argsort(np.minimum(self._confidence, _SURE) + self._gold + 1e-6 * tie_breaks)[::-1]
        rows = rows[np.argsort(self._label[rows].astype(np.int16), kind="stable")]
        place = np.arange(len(rows)) - np.searchsorted(self._label[rows], self._label[rows])
        return np.sort(rows[place < max(_LEAST_SUPPLY, _SUPPLY // (self._label.max() + 1))])

    def is_due(self, labeler: int, history: Sequence[bool]) -> bool:
        """Return whether this labeler's next item is to be a check. `history` says so of each item that they got."""
        return self._draw(labeler, history) is not None

    def choose(self, labeler: int, history: Sequence[bool], rows: Ints) -> int | None:
        """Return one of `rows` as a check item, or None if no check is due or no row is sure enough."""
        if (rng := self._draw(labeler, history)) is None:
            return None
        rows = rows[self._confidence[rows] >= _FAIRLY_SURE]
        if not len(rows):
            return None
        # Classes are drawn evenly, or always naming the commonest would pass.
        rows = rows[self._label[rows] == rng.choice(np.flatnonzero(np.bincount(self._label[rows])))]
        if self._gold[rows].any():
            return int(rng.choice(rows[self._gold[rows]]))
        confidence = self._confidence[rows]
        return int(rng.choice(rows[confidence >= min(_SURE, np.sort(confidence)[-_CHOICE:][0])]))

    def _draw(self, labeler: int, history: Sequence[bool]) -> np.random.Generator | None:
        """Return the generator that chooses this turn's check item, or None if none is due."""
        rng = np.random.default_rng([self._seed, labeler, len(history), 2])
        return rng if rng.random() < self._rate(labeler, history) else None

    def _rate(self, labeler: int, history: Sequence[bool]) -> float:
        """Return the chance that this labeler's next item is a check."""
        assessment, count = self._assessment, len(history)
        if assessment.policy.careless == "off" or count < _GRACE:
            return 0.0
        if count < _NEWCOMER_ITEMS and assessment.doubt[labeler] > 0:
            return _SUSPECT_RATE
        if count < _NEWCOMER_ITEMS and assessment.support[labeler] < CLEARED:
            return _NEWCOMER_RATE
        return _LATER_RATE if sum(history[1 - _WINDOW :]) < _MOST_IN_WINDOW else 0.0
