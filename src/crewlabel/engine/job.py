"""Everything that people have said in a labeling job, as of one moment."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from crewlabel.engine.conditions import pairs, ruled_out, with_implied_decisions, with_implied_votes
from crewlabel.engine.copies import decisions_on_originals, votes_on_originals
from crewlabel.engine.pairs import read_orientation, turned_decisions, turned_votes
from crewlabel.engine.question import Decisions, Question
from crewlabel.engine.subproblems import Features, subproblems_of
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.orientation import AS_GIVEN, turned
from crewlabel.questions.base import Answers, Subproblem
from crewlabel.strategies.careless.policy import Policy


class Pool:
    """A job's items. `features` is None if they have none. The other arguments have an entry per item.

    `kept` marks those that are not removed, and `ready` those that have their vector. `original` has the item that is
    asked about in each one's place, which is itself unless it is a copy.
    """

    def __init__(self, features: Features | None, kept: Mask, ready: Mask, original: Ints) -> None:
        self.features, self.kept, self.ready, self.original = features, kept, ready, original
        self.encoded = np.flatnonzero(kept & ready)  # a strategy knows each of these by its position here
        self.is_own_original: Mask = kept & (original == np.arange(len(kept)))

    @cached_property
    def orientation(self) -> Ints | None:
        """The order in which each pair's sides are fitted, or None unless the features are those of pairs."""
        return read_orientation(self.features, np.flatnonzero(self.ready), len(self))

    def turned(self, question: Question, chances: Floats, items: Ints) -> Floats:
        """Return these items' probabilities or scores on a question in the fitted order, or from that in their own."""
        if not question.compares or self.orientation is None:
            return chances
        return turned(chances, self.orientation[items], question.mirror)

    @classmethod
    def whole(cls, features: Features | None, n_items: int) -> Self:
        """Return a pool in which no item is removed, is a copy, or waits for its vector."""
        return cls(features, np.ones(n_items, bool), np.ones(n_items, bool), np.arange(n_items))

    def __len__(self) -> int:
        return len(self.kept)


class Added(NamedTuple):
    """For each item, whether it was `added` after the first answers, and whether it was `unlike` the earlier ones.

    `unknown` is its chance to be unlike all that have answers by now, so that no class may fit it.
    """

    added: Mask
    unlike: Mask
    unknown: Floats

    def excusing(self, question: Question, votes: Answers) -> Answers:
        """Mark the votes on unlike items, and "none of these" on added ones, so that no labeler is tested on them."""
        excused = self.unlike[votes.item] | (self.added[votes.item] & np.isin(votes.label, question.ids_of_none))
        return replace(votes, fresh=votes.fresh & ~excused)


class Job:
    """The evidence that a `Fitter` takes, with the subproblems that it makes of each question.

    `votes`, by class id, and the owner's labels in `decided` have an entry per question. So has `informative`,
    which adds the decisions that a change of classes has left open.
    `standings` says of each labeler whether they are active, flagged or paused, and `present` whether they take work.
    `overlap` has the items that were chosen at random to get several votes. `stand_ins` has the labelers to whom
    nameless votes were dealt. They are no people, and so are never tested or compared.
    """

    def __init__(
        self,
        pool: Pool,
        questions: Sequence[Question],
        votes: Sequence[Answers],
        decided: Sequence[Decisions],
        standings: Sequence[str],
        present: Mask,
        policy: Policy,
        *,
        informative: Sequence[Decisions] | None = None,
        overlap: Ints | None = None,
        stand_ins: Ints | None = None,
    ) -> None:
        self.pool, self.questions, self.policy = pool, questions, policy
        self.overlap: Ints = np.zeros(0, np.intp) if overlap is None else overlap
        self.stand_ins: Ints = np.zeros(0, np.intp) if stand_ins is None else stand_ins
        self.decided = with_implied_decisions(questions, decided)
        gold = with_implied_decisions(questions, informative, self.decided) if informative else self.decided
        self.gold = [decisions_on_originals(own, pool.original) for own in gold]
        # The items that need no more votes, since the owner has decided every question on them or on a copy.
        answered = np.concatenate([np.unique(pool.original[list(own)]) for own in self.decided])
        self.is_decided: Mask = np.bincount(answered, minlength=len(pool)) == len(questions)
        self.added: Added | None = None
        self._take(votes, standings, present)

    def _take(self, votes: Sequence[Answers], standings: Sequence[str], present: Mask) -> None:
        self.standings, self.present = standings, present
        self.paused = np.array([standing == "paused" for standing in standings], dtype=bool)
        self.cast = votes  # on copies too
        self.votes = [votes_on_originals(own, self.pool.original) for own in votes]
        if self.added:
            self.votes = list(map(self.added.excusing, self.questions, self.votes))
        self._implied = with_implied_votes(self.questions, self.votes)
        self.subproblems = [self._subproblems(number, as_fitted=True) for number in range(len(self.questions))]

    def _subproblems(self, number: int, *, as_fitted: bool) -> list[Subproblem]:
        question, votes, gold, pool = self.questions[number], self._implied[number], self.gold[number], self.pool
        if as_fitted and question.compares and pool.orientation is not None:
            votes = turned_votes(question, votes, pool.orientation)
            gold = turned_decisions(question, gold, pool.orientation)
        return subproblems_of(question, votes, gold, self.paused, pool.features, pool.ready)

    def as_answered(self, number: int) -> list[Subproblem]:
        """Return a question's subproblems with each pair's sides in their own order, and not in the fitted one."""
        is_turned = self.questions[number].compares
        return self._subproblems(number, as_fitted=False) if is_turned else self.subproblems[number]

    def with_votes(self, votes: Sequence[Answers], standings: Sequence[str], present: Mask) -> Self:
        """Return the job with other votes and labelers."""
        other = copy(self)
        other._take(votes, standings, present)
        return other

    def with_ready(self, ready: Mask) -> Self:
        """Return the job with only these items' vectors to fit."""
        other = copy(self)
        other.pool = Pool(self.pool.features, self.pool.kept, ready, self.pool.original)
        if any(question.compares for question in self.questions):  # the votes are turned by this already
            other.pool.orientation = self.pool.orientation
        return other

    def with_added(self, added: Added) -> Self:
        """Return the job with what is known of its additions."""
        other = copy(self)
        other.added = added
        other._take(self.cast, self.standings, self.present)
        return other

    def with_orientation(self, items: Ints, orientation: Ints) -> Self:
        """Return the job with these pairs in this order for fitting, and all others as they are given."""
        other = copy(self)
        other.pool = copy(self.pool)
        other.pool.orientation = every = np.full(len(self.pool), AS_GIVEN, np.int8)
        every[items] = orientation
        other._take(self.cast, self.standings, self.present)
        return other

    def ruled_out(self, number: int) -> Mask:
        """Return a mask of the encoded items on which people's earlier answers rule this question out."""
        return ruled_out(self.questions, number, self.votes, self.decided, len(self.pool))[self.pool.encoded]

    def votes_cast(self, number: int) -> Ints:
        """Return for each item how many labelers who are not paused have answered this very question on it."""
        votes = self.votes[number].where(~self.paused[self.votes[number].labeler])
        return np.bincount(votes.item[np.unique(pairs(votes), return_index=True)[1]], minlength=len(self.pool))
