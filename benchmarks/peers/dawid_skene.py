"""Random order, crowd-kit's Dawid-Skene in both forms, and logistic regression on its labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from crowdkit import aggregation

from peers.majority import Majority


class DawidSkene(Majority):
    """`rounds` limits EM."""

    model = aggregation.DawidSkene

    def __init__(self, features: pd.DataFrame, classes: Sequence[str], seed: int, rounds: int) -> None:
        super().__init__(features, classes, seed)
        self.rounds = rounds

    def consensus(self, voted: np.ndarray, votes: np.ndarray) -> np.ndarray:
        task, worker = np.nonzero(~np.isnan(votes))
        table = pd.DataFrame({"task": task, "worker": worker, "label": votes[task, worker].astype(int)})
        return self.model(n_iter=self.rounds).fit_predict(table).sort_index().to_numpy(dtype=int)


class OneCoinDawidSkene(DawidSkene):
    model = aggregation.OneCoinDawidSkene
