"""Finding the items of an addition that are unlike the earlier ones. docs/additions.md has the method."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slower parts on first use
from scipy.special import expit, logit, ndtri

from crewlabel.models.arrays import Floats, Ints, Rows, blocks
from crewlabel.models.kernels import Scaling
from crewlabel.models.neighbours import directions

FEWEST_EARLIER = 50
LIKELY = 0.5  # the chance from which an item counts as unlike
_MOST_EARLIER, _MOST_PROBES = 8000, 1000  # that are compared with, and whose own distances say what is usual
_NEAREST, _CROWD = 5, 10  # neighbours that give an item's distance, and among which those of its addition are counted
_FARTHER = 1.2  # standard deviations by which an item of a new class typically lies farther from the earlier ones
_MIXED = 0.8  # how far a group must crowd the earlier items around it too, beside its own, to be just more of those
_SURGE = 5  # times as dense as before, from which such a group may also be a new class that is much like an old one
_CHANCE_IF_SURGE = 0.6  # that it is
# How an unlike item's neighbours may be of its own addition: the share that come alone, and for the others the power
# of the count to which its chance is proportional. The first account is of large groups, and the last of none.
_ACCOUNTS = ((0.02, 2), (0.2, 0), (0.6, 0), (1.0, 0))
_CLUMPS = 100  # the less it is, the more an addition's share of the neighbours varies by chance
_SHARES = np.linspace(0.005, 0.995, 199)
_EVIDENCE, _LEAST_SHARE, _FEWEST_UNLIKE = 3.5, 0.04, 3  # a log likelihood ratio, and how many are worth an alarm
_LEAST_CHANCE = 0.02  # that is worth storing
_MOST_ANSWERS = 4000  # that are searched for those near an unlike item


@dataclass(frozen=True, eq=False)
class UnlikeItems:
    """The `rows` that may be unlike the earlier items, each with that `chance`, and its `distance` from those.

    Distances are taken after this `scaling`. Projects store these fields by name.
    """

    rows: Ints
    chance: Floats
    distance: Floats
    scaling: Scaling

    @property
    def likely(self) -> Ints:
        """The rows that count as unlike."""
        return self.rows[self.chance >= LIKELY]

    def still_unknown(self, features: Rows, answered: Rows) -> Floats:
        """Return the chances of the `rows`, which have these `features`, after people have answered some later items.

        Each answer on an item that is nearer than the earlier ones were halves the chance that nothing is known.
        """
        if not len(answered):
            return self.chance
        chosen = np.sort(np.random.default_rng(0).permutation(len(answered))[:_MOST_ANSWERS])
        known, n_near = directions(answered, chosen, self.scaling), np.zeros(len(self.rows))
        for part in blocks(len(self.rows), 1, 1024):
            n_near[part] = (1 - directions(features, part, self.scaling) @ known.T < self.distance[part, None]).sum(1)
        return np.asarray(self.chance * 0.5**n_near)


def compare(new: Rows, earlier: Rows, *, are_hard: bool = False) -> tuple[float, UnlikeItems | None]:
    """Return the estimated share of the `new` items that are unlike the `earlier`, and those items if that is drift.

    No item may be a copy of another. Items that were chosen because they `are_hard` lie far out anyway, so only
    groups of those count.
    """
    rng = np.random.default_rng(0)
    sample = earlier[np.sort(rng.permutation(len(earlier))[:_MOST_EARLIER])]
    scaling, n_old = Scaling.fit(sample), len(sample)
    peers = np.sort(rng.permutation(len(new))[: n_old // 3])  # few enough that a crowd of them stands out
    points = np.vstack([directions(sample, slice(None), scaling), directions(new, peers, scaling)])
    places = np.full(len(new), -1)
    places[peers] = n_old + np.arange(len(peers))

    def around(rows: Ints) -> _Neighbours:
        return _search(points[rows], rows, points, n_old)

    parts = blocks(len(new), 1)
    found = [_search(directions(new, part, scaling), places[part], points, n_old) for part in parts]
    nearest, distance, crowd = map(np.concatenate, zip(*found, strict=True))
    usual = around(rng.permutation(n_old)[:_MOST_PROBES]).distance
    by_distance = 0.0 if are_hard else _FARTHER * (_normal_scores(distance, usual) - _FARTHER / 2)

    is_peer, counts = crowd >= n_old, (crowd >= n_old).sum(axis=1)
    by_crowd, is_mixed = _crowd_ratios(counts, (len(peers) - 1) / (len(points) - 1)), np.zeros(len(new), dtype=bool)
    if len(crowded := np.flatnonzero(by_crowd.max(axis=0) > 1)):
        # An item is judged together with its peers, and stands in for each neighbour that is none.
        groups = np.where(is_peer[crowded], peers[np.maximum(crowd[crowded] - n_old, 0)], crowded[:, None])
        rows, where = np.unique(nearest[groups], return_inverse=True)
        among_earlier = (around(rows).crowd >= n_old).sum(axis=1)[where].reshape(len(crowded), -1).mean(axis=1)
        among_own = counts[groups].mean(axis=1)
        # A small group says little by itself, so the addition's other groups count as much.
        is_mixed[crowded] = among_earlier + among_earlier.mean() > _MIXED * (among_own + among_own.mean())
        is_surge = among_own / len(peers) > _SURGE * (_CROWD - among_own) / n_old
        by_crowd[:, crowded[is_mixed[crowded] & ~is_surge]] = 1

    accounts = by_distance + np.log(by_crowd)
    fits = np.array([[np.log1p(own * np.expm1(evidence)).sum() for own in _SHARES] for evidence in accounts])
    best, place = np.unravel_index(fits.argmax(), fits.shape)
    share, evidence = float(_SHARES[place]) if fits.max() > 0 else 0.0, accounts[best]
    if fits.max() < _EVIDENCE or share < _LEAST_SHARE or share * len(new) < _FEWEST_UNLIKE:
        return share, None
    chance = expit(evidence + logit(share)) * np.where(is_mixed, _CHANCE_IF_SURGE, 1)
    rows = np.flatnonzero(chance > _LEAST_CHANCE)
    return share, UnlikeItems(rows, chance[rows], distance[rows], scaling)


class _Neighbours(NamedTuple):
    """Some items' `nearest` earlier ones, their mean `distance` from those, and their nearest of all, the `crowd`."""

    nearest: Ints
    distance: Floats
    crowd: Ints


def _search(queries: Floats, places: Ints, points: Floats, n_old: int) -> _Neighbours:
    """Search unit `points`, whose first `n_old` are the earlier items. `places` has each query's own row, or -1."""
    found = []
    for part in blocks(len(queries), 1, 512):
        cosines, own = queries[part] @ points.T, places[part]
        cosines[own >= 0, own[own >= 0]] = -2
        nearest = np.argpartition(cosines[:, :n_old], -_NEAREST, axis=1)[:, -_NEAREST:].copy()
        crowd = np.argpartition(cosines, -_CROWD, axis=1)[:, -_CROWD:].copy()
        found.append((nearest, 1 - np.take_along_axis(cosines, nearest, 1).mean(axis=1), crowd))
    return _Neighbours(*map(np.concatenate, zip(*found, strict=True)))


def _normal_scores(values: Floats, usual: Floats) -> Floats:
    """Return how large some values are, on a scale on which the usual ones are standard normal."""
    ranks = sum(np.searchsorted(np.sort(usual), values, side) for side in ("left", "right")) / 2
    return np.asarray(ndtri((ranks + 0.5) / (len(usual) + 1)))


def _crowd_ratios(counts: Ints, share: float) -> Floats:
    """Return by each account the likelihood ratio that an item is unlike, if so many neighbours are of its addition.

    By chance, about this `share` would be, though neighbours come in clumps.
    """
    if not share:
        return np.ones((1, len(counts)))
    every, (alone, power) = np.arange(_CROWD + 1), np.array(_ACCOUNTS).T[:, :, None]
    by_chance = scipy.stats.betabinom.pmf(every, _CROWD, _CLUMPS * share, _CLUMPS * (1 - share))
    in_groups = every**power / (every**power).sum(axis=1, keepdims=True)
    return np.asarray(alone + (1 - alone) * in_groups / by_chance)[:, counts]
