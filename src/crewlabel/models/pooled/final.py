"""The probabilities that are delivered: the pooled model's, calibrated, and corrected for machines and by the owner.

Items are chosen and labelers are tested by the pooled model itself. Only labels and estimates go through these steps.
The model takes all mistakes as independent, which makes it too sure on real crowds. The constants of the model and of
these steps were chosen on the crowds of `benchmarks/crowds.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crewlabel.models.arrays import Floats
from crewlabel.models.careless.minorities import find_dispute
from crewlabel.models.disputes import Dispute
from crewlabel.models.machines.calibration import with_measured_error
from crewlabel.models.machines.giving_way import with_peoples_labels
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.machines.standing import standing_of
from crewlabel.models.pooled.calibration import calibrate, with_votes_respected
from crewlabel.models.pooled.correction import FirstStage, corrected
from crewlabel.models.pooled.model import PooledModel, never_certain
from crewlabel.models.pooled.shared_mistakes import with_labels_most_probable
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
    dispute: Dispute | None = None  # between the machines and the crowd


def final_probabilities(
    model: PooledModel,
    votes: Votes,
    gold: Gold,
    n_labelers: int,
    machines: MachinePrior | None,
    without_machines: Callable[[], PooledModel],
    *,
    has_features: bool,
) -> FinalProbabilities:
    """Return the probabilities to deliver for a fitted model, from the votes and gold that it was fitted to.

    `without_machines` fits the same evidence again, and is called only if some label needs that.
    """
    crowd = calibrate(model, votes, gold, n_labelers)
    calibrated, chances, with_machines = crowd.probabilities, crowd.unshared, None
    feature_logits, weights = crowd.feature_logits, crowd.reliability
    del crowd
    if machines:

        def without() -> Floats:
            return calibrate(without_machines(), votes, gold, n_labelers).probabilities

        calibrated = with_peoples_labels(calibrated, without, machines, votes, gold, has_features=has_features)
        if standing := standing_of(machines, model, calibrated, votes, gold):
            held = with_votes_respected(with_labels_most_probable(calibrated, standing.labels), votes)
            calibrated = standing.dispute.settled(held, gold)
            with_machines = standing.dispute if standing.is_pattern else None
    if len(gold) and (dispute := find_dispute(votes, n_labelers, chances.shape[1])):
        calibrated, chances = (dispute.settled(each, gold) for each in (calibrated, chances))

    right = gold.imposed(chances)[votes.item, votes.label]
    del chances
    sample = gold.where(~gold.chosen(Choice.PICKED))
    if not len(sample):
        return FinalProbabilities(calibrated, right, 0.0, dispute=with_machines)
    size = effective_sample_size(calibrated.max(axis=1), sample.item)
    if machines and not has_features and len(sample) > len(votes):
        measured = with_measured_error(calibrated.copy(), machines, votes, sample)
        leeway = _leeway(measured, measured, _if_corrections(measured, calibrated, sample), gold)
        return FinalProbabilities(measured, right, size, leeway, with_machines)
    coordinates = model.coordinates if has_features else None
    first = FirstStage(calibrated, feature_logits, votes, weights, coordinates)
    as_sample = with_votes_respected(never_certain(corrected(first, sample)), votes)
    as_corrections = with_votes_respected(_if_corrections(as_sample, calibrated, sample), votes)
    del first, calibrated, feature_logits
    # Where the owner has not said which it is, a label changes only if it would either way, and is the less sure.
    delivered = with_labels_most_probable(as_sample.copy(), as_corrections.argmax(axis=1))
    # The labelers are judged by the corrected labels as far as the owner's labels outweigh the votes.
    is_open = ~np.isin(votes.item, gold.item)  # the others may have been sought out for being wrong
    right += size / (size + _LABELS_TO_OUTWEIGH_VOTES) * is_open * (as_corrections[votes.item, votes.label] - right)
    leeway = _leeway(delivered, as_sample, as_corrections, gold)
    return FinalProbabilities(delivered, right, size, leeway, with_machines)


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
    # The more of the labels contradict the fit, the less they say of the items that it is sure of.
    most = max((~contradicts).sum() / (unknown & contradicts).sum(), 1) ** 2
    np.minimum(chances, fitted * (most * as_sample[rows, labels] / fitted[rows, labels])[:, None], out=chances)
    chances[rows, labels] = as_sample[rows, labels]
    chances /= chances.sum(axis=1, keepdims=True)
    return np.asarray(chances)


def _leeway(delivered: Floats, as_sample: Floats, as_corrections: Floats, gold: Gold) -> Leeway:
    """Return how far the share of right labels lies from the `delivered` confidence under each reading of the gold."""
    rows = np.setdiff1d(np.arange(len(delivered)), gold.item)
    labels = delivered.argmax(axis=1)[rows]
    low, claimed, high = (each[rows, labels].sum() / len(delivered) for each in (as_sample, delivered, as_corrections))
    return Leeway(max(float(claimed - low), 0), max(float(high - claimed), 0))
