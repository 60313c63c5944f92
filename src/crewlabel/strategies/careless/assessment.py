"""Judging every labeler by one fit. All votes are scored afresh, so early ones gain from what is known later."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.careless import crowd_checks, sequential
from crewlabel.models.margins import margin
from crewlabel.models.record import VoteRecord
from crewlabel.models.votes import Votes
from crewlabel.strategies.base import Fit
from crewlabel.strategies.careless.policy import Policy

_Z = 1.96
_ENOUGH_TO_WONDER = 20  # votes by one labeler, before which it is no news that nobody can be judged


@dataclass(frozen=True)
class Findings:
    """A assessment as plain arrays, which can be stored."""

    threshold: float
    # Per labeler:
    accuracy: Floats
    low: Floats
    high: Floats
    quality: Floats
    statistic: Floats
    kind: Ints
    # Per vote, sorted by labeler and then by time:
    item: Ints
    labeler: Ints
    label: Ints
    expected: Ints  # the likeliest class without this vote
    confidence: Floats
    margin: Floats
    tested: Mask  # whether the statistic rests on it
    ratios: Floats  # (kinds, votes)


class Assessment:
    """Arrays have an entry per labeler. `caveat` says why the crowd cannot judge anybody, if it cannot."""

    def __init__(self, fit: Fit, record: VoteRecord, policy: Policy) -> None:
        self.policy, self.record, self.predictions, self.fit = policy, record, fit.predictions, fit
        n_labelers, n_classes = len(record.paused), self.predictions.pool.shape[1]
        order = np.argsort(record.votes.labeler.astype(np.min_scalar_type(n_labelers)), kind="stable")
        chances, margins = self._held_out()
        votes, chances, fresh = record.votes.where(order), chances.take(order, axis=1), record.fresh[order]
        self.n_votes = np.bincount(votes.labeler, minlength=n_labelers)
        self._voted = chances[votes.label, np.arange(len(votes))]
        self._informativeness = ((chances**2).sum(axis=0) - 1 / n_classes) / (1 - 1 / n_classes)

        ratios = sequential.log_ratios(chances, votes.label, policy.least_accuracy(n_classes))
        self.statistic, self.kind = self._test(ratios, votes, fresh)
        self.support = crowd_checks.support(votes.where(fresh), self._voted[fresh], n_labelers, n_classes)
        crowd = (self.n_votes > 0) & ~record.paused
        self._caveat = crowd_checks.caveat(
            self.support[crowd], self.statistic[crowd], self.kind[crowd], votes, self._informativeness
        )
        tested = fresh
        if self._caveat and len(record.gold):  # the owner's labels need no witnesses
            tested = fresh & np.isin(votes.item, record.gold.item)
            self.statistic, self.kind = self._test(ratios, votes, tested)
        self.judges = not self._caveat or len(record.gold) > 0
        self._votes, self._chances, self._margins = votes, chances, margins[order]
        self._tested, self._ratios = tested, ratios

    def new_standing(self, labeler: int, standing: str) -> str | None:
        return self.policy.new_standing(self.statistic[labeler], standing) if self.judges else None

    @property
    def caveat(self) -> str | None:
        return self._caveat if self.n_votes.max(initial=0) >= _ENOUGH_TO_WONDER else None

    @cached_property
    def accuracy(self) -> Floats:
        """The estimated share of right votes; NaN without any."""
        accuracy = self.fit.accuracy().copy()
        aside = self.record.paused[self._votes.labeler]
        if aside.any():  # the fit has not seen these votes, so a few rounds of EM weigh them
            votes, voted, n_classes = self._votes.where(aside), self._voted[aside], len(self._chances)
            found = np.full(len(accuracy), 0.5)
            for _ in range(10):
                own = np.clip(found[votes.labeler], 0.01, 0.99)
                right = own * voted / sequential.chance_of_vote(voted, own, n_classes)
                found = votes.mean_by_labeler(right, len(accuracy))
            accuracy[self.record.paused] = found[self.record.paused]
        return accuracy

    @property
    def low(self) -> Floats:
        return self._interval[0]

    @property
    def high(self) -> Floats:
        return self._interval[1]

    @cached_property
    def _interval(self) -> tuple[Floats, Floats]:
        """Wilson's 95% interval, in which a vote counts as far as its item's class is known without it."""
        worth = np.bincount(self._votes.labeler, np.maximum(self._informativeness, 1e-6), len(self.n_votes))
        spread = _Z * np.sqrt(np.maximum(worth * self.accuracy * (1 - self.accuracy), 0) + _Z**2 / 4)
        centre, total = worth * self.accuracy + _Z**2 / 2, worth + _Z**2
        return np.clip((centre - spread) / total, 0, 1), np.clip((centre + spread) / total, 0, 1)

    @property
    def quality(self) -> Floats:
        return self._votes.mean_by_labeler(self._margins, len(self.n_votes))

    def estimates(self) -> dict[str, Floats]:
        """The labelers table's columns."""
        interval = {"accuracy_low": self.low, "accuracy_high": self.high}
        return {"accuracy": self.accuracy, "quality": self.quality, **interval, "statistic": self.statistic}

    def findings(self) -> Findings:
        votes, chances = self._votes, self._chances
        per_labeler = (self.accuracy, self.low, self.high, self.quality, self.statistic, self.kind)
        per_vote = (votes.item, votes.labeler, votes.label, chances.argmax(axis=0), chances.max(axis=0), self._margins)
        return Findings(self.policy.threshold, *per_labeler, *per_vote, self._tested, self._ratios)

    def _held_out(self) -> tuple[Floats, Floats]:
        votes, counts, known = self.record.votes, self.record.counts, self.predictions
        if counts.all():
            return known.held_out, known.margins
        chances, margins = known.pool[votes.item].T.copy(), margin(known.scores[votes.item], votes.label)
        chances[:, counts], margins[counts] = known.held_out, known.margins
        return chances, margins

    def _test(self, ratios: Floats, votes: Votes, tested: Mask) -> tuple[Floats, Ints]:
        sizes = np.bincount(votes.labeler[tested], minlength=len(self.n_votes))
        return sequential.statistics(ratios.compress(tested, axis=1), sizes)
