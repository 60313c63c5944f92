"""The choice of items by expected gain: a new item or another vote on an uncertain one, whichever helps more."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Protocol

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.pooled.gain import Doubts, Influence, chance_to_resolve, own_gain

_LEAST_GAIN = 1e-3  # the gain of a vote on an item that the model is sure of, for it may be wrong
# With more classes, keeping what all labelers' gains have in common saves little time, and takes much memory.
_MOST_CLASSES_TO_KEEP = 100
_EXACT = 256  # items that are dealt one by one
SHORTLIST = 6000  # items whose gains are kept up to date as others go out
_UPDATED_SHORTLIST = 2000  # the same after an update, which deals only a few items to each


class Confusions(Protocol):
    """How some labelers answer. Each matrix holds P(vote | class)."""

    def confusion(self, labeler: int) -> Floats: ...

    def mean_confusion(self) -> Floats: ...


class Gains:
    """The expected gain of one more vote on each item, under one fit. `influence` is None without features.

    `at_random` is the share of the items that a dealer draws by lot, whatever their gain. With `among`, the
    shortlist is shorter, and its best items are sought only there.
    """

    def __init__(
        self,
        chances: Floats,
        crowd: Confusions,
        votes: Ints,
        influence: Influence | None,
        seed: int,
        at_random: float = 0.0,
        among: Ints | None = None,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.n_items = len(chances)
        self.at_random = at_random
        self.unvoted = votes == 0
        self.seed = [seed, int(votes.sum())]
        self.most_listed = most = SHORTLIST if among is None else min(SHORTLIST, _UPDATED_SHORTLIST)
        self._chances, self._crowd, self._votes = chances, crowd, votes
        self._jitter = rng.random(self.n_items)  # breaks the ties
        self.influence = influence
        self.shortlist: Ints = np.arange(self.n_items)
        if self.n_items > most:
            # The best half may all be alike, so the other half is drawn from everywhere.
            among = self.shortlist if among is None else among
            own, spread = self._of(crowd.mean_confusion(), among)
            best = among[np.argpartition(own + spread, -most // 2)[-most // 2 :]]
            self.shortlist = np.union1d(best, rng.integers(self.n_items, size=most // 2))
        self.directions = None if influence is None else influence.directions(self.shortlist)
        self.place = np.full(self.n_items, -1)  # in the shortlist
        self.place[self.shortlist] = np.arange(len(self.shortlist))
        self._known: dict[int, Floats] = {}

    def of(self, labeler: int, rows: Ints) -> tuple[Floats, Floats]:
        """Return the gain of this labeler's vote on each of `rows`, for the item itself and for all other items."""
        places = self.place[rows]
        if len(rows) < len(self.shortlist) / 4:
            return self._of(self._crowd.confusion(labeler), rows)
        if labeler not in self._known:
            self._known[labeler] = self._of_shortlist(self._crowd.confusion(labeler))
        gains = self._known[labeler].take(places, axis=1)
        if (places < 0).any():
            gains[:, places < 0] = self._of(self._crowd.confusion(labeler), rows[places < 0])
        return gains[0], gains[1]

    def _of_shortlist(self, confusion: Floats) -> Floats:
        if len(confusion) > _MOST_CLASSES_TO_KEEP:
            return np.array(self._of(confusion, self.shortlist))
        doubts, weights = self._listed
        return _weighed(doubts.gain(confusion), weights)

    @cached_property
    def _listed(self) -> tuple[Doubts, Floats]:
        return Doubts(self._chances_of(self.shortlist)), self._weights(self.shortlist)

    def _of(self, confusion: Floats, rows: Ints) -> tuple[Floats, Floats]:
        own, spread = _weighed(own_gain(self._chances_of(rows), confusion), self._weights(rows))
        return own, spread

    def _chances_of(self, rows: Ints) -> Floats:
        return self._chances.take(rows, axis=0).astype(np.float32, copy=False)

    def _weights(self, rows: Ints) -> Floats:
        """Return the factors of the two gains, shape (2, rows)."""
        votes = self._votes[rows]
        weight = chance_to_resolve(votes) * (1 + 1e-3 * self._jitter[rows])
        # A further vote on an item tells the regression less than the first did.
        reach = 0 if self.influence is None else self.influence.reach[rows] / (1 + votes)
        return np.array([weight, reach * weight])


def _weighed(gains: tuple[Floats, Floats], weights: Floats) -> Floats:
    own, change = gains
    return np.asarray(weights * [own + _LEAST_GAIN, change])


class GainDealer:
    """A dealer that hands out the item with the highest expected gain first.

    The vote on an item that is out will also inform similar items, so their gain shrinks with their correlation.
    """

    def __init__(self, gains: Gains) -> None:
        self._gains = gains
        self._out = np.zeros(gains.n_items, dtype=bool)
        self._unapplied: list[int] = []
        self._dealt = 0
        self._rng = np.random.default_rng(gains.seed)
        # By place in the shortlist. The entry at the end is that of all other items.
        self._own_left, self._spread_left = np.ones((2, len(gains.shortlist) + 1))

    def mark_out(self, row: int) -> None:
        if not self._out[row]:
            self._out[row] = True
            self._unapplied.append(row)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        listed = (self._gains.place[rows] >= 0) | (len(rows) <= self._gains.most_listed)
        passed_over: list[int] = []
        for group in (rows[listed], rows[~listed]):
            own, spread = self._gains.of(labeler, group)
            waiting, places = np.ones(len(group), dtype=bool), self._gains.place[group]
            while (free := waiting & ~self._out[group]).any():
                # Deep in a long deal, a few items at once cost a fraction, and the order matters little.
                if len(self._unapplied) > self._dealt // _EXACT:
                    self._apply()
                self._dealt += 1
                gains = own * self._own_left[places] + spread * self._spread_left[places]
                best = int(np.argmax(np.where(free, gains, -1)))
                if self._rng.random() < self._gains.at_random and (unvoted := free & self._gains.unvoted[group]).any():
                    best = int(self._rng.choice(np.flatnonzero(unvoted)))
                waiting[best] = False
                self.mark_out(int(group[best]))
                yield int(group[best])
            passed_over += group[waiting][np.argsort(-(own + spread)[waiting])].tolist()
        yield from passed_over

    def _apply(self) -> None:
        """Shrink the gains of the items that correlate with those handed out since the last call."""
        gains = self._gains
        rows, self._unapplied = self._unapplied, []
        if gains.influence is None or gains.directions is None:
            return
        for start in range(0, len(rows), 512):
            correlations = gains.influence.directions(np.array(rows[start : start + 512])) @ gains.directions.T
            unexplained = np.maximum(1 - np.square(correlations, dtype=np.float64), 1e-9)
            self._own_left[:-1] = np.minimum(self._own_left[:-1], unexplained.min(axis=0))
            self._spread_left[:-1] *= unexplained.prod(axis=0)


class _Owner:
    """The `Confusions` of somebody who is always right."""

    def __init__(self, n_classes: int) -> None:
        self._matrix = np.eye(n_classes, dtype=np.float32) + 1e-6  # no answer may be impossible

    def confusion(self, labeler: int) -> Floats:
        return self._matrix

    def mean_confusion(self) -> Floats:
        return self._matrix


def most_useful_to_owner(chances: Floats, influence: Influence, among: Ints, count: int, seed: int) -> Ints:
    """Return `count` of the rows `among`, or all, whose true labels are expected to put the most labels right."""
    no_votes = np.zeros(len(chances), dtype=np.intp)  # an item that many votes have not resolved is no less of use
    gains = Gains(chances, _Owner(chances.shape[1]), no_votes, influence, seed, among=np.arange(len(chances)))
    return np.fromiter(islice(GainDealer(gains).offers(0, np.intersect1d(gains.shortlist, among)), count), np.intp)
