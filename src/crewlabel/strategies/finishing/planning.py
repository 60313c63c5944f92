"""Choosing the owner's next items: first the doubtful ones, and then a sample from a walk that starts at the surest.

The model's chances steer all of this. If they are wrong, the owner answers more, and the proof still holds.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.models.arrays import Floats, Ints, with_first
from crewlabel.strategies.finishing.design import Design, best_design, reach
from crewlabel.strategies.finishing.proof import Proof, Walk
from crewlabel.strategies.finishing.record import NO_ROUND, Batch, Round
from crewlabel.strategies.finishing.targets import Sizes

_FIRST_ANSWERS = 30  # before a round starts, so that the model's chances have met the owner's labels
# An item that a walk would not reach has to be asked anyway, and asking it first improves the labels that the walk
# freezes. So a round starts only when few items are left that are this likely to be out of its reach.
_OUT_OF_REACH = 0.7
_FEW = 0.125  # of the answers so far, which would teach the model little more
_WORTH_A_NEW_ROUND = 2.0  # the factor by which one must promise to save answers
_KEPT_OF_CLASS = 0.9  # the share of a class's expected size that a round counts on
_RESERVE = 0.01  # of the errors that may stay, for items that the owner can't tell
_NONE: Ints = np.zeros(0, dtype=np.intp)


@dataclass(frozen=True)
class Step:
    """What to add to the record: a round that is given up, a new round, and a batch. Each may be None."""

    given_up: Round | None
    round: Round | None
    batch: Batch | None


class Planner:
    """The plan for the rest of a proof. `chances` has each question's probabilities, (items, classes).

    Among the doubtful items, the `most_useful` are asked first. If none are known, the order is random.
    """

    def __init__(self, proof: Proof, chances: Sequence[Floats], most_useful: Ints = _NONE) -> None:
        self._proof, self._most_useful, pool = proof, most_useful, proof.pool
        self.doubts: dict[str, Floats] = {}
        for target in proof.targets:
            own = pool.questions[target.question]
            chance = target.chance_of_error(own.label, own.confidence, chances[target.question])
            self.doubts[target.key] = np.where(own.decided, 0, chance)
        self._has_labels = np.all(
            [~np.isnan(pool.questions[each.question].confidence) for each in proof.targets], axis=0
        )
        self._n_answers = int((proof.answered & pool.present).sum()) + proof.n_unclear

    def with_doubts(self, doubts: dict[str, Floats]) -> "Planner":
        """Return this planner with other chances of error, to see what those would cost."""
        other = copy(self)
        other.doubts = doubts
        return other

    def answers_left(self) -> int:
        """Return the answers that the owner is expected to give yet."""
        proof = self._proof
        if proof.is_reached:
            return 0
        if walk := self._current_walk():
            ranked, n_walked = self._rest_of(walk)
            rest = len(ranked) - (1 - walk.round.rate) * float(n_walked.mean())
        else:
            rest = self._design(proof, self._ranked(proof))[0].answers
        return max(round(rest) + len(proof.waiting), 1)

    def step(self, count: int, rng: np.random.Generator) -> Step:
        """Return what adds `count` items or more to the queue, or else ends the proof if nothing is left to ask."""
        proof = self._proof
        if proof.is_reached:
            loose = np.flatnonzero(proof.is_open & ~proof.is_in_batch)
            return Step(None, None, Batch.of(proof.pool, NO_ROUND, _NONE, loose, _NONE) if len(loose) else None)
        if walk := self._current_walk():
            return Step(None, None, self._stretch(walk.round, *self._rest_of(walk), count, rng))

        if proof.walks and not proof.walks[-1].has_ended and len(proof.waiting):
            return Step(None, None, None)  # what comes next depends on those answers

        given_up, ranked = None, self._ranked(proof)
        design, n_new = self._design(proof, ranked)
        if proof.walks:
            last = replace(proof.walks[-1].round, given_up=True)
            without = proof.with_round(last)
            anew = self._ranked(without)
            other, n_anew = self._design(without, anew)
            if other.rate and _WORTH_A_NEW_ROUND * other.answers + _FIRST_ANSWERS < design.answers:
                given_up, ranked, design, n_new = last, anew, other, n_anew
        n_expected = len(ranked) - int(design.lengths.mean())
        is_ready = self._n_answers >= min(_FIRST_ANSWERS, n_expected)
        n_doubtful = len(ranked) - int(np.quantile(design.lengths, _OUT_OF_REACH)) if is_ready else n_expected
        if design.rate and (given_up or (is_ready and n_doubtful <= _FEW * self._n_answers)):
            new = Round(len(proof.rounds), len(proof.pool.present), proof.confidence, design.rate, design.limits)
            return Step(given_up, new, self._stretch(new, ranked[:n_new], design.lengths, count, rng))
        size = max(n_doubtful, 0 if len(proof.waiting) else 1)
        if design.rate or not proof.walks:  # otherwise the model has no more to learn for this proof
            size = min(size, self._size(design.answers, count))
        doubtful = ranked[::-1][: max(size, n_doubtful)]
        # The most doubtful alone would be much alike, and would not show how far the model's doubts can be trusted.
        first = self._most_useful if len(self._most_useful) else rng.permutation(doubtful)
        doubtful = with_first(doubtful, first)[:size]
        batch = Batch.of(proof.pool, NO_ROUND, _NONE, doubtful, rng.permutation(doubtful))
        return Step(None, None, batch if len(doubtful) else None)

    def _current_walk(self) -> Walk | None:
        """Return the last walk if it can go on."""
        walk = self._proof.walks[-1] if self._proof.walks else None
        return walk if walk and not walk.has_ended and self._has_labels[self._unwalked(walk)].any() else None

    def _unwalked(self, walk: Walk) -> Ints:
        ranked = self._ranked(self._proof)
        return ranked[(ranked < walk.round.n_items) & ~self._proof.is_walked[ranked]]

    def _ranked(self, proof: Proof) -> Ints:
        """Return the open items that are in no queue and no walk under way, the surest first."""
        is_free = proof.is_open.copy()
        is_free[proof.waiting] = False
        for walk in proof.walks:
            is_free[walk.items[: walk.n_within]] = False
        items = np.random.default_rng(0).permutation(np.flatnonzero(is_free))  # files are often sorted by class
        doubt = sum(own[items] / (max(proof.room[key], 0) + 1) for key, own in self.doubts.items())
        return items[np.lexsort([np.asarray(doubt), ~self._has_labels[items]])]

    def _rest_of(self, walk: Walk) -> tuple[Ints, Floats]:
        """Return the items that a walk has yet to reach, and equally likely counts of those that it will."""
        ranked = self._unwalked(walk)
        unanswered = walk.items[walk.sampled & np.isin(walk.items, self._proof.waiting)]
        totals = {
            key: own[unanswered].sum() / walk.round.rate + np.cumsum(own[ranked[self._has_labels[ranked]]])
            for key, own in self.doubts.items()
        }
        return ranked, reach(totals, {key: walk.allowed[key] - walk.seen[key] for key in totals}, walk.round.rate)

    def _design(self, proof: Proof, ranked: Ints) -> tuple[Design, int]:
        """Return the best design for a new round on the ranked items, and how many of them it could walk through."""
        budgets, n_free = dict(proof.spare), len(ranked)
        unclear_to_come = proof.n_unclear / max(self._n_answers, 1) * len(ranked) / 2
        for target in proof.targets:
            own, sizes = proof.pool.questions[target.question], proof.sizes[target.question]
            could_err = np.cumsum(target.could_err(own.label[ranked]))
            n_free = min(n_free, int(np.searchsorted(could_err, proof.spare[target.key], "right")))
            weights: Floats = (
                1.0 * proof.pool.present * np.where(own.decided, 1, _KEPT_OF_CLASS * np.nan_to_num(own.confidence))
            )
            shrinkage = target.most_errors(sizes) - target.most_errors(
                Sizes.of(own.label, weights, sizes.items, own.n_classes)
            )
            left = proof.spare[target.key] - shrinkage
            budgets[target.key] = min(budgets[target.key], left - round(_RESERVE * left + unclear_to_come))
        # No item goes through two rounds, unless the first was given up.
        n_new = int(np.argmin(np.append(self._has_labels[ranked] & ~proof.is_walked[ranked], False)))
        if any(walk.n_proved < walk.n_within for walk in proof.walks):
            n_new = 0  # what those walks leave of the budgets is not known yet
        doubts = {key: own[ranked[:n_new]] for key, own in self.doubts.items()}
        return best_design(doubts, budgets, n_free, len(ranked), proof.risk_budget.for_round), n_new

    def _size(self, answers_left: float, count: int) -> int:
        """Return a batch's size: small at the start, where the model learns fast, and near the end."""
        least = max(count, int(self._proof.pool.present.sum()) // 200)  # a refit takes longer in a larger pool
        return max(
            min(least, int(answers_left) + count),
            round(min(max(self._n_answers / 4, answers_left / 50), answers_left / 4)),
        )

    def _stretch(self, round_: Round, ranked: Ints, lengths: Floats, count: int, rng: np.random.Generator) -> Batch:
        """Return a batch with the next stretch of a walk through the ranked items, given its equally likely lengths."""
        size = self._size(len(ranked) - (1 - round_.rate) * float(lengths.mean()), count)
        walked = ranked[self._has_labels[ranked]][: int(np.ceil(size / round_.rate))]
        sampled = walked[rng.random(len(walked)) < round_.rate]
        return Batch.of(self._proof.pool, round_.number, walked, _NONE, rng.permutation(sampled))
