"""Sums over groups of votes that lie next to each other, which are several times as fast as scattered ones."""

import numpy as np

from crewlabel.models.arrays import Floats, Ints


class Runs:
    """Consecutive groups of these `sizes`, some of which may be empty."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self._used = np.flatnonzero(sizes)
        self._starts = (np.cumsum(sizes) - sizes)[self._used]

    def sums(self, values: Floats) -> Floats:
        """Sum each group's values, from shape (rows, votes) to (rows, groups)."""
        sums = np.zeros((len(values), len(self.sizes)), dtype=np.float32)
        sums[:, self._used] = np.add.reduceat(values, self._starts, axis=1)
        return sums

    def spread(self, values: Floats) -> Floats:
        """Repeat each group's value for its votes, from shape (rows, groups) to (rows, votes)."""
        return np.repeat(values, self.sizes, axis=-1)
