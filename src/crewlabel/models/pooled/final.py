"""The probabilities that are delivered: the pooled model's, averaged with a second model, calibrated and corrected.

Items are chosen and labelers are tested by the pooled model itself. Only labels and estimates go through these steps.
The model takes all mistakes as independent, which makes it too sure on real crowds. The constants of the model and of
these steps were chosen on the crowds of `benchmarks/crowds.py`.
"""

from dataclasses import dataclass

import numpy as np

from crewlabel.models.arrays import Floats
from crewlabel.models.careless.minorities import find_dispute
from crewlabel.models.machines.calibration import chance_of_error
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.pooled.calibration import calibrate, with_votes_respected
from crewlabel.models.pooled.correction import FirstStage, corrected
from crewlabel.models.pooled.model import PooledModel, never_certain
from crewlabel.models.pooled.shared_mistakes import (
    with_labels_most_probable,
)
from crewlabel.models.stats.estimates import NO_LEEWAY, Leeway, effective_sample_size
from crewlabel.models.votes import Choice, Gold, Votes

_LABELS_TO_OUTWEIGH_VOTES = 30  # of the owner's, at which they count as much as the votes in judging labelers


@dataclass(frozen=True)
class FinalProbabilities:
    """Each item's class probabilities, (items, classes), before the owner's own labels are imposed."""

    calibrated: Floats
    right: Floats  # each vote's chance to be right, without the shared mistakes, which are not any one labeler's
    sample_size: float  # how many random labels the owner's are worth, for the width of an estimate's range
    leeway: Leeway = NO_LEEWAY


def final_probabilities(
    model: PooledModel,
    votes: Votes,
    gold: Gold,
    n_labelers: int,
    machines: MachinePrior | None = None,
    *,
    has_features: bool = True,
) -> FinalProbabilities:
    """Return the probabilities to deliver for a fitted model, from the votes and gold that it was fitted to."""
    calibrated, chances, independent, feature_logits, weights, sharing = calibrate(model, votes, gold, n_labelers)
    if machines and len(votes):
        calibrated = with_votes_respected(
            with_labels_most_probable(calibrated, machines.labels_with_more_weight(calibrated, sharing)), votes
        )

    if len(gold) and (dispute := find_dispute(votes, n_labelers, chances.shape[1])):
        calibrated, chances = (dispute.settled(each, gold) for each in (calibrated, chances))

    right = gold.imposed(chances)[votes.item, votes.label]
    del chances
    sample = gold.where(~gold.chosen(Choice.PICKED))
    if not len(sample):
        return FinalProbabilities(calibrated, right, 0.0)
    size = effective_sample_size(calibrated.max(axis=1), sample.item)
    if machines and not has_features and len(sample) > len(votes):
        as_sample = _with_machines_measured_error(calibrated.copy(), machines, votes, sample)
        as_corrections = _if_corrections(as_sample, calibrated, sample)
        return FinalProbabilities(as_sample, right, size, _leeway(as_sample, as_sample, as_corrections, gold))
    by_machines = machines.probabilities() if machines and len(votes) else None
    first = FirstStage(calibrated, independent, feature_logits, votes, weights, model.coordinates, by_machines)
    as_sample = with_votes_respected(never_certain(corrected(first, sample)), votes)
    as_corrections = with_votes_respected(_if_corrections(as_sample, calibrated, sample), votes)
    del first, calibrated, independent, feature_logits
    # Where the owner has not said which it is, a label changes only if it would either way, and is the less sure.
    delivered = with_labels_most_probable(as_sample.copy(), as_corrections.argmax(axis=1))
    # The labelers are judged by the corrected labels as far as the owner's labels outweigh the votes.
    is_open = ~np.isin(votes.item, gold.item)  # the others may have been sought out for being wrong
    right += size / (size + _LABELS_TO_OUTWEIGH_VOTES) * is_open * (as_corrections[votes.item, votes.label] - right)
    return FinalProbabilities(delivered, right, size, _leeway(delivered, as_sample, as_corrections, gold))


def _with_machines_measured_error(chances: Floats, machines: MachinePrior, votes: Votes, gold: Gold) -> Floats:
    """Return the probabilities, changed in place so that labels without votes have the machines' measured error."""
    labels, n_classes = chances.argmax(axis=1), chances.shape[1]
    is_theirs = machines.covered()
    is_theirs[votes.item] = False
    error = chance_of_error(labels, machines.opinions_of(labels), gold.where(is_theirs[gold.item]), n_classes)
    rows = np.flatnonzero(is_theirs)
    chances[rows, labels[rows]] = 0
    chances *= np.where(is_theirs, error / chances.sum(axis=1), 1)[:, None]
    chances[rows, labels[rows]] = 1 - error[rows]
    return with_labels_most_probable(chances, labels)


def shifted_by_update(delivered: Floats, before: Floats, after: Floats, local: Votes, votes: Votes) -> Floats:
    """Return some items' delivered probabilities, shifted as far as the model's have from `before` to `after`.

    `local` are the votes on these items, by their place here, and `votes` are all.
    """
    return with_votes_respected(never_certain(np.maximum(delivered + after - before, 0)), local, votes)


def _if_corrections(as_sample: Floats, fitted: Floats, sample: Gold) -> Floats:
    """Return what `as_sample` would be had the labels of unknown choice been sought out for contradicting the fit.

    Such a search raises the odds of a contradiction by one factor on all items, so the labels still show where the
    fit errs, but no longer how often.
    """
    rows, labels = np.arange(len(fitted)), fitted.argmax(axis=1)
    unknown, contradicts = sample.chosen(Choice.UNKNOWN), sample.label != labels[sample.item]
    if not (unknown & contradicts).any():
        return as_sample
    confidence = fitted[sample.item[unknown]].max(axis=1).mean()
    unsought = (contradicts & ~unknown).sum() + (~contradicts & unknown).sum() * (1 - confidence) / confidence
    chances = as_sample * min(unsought / contradicts.sum(), 1)
    chances[rows, labels] = as_sample[rows, labels]
    chances /= chances.sum(axis=1, keepdims=True)
    return np.asarray(chances)


def _leeway(delivered: Floats, as_sample: Floats, as_corrections: Floats, gold: Gold) -> Leeway:
    """Return how far the share of right labels lies from the `delivered` confidence under each reading of the gold."""
    rows = np.setdiff1d(np.arange(len(delivered)), gold.item)
    labels = delivered.argmax(axis=1)[rows]
    low, claimed, high = (each[rows, labels].sum() / len(delivered) for each in (as_sample, delivered, as_corrections))
    return Leeway(max(float(claimed - low), 0), max(float(high - claimed), 0))
