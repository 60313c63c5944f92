"""Where the work stops by itself with simulated labelers, and what twice as many votes would have gained."""

import argparse
from pathlib import Path

import numpy as np
from report import print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Learner
from crewlabel.strategies.stopping import has_plateaued
from crewlabel.study.crowds import careful_crowd
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.scoring import accuracy
from crewlabel.study.simulation import simulate

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
DATASETS = ("flowers", "labelme", "music_genre")
MOST_PER_ITEM = 10


def run(data: Dataset, seed: int) -> tuple[float, float, float]:
    """Votes per item at the stop, the accuracy there, and that after twice the votes. NaN if it never stops."""
    crowd, n_items, budgets = careful_crowd(20, 0.05, 0.3), len(data.features), [5]
    while budgets[-1] < 2 * MOST_PER_ITEM * n_items:  # as a project notes its course
        budgets.append(budgets[-1] + max(5, budgets[-1] // 50))
    learner = Learner(data.features, data.classes, [member.name for member in crowd], seed=seed)
    tables = simulate(learner, crowd, data.features.index.map(data.truth).tolist(), budgets, seed, period=10**9)
    estimates, stop = [], None
    for votes, table in zip(budgets, tables, strict=True):
        estimates.append(table["confidence"].mean())
        if stop is None and has_plateaued(np.array(budgets[: len(estimates)]), np.array(estimates), n_items):
            stop = (votes, accuracy(table, data.truth))
        if stop and votes >= 2 * stop[0]:
            return stop[0] / n_items, stop[1], accuracy(table, data.truth)
    return np.nan, np.nan, np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=1)
    arguments, rows = parser.parse_args(), []
    for name in DATASETS:
        data = load_dataset(arguments.folder / name)
        votes, there, later = np.mean([run(data, seed) for seed in range(arguments.seeds)], axis=0)
        rows.append([name, f"{votes:.2f}", share(there), share(later)])
    print_table("Stopping", ["Data set", "Votes per item at the stop", "Accuracy there", "After twice the votes"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
