"""Logistic regression with uncertainty sampling."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from peers.logistic import Logistic
from peers.majority import Majority


class Uncertainty(Majority):
    """Asks for the item whose two likeliest classes are closest, among those with the fewest votes."""

    _margins: np.ndarray | None = None

    def __init__(self, features: pd.DataFrame, classes: Sequence[str], seed: int, c: float) -> None:
        super().__init__(features, classes, seed)
        self.model = Logistic(self.features, len(classes), c)

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        if self._margins is None:
            return super().ask(labeler, among)
        rows = self.open_rows(labeler, among)
        return int(rows[(self._margins[rows] + self.counts[rows].sum(axis=1)).argmin()]) if len(rows) else None

    def refit(self) -> None:
        voted = np.flatnonzero(self.counts.any(axis=1))
        labels = self.majority(voted)
        if len(set(labels)) > 1:
            second, first = np.sort(self.model.chances(voted, labels), axis=1)[:, -2:].T
            self._margins = first - second
