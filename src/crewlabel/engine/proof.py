"""The way from a fit's labels to the proof of the targets, and back to the labels that are delivered."""

from collections.abc import Sequence

import numpy as np

from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Decisions, Question
from crewlabel.models.arrays import Ints, Mask
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.record import Pool, QuestionLabels


def labels_to_prove(
    questions: Sequence[Question],
    found: Sequence[Labels],
    decided: Sequence[Decisions],
    kept: Mask,
    unclear: Sequence[int] | Ints,
) -> Pool:
    """Return the labels by item number, with the owner's decisions as they are now, also those on removed items.

    `found` has the labels of the last fit, and is empty before the first.
    """
    by_number = []
    for number, (question, own) in enumerate(zip(questions, decided, strict=True)):
        n_classes = len(question.classes)
        chosen = question.kind.label_array([question.class_numbers(each.ids) for each in own.values()], n_classes)
        label = np.zeros((len(kept), *chosen.shape[1:]), dtype=np.intp)
        confidence, is_decided = np.full(len(kept), np.nan), np.zeros(len(kept), dtype=bool)
        if found:
            label[found[number].items], confidence[found[number].items] = found[number].label, found[number].confidence
        label[list(own)], confidence[list(own)], is_decided[list(own)] = chosen, 1, True
        by_number.append(QuestionLabels(label, confidence, is_decided, n_classes))
    return Pool(by_number, kept, np.isin(np.arange(len(kept)), unclear))


def delivered_labels(fit: JobFit, proof: Proof | None) -> list[Labels]:
    """Return every question's labels, with those that the proof has frozen in the place of the model's."""
    if proof is None:
        return fit.all_labels()
    return [
        live.with_frozen(frozen.label[live.items], frozen.confidence[live.items], fit.probabilities(number))
        for number, (live, frozen) in enumerate(zip(fit.all_labels(), proof.labels, strict=True))
    ]
