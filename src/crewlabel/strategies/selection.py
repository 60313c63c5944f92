"""The choice of items by expected gain: a new item or another vote on an uncertain one, whichever helps more."""

from collections.abc import Iterator

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.pooled.gain import Influence, own_gain, patience

_LEAST_GAIN = 1e-3  # the gain of a vote on an item that the model is sure of, for it may be wrong
_EXACT = 256  # items that are dealt one by one
SHORTLIST = 6000  # items whose gains are kept up to date as others go out


class Gains:
    """The expected gain of one more vote on each item, under one fit. `influence` is None without features.

    `at_random` is the share of the items that a dealer draws by lot, whatever their gain.
    """

    def __init__(
        self,
        chances: Floats,
        confusions: Floats,
        votes: Ints,
        influence: Influence | None,
        seed: int,
        at_random: float = 0.0,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.n_items = len(chances)
        self.at_random = at_random
        self.unvoted = votes == 0
        self.seed = [seed, int(votes.sum())]
        self._chances = chances.astype(np.float32)
        self._confusions = confusions
        self._patience = patience(votes) * (1 + 1e-3 * rng.random(self.n_items))  # jitter breaks the ties
        # A further vote on an item tells the regression less than the first did.
        self._reach = np.zeros(self.n_items) if influence is None else influence.reach / (1 + votes)
        self.shortlist: Ints = np.arange(self.n_items)
        if self.n_items > SHORTLIST:
            # The best half may all be alike, so the other half is drawn from everywhere.
            own, spread = self._of(confusions.mean(axis=0), self.shortlist)
            best = np.argpartition(own + spread, -SHORTLIST // 2)[-SHORTLIST // 2 :]
            self.shortlist = np.union1d(best, rng.integers(self.n_items, size=SHORTLIST // 2))
        self.influence = influence
        self.directions = None if influence is None else influence.directions(self.shortlist)
        self.place = np.full(self.n_items, -1)  # in the shortlist
        self.place[self.shortlist] = np.arange(len(self.shortlist))
        self._known: dict[int, Floats] = {}

    def of(self, labeler: int, rows: Ints) -> tuple[Floats, Floats]:
        """Return the gain of this labeler's vote on each of `rows`, for the item itself and for all other items."""
        places = self.place[rows]
        if len(rows) < len(self.shortlist) / 4 or (places < 0).any():
            return self._of(self._confusions[labeler], rows)
        if labeler not in self._known:
            self._known[labeler] = np.array(self._of(self._confusions[labeler], self.shortlist))
        own, spread = self._known[labeler][:, places]
        return own, spread

    def _of(self, confusion: Floats, rows: Ints) -> tuple[Floats, Floats]:
        own, change = own_gain(self._chances[rows], confusion)
        return (own + _LEAST_GAIN) * self._patience[rows], change * self._reach[rows] * self._patience[rows]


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
        self._own_left, self._spread_left = np.ones(gains.n_items), np.ones(gains.n_items)

    def mark_out(self, row: int) -> None:
        if not self._out[row]:
            self._out[row] = True
            self._unapplied.append(row)

    def offers(self, labeler: int, rows: Ints) -> Iterator[int]:
        listed = (self._gains.place[rows] >= 0) | (len(rows) <= SHORTLIST)
        passed_over: list[int] = []
        for group in (rows[listed], rows[~listed]):
            own, spread = self._gains.of(labeler, group)
            waiting = np.ones(len(group), dtype=bool)
            while (free := waiting & ~self._out[group]).any():
                # Deep in a long deal, a few items at once cost a fraction, and the order matters little.
                if len(self._unapplied) > self._dealt // _EXACT:
                    self._apply()
                self._dealt += 1
                gains = own * self._own_left[group] + spread * self._spread_left[group]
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
            unexplained = np.maximum(1 - correlations.astype(np.float64) ** 2, 1e-9)
            self._own_left[gains.shortlist] = np.minimum(self._own_left[gains.shortlist], unexplained.min(axis=0))
            self._spread_left[gains.shortlist] *= unexplained.prod(axis=0)
