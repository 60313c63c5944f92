"""What a classifier can promise about the items that it answers, in figures and in words."""

from numbers import Real
from typing import NamedTuple

from crewlabel.errors import InputError, counted
from crewlabel.models.stats.abstention import HeldOutAnswers

USUAL_ACCURACIES = (0.8, 0.9, 0.95, 0.98, 0.99)
_HOW = "Give them in an audit, or with decide(..., sampled=True), and then export or publish the model again."
_OUTDATED = " Answers from before a class was added do not count."


class Promise(NamedTuple):
    """Where a model answers so as to keep an accuracy.

    It answers from the confidence `threshold` on, which is about the share `coverage` of new items. If it can answer
    none, the threshold is infinite, and `more_needed` is about how many more random answers a promise takes, or None
    if the model must get better first.
    """

    threshold: float
    coverage: float
    more_needed: int | None


def checked_accuracy(accuracy: object) -> float:
    """Return an accuracy that could be promised, or raise InputError."""
    if isinstance(accuracy, bool) or not isinstance(accuracy, Real):
        raise InputError(f"The accuracy must be a number such as 0.95, not {accuracy!r}.")
    if not 0 < (share := float(accuracy)) < 1:
        advice = f"For {share:g}%, give {share / 100:g}." if 1 < share < 100 else "Give one such as 0.95."
        raise InputError(f"The accuracy must lie between 0 and 1, and cannot be {share:g}. {advice}")
    return share


def promise_of(answers: HeldOutAnswers, accuracy: float) -> Promise:
    """Return what these held-out answers allow at an accuracy."""
    accuracy = checked_accuracy(accuracy)
    return Promise(answers.threshold(accuracy), answers.coverage(accuracy), answers.more_needed(accuracy))


def why_no_promise(answers: HeldOutAnswers, question: str, accuracy: float) -> str | None:
    """Return why no item can be answered at this accuracy, with the remedy, or None if some can."""
    if answers.threshold(accuracy) < float("inf"):
        return None
    cause = f"On {question!r}, {100 * accuracy:g}% cannot be promised from {counted(len(answers), 'random answer')}"
    if (more := answers.more_needed(accuracy)) is None:
        return f"{cause}: the model must get better first. Have more items labelled, or ask for a lower accuracy."
    cause += f": it needs {'at least' if answers.is_too_small(accuracy) else 'about'} {more:,} more"
    if answers.n_unanswered:
        lacking = counted(answers.n_unanswered, "item")
        cause += f". For lack of your answer, as after drift or a change of classes, it takes {lacking} for wrong"
    return f"{cause}. {_HOW}{'' if len(answers) else _OUTDATED}"
