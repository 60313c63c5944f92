"""Joining a model's answers to a pair in both orders, so that a liking for one position favours no side."""

import re

import numpy as np

from crewlabel.engine.question import Question
from crewlabel.models.arrays import Floats

_TIE = re.compile(r"\b(tie|tied|draw|equal|equally|same|even|similar|no preference)\b", re.IGNORECASE)
_TIE_CONFIDENCE = 0.5  # of a tie that only follows from a contradiction; the sides share the rest
_MILDER_WEIGHT = 0.51  # over a half, or the classes' order would decide between two equally sure answers


def position_picked(question: Question, scores: Floats) -> int:
    """Return 1 if one call's answer is for the side that it was shown first, -1 for the second, and otherwise 0."""
    return int(question.sides[np.nanargmax(scores)]) if question.kind.one_class_decides else 0


def joined(question: Question, own: Floats, swapped: Floats) -> Floats | None:
    """Return the scores for the item's own order, from those of a call in that order and of one with swapped sides.

    If both calls pick the same position, the answer is the tie, or None if the question has no class for that.
    """
    both = [_complete(question, own), _complete(question, swapped)[question.mirror]]
    mean = (both[0] + both[1]) / 2
    if position_picked(question, own) * position_picked(question, swapped) == 1:
        if (tie := _tie_class(question)) is None:
            return None
        even = (mean + mean[question.mirror] + 1e-9) * np.abs(question.sides)
        return np.where(np.arange(len(mean)) == tie, _TIE_CONFIDENCE, (1 - _TIE_CONFIDENCE) * even / even.sum())
    first, second = (_mildness(question, int(each.argmax())) for each in both)
    if first == second or not question.kind.one_class_decides:
        return mean
    weight = _MILDER_WEIGHT if first > second else 1 - _MILDER_WEIGHT
    return weight * both[0] + (1 - weight) * both[1]


def _complete(question: Question, scores: Floats) -> Floats:
    """Return the scores with one for every class."""
    outputs = question.kind.machine_outputs(np.zeros(1, np.intp), scores[None])
    return np.asarray(question.kind.probabilities([own.chances for own in outputs])[0], dtype=float)


def _mildness(question: Question, number: int) -> tuple[bool, int]:
    """Rank a class alike with its counterpart: highest if it names no side, and else by its way from a scale's end."""
    return not question.sides[number], min(number, int(question.mirror[number]))


def _tie_class(question: Question) -> int | None:
    """Return the only class that names no side, or of several the one that is called a tie."""
    neutral = [n for n, own in enumerate(question.details) if not (question.sides[n] or own.role or own.retired)]
    ties = neutral if len(neutral) == 1 else [n for n in neutral if _TIE.search(question.classes[n])]
    return min(ties, key=lambda number: len(question.classes[number]), default=None)
