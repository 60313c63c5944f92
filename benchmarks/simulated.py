"""`pooled` with simulated labelers, and with features replaced by noise. Exits with an error if a target is missed."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from crewlabel import Learner, aggregate
from crewlabel.study.crowds import SimulatedLabeler, careful_crowd, most_similar
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.scoring import accuracy
from crewlabel.study.simulation import simulate

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
RECORDED = ("labelme", "music_genre", "sdogs10h", "sentiment_polarity")
SHARES = (0.1, 0.25, 0.5, 1)


def calibration_error(labels: pd.DataFrame, truth: dict[str, str]) -> float:
    """The mean gap between confidence and accuracy, in ten bins of equal width."""
    gaps = labels["confidence"] - (labels["label"] == labels["item"].map(truth))
    bins = (labels["confidence"] * 10).astype(int).clip(upper=9)
    return float(gaps.groupby(bins).sum().abs().sum() / len(labels))


def run(
    data: Dataset, crowd: list[SimulatedLabeler], shares: tuple[float, ...], seeds: int, strategy: str
) -> np.ndarray:
    """Mean accuracy and mean calibration error at each share of votes per item."""
    truth, budgets = data.features.index.map(data.truth).tolist(), [round(s * len(data.features)) for s in shares]
    found = []
    for seed in range(seeds):
        learner = Learner(data.features, data.classes, [m.name for m in crowd], strategy, seed, careless="off")
        tables = simulate(learner, crowd, truth, budgets, seed)
        found.append([(accuracy(table, data.truth), calibration_error(table, data.truth)) for table in tables])
    return np.mean(found, axis=0).T


def breeds(data: Dataset, seeds: int) -> list[str]:
    lookalikes = most_similar(data.features, data.truth, 3)
    crowd = [SimulatedLabeler(f"simulated-{number}", 0.2, lookalikes=lookalikes) for number in range(20)]
    found = {strategy: run(data, crowd, (0.1,), seeds, strategy)[:, 0] for strategy in ("pooled", "random")}
    for strategy, (right, error) in found.items():
        print(f"{data.name}, {strategy}, 0.1 votes per item: {right:.3f} right, calibration error {error:.3f}")
    right, error = found["pooled"]
    return [f"{data.name}: accuracy"] * bool(right < 0.8) + [f"{data.name}: calibration"] * bool(error > 0.05)


def calibration(data: Dataset, seeds: int) -> list[str]:
    rights, errors = run(data, careful_crowd(20, 0.05, 0.3), SHARES, seeds, "pooled")
    print(f"| {data.name} |", *(f"{right:.3f}, {error:.3f} |" for right, error in zip(rights, errors, strict=True)))
    return [f"{data.name}: calibration at {share}" for share, error in zip(SHARES, errors, strict=True) if error > 0.05]


def noise(data: Dataset, per_item: int, seeds: int) -> float:
    """The accuracy on voted items with noise for features, minus that from the votes alone."""
    changes = []
    for seed in range(seeds):
        votes = data.votes.sample(frac=1, random_state=seed).groupby("item").head(per_item)
        features = pd.DataFrame(np.random.default_rng(seed).normal(size=data.features.shape), data.features.index)
        noisy = aggregate(votes, features).labels.query("votes > 0")
        changes.append(accuracy(noisy, data.truth) - accuracy(aggregate(votes).labels, data.truth))
    return float(np.mean(changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    data = {name: load_dataset(arguments.folder / name) for name in (*RECORDED, "flowers", "stanford_dogs")}
    missed = breeds(data["stanford_dogs"], arguments.seeds)
    print("\n| Accuracy, calibration error |", *(f"{share} |" for share in SHARES))
    for name in ("flowers", *RECORDED):
        missed += calibration(data[name], arguments.seeds)
    print("\n| Noise for features, change in accuracy | 1 vote per item | 3 votes |")
    for name in RECORDED:
        changes = [noise(data[name], per_item, arguments.seeds) for per_item in (1, 3)]
        print(f"| {name} |", *(f"{change:+.3f} |" for change in changes))
        missed += [f"{name}: noise"] * (max(map(abs, changes)) > 0.01)
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
