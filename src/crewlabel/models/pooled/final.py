"""The probabilities that are delivered: the pooled model's, averaged with a second model, calibrated and corrected.

Items are chosen and labelers are tested by the pooled model itself. Only labels and estimates go through these steps.
The model takes all mistakes as independent, which makes it too sure on real crowds. The constants of the model and of
these steps were chosen on the crowds of `benchmarks/crowds.py`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.careless.minorities import find_dispute
from crewlabel.models.machines.calibration import chance_of_error
from crewlabel.models.machines.prior import MachinePrior
from crewlabel.models.pooled.ambiguity import fit_ambiguity
from crewlabel.models.pooled.correction import FirstStage, corrected
from crewlabel.models.pooled.model import PooledModel, never_certain
from crewlabel.models.pooled.shared_mistakes import (
    chance_of_sharing,
    reliability,
    with_labels_most_probable,
    with_shared_mistakes,
)
from crewlabel.models.pooled.uncontested import with_uncontested_votes
from crewlabel.models.pooled.weighing import Weighing
from crewlabel.models.stats.estimates import NO_LEEWAY, Leeway, effective_sample_size
from crewlabel.models.votes import Choice, Gold, Votes

_VOTES_TO_SHOW_AMBIGUITY, _ITEMS_TO_LEARN_AMBIGUITY = 3, 30  # with fewer, a leaning looks like independent mistakes
_MOST_AMBIGUITY_WEIGHT = 0.9  # below 1, so that the first model always counts
_FEATURES_BESIDE_AMBIGUITY = 0.4  # their power there: what misleads people misleads features that learn from them
_SURENESS, _TRUST = (0.6, 0.8), (0.55, 1.0)  # the power of features rises between these
_LABELS_TO_OUTWEIGH_VOTES = 30  # of the owner's, at which they count as much as the votes in judging labelers
_ENOUGH_OVERLAP = 0.5  # the share of the votes that are on items with several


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
    weighing = model.weighing
    place = np.zeros(model.n_items, dtype=np.intp)
    place[weighing.rows] = np.arange(len(weighing.rows))
    local = Votes(place[votes.item], votes.labeler, votes.label)
    sharing = chance_of_sharing(local, weighing.posterior(), n_labelers)
    feature_logits = model.logits()
    feature_logits -= weighing.bias
    feature_logits[weighing.rows] = weighing.feature_logits()

    independent = softmax(feature_logits + weighing.bias, axis=1)
    trust = _trust_in_features(independent, np.bincount(local.item, minlength=len(weighing.rows)))
    independent[weighing.rows] = weighing.posterior_without_gold(trust)
    chances = never_certain(_with_ambiguity(independent, weighing, local, trust, n_labelers))
    is_open = ~np.isin(votes.item, gold.item)  # the others may have been sought out for being wrong
    chances = with_uncontested_votes(chances, votes.where(is_open), weighing.held_out().compress(is_open, axis=1))
    chances = _with_votes_respected(chances, votes)

    if not len(gold):  # only the correction needs them, and with many classes they are large
        independent = feature_logits = np.zeros(0)

    weights = reliability(votes, chances.argmax(axis=1), n_labelers, chances.shape[1])
    calibrated = with_shared_mistakes(chances, votes, weights, sharing)
    if machines and len(votes):
        calibrated = _with_votes_respected(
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
    as_sample = _with_votes_respected(never_certain(corrected(first, sample)), votes)
    as_corrections = _with_votes_respected(_if_corrections(as_sample, calibrated, sample), votes)
    del first, calibrated, independent, feature_logits
    # Where the owner has not said which it is, a label changes only if it would either way, and is the less sure.
    delivered = with_labels_most_probable(as_sample.copy(), as_corrections.argmax(axis=1))
    # The labelers are judged by the corrected labels as far as the owner's labels outweigh the votes.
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


def _trust_in_features(feature_chances: Floats, n_votes: Ints) -> Floats:
    """Return the power to which the features of each item in `n_votes` are raised beside its votes.

    Where a lone vote and weak features disagree, EM cannot tell which has erred, and blames the labeler too often. So
    features count in full only if they are sure of the pool's typical item, or second votes show how often people err.
    """
    guessing = 1 / feature_chances.shape[1]
    sureness = (feature_chances.max(axis=1).mean() - guessing) / (1 - guessing)
    overlap = n_votes[n_votes > 1].sum() / max(n_votes.sum(), 1)
    trust = np.interp(sureness, _SURENESS, _TRUST)
    return np.where(n_votes > 0, trust + (1 - trust) * min(overlap / _ENOUGH_OVERLAP, 1), 1.0)


def _with_ambiguity(chances: Floats, weighing: Weighing, votes: Votes, trust: Floats, n_labelers: int) -> Floats:
    """Average in the model of ambiguous items, on the items that it finds to be such. `votes` is by weighed row."""
    enough = np.bincount(votes.item, minlength=len(weighing.rows)) >= _VOTES_TO_SHOW_AMBIGUITY
    if enough.sum() < _ITEMS_TO_LEARN_AMBIGUITY:
        return chances
    logits = _FEATURES_BESIDE_AMBIGUITY * trust[:, None] * weighing.feature_logits()
    other, ambiguous = fit_ambiguity(votes, logits, n_labelers)
    weight = np.where(enough, np.minimum(3 * ambiguous, _MOST_AMBIGUITY_WEIGHT), 0)[:, None]
    mixed = chances.copy()
    mixed[weighing.rows] = (1 - weight) * chances[weighing.rows] + weight * other
    return mixed


def shifted_by_update(delivered: Floats, before: Floats, after: Floats, local: Votes, votes: Votes) -> Floats:
    """Return some items' delivered probabilities, shifted as far as the model's have from `before` to `after`.

    `local` are the votes on these items, by their place here, and `votes` are all.
    """
    return _with_votes_respected(never_certain(np.maximum(delivered + after - before, 0)), local, votes)


def _with_votes_respected(chances: Floats, votes: Votes, every: Votes | None = None) -> Floats:
    """Give each voted item a label that somebody has voted for: a lone labeler's own, or else any class in use.

    `every` has all votes, if `votes` are only some.
    """
    if not len(votes):
        return chances
    labels, every = chances.argmax(axis=1), every or votes
    if (every.labeler == every.labeler[0]).all():
        labels[votes.item] = votes.label
    elif not (used := np.bincount(every.label, minlength=chances.shape[1]) > 0).all():
        labels[votes.item] = (chances[votes.item] * used).argmax(axis=1)
    return with_labels_most_probable(chances, labels)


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
