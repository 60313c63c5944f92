"""`pooled` on difficult pools: weak features, a rare class, and 100,000 items. Exits with an error on a miss.

All labelers here are simulated.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from generated import CLASSES, ERROR, generated_features
from PIL import Image
from report import conclude, print_table, share
from threadpoolctl import threadpool_limits

from crewlabel import Learner, aggregate
from crewlabel.study.crowds import careful_crowd
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.scoring import accuracy
from crewlabel.study.simulation import simulate

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
CROWD_SIZES = (1, 5, 20, 200, 1000)
LARGE, LARGE_BOUND = 100_000, 0.97


def tiny_pixels(folder: Path, items: pd.Index) -> pd.DataFrame:
    photos = (Image.open(folder / "images" / item).convert("RGB").resize((8, 8)) for item in items)
    return pd.DataFrame([np.asarray(photo).ravel() / 255 for photo in photos], items)


def weak_features(folder: Path, seeds: int) -> Iterator[str]:
    """One vote per item, of which 15% are random."""
    data = load_dataset(folder)
    items = data.features.index
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(items), 64)), items)
    kinds = {"8 by 8 pixels": tiny_pixels(folder, items), "Noise": noise, "DINOv2": data.features}
    changes = np.zeros((seeds, len(kinds), len(CROWD_SIZES)))
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        label = np.where(rng.random(len(items)) < 0.15, rng.choice(data.classes, len(items)), items.map(data.truth))
        for column, size in enumerate(CROWD_SIZES):
            votes = pd.DataFrame({"item": items, "labeler": rng.permutation(len(items)) % size, "label": label})
            alone = accuracy(aggregate(votes).labels, data.truth)
            for row, features in enumerate(kinds.values()):
                changes[seed, row, column] = accuracy(aggregate(votes, features).labels, data.truth) - alone
    means = dict(zip(kinds, changes.mean(axis=0), strict=True))
    rows = [[name, *(share(change, "+") for change in own)] for name, own in means.items()]
    print_table("Accuracy with features minus without, by labelers", ["Features", *map(str, CROWD_SIZES)], rows)
    yield from (f"{name} for features cost {-own.min():.3f}" for name, own in means.items() if own.min() < -0.01)


def recall_of_rare(data: Dataset, rare: str, strategy: str, seed: int) -> tuple[float, float]:
    """The true and the estimated recall of a class that is cut to 1% of the pool, at 0.25 votes per item."""
    truth = pd.Series(data.truth).loc[data.features.index]
    others = truth[truth != rare]
    truth = pd.concat([others, truth[truth == rare].sample(round(len(others) / 99), random_state=seed)])
    truth = truth.sample(frac=1, random_state=seed)
    crowd = careful_crowd(20, 0.05, 0.3)
    learner = Learner(data.features.loc[truth.index], data.classes, [m.name for m in crowd], strategy, seed, "off")
    (labels,) = simulate(learner, crowd, truth.tolist(), [len(truth) // 4], seed)
    return float((labels["label"][truth.to_numpy() == rare] == rare).mean()), learner.estimate().classes[rare].recall


def rare_classes(folder: Path, seeds: int) -> Iterator[str]:
    rows = []
    for data in (load_dataset(folder / name) for name in ("flowers", "labelme")):
        cases = list(enumerate(data.classes * seeds))
        (ours, claimed), (random, _) = (
            np.mean([recall_of_rare(data, rare, strategy, seed) for seed, rare in cases], axis=0)
            for strategy in ("pooled", "random")
        )
        rows.append([data.name, *map(share, (ours, claimed, random))])
        if ours < min(0.9, 2 * random):
            yield f"{data.name}: the rare class's recall is {ours:.3f}"
    print_table("Recall of a rare class, each class in turn", ["Pool", "`pooled`", "It claims", "`random`"], rows)


def large_pool() -> Iterator[str]:
    features = pd.DataFrame(np.concatenate(list(generated_features(LARGE))))
    rng, found = np.random.default_rng(1), {}
    for count in (200, 2000, 20_000, 200_000):
        item = rng.integers(LARGE, size=count)
        label = (item + (rng.random(count) < ERROR) * rng.integers(1, CLASSES, count)) % CLASSES
        votes = pd.DataFrame({"item": item, "labeler": np.arange(count) % 200, "label": label})
        labels = aggregate(votes.drop_duplicates(["item", "labeler"]), features).labels
        found[count] = float((labels["label"] == labels["item"] % CLASSES).mean())
    header = ["Votes", *(f"{count:,}" for count in found)]
    print_table(f"{LARGE:,} generated items", header, [["Labels right", *map(share, found.values())]])
    if found[20_000] < LARGE_BOUND:
        yield f"the large pool has {found[20_000]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    folder, seeds = arguments.folder, arguments.seeds
    with threadpool_limits(1):
        conclude([*weak_features(folder / "labelme", seeds), *rare_classes(folder, seeds), *large_pool()])


if __name__ == "__main__":
    main()
