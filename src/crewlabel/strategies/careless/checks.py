"""Check items: ones whose class is as good as known, mixed in because doubtful items say little about a labeler."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.models.careless.crowd_checks import CLEARED
from crewlabel.strategies.careless.assessment import Assessment

_GRACE = 3  # first items without a check: many who come stay no longer
_NEW, _UNPROVEN = 24, 48  # items for which someone is a newcomer, and someone who is not cleared by then
_NEWCOMER_RATE, _SUSPECT_RATE, _LATER_RATE = 0.3, 0.6, 0.06
_WINDOW, _MOST_IN_WINDOW = 25, 3  # 12%
_SURE, _FAIRLY_SURE = 0.95, 0.7
_CHOICE = 5  # items per class at least, so that labelers get different ones
_SUPPLY, _LEAST_SUPPLY = 10_000, 50  # in all, and per class


class Checks:
    """Chance decides when one comes and its class, so neither rhythm nor answer gives it away."""

    def __init__(self, assessment: Assessment, seed: int) -> None:
        self._assessment, self._seed = assessment, seed
        pool = assessment.predictions.pool
        self._label, self._confidence = pool.argmax(axis=1), pool.max(axis=1)
        self._gold = np.zeros(len(pool), dtype=bool)
        self._gold[assessment.record.gold.item] = True

    @cached_property
    def supply(self) -> Ints:
        """Enough rows to choose from, so that a large pool is not searched for each check."""
        luck = np.random.default_rng([self._seed, 4]).random(len(self._label))
        rows = np.argsort(np.minimum(self._confidence, _SURE) + self._gold + 1e-6 * luck)[::-1]
        rows = rows[np.argsort(self._label[rows].astype(np.int16), kind="stable")]
        place = np.arange(len(rows)) - np.searchsorted(self._label[rows], self._label[rows])
        return np.sort(rows[place < max(_LEAST_SUPPLY, _SUPPLY // (self._label.max() + 1))])

    def choose(self, labeler: int, history: Sequence[bool], rows: Ints) -> int | None:
        """One of `rows` if a check is due. `history` says of each item that they got whether it was one."""
        rng = np.random.default_rng([self._seed, labeler, len(history), 2])
        if rng.random() >= self._rate(labeler, history):
            return None
        rows = rows[self._confidence[rows] >= _FAIRLY_SURE]
        if not len(rows):
            return None
        # Classes are drawn evenly, or always naming the commonest would pass.
        rows = rows[self._label[rows] == rng.choice(np.unique(self._label[rows]))]
        if self._gold[rows].any():
            return int(rng.choice(rows[self._gold[rows]]))
        confidence = self._confidence[rows]
        return int(rng.choice(rows[confidence >= min(_SURE, np.sort(confidence)[-_CHOICE:][0])]))

    def _rate(self, labeler: int, history: Sequence[bool]) -> float:
        assessment, count = self._assessment, len(history)
        if assessment.policy.careless == "off" or count < _GRACE:
            return 0.0
        if count < _NEW or (count < _UNPROVEN and assessment.support[labeler] < CLEARED):
            return _SUSPECT_RATE if assessment.statistic[labeler] > 0 else _NEWCOMER_RATE
        return _LATER_RATE if sum(history[1 - _WINDOW :]) < _MOST_IN_WINDOW else 0.0
