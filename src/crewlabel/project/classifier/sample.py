"""The random answers by which a project's classifier is measured."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from crewlabel.engine.answer_points import label_rows
from crewlabel.engine.copies import originals
from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Question
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.stats.abstention import HeldOutAnswers
from crewlabel.models.stats.draws import Sample, Truth
from crewlabel.project.numbers.reading import read_survey
from crewlabel.store import additions, items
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
        """Score labels of just these items. Their classes are given by stored id, and may have been merged since."""
        question = self.question
        numbers = [question.numbers.get(id_, len(question.classes)) for id_ in labels.classes]
        width = len(question.classes) + 1  # the last column is for the classes that are no longer in use
        places = csr_array((np.ones(len(numbers)), (range(len(numbers)), numbers)), (len(numbers), width))
        said = csr_array(label_rows(labels) @ places).minimum(1)
        differences = abs(said[:, :-1] - self.answers).sum(axis=1) + said[:, -1:].sum(axis=1)
        right = self.known & labels.known & (np.ravel(differences) < 1e-9)
        return HeldOutAnswers(labels.chance_right, right, self.weight, self.level, ~self.known)


def random_samples(tx: Transaction) -> list[RandomSample]:
    """Return each question's sample, from the same draws and answers as the proportions."""
    survey, added, found = read_survey(tx, None), additions.read_all(tx), []
    is_unlike = np.zeros(len(survey.kept), dtype=bool)
    for own in additions.read_unlike(tx).values():
        is_unlike[own.likely] = True
    is_copy = originals(items.copies(tx), survey.kept) != np.arange(len(survey.kept))
    for question, sample, truth in zip(survey.questions, survey.samples, survey.truths, strict=True):
        weight = _weights(sample, truth, added, is_unlike, is_copy)
        rows = np.flatnonzero(weight > 1e-6)
        answers = csr_array(truth.answers[rows])
        found.append(RandomSample(question, rows, weight[rows], answers, truth.known[rows], survey.confidence))
    return found


def _weights(sample: Sample, truth: Truth, added: list[StoredAddition], is_unlike: Mask, is_copy: Mask) -> Floats:
    """Return how many items each stands for. docs/classifier.md gives the reasons."""
    n_items, is_open = len(truth.kept), truth.is_open & ~is_copy
    is_drawn, counts = np.bincount(sample.items, minlength=n_items) > 0, truth.kept & ~(truth.is_open & is_copy)
    # A drawn item goes on standing for others when it is removed, since that may have been for its answer.
    drawn = (1 - sample.unseen) * (is_drawn | (truth.kept & ~truth.is_open))
    drawn += np.bincount(sample.items, sample.stands_for, n_items)

    def within(part: slice) -> Floats | None:
        """Return the weights if nearly all of these items have their answers or are spoken for by the draws."""
        few, passed_over = _FEW_LEFT * counts[part].sum(), is_open[part] & (sample.odds[part] == 0)
        if is_open[part].sum() <= few:
            return counts[part] * 1.0
        return drawn[part] + passed_over if passed_over.sum() <= few else None

    weight, start = np.zeros(n_items), slice(added[0].first if added else None)
    if (first := within(start)) is None:
        return weight
    weight[start], added = first, [own for own in added if not own.abstained]
    is_most = counts[start].sum() >= sum(counts[own.first : own.end].sum() for own in added)
    for own in added:
        is_unjudged = own.compared is not None and own.share is None
        if (found := within(part := slice(own.first, own.end))) is None:
            weight[part] = counts[part] & (is_unlike[part] | is_unjudged)
        elif is_most and own.is_watched and not (own.drifted or is_unjudged) and found.max() > first.max():
            weight[part] = found * first.max() / found.max()  # or a few heavy answers would widen every bound
        else:
            weight[part] = found
    return weight
