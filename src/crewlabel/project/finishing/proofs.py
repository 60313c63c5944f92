"""A project's targets, and the proof that its stored answers give for them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from crewlabel.library.targets import NamedQuestion, parse_targets
from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.labels import Labels
from crewlabel.store.decisions import Decision
from crewlabel.store.questions import Question
from crewlabel.strategies.finishing.record import NO_ROUND, Batch, Pool, QuestionLabels
from crewlabel.strategies.finishing.targets import Target


def targets_of(settings: Settings, asked: Sequence[Question]) -> list[Target]:
    """Return the targets that the settings name, or raise InputError if one does not fit the questions."""
    named = [NamedQuestion(each.name, {name: each.numbers[id_] for name, id_ in each.ids.items()}) for each in asked]
    return parse_targets(settings.target, settings.targets, named)


def pool_of(
    asked: Sequence[Question],
    found: Sequence[Labels],
    decided: Sequence[Mapping[int, Decision]],
    kept: Mask,
    unclear: Sequence[int],
) -> Pool:
    """Return the labels by item number, with the owner's decisions as they are now, also those on removed items."""
    by_number = []
    for question, labels, own in zip(asked, found, decided, strict=True):
        label = np.zeros((len(kept), *labels.label.shape[1:]), dtype=np.intp)
        confidence, is_decided = np.full(len(kept), np.nan), np.zeros(len(kept), dtype=bool)
        label[labels.items], confidence[labels.items] = labels.label, labels.confidence
        chosen = question.kind.label_array(
            [question.class_numbers(each.ids) for each in own.values()], len(question.classes)
        )
        label[list(own)], confidence[list(own)], is_decided[list(own)] = chosen, 1, True
        by_number.append(QuestionLabels(label, confidence, is_decided, len(question.classes)))
    return Pool(by_number, kept, np.isin(np.arange(len(kept)), unclear))


def batch_of_audit(frozen: Sequence[Labels]) -> Batch:
    """Return an audit's labels as the proof holds frozen ones. The owner's own are left out, since they may change."""
    confidences = tuple(np.where(own.decided, np.nan, own.confidence) for own in frozen)
    return Batch(NO_ROUND, frozen[0].items, 0, frozen[0].items[:0], tuple(own.label for own in frozen), confidences)


def chances_by_number(found: Sequence[Labels], chances: Sequence[Floats], n_items: int) -> list[Floats]:
    """Return each question's probabilities with a row per item number. A removed item's row is zero."""
    by_number: list[Floats] = [np.zeros((n_items, own.shape[1])) for own in chances]
    for whole, labels, own in zip(by_number, found, chances, strict=True):
        whole[labels.items] = own
    return by_number


def as_frozen(labels: Labels, label: Ints, confidence: Floats, chances: Floats) -> Labels:
    """Return the labels with frozen ones in the place of the model's. All arrays have the labels' rows.

    Later votes may speak against a frozen label, so its confidence comes from the present `chances`.
    """
    is_kept = ~labels.decided & ~np.isnan(confidence)
    differs = is_kept & ~(labels.known & labels.agree_with(label))
    as_now = np.where(labels.known, labels.question_kind.confidence_in(label, chances), confidence)
    delivered = labels.label.copy()
    delivered[differs] = label[differs]
    return replace(labels, label=delivered, confidence=np.where(differs, as_now, labels.confidence))
