"""Several fits that are answered in one pass: one reputation per labeler, and one choice of items."""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import chain

import numpy as np
from scipy.special import logsumexp

from crewlabel.models.arrays import Floats, Ints
from crewlabel.strategies.careless.assessment import Review
from crewlabel.strategies.careless.checks import Checks
from crewlabel.strategies.dealer import Dealer, JointDealer


class Panel:
    """Questions weigh alike. A weighted mean of tests keeps their false-alarm rate, however they are related."""

    def __init__(self, by_question: Sequence[Sequence[Review]], seed: int) -> None:
        self.by_question, self.reviews, self._seed = by_question, list(chain(*by_question)), seed
        self._weights = np.array([1 / len(by_question) / len(own) for own in by_question for _ in own])

    @property
    def caveat(self) -> str | None:
        return None if any(review.caveat is None for review in self.reviews) else self.reviews[0].caveat

    def verdict(self, labeler: int, standing: str) -> str | None:
        return self.reviews[0].policy.verdict(self._decisive[labeler], standing)

    def estimates(self) -> dict[str, Floats]:
        """The labelers table's columns. Each is a mean over the fits that have votes of that labeler."""
        parts = [review.estimates() for review in self.reviews]
        means = {name: self._mean([part[name] for part in parts]) for name in parts[0]}
        return means | {"statistic": self._mixed([review.statistic for review in self.reviews])}

    def candidates(self, labeler: int) -> Ints:
        return self.reviews[0].fit.candidates(labeler)

    def shortlist(self, labeler: int) -> Ints:
        return reduce(np.union1d, (review.fit.shortlist(labeler) for review in self.reviews))

    @cached_property
    def check_supply(self) -> Ints:
        return reduce(np.union1d, (checks.supply for checks in self._checks))

    def dealer(self) -> Dealer:
        dealers = [review.fit.dealer() for review in self.reviews]
        return dealers[0] if len(dealers) == 1 else JointDealer(dealers, self._doubts)

    def check(self, labeler: int, history: Sequence[bool], rows: Ints) -> int | None:
        return self._checks[len(history) % len(self._checks)].choose(labeler, history, rows)

    @cached_property
    def _checks(self) -> list[Checks]:
        return [Checks(review, self._seed) for review in self.reviews]

    @cached_property
    def _doubts(self) -> list[float]:
        return [float(1 - review.fit.probabilities().max(axis=1).mean()) + 1e-3 for review in self.reviews]

    @cached_property
    def _decisive(self) -> Floats:
        return self._mixed([review.statistic * review.judges for review in self.reviews])

    def _mixed(self, statistics: list[Floats]) -> Floats:
        return np.asarray(logsumexp(np.array(statistics) + np.log(self._weights)[:, None], axis=0))

    def _mean(self, values: list[Floats]) -> Floats:
        total = self._weights @ ~np.isnan(values)
        return np.asarray(self._weights @ np.nan_to_num(values) / np.where(total > 0, total, np.nan))
