"""Random order, majority vote and logistic regression. The other peers replace parts of this one."""

import warnings
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from peers.logistic import Logistic, scaled

FINAL_C = (0.1, 1, 3, 10)


class Majority:
    def __init__(self, features: pd.DataFrame, classes: Sequence[str], seed: int) -> None:
        self.items, self.features = features.index, scaled(features.to_numpy(dtype=float))
        self.classes, self.seed = list(classes), seed
        self.random = np.random.default_rng([seed, 1])  # a stream apart from the arrivals'
        self.votes: dict[Hashable, dict[int, int]] = {}  # per labeler: row -> class number
        self.counts = np.zeros((len(features), len(classes)), dtype=int)

    def ask(self, labeler: Hashable, among: Iterable[int] | None = None) -> int | None:
        rows = self.open_rows(labeler, among)
        return int(self.random.choice(rows)) if len(rows) else None

    def tell(self, labeler: Hashable, row: int, label: Hashable) -> None:
        number = self.classes.index(label)
        self.votes.setdefault(labeler, {})[row] = number
        self.counts[row, number] += 1

    def refit(self) -> None:
        """Random order needs no model, so fitting waits until the labels are wanted."""

    def labels(self) -> pd.DataFrame:
        """Besides `item` and `label`, a column for each way to deliver labels, so that the best can be chosen.

        A classifier labels either the items without votes ("fills in") or all items ("overrules").
        """
        voted, votes = self.vote_matrix()
        with warnings.catch_warnings(action="ignore"):  # ties, scant overlap, deprecated calls in the libraries
            consensus = self.consensus(voted, votes)
        ways = {}
        for name, chances in self.classifiers(voted, consensus).items():
            filled = chances.argmax(axis=1)
            filled[voted] = consensus
            ways |= {f"{name} fills in": filled, f"{name} overrules": chances.argmax(axis=1)}
        columns = {way: np.array(self.classes)[numbers] for way, numbers in ways.items()}
        return pd.DataFrame({"item": self.items, "label": columns["C=1 fills in"], **columns})

    def consensus(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """A class number for each of the `voted` rows."""
        return self.majority(voted)

    def classifiers(self, voted: np.ndarray, consensus: np.ndarray) -> dict[str, np.ndarray]:
        """Probabilities for all items, by the name of the classifier."""
        return {f"C={c}": Logistic(self.features, len(self.classes), c).chances(voted, consensus) for c in FINAL_C}

    def majority(self, voted: np.ndarray) -> np.ndarray:
        """Ties are broken at random."""
        counts = self.counts[voted]
        return (counts + np.random.default_rng(self.seed).random(counts.shape)).argmax(axis=1)

    def open_rows(self, labeler: Hashable, among: Iterable[int] | None) -> np.ndarray:
        rows = np.arange(len(self.items)) if among is None else np.fromiter(among, dtype=int)
        return rows[~np.isin(rows, list(self.votes.get(labeler, ())))]

    def vote_matrix(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have votes, and those rows × labelers with NaN for no vote."""
        matrix = np.full((len(self.items), len(self.votes)), np.nan)
        for column, own in enumerate(self.votes.values()):
            matrix[list(own), column] = list(own.values())
        voted = np.flatnonzero(self.counts.any(axis=1))
        return voted, matrix[voted]
