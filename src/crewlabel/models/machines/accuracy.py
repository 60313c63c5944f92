"""A machine's accuracy, from people's answers alone.

The labels cannot measure it, since they lean on the machine wherever people are silent or few. So it has a small model
of its own, whose three unknowns are summed over on a grid:

    P(the machine is right on an item) = expit(level + slope · how sure the item looks)
    P(a vote is a random class) = guessing

People are asked mostly about doubtful items, and the slope carries what they found over to the sure ones. Guessing is
learned only from people's disagreement with each other, so that a machine cannot blame its mistakes on them.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, softmax

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Gold, Votes

_LEVELS, _LEVEL_DEVIATION = np.linspace(-6, 6, 121), 2.0  # a wide prior, so that people's answers set the level
_SLOPES = np.linspace(-0.4, 2, 7)
_USUAL_SLOPE, _SLOPE_DEVIATION = 0.6, 0.6  # a slope of 1 takes the sureness at its word
# A grid of how often labelers guess, which is finer at the usual, low rates.
_GUESSING = np.linspace(0.1, 0.85, 10) ** 2
_USUAL_GUESSING = 0.2  # the mean of its exponential prior
_STRATA = 8  # of sureness, to allow for people being asked about the doubtful items
_MOST_ITEMS = 2000  # more would hardly narrow the range
_UNSEEN_DEVIATION = 0.025  # for mistakes of all labelers that no disagreement hints at
# The items on which labelers and machine may all be wrong together, per wrong vote. It was chosen on labelme, whose
# crowd errs together with its machine.
_SHARED_PER_MISTAKE = 0.3
_SHARES = np.linspace(0, 1, 201)  # the grid on which the range's ends are read off


class _Evidence(NamedTuple):
    """The log likelihoods, (items, guessing), of people's answers if the machine is right and if it is wrong."""

    if_right: Floats
    if_wrong: Floats


def accuracy_of(
    answers: Ints, sureness: Floats, votes: Votes, gold: Gold, n_classes: int
) -> tuple[float, float, float]:
    """Return the share of a machine's `answers` that are right, and the ends of a 95% range.

    `votes` and `gold` are by place among the answers, and their items must not have been chosen for being wrong.
    `sureness` is a probability for each answer, which no vote on its own item has shaped. It only compares the items.
    """
    stratum, logits = _strata(sureness)
    checked = np.union1d(votes.item, gold.item)
    sample = np.sort(np.random.default_rng(0).permutation(checked)[:_MOST_ITEMS])
    evidence = _evidence(answers, sample, votes, gold, n_classes)
    columns = [stratum[sample], np.isin(sample, gold.item), expit(evidence.if_right - evidence.if_wrong)]
    cases, counts = np.unique(np.column_stack(columns).round(6), axis=0, return_counts=True)
    if_right = cases[:, 2:].T

    # The axes are the level, the slope, the guessing, and the stratum or the case.
    by_stratum = expit(_LEVELS[:, None, None, None] + _SLOPES[:, None, None] * logits)
    by_case = by_stratum[..., cases[:, 0].astype(int)]
    likelihood = by_case * if_right + (1 - by_case) * (1 - if_right)
    prior = (_LEVELS[:, None] / _LEVEL_DEVIATION) ** 2 + ((_SLOPES - _USUAL_SLOPE) / _SLOPE_DEVIATION) ** 2
    guessing = _guessing(evidence, n_classes)
    weights = softmax(np.log(likelihood) @ counts - prior[..., None] / 2, axis=(0, 1)) * _spread_over_lower_rates(
        guessing
    )

    voted = counts * (1 - cases[:, 1])
    voted *= (len(checked) - len(gold)) / max(voted.sum(), 1)
    unchecked = np.bincount(np.delete(stratum, checked), minlength=_STRATA)
    right = (answers[gold.item] == gold.label).sum() + by_case * if_right / likelihood @ voted + by_stratum @ unchecked
    shares = right / len(answers)
    by_chance = shares * (1 - shares) * (len(answers) - len(gold)) / len(answers) ** 2
    by_votes = 1 - len(gold) / max(len(checked), 1)
    deviation = np.sqrt(np.sum(weights * by_chance) + (by_votes * _UNSEEN_DEVIATION) ** 2)
    accuracy, low, high = _with_range(shares.ravel(), weights.ravel(), deviation)
    shared = by_votes * _SHARED_PER_MISTAKE * float(guessing @ _GUESSING) * (1 - 1 / n_classes)
    return accuracy, max(low - shared, 0), high


def _strata(sureness: Floats) -> tuple[Ints, Floats]:
    """Return each item's stratum, and the mean log odds in each, less that of all items."""
    logits = logit(np.clip(sureness, 0.02, 0.98))
    stratum = np.digitize(logits, np.quantile(logits, np.arange(1, _STRATA) / _STRATA))
    sums, sizes = (np.bincount(stratum, each, _STRATA) for each in (logits - logits.mean(), None))
    return stratum, sums / np.maximum(sizes, 1)


def _evidence(answers: Ints, rows: Ints, votes: Votes, gold: Gold, n_classes: int) -> _Evidence:
    """Return what people's answers on these rows, which ascend, say of the machine's."""
    votes, gold = votes.where(np.isin(votes.item, rows)), gold.where(np.isin(gold.item, rows))
    cells, counts = np.unique(np.searchsorted(rows, votes.item) * n_classes + votes.label, return_counts=True)
    row, label = np.divmod(cells, n_classes)
    miss = _GUESSING / n_classes
    support = counts[:, None] * np.log((1 - _GUESSING + miss) / miss)  # of each cell's votes for its class

    def support_for(labels: Ints) -> Floats:
        found, is_own = np.zeros((len(rows), len(_GUESSING))), label == labels[row]
        found[row[is_own]] = support[is_own]
        return found

    own, truth = answers[rows], np.full(len(rows), -1)
    truth[np.searchsorted(rows, gold.item)] = gold.label
    is_other = label != own[row]
    without_votes = n_classes - 1 - np.bincount(row[is_other], minlength=len(rows))
    others = np.log(np.maximum(without_votes, 1e-30))[:, None].repeat(len(_GUESSING), axis=1)
    np.logaddexp.at(others, row[is_other], support[is_other])
    if_right, if_wrong = support_for(own), others - np.log(n_classes - 1)
    decided = truth >= 0
    if_right[decided] = np.where((truth == own)[:, None], support_for(truth), -np.inf)[decided]
    if_wrong[decided] = np.where((truth != own)[:, None], support_for(truth), -np.inf)[decided]
    all_missed = np.bincount(row, counts, len(rows))[:, None] * np.log(miss)
    return _Evidence(if_right + all_missed, if_wrong + all_missed)


def _guessing(evidence: _Evidence, n_classes: int) -> Floats:
    """Return the probability of each rate of guessing, whatever the machine says."""
    logs = np.logaddexp(evidence.if_right, evidence.if_wrong + np.log(n_classes - 1)).sum(axis=0)
    return np.asarray(softmax(logs + np.log(np.gradient(_GUESSING)) - _GUESSING / _USUAL_GUESSING))


def _spread_over_lower_rates(guessing: Floats) -> Floats:
    """Spread each rate's probability evenly over the rates up to it.

    People's mistakes may be the machine's too, and those excuse none of its disagreement with them.
    """
    widths = np.gradient(_GUESSING)
    return np.asarray(widths * np.cumsum((guessing / np.cumsum(widths))[::-1])[::-1])


def _with_range(shares: Floats, weights: Floats, deviation: float) -> tuple[float, float, float]:
    """Return the median and the 95% range of the weighted `shares`, each with normal noise of this deviation."""
    masses = np.bincount(np.rint(shares * (len(_SHARES) - 1)).astype(int), weights, len(_SHARES))
    below = ndtr((_SHARES[:, None] - _SHARES) / np.hypot(deviation, _SHARES[1] / 2)) @ masses
    median, low, high = np.interp([0.5, 0.025, 0.975], below, _SHARES).tolist()
    return median, low, high
