"""The assessment of every labeler under one fit.

All votes are scored afresh, so early ones gain from what is known later.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.careless import crowd_checks, minorities, one_side, sequential
from crewlabel.models.careless.chance import change_at, lead_over_chance
from crewlabel.models.margins import margin
from crewlabel.models.record import VoteRecord
from crewlabel.models.votes import Choice, Votes
from crewlabel.strategies.base import Fit
from crewlabel.strategies.careless.policy import Policy

PATTERNS = (*sequential.KINDS, "looks at the items, but disagrees with the majority", one_side.PATTERN)
OWN_VIEW, ONE_SIDE = len(sequential.KINDS), len(sequential.KINDS) + 1

_Z = 1.96  # for a 95% interval
_VOTES_BEFORE_CAVEAT = 20  # until one labeler has this many, it is no news that nobody can be tested
# The lead over chance, in standard errors, that spares a weak labeler, and that which ends their pause. Somebody who
# guesses has the first on 1 look in 100, and hardly ever while they fail the test, so they are paused as soon. The
# second is higher, or pauses would come and go.
_LEAD_TO_STAY, _LEAD_TO_RETURN = 2.33, 3.0


@dataclass(frozen=True)
class Findings:
    """An assessment as plain arrays, which can be stored."""

    threshold: float
    # Per labeler:
    accuracy: Floats
    low: Floats
    high: Floats
    quality: Floats
    statistic: Floats
    kind: Ints  # an index into PATTERNS
    # Per vote, sorted by labeler and then by time:
    item: Ints
    labeler: Ints
    label: Ints
    expected: Ints  # the likeliest class without this vote
    confidence: Floats
    margin: Floats
    tested: Mask  # whether the statistic rests on it
    ratios: Floats  # (kinds, votes)
    side_ratios: Floats | None = None  # (positions, votes), on pairs


class Assessment:
    """Each labeler's estimated accuracy and test statistic under one fit. Its arrays have an entry per labeler."""

    def __init__(self, fit: Fit, record: VoteRecord, policy: Policy) -> None:
        self.fit = fit
        self.record = record
        self.policy = policy
        self.predictions = fit.predictions
        n_labelers = len(record.paused)
        n_classes = self.predictions.pool.shape[1]
        order = np.argsort(record.votes.labeler.astype(np.min_scalar_type(n_labelers)), kind="stable")
        chances, margins = self._held_out()
        votes = record.votes.where(order)
        chances = chances.take(order, axis=1)
        fresh = record.fresh[order]
        self.n_votes = np.bincount(votes.labeler, minlength=n_labelers)
        self._voted = chances[votes.label, np.arange(len(votes))]
        self._informativeness = crowd_checks.informativeness(chances)
        self._votes = votes
        self._chances = chances

        ratios = sequential.log_ratios(chances, votes.label, policy.least_accuracy(n_classes))
        tested = fresh
        self.statistic, self.kind = self._test(ratios, votes, tested)
        doubted = self._since_onset(ratios, tested)
        self.is_weak = self._weak(doubted)
        self.has_own_view = self.is_weak | self._own_views(doubted)
        self.dispute = minorities.find_dispute(record.counted, n_labelers, n_classes)
        if self.dispute:  # on these items, votes cannot say who is right
            tested = fresh & ~np.isin(votes.item, self.dispute.items)
            self.statistic, self.kind = self._test(ratios, votes, tested)
        self.support = crowd_checks.support(votes.where(fresh), self._voted[fresh], n_labelers, n_classes)
        self.doubt = self._without_own_views()  # by the crowd's votes, even if they are too few to test anybody
        crowd = (self.n_votes > 0) & ~record.paused
        leads = crowd_checks.above_chance(votes, self._voted, n_labelers, n_classes)[crowd]
        self._caveat = crowd_checks.caveat(
            self.support[crowd], leads, self.doubt[crowd], self.kind[crowd], votes, chances
        )
        if self._caveat:
            # The owner's labels can be trusted where the crowd cannot. But they may cover only a labeler's slips, so
            # each labeler is judged by these or by all their votes, whichever gives the lower statistic.
            on_gold = fresh & np.isin(votes.item, record.gold.item[~record.gold.chosen(Choice.PICKED)])
            by_all = self.statistic < self._test(ratios, votes, on_gold)[0]
            if crowd_checks.can_uphold_pause(leads):  # a pause does not end merely because it has left two labelers
                by_all |= record.paused
            tested = np.where(by_all[votes.labeler], tested, on_gold)
            self.statistic, self.kind = self._test(ratios, votes, tested)
        self.suspicion = self._without_own_views()
        # What keeps up a pause. A minority's view does not count here: it can show while their votes are set aside,
        # and go when they count.
        self.grounds = np.where(self.is_weak, np.minimum(self.statistic, 0), self.statistic)
        self._patterns = np.where(self.has_own_view, OWN_VIEW, self.kind)
        self._side_ratios: Floats | None = None
        if record.picked is not None:
            self._test_positions(np.where(fresh, record.picked[order], np.nan), policy.least_accuracy(n_classes))
        self._margins = margins[order]
        self._tested = tested
        self._ratios = ratios

    def _without_own_views(self) -> Floats:
        """Return the statistic, but at most 0 for those who disagree with the majority without ignoring the items."""
        return np.where(self.has_own_view, np.minimum(self.statistic, 0), self.statistic)

    def _test_positions(self, picked: Floats, least_accuracy: float) -> None:
        """Add the test for picking a side by its position, which neither a view nor the crowd's state excuses."""
        self._side_ratios, known = one_side.log_ratios(picked, least_accuracy), ~np.isnan(picked)
        sizes = np.bincount(self._votes.labeler[known], minlength=len(self.n_votes))
        by_position, _ = sequential.statistics(self._side_ratios[:, known], sizes, one_side.KIND_WEIGHTS)
        self._patterns = np.where(by_position > np.maximum(self.suspicion, 0), ONE_SIDE, self._patterns)
        self.statistic, self.suspicion, self.grounds = (
            one_side.mixed(own, by_position) for own in (self.statistic, self.suspicion, self.grounds)
        )

    @property
    def caveat(self) -> str | None:
        """The reason why the labelers cannot be tested against each other, or None if they can or votes are few."""
        return self._caveat if self.n_votes.max(initial=0) >= _VOTES_BEFORE_CAVEAT else None

    @cached_property
    def accuracy(self) -> Floats:
        """Each labeler's estimated share of right votes, or NaN if they have none."""
        accuracy = self.fit.accuracy().copy()
        aside = self.record.paused[self._votes.labeler]
        if aside.any():  # the fit has not seen these votes, so a few rounds of EM weigh them
            votes = self._votes.where(aside)
            voted = self._voted[aside]
            n_classes = len(self._chances)
            found = np.full(len(accuracy), 0.5)
            for _ in range(10):
                own = np.clip(found[votes.labeler], 0.01, 0.99)
                right = own * voted / sequential.chance_of_vote(voted, own, n_classes)
                found = votes.mean_by_labeler(right, len(accuracy))
            accuracy[self.record.paused] = found[self.record.paused]
        return accuracy

    @cached_property
    def _interval(self) -> tuple[Floats, Floats]:
        """Wilson's 95% interval, in which a vote counts as far as its item's class is known without it."""
        effective_votes = np.bincount(self._votes.labeler, np.maximum(self._informativeness, 1e-6), len(self.n_votes))
        spread = _Z * np.sqrt(np.maximum(effective_votes * self.accuracy * (1 - self.accuracy), 0) + _Z**2 / 4)
        centre = effective_votes * self.accuracy + _Z**2 / 2
        total = effective_votes + _Z**2
        return np.clip((centre - spread) / total, 0, 1), np.clip((centre + spread) / total, 0, 1)

    @property
    def quality(self) -> Floats:
        """Each labeler's quality Q (Eq. 9), or NaN if they have no votes."""
        return self._votes.mean_by_labeler(self._margins, len(self.n_votes))

    def estimates(self) -> dict[str, Floats]:
        """Return the estimated columns of the labelers table, by name."""
        interval = dict(zip(("accuracy_low", "accuracy_high"), self._interval, strict=True))
        return {"accuracy": self.accuracy, "quality": self.quality, **interval, "statistic": self.statistic}

    def findings(self) -> Findings:
        """Return the assessment as plain arrays, which can be stored."""
        votes, chances = self._votes, self._chances
        per_labeler = (self.accuracy, *self._interval, self.quality, self.statistic, self._patterns)
        per_vote = (votes.item, votes.labeler, votes.label, chances.argmax(axis=0), chances.max(axis=0), self._margins)
        return Findings(self.policy.threshold, *per_labeler, *per_vote, self._tested, self._ratios, self._side_ratios)

    def _held_out(self) -> tuple[Floats, Floats]:
        """Return each vote's leave-one-out class probabilities and its margin.

        The fit has not seen the votes of paused labelers, so for those its predictions for the pool serve.
        """
        votes, counts, known = self.record.votes, self.record.counts, self.predictions
        if counts.all():
            return known.held_out, known.margins
        chances = known.pool[votes.item].T.copy()
        margins = margin(known.scores[votes.item], votes.label)
        chances[:, counts] = known.held_out
        margins[counts] = known.margins
        return chances, margins

    def _since_onset(self, ratios: Floats, tested: Mask) -> Mask:
        """Return a mask of the suspects' votes since the suspected onset. Good work earlier on excuses nobody.

        If they still answer as they did before it, only their items have changed, and all their votes are in the mask.
        """
        doubted = np.zeros(len(self._votes), dtype=bool)
        ends = np.cumsum(self.n_votes)
        for labeler in np.flatnonzero((self.statistic > 0) & (self.n_votes >= minorities.FEWEST_VOTES)):
            start = ends[labeler] - self.n_votes[labeler]
            own = start + np.flatnonzero(tested[start : ends[labeler]])
            onset = sequential.onset(ratios[self.kind[labeler], own])
            has_changed = change_at(onset, self._votes.label[own], self._chances[:, own]) >= self.policy.threshold
            doubted[own[onset if has_changed else 0 :]] = True
        return doubted

    def _weak(self, doubted: Mask) -> Mask:
        """Return which suspects are better than chance in their `doubted` votes, if that is all that the owner asks."""
        if self.policy.min_accuracy is not None or not doubted.any():
            return np.zeros(len(self.n_votes), dtype=bool)
        lead = lead_over_chance(self._votes.where(doubted), self._chances[:, doubted], len(self.n_votes))
        return np.asarray(lead >= np.where(self.record.paused, _LEAD_TO_RETURN, _LEAD_TO_STAY))

    def _own_views(self, doubted: Mask) -> Mask:
        """Return which suspects, in their `doubted` votes, are a consistent minority or stricter about one class."""
        votes, n_labelers = self._votes, len(self.n_votes)
        if not doubted.any():
            return np.zeros(n_labelers, dtype=bool)
        labels = self.predictions.pool.argmax(axis=1)
        minority = minorities.departs_with_others(votes, labels, doubted, n_labelers, len(self._chances))
        looks = minorities.follows_items(votes.where(doubted), self._chances[:, doubted], n_labelers)
        return np.asarray(minority | (looks & (self.kind == sequential.REPEATING)))

    def _test(self, ratios: Floats, votes: Votes, tested: Mask) -> tuple[Floats, Ints]:
        sizes = np.bincount(votes.labeler[tested], minlength=len(self.n_votes))
        return sequential.statistics(ratios.compress(tested, axis=1), sizes)
