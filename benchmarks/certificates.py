"""What a certificate costs the owner, and how often it is false. Exits with an error on a miss.

The true labels stand in for the owner. The target is an accuracy of 95% unless a case names another.
"""

import argparse
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from machines import with_texts
from report import conclude, print_table, share
from scipy.stats import binom
from sklearn.metrics import f1_score, precision_score, recall_score
from threadpoolctl import threadpool_limits

from crewlabel import Learner
from crewlabel.study.datasets import Dataset, load_dataset

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
POOLS = {  # the bound on the share that the owner never sees, and the runs
    "stance": (0.32, 20),
    "stance, without features": (0.32, 20),
    "imagenet": (0.64, 1),
    "labelme": (0.67, 40),
    "banking77": (0.65, 5),
}


def finish(learner: Learner, truth: np.ndarray, unclear: np.ndarray | None = None) -> float:
    """Answer the queue to its end, and return the share of the items that the owner never saw."""
    seen = 0
    while rows := learner.owner_queue(20):
        seen += len(rows)
        for row in rows:
            learner.cant_tell(row) if unclear is not None and unclear[row] else learner.decide(row, truth[row])
    return 1 - seen / len(truth)


@cache
def real_pool(folder: Path, name: str) -> tuple[Dataset, pd.DataFrame]:
    folder /= name.partition(",")[0]
    data, predictions = with_texts(folder) if name in ("stance", "banking77") else (load_dataset(folder), None)
    if (folder / "predictions.csv").exists():
        predictions = pd.read_csv(folder / "predictions.csv")
    return replace(data, features=pd.DataFrame(index=list(data.truth))) if data.features is None else data, predictions


def real_run(folder: Path, name: str, seed: int) -> tuple[float, bool]:
    data, predictions = real_pool(folder, name)
    items = data.features.index
    with threadpool_limits(1):
        learner = Learner(data.features, data.classes, seed=seed, target=0.95)
        learner.add_machine("machine", predictions)
        if name == "labelme":  # stance goes without its votes, as in PAC labeling
            for item, labeler, label in data.votes.sample(frac=1, random_state=seed).groupby("item").head(1).to_numpy():
                learner.tell(labeler, items.get_loc(item), label)
        unseen = finish(learner, truth := items.map(data.truth).to_numpy())
        assert learner.certificate().matches(learner.labels())
        return unseen, (learner.labels()["label"] == truth).mean() < 0.95


@dataclass(frozen=True)
class Trap:
    """A generated pool that is built to mislead. `errors` picks the items that the machine has wrong."""

    errors: Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
    targets: str = "accuracy 0.95"
    rare: bool = False
    unclear: float = 0.0


SIZE = 2000
TRAPS = {
    "Confident errors: 12% wrong, all among the surest": Trap(
        lambda _, sure, rng: rng.random(SIZE) < 0.24 * (sure > np.median(sure))
    ),
    "Just under the target: 5.1% wrong, at random": Trap(lambda _, __, rng: rng.permutation(SIZE) < 102),
    "10% wrong, and the owner can't tell 1%": Trap(lambda _, __, rng: rng.random(SIZE) < 0.1, unclear=0.01),
    "Recall of a class of 1%, half of it missed": Trap(
        lambda truth, _, rng: (truth == 2) & (rng.random(SIZE) < 0.5), "recall of 2 0.8", rare=True
    ),
    "Precision and macro-F1 at once, 10% wrong": Trap(
        lambda _, __, rng: rng.random(SIZE) < 0.1, "precision of 0 0.93; macro-F1 0.9"
    ),
}


def trap_run(name: str, seed: int) -> tuple[float, bool]:
    trap, rng = TRAPS[name], np.random.default_rng([seed, 1])
    truth = (
        np.where(np.arange(SIZE) < SIZE // 100, 2, rng.integers(2, size=SIZE))
        if trap.rare
        else rng.integers(3, size=SIZE)
    )
    sure = 1 - 0.1 * rng.random(SIZE) ** 3
    said = np.where(trap.errors(truth, sure, rng), (truth + rng.integers(1, 3, SIZE)) % 3, truth)
    unclear = rng.random(SIZE) < trap.unclear
    with threadpool_limits(1):
        learner = Learner(np.zeros((SIZE, 0)), range(3), seed=seed, targets=trap.targets)
        learner.add_machine("machine", pd.DataFrame({"item": range(SIZE), "label": said, "confidence": sure}))
        unseen = finish(learner, truth, unclear)
        labels = learner.labels()["label"].to_numpy(int)
        true = {
            "accuracy": ((labels == truth) & ~unclear).mean(),
            "recall": recall_score(truth == 2, labels == 2),
            "precision": precision_score(truth == 0, labels == 0),
            "macro-F1": f1_score(truth, labels, average="macro"),
        }
        return unseen, any(true[claim.measure] < claim.bound - 1e-9 for claim in learner.certificate().claims)


def measure(folder: Path, pools: list[str], runs: int, jobs: int) -> Iterator[str]:
    with ProcessPoolExecutor(jobs) as pool:
        rows = []
        for name in pools:
            bound, seeds = POOLS[name]
            unseen, false = np.array(list(pool.map(real_run, [folder] * seeds, [name] * seeds, range(seeds)))).T
            error = f" ± {share(unseen.std(ddof=1) / np.sqrt(seeds))}" if seeds > 1 else ""
            rows.append([name, share(unseen.mean()) + error, share(bound), f"{false.sum():.0f} of {seeds}"])
            if unseen.mean() < bound:
                yield f"{name}: {unseen.mean():.3f} is below {bound}"
        print_table("The share that the owner never sees", ["Pool", "Share", "Bound", "False"], rows)
        rows = []
        for name in TRAPS if runs else ():
            unseen, false = np.array(list(pool.map(trap_run, [name] * runs, range(runs)))).T
            rows.append([name, share(unseen.mean()), f"{false.sum():.0f} of {runs}"])
            if false.sum() > binom.ppf(0.99, runs, 0.05):
                yield f"{name}: {false.sum():.0f} of {runs} certificates are false"
        print_table("Pools that are built to mislead", ["Pool", "Never seen", "False"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--pools", nargs="*", choices=POOLS, default=list(POOLS))
    parser.add_argument("--runs", type=int, default=80, help="on each pool that is built to mislead")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    conclude(list(measure(arguments.folder, arguments.pools, arguments.runs, arguments.jobs)))


if __name__ == "__main__":
    main()
