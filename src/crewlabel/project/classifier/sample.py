"""The random answers by which a project's classifier is measured."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crewlabel.engine.answer_points import label_rows
from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Question
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.models.stats.draws import Sample, Truth
from crewlabel.project.numbers.reading import read_survey
from crewlabel.store import additions
from crewlabel.store.additions import StoredAddition
from crewlabel.store.engine.database import Transaction

_FEW_LEFT = 0.005  # the share of the items that may lack an answer, and count as wrong, where all others have theirs


@dataclass(frozen=True, eq=False)
class RandomSample:
    """One question's sampled `items` in ascending order, each with the number of the pool's items that it stands for.

    `answers` has a row of classes for each. Those that are not `known`, as after "can't tell", count as wrong.
    """

    question: Question
    items: Ints
    weight: Floats
    answers: csr_array
    known: Mask
    level: float

    def scored(self, labels: Labels) -> HeldOutAnswers:
        """Score a classifier's labels of just these items. Its classes may have been renamed or merged since."""
        question, numbers = self.question, [self._number_of(name) for name in labels.classes]
        width = len(question.classes) + 1  # the last column is for the classes that are no longer in use
        places = csr_array((np.ones(len(numbers)), (range(len(numbers)), numbers)), (len(numbers), width))
        said = csr_array(label_rows(labels) @ places).minimum(1)
        differences = abs(said[:, :-1] - self.answers).sum(axis=1) + said[:, -1:].sum(axis=1)
        right = self.known & labels.known & (np.ravel(differences) < 1e-9)
        return HeldOutAnswers(labels.chance_right, right, self.weight, self.level)

    def _number_of(self, name: str) -> int:
        return self.question.numbers.get(self.question.ids.get(name, -1), len(self.question.classes))


def random_samples(tx: Transaction) -> list[RandomSample]:
    """Return each question's sample, from the same draws and answers as the proportions."""
    survey, added, found = read_survey(tx, None), additions.read_all(tx), []
    for question, sample, truth in zip(survey.questions, survey.samples, survey.truths, strict=True):
        weight = _weights(sample, truth, added)
        items = np.flatnonzero(weight > 1e-6)
        answers = csr_array(truth.answers[items])
        found.append(RandomSample(question, items, weight[items], answers, truth.known[items], survey.confidence))
    return found


def _weights(sample: Sample, truth: Truth, added: list[StoredAddition]) -> Floats:
    """Return how many items each stands for.

    The first items, and each addition, count only as a whole: if all have their answers, or the draws speak for all
    that have none. Answers on chosen items alone would flatter the classifier, or wrong it.
    """
    n_items, is_open = len(truth.kept), truth.is_open
    was_asked = ~is_open | (np.bincount(sample.items, minlength=n_items) > 0)
    drawn = (1 - sample.unseen) * was_asked + np.bincount(sample.items, sample.stands_for, n_items)
    weight, starts = np.zeros(n_items), [0, *(own.first for own in added), n_items]
    for number, abstained in enumerate([False, *(own.abstained for own in added)]):
        part = slice(starts[number], starts[number + 1])
        few, passed_over = _FEW_LEFT * truth.kept[part].sum(), is_open[part] & (sample.odds[part] == 0)
        if abstained:
            continue
        if is_open[part].sum() <= few:
            weight[part] = 1
        elif passed_over.sum() <= few:
            weight[part] = drawn[part] + passed_over
        elif number == 0:
            break
    return np.asarray(weight * truth.kept)
