"""How each labeler answers: a confusion matrix, shrunk toward what the crowd and their own skill suggest.

With probability s, their skill, a labeler answers as the attentive crowd does; otherwise they guess by habit:

    expected[vote | class] = s · crowd[vote | class] + (1 - s) · habit[vote]
    confusion[· | class] ~ Dirichlet(concentration · expected[· | class])

Each vote is weighed by leave-one-out estimates, so that a labeler's few votes cannot confirm themselves.
Arrays have the classes first, (classes, votes) and (classes, items), which makes sums over few classes fast.
Counts are kept only for the cells, the pairs of labeler and answer that occur, so memory grows with the votes.
"""

from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Floats, Ints, positions
from crewlabel.models.votes import Votes

# How often a labeler answers as the attentive crowd does, not by habit.
_SKILLS = np.linspace(0, 1, 7, dtype=np.float32)
_SKILL_PRIOR = (_SKILLS**2 + 0.1 + 0.2 * (_SKILLS == 0)) / (_SKILLS**2 + 0.1 + 0.2 * (_SKILLS == 0)).sum()
_SKILL_PRIOR_STRENGTH = 5.0  # in labelers; the prior says that most people are mostly right, and some just click
_ATTENTIVE = 0.85  # the prior weight on the right class in the crowd's matrix
_CROWD_PRIOR_STRENGTH = 12.0  # in votes per class
_HABIT_PRIOR_STRENGTH = 5.0  # in votes per class
_CONCENTRATION = 16.0  # in votes: how closely a labeler's matrix follows that mixture, before it is learned
_SAMPLE = 4000  # votes that are enough to choose the concentration


class _Runs:
    """Groups of votes that lie next to each other, which makes their sums several times as fast."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self._used = np.flatnonzero(sizes)
        self._starts = (np.cumsum(sizes) - sizes)[self._used]

    def sums(self, values: Floats) -> Floats:
        """Sum each group's values, from shape (rows, votes) to (rows, groups)."""
        sums = np.zeros((len(values), len(self.sizes)), dtype=np.float32)
        sums[:, self._used] = np.add.reduceat(values, self._starts, axis=1)
        return sums

    def spread(self, values: Floats) -> Floats:
        """Repeat each group's value for its votes, from shape (rows, groups) to (rows, votes)."""
        return np.repeat(values, self.sizes, axis=-1)


def normalised(logs: Floats) -> Floats:
    """Return the softmax over the first axis."""
    values: Floats = logs - logs.max(axis=0)
    np.exp(np.maximum(values, -60, out=values), out=values)
    values /= values.sum(axis=0)
    return values


class ConfusionModel:
    """The labelers' confusion matrices, fitted by EM.

    `evidence` serves the E step, and `learn_crowd` or `learn_confusions` is the M step. `votes.item` must lie below
    `n_items`. The attribute `votes` is sorted by labeler and class; `order` gives their places among the votes given.
    """

    def __init__(self, votes: Votes, n_items: int, n_labelers: int, n_classes: int) -> None:
        n_labelers += 1  # the last has no votes, and stands for whoever joins later
        cells = votes.labeler * n_classes + votes.label
        self.order = np.argsort(cells.astype(np.min_scalar_type(n_labelers * n_classes)), kind="stable")
        self.votes = votes = votes.where(self.order)
        self._n_items, self._n_classes = n_items, n_classes
        starts = np.flatnonzero(np.diff(cells[self.order], prepend=-1))
        self._cell_labeler, self._cell_answer = votes.labeler[starts], votes.label[starts]
        self._cell_keys = self._cell_labeler * n_classes + self._cell_answer
        self._cells = _Runs(np.diff(starts, append=len(votes)))
        self._labelers = _Runs(np.bincount(votes.labeler, minlength=n_labelers))
        self._cells_by_labeler = _Runs(np.bincount(self._cell_labeler, minlength=n_labelers))
        self._answer_order = np.argsort(self._cell_answer, kind="stable")
        self._cells_by_answer = _Runs(np.bincount(self._cell_answer, minlength=n_classes))
        self._habit_totals = self._labelers.sizes + _HABIT_PRIOR_STRENGTH * n_classes
        leave_one_out = (self._cells.sizes + _HABIT_PRIOR_STRENGTH - 1) / (self._habit_totals[self._cell_labeler] - 1)
        self._habit = self._cells.spread(leave_one_out.astype(np.float32))
        self._crowd_prior = (_ATTENTIVE * np.eye(n_classes) + (1 - _ATTENTIVE) / n_classes).astype(np.float32)
        self._crowd = self._crowd_prior
        self._skill_prior = _SKILL_PRIOR
        usual = _SKILL_PRIOR @ _SKILLS
        self._skills = np.full(n_labelers, usual)
        self._counts: Floats = np.zeros((n_classes, len(starts)), dtype=np.float32)
        self._totals: Floats = np.zeros((n_classes, n_labelers), dtype=np.float32)
        self._concentration = _CONCENTRATION
        self._expected = (usual * self._crowd + (1 - usual) / n_classes).astype(np.float32).take(votes.label, axis=1)
        self._likelihood = self._expected  # of each vote, given each class

    def evidence(self) -> Floats:
        """Return the log likelihood of each item's votes under each class, shape (classes, items)."""
        logs = np.log(self._likelihood)
        return np.array([np.bincount(self.votes.item, row, self._n_items) for row in logs], dtype=np.float32)

    def without_own_vote(self, posterior: Floats) -> Floats:
        """Return the class probabilities of each vote's item with that vote left out, shape (classes, votes)."""
        others: Floats = posterior.take(self.votes.item, axis=1) / self._likelihood
        others /= others.sum(axis=0)
        return others

    def learn_crowd(self, posterior: Floats) -> None:
        """Run the full M step: update the skills, the crowd's matrix, the concentration and the confusions."""
        others = self.without_own_vote(posterior)
        attentive = self._crowd.take(self.votes.label, axis=1)
        skill = self._learn_skills((others * attentive).sum(axis=0))
        guessed = (1 - skill) * self._habit
        attentive *= skill
        responsibility = posterior.take(self.votes.item, axis=1) * attentive / (attentive + guessed)
        counts = self._cells_by_answer.sums(self._cells.sums(responsibility).take(self._answer_order, axis=1))
        # Classes that look alike are mistaken both ways. Votes alone hardly show which way more often, and
        # guessing lets one class swallow another.
        counts = (counts + counts.T) / 2 + np.float32(_CROWD_PRIOR_STRENGTH) * self._crowd_prior
        self._crowd = counts / counts.sum(axis=1, keepdims=True)
        self._expected = skill * self._crowd.take(self.votes.label, axis=1) + guessed
        self.learn_confusions(posterior, others)

    def learn_confusions(self, posterior: Floats, others: Floats | None = None) -> None:
        """Run the M step for the confusions alone, by counting each labeler's answers per class.

        With `others`, the result of `without_own_vote`, also choose the concentration.
        """
        own = posterior.take(self.votes.item, axis=1)
        self._counts = self._cells.sums(own)
        self._totals = self._cells_by_labeler.sums(self._counts)
        same = np.maximum(self._cells.spread(self._counts) - own, 0)
        every = np.maximum(self._labelers.spread(self._totals) - own, 0)
        if others is not None:
            self._learn_concentration(others, same, every)
        self._likelihood = (same + self._concentration * self._expected) / (every + self._concentration)

    def fitted_likelihoods(self, numbers: Ints) -> Floats:
        """Return the leave-one-out P(vote | class), (classes, votes), of the votes that were given at these places."""
        return np.asarray(self._likelihood.take(self.places[numbers], axis=1))

    @cached_property
    def places(self) -> Ints:
        """For each vote as it was given, its place in the attribute `votes`."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return places

    def confusion(self, labeler: int) -> Floats:
        """Return P(vote | class) for one labeler, shape (true classes, voted classes)."""
        return self.likelihoods(np.full(self._n_classes, labeler), np.arange(self._n_classes))

    def likelihoods(self, labeler: Ints, label: Ints) -> Floats:
        """Return P(vote | class) for votes that were not fitted, shape (classes, votes). A labeler may be new."""
        labeler = np.minimum(labeler, len(self._skills) - 1)
        cell = positions(self._cell_keys, labeler * self._n_classes + label)
        is_known = cell >= 0
        answers, counts = np.zeros(len(cell)), np.zeros((self._n_classes, len(cell)), dtype=np.float32)
        answers[is_known], counts[:, is_known] = self._cells.sizes[cell[is_known]], self._counts[:, cell[is_known]]
        skill, habit = self._skills[labeler], (answers + _HABIT_PRIOR_STRENGTH) / self._habit_totals[labeler]
        counts += self._concentration * (skill * self._crowd[:, label] + (1 - skill) * habit)
        counts /= self._totals[:, labeler] + self._concentration
        return counts

    def mean_confusion(self) -> Floats:
        """Return the mean of all labelers' confusion matrices, without making any of them."""
        weights = 1 / (self._totals + self._concentration)
        if (n_labelers := len(self._skills) - 1) > 0:
            weights[:, -1] = 0
        by_habit = weights * (self._concentration * (1 - self._skills) / self._habit_totals).astype(np.float32)
        own = by_habit[:, self._cell_labeler] * self._cells.sizes.astype(np.float32)
        own += self._counts * weights[:, self._cell_labeler]
        total = self._cells_by_answer.sums(own.take(self._answer_order, axis=1))
        total += _HABIT_PRIOR_STRENGTH * by_habit.sum(axis=1, keepdims=True)
        total += self._concentration * (weights @ self._skills)[:, None] * self._crowd
        return total / max(n_labelers, 1)

    def _learn_skills(self, if_attentive: Floats) -> Floats:
        """Update the skills, and return for each vote the leave-one-out estimate of its labeler's skill.

        `if_attentive` is each vote's probability if it was cast attentively.
        """
        likelihood = self._habit + _SKILLS[:, None] * (if_attentive - self._habit)
        logs = self._labelers.sums(np.log(likelihood))
        posterior = normalised(logs + np.log(self._skill_prior, dtype=np.float32)[:, None])
        self._skills = _SKILLS @ posterior
        at_work = posterior[:, self._labelers.sizes > 0]
        skill_counts = at_work.sum(axis=1) + _SKILL_PRIOR_STRENGTH * _SKILL_PRIOR
        self._skill_prior = skill_counts / (at_work.shape[1] + _SKILL_PRIOR_STRENGTH)
        weights = self._labelers.spread(posterior) / likelihood
        skill: Floats = (_SKILLS @ weights) / weights.sum(axis=0)
        return skill

    def _learn_concentration(self, others: Floats, same: Floats, every: Floats) -> None:
        """Halve, keep or double the concentration, whichever predicts each vote best from the other votes."""
        stride = len(self.votes) // _SAMPLE + 1
        others, same, every, expected = (a[:, ::stride].copy() for a in (others, same, every, self._expected))

        def log_posterior(value: float) -> float:
            predicted = (others * (same + value * expected) / (every + value)).sum(axis=0)
            return float(stride * np.log(predicted).sum(dtype=np.float64) - np.log(value / _CONCENTRATION) ** 2 / 2)

        self._concentration = max((self._concentration * factor for factor in (1, 0.5, 2)), key=log_posterior)
