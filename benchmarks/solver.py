"""A refit after one more vote: Newton on the voted items against the paper's L-BFGS-B on the whole share.

Both start from their own optimum without that vote, are given their Gram matrix, and use one thread.
Exits with an error if the fast solver ends above the reference, or is less than 150 times as fast.
"""

import argparse
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.ensemble import solver
from crewlabel.models.kernels import Space
from crewlabel.study.datasets import load_dataset

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import reference_solver

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data/labelme"
SHARE, NOISE, TARGET = 1000, 0.15, 150


def timed(work: Callable[[], Floats]) -> tuple[float, Floats]:
    """The best of three runs."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def race(gram: Floats, rows: Ints, signs: Floats, ridge: float) -> tuple[float, float, float]:
    """The reference's seconds, ours, and our objective minus the reference's."""
    before = reference_solver.solve(gram, rows[:-1], signs[:-1], ridge)
    slow_seconds, slow = timed(lambda: reference_solver.solve(gram, rows, signs, ridge, before))

    voted, positive = gram[np.ix_(rows, rows)], (signs[:, None] > 0).astype(float)
    warm = np.vstack([solver.solve(voted[:-1, :-1], positive[:-1], 1 - positive[:-1], ridge), [[0.0]]])
    fast_seconds, alpha = timed(lambda: solver.solve(voted, positive, 1 - positive, ridge, warm))

    fast = np.bincount(rows, alpha[:, 0], len(gram))
    ours, theirs = (reference_solver.objective(point, gram, rows, signs, ridge)[0] for point in (fast, slow))
    return slow_seconds, fast_seconds, ours - theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    data, rng = load_dataset(parser.parse_args().folder), np.random.default_rng(0)
    gram = Space.with_median_width(data.features.to_numpy(), "rbf", rng).gram(np.arange(SHARE))
    truth = data.features.index.map(data.truth).to_numpy()
    print("| λ | Voted items | L-BFGS-B, ms | Newton, ms | Times as fast | Objective minus the reference's, at most |")
    print("|---|---|---|---|---|---|")
    ratios, excesses = [], []
    for ridge, n_voted in product((0.1, 0.01), (100, 300, 800)):
        races = []
        for name in data.classes:
            rows = rng.permutation(SHARE)[:n_voted]
            signs = np.where((truth[rows] == name) != (rng.random(n_voted) < NOISE), 1.0, -1.0)
            races.append(race(gram, rows, signs, ridge))
        slow, fast, _ = 1000 * np.mean(races, axis=0)
        ratios.append(slow / fast)
        excesses.append(max(excess for *_, excess in races))
        print(f"| {ridge} | {n_voted} | {slow:.0f} | {fast:.2f} | {ratios[-1]:.0f} | {excesses[-1]:.0e} |")
    print(f"\nGeometric mean: {gmean(ratios):.0f} times as fast.")
    if max(excesses) > 1e-6 or gmean(ratios) < TARGET:
        sys.exit("The fast solver misses its target.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
