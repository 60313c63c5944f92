"""Where the work stops by itself with simulated labelers, and what twice as many votes would have gained."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from report import print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Learner
from crewlabel.strategies.stopping import is_look_due
from crewlabel.study.crowds import careful_crowd
from crewlabel.study.datasets import load_dataset
from crewlabel.study.scoring import accuracy
from crewlabel.study.simulation import simulate

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
DATASETS = ("flowers", "labelme", "music_genre")
MOST_PER_ITEM = 30
PART = 1000  # the items of flowers that stand for a pool without good features


def pools(folder: Path) -> Iterator[tuple[str, pd.DataFrame, dict[str, str]]]:
    """Each pool's title, features and true labels."""
    for name in DATASETS:
        data = load_dataset(folder / name)
        yield name, data.features, data.truth
    rng, truth = np.random.default_rng(0), load_dataset(folder / "flowers").truth
    items = rng.choice(list(truth), PART, replace=False)
    noise = pd.DataFrame(rng.normal(size=(PART, 30)), index=items)
    yield f"{PART:,} flowers, no features", noise.iloc[:, :0], truth
    yield f"{PART:,} flowers, random features", noise, truth
    yield (
        "The same features, one class of 5%",
        noise,
        {item: "rare" if rng.random() < 0.05 else "not" for item in items},
    )


def run(features: pd.DataFrame, truth: dict[str, str], seed: int) -> tuple[float, float, float]:
    """Votes per item at the stop, the accuracy there, and that after twice the votes. NaN if it never stops."""
    crowd, n_items, budgets = careful_crowd(20, 0.05, 0.3), len(features), [5]
    while budgets[-1] < 2 * MOST_PER_ITEM * n_items:
        budgets.append(budgets[-1] + max(5, budgets[-1] // 20))
    learner = Learner(features, sorted(set(truth.values())), [member.name for member in crowd], seed=seed)
    tables = simulate(learner, crowd, features.index.map(truth).tolist(), budgets, seed, period=10**9)
    stop = None
    for before, votes, table in zip([0, *budgets], budgets, tables, strict=False):
        if stop is None and is_look_due(before, votes) and learner.is_settled():
            stop = (votes, accuracy(table, truth))
        if stop and votes >= 2 * stop[0]:
            return stop[0] / n_items, stop[1], accuracy(table, truth)
    return np.nan, np.nan, np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=1)
    arguments, rows = parser.parse_args(), []
    for name, features, truth in pools(arguments.folder):
        votes, there, later = np.mean([run(features, truth, seed) for seed in range(arguments.seeds)], axis=0)
        rows.append([name, f"{votes:.2f}", share(there), share(later)])
    print_table("Stopping", ["Data set", "Votes per item at the stop", "Accuracy there", "After twice the votes"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
