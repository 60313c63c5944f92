"""A project's targets, and the proof that its stored answers give for them."""

from collections.abc import Sequence

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Question
from crewlabel.library.targets import NamedQuestion, parse_targets
from crewlabel.models.arrays import Floats
from crewlabel.project.settings.declarations import Settings
from crewlabel.strategies.finishing.record import NO_ROUND, Batch
from crewlabel.strategies.finishing.targets import Target


def targets_of(settings: Settings, asked: Sequence[Question]) -> list[Target]:
    """Return the targets that the settings name, or raise InputError if one does not fit the questions."""
    named = [NamedQuestion(each.name, {name: each.numbers[id_] for name, id_ in each.ids.items()}) for each in asked]
    return parse_targets(settings.target, settings.targets, named)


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
