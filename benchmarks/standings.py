"""Scoring the runs of the accuracy benchmark. The true labels are used here and nowhere else in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cache
import numpy as np
import pandas as pd
from peers.roster import PEERS
from runs import BUDGETS, Run, dataset

COLUMNS = (*map(str, BUDGETS), "all")
BINS = 10


@dataclass(frozen=True)
class Score:
    """A method with one `choice` of settings, at one budget. The arrays have a value per seed."""

    method: str
    choice: str
    accuracy: np.ndarray
    calibration_error: np.ndarray  # NaN for the peers

    @property
    def mean(self) -> float:
        return float(self.accuracy.mean())


Cell = dict[str, Score]  # by method
Standings = dict[str, dict[str, Cell]]  # by data set, then by column


def standings(runs: Iterable[Run]) -> Standings:
    """Each method's best choice per data set and budget. It is picked by score, which favours the peers."""
    by_seed = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.seed):
        for column, choice, right, error in _scored(run):
            by_seed[run.folder.name, column, run.method, choice].append((right, error))
    found: Standings = {}
    for (name, column, method, choice), values in by_seed.items():
        cell = found.setdefault(name, {column: {} for column in COLUMNS})[column]
        score = Score(method, choice, *np.transpose(values))
        if method not in cell or score.mean > cell[method].mean:
            cell[method] = score
    return found


def best_peer(cell: Cell) -> Score | None:
    return max((score for score in cell.values() if score.method in PEERS), key=lambda score: score.mean, default=None)


def lead(ours: Score, peer: Score) -> tuple[float, float]:
    """The mean difference and its standard error, paired by seed: one seed gives both the same arrivals."""
    differences = ours.accuracy - peer.accuracy
    return float(differences.mean()), standard_error(differences)


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The gap between confidence and accuracy in bins of equal width, weighted by their items."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(right))


def _scored(run: Run) -> Iterator[tuple[str, str, float, float]]:
    data, saved = dataset(run.folder), cache.load(run.entry())
    truth = pd.Index(data.classes).get_indexer(data.features.index.map(data.truth))
    setting = [f"{name}={value}" for name, value in run.setting.items()]
    for index, column in enumerate(COLUMNS[-1:] if run.everything else COLUMNS[:-1]):
        for way, right in zip(saved["ways"], saved["labels"][index] == truth, strict=True):
            error = calibration_error(saved["confidence"][index], right) if "confidence" in saved else np.nan
            yield column, ", ".join([*setting, way]), right.mean(), error
