"""How each labeler answers: a confusion matrix, shrunk toward what the crowd and their own skill suggest.

With probability s, their skill, a labeler answers as the attentive crowd does; otherwise they guess by habit:

    expected[vote | class] = s · crowd[vote | class] + (1 - s) · habit[vote]
    confusion[· | class] ~ Dirichlet(concentration · expected[· | class])

Each vote is judged by estimates that leave it out, so that three votes do not make a reputation.
Arrays have the classes first, (classes, votes) and (classes, items), which makes sums over few classes fast.
"""

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Votes

_SKILLS = np.linspace(0, 1, 7, dtype=np.float32)
_SKILL_PRIOR = (_SKILLS**2 + 0.1 + 0.2 * (_SKILLS == 0)) / (_SKILLS**2 + 0.1 + 0.2 * (_SKILLS == 0)).sum()
_SKILL_DOUBT = 5.0  # labelers that the prior on skills is worth: people are mostly right, and some just click
_ATTENTIVE = 0.85  # the prior weight on the right class in the crowd's matrix
_CROWD_DOUBT = 12.0  # votes per class that this is worth
_HABIT_DOUBT = 5.0
_CONCENTRATION = 16.0
_SAMPLE = 4000  # votes that are enough to choose the concentration


def _sum_by(groups: Ints, values: Floats, n_groups: int) -> Floats:
    """(rows, votes) to (rows, groups)."""
    return np.array([np.bincount(groups, row, n_groups) for row in values], dtype=np.float32)


def normalised(logs: Floats) -> Floats:
    """Softmax over the first axis."""
    values: Floats = np.exp(np.maximum(logs - logs.max(axis=0), -60))
    values /= values.sum(axis=0)
    return values


class Crowd:
    """`votes.item` runs from 0 to `n_items`. Alternate `evidence` with the two `learn` steps."""

    def __init__(self, votes: Votes, n_items: int, n_labelers: int, n_classes: int) -> None:
        self.votes, self._n_items, self._n_labelers, self._n_classes = votes, n_items, n_labelers, n_classes
        self._cell = votes.labeler * n_classes + votes.label
        answers = np.bincount(self._cell, minlength=n_labelers * n_classes).reshape(n_labelers, n_classes)
        total = answers.sum(axis=1, keepdims=True) + _HABIT_DOUBT * n_classes
        self._habits = (answers + _HABIT_DOUBT) / total
        self._habit = ((answers + _HABIT_DOUBT - 1) / (total - 1)).astype(np.float32).take(self._cell)
        self._crowd_prior = (_ATTENTIVE * np.eye(n_classes) + (1 - _ATTENTIVE) / n_classes).astype(np.float32)
        self._crowd, self._skill_prior = self._crowd_prior, _SKILL_PRIOR
        usual = _SKILL_PRIOR @ _SKILLS
        self._skills = np.full(n_labelers, usual)
        self._counts = np.zeros((n_classes, n_labelers, n_classes), dtype=np.float32)
        self._concentration = _CONCENTRATION
        self._expected = (usual * self._crowd + (1 - usual) / n_classes).astype(np.float32).take(votes.label, axis=1)
        self._likelihood = self._expected  # of each vote, given each class

    def evidence(self) -> Floats:
        """The log likelihood of each item's votes: (classes, items)."""
        return _sum_by(self.votes.item, np.log(self._likelihood), self._n_items)

    def without_own_vote(self, posterior: Floats) -> Floats:
        """For each vote, its item's class probabilities had it not been cast: (classes, votes)."""
        others: Floats = posterior.take(self.votes.item, axis=1) / self._likelihood
        others /= others.sum(axis=0)
        return others

    def learn_crowd(self, posterior: Floats) -> None:
        """Update the skills, the crowd's matrix and the concentration, and then the confusions."""
        others, attentive = self.without_own_vote(posterior), self._crowd.take(self.votes.label, axis=1)
        skill = self._learn_skills((others * attentive).sum(axis=0))
        guessed = (1 - skill) * self._habit
        attentive *= skill
        credit = posterior.take(self.votes.item, axis=1) * attentive / (attentive + guessed)
        counts = _sum_by(self.votes.label, credit, self._n_classes)
        # Classes that look alike are mistaken both ways. Votes alone hardly show which way more often, and
        # guessing lets one class swallow another.
        counts = (counts + counts.T) / 2 + np.float32(_CROWD_DOUBT) * self._crowd_prior
        self._crowd = counts / counts.sum(axis=1, keepdims=True)
        self._expected = skill * self._crowd.take(self.votes.label, axis=1) + guessed
        self.learn_confusions(posterior, others)

    def learn_confusions(self, posterior: Floats, others: Floats | None = None) -> None:
        """Count each labeler's answers per class. With `others`, also choose the concentration."""
        own = posterior.take(self.votes.item, axis=1)
        counts = _sum_by(self._cell, own, self._n_labelers * self._n_classes)
        self._counts = counts.reshape(self._counts.shape)
        same = np.maximum(counts.take(self._cell, axis=1) - own, 0)
        every = np.maximum(self._counts.sum(axis=2).take(self.votes.labeler, axis=1) - own, 0)
        if others is not None:
            self._learn_concentration(others, same, every)
        self._likelihood = (same + self._concentration * self._expected) / (every + self._concentration)

    def confusions(self) -> Floats:
        """P(vote | class) for each labeler: (labelers, classes, votes' classes)."""
        skills = self._skills[:, None, None]
        expected = skills * self._crowd + (1 - skills) * self._habits[:, None, :]
        counts = self._counts.transpose(1, 0, 2) + self._concentration * expected
        confusions: Floats = (counts / counts.sum(axis=2, keepdims=True)).astype(np.float32)
        return confusions

    def _learn_skills(self, if_attentive: Floats) -> Floats:
        """From each vote's probability were it attentive, its labeler's skill judged without it."""
        likelihood = self._habit + _SKILLS[:, None] * (if_attentive - self._habit)
        logs = _sum_by(self.votes.labeler, np.log(likelihood), self._n_labelers)
        posterior = normalised(logs + np.log(self._skill_prior, dtype=np.float32)[:, None])
        self._skills = _SKILLS @ posterior
        at_work = posterior[:, np.bincount(self.votes.labeler, minlength=self._n_labelers) > 0]
        self._skill_prior = (at_work.sum(axis=1) + _SKILL_DOUBT * _SKILL_PRIOR) / (at_work.shape[1] + _SKILL_DOUBT)
        weights = posterior.take(self.votes.labeler, axis=1) / likelihood
        skill: Floats = (_SKILLS @ weights) / weights.sum(axis=0)
        return skill

    def _learn_concentration(self, others: Floats, same: Floats, every: Floats) -> None:
        """Halve, keep or double it, whichever predicts the votes best from the other votes."""
        stride = len(self.votes) // _SAMPLE + 1
        others, same, every, expected = (a[:, ::stride].copy() for a in (others, same, every, self._expected))

        def merit(value: float) -> float:
            predicted = (others * (same + value * expected) / (every + value)).sum(axis=0)
            return float(stride * np.log(predicted).sum(dtype=np.float64) - np.log(value / _CONCENTRATION) ** 2 / 2)

        self._concentration = max((self._concentration * factor for factor in (1, 0.5, 2)), key=merit)
