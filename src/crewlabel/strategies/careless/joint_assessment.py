"""Several fits that are answered in one pass: one reputation per labeler, and one choice of items."""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import chain

import numpy as np
from scipy.special import logsumexp

from crewlabel.models.arrays import Floats, Ints
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.checks import Checks
from crewlabel.strategies.dealer import Dealer, JointDealer


class JointAssessment:
    """Questions weigh alike. A weighted mean of tests keeps their false-alarm rate, however they are related."""

    def __init__(self, by_question: Sequence[Sequence[Assessment]], seed: int) -> None:
        self.by_question, self.assessments, self._seed = by_question, list(chain(*by_question)), seed
        self._weights = np.array([1 / len(by_question) / len(own) for own in by_question for _ in own])

    @property
    def caveat(self) -> str | None:
        return None if any(assessment.caveat is None for assessment in self.assessments) else self.assessments[0].caveat

    def new_standing(self, labeler: int, standing: str) -> str | None:
        return self.assessments[0].policy.new_standing(self._decisive[labeler], standing)

    def estimates(self) -> dict[str, Floats]:
        """The labelers table's columns. Each is a mean over the fits that have votes of that labeler."""
        parts = [assessment.estimates() for assessment in self.assessments]
        means = {name: self._mean([part[name] for part in parts]) for name in parts[0]}
        return means | {"statistic": self._mixed([assessment.statistic for assessment in self.assessments])}

    def candidates(self, labeler: int) -> Ints:
        return self.assessments[0].fit.candidates(labeler)

    def shortlist(self, labeler: int) -> Ints:
        return reduce(np.union1d, (assessment.fit.shortlist(labeler) for assessment in self.assessments))

    @cached_property
    def check_supply(self) -> Ints:
        return reduce(np.union1d, (checks.supply for checks in self._checks))

    def dealer(self) -> Dealer:
        dealers = [assessment.fit.dealer() for assessment in self.assessments]
        return dealers[0] if len(dealers) == 1 else JointDealer(dealers, self._doubts)

    def check(self, labeler: int, history: Sequence[bool], rows: Ints) -> int | None:
        return self._checks[len(history) % len(self._checks)].choose(labeler, history, rows)

    @cached_property
    def _checks(self) -> list[Checks]:
        return [Checks(assessment, self._seed) for assessment in self.assessments]

    @cached_property
    def _doubts(self) -> list[float]:
        return [float(1 - assessment.fit.probabilities().max(axis=1).mean()) + 1e-3 for assessment in self.assessments]

    @cached_property
    def _decisive(self) -> Floats:
        return self._mixed([assessment.statistic * assessment.judges for assessment in self.assessments])

    def _mixed(self, statistics: list[Floats]) -> Floats:
        return np.asarray(logsumexp(np.array(statistics) + np.log(self._weights)[:, None], axis=0))

    def _mean(self, values: list[Floats]) -> Floats:
        total = self._weights @ ~np.isnan(values)
        return np.asarray(self._weights @ np.nan_to_num(values) / np.where(total > 0, total, np.nan))
