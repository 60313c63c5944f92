"""Additions with and without classes that were never seen: how often they are flagged, and whether the range of their
estimate holds the truth. Exits with an error on a miss.

Each run leaves some classes out of a project, gives half of its items a simulated vote, and adds 300 ordinary items.
Then it adds 300 of which a quarter have the missing classes. Those count as wrong unless they get "none of these".
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from held_out import DEFAULT_FOLDER, Data, project_on, read_data, simulated_votes
from report import conclude, print_table, share

CASES = (("banking77", 2), ("stanford_dogs", 2), ("stanford_dogs", 10), ("labelme", 1))
MOST_ITEMS, ADDED, UNSEEN = 2000, 300, 75
LEAST_FLAGGED, MOST_FALSE, LEAST_HELD = 0.9, 0.05, 0.9


def run(data: Data, n_missing: int, seed: int) -> dict[str, float]:
    rng, found = np.random.default_rng(seed), {}
    order, classes = rng.permutation(len(data.table)), rng.permutation(np.unique(data.truth))
    is_unseen = np.isin(data.truth[order], classes[:n_missing])
    unseen = order[is_unseen][:UNSEEN]
    ordinary, rest, pool = np.split(order[~is_unseen], [ADDED, 2 * ADDED - len(unseen)])
    pool = pool[:MOST_ITEMS]
    with project_on(data, pool, np.sort(classes[n_missing:]), none_of_these=True) as project:
        project.import_votes(simulated_votes(data, pool[: len(pool) // 2], rng))
        mixed = rng.permutation(np.concatenate([unseen, rest]))
        for rows in (ordinary, mixed):
            project.add(*data.items(rows))
        added, labels = project.additions(), project.labels().set_index("item")["label"]
        for name, rows, own in zip(("ordinary", "mixed"), (ordinary, mixed), added.itertuples(), strict=True):
            truth = np.where(np.isin(rows, unseen), "none of these", data.truth[rows])
            right = (labels[data.table["item"].iloc[rows]].to_numpy() == truth).mean()
            figures = {"drift": own.drift, "held": own.low <= right <= own.high, "right": right}
            figures |= {"estimate": own.estimated_accuracy, "low": own.low, "high": own.high}
            found |= {f"{name} {key}": value for key, value in figures.items()}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--runs", type=int, default=100)
    given, rows, misses = parser.parse_args(), [], []
    for name, n_missing in CASES:
        data = read_data(given.data / name)
        own = pd.DataFrame([run(data, n_missing, seed) for seed in range(given.runs)]).astype(float).mean()
        for kind, title in (("ordinary", "none"), ("mixed", str(n_missing))):
            counts = [f"{round(own[f'{kind} {key}'] * given.runs)} of {given.runs}" for key in ("drift", "held")]
            estimate, low, high, right = (share(own[f"{kind} {key}"]) for key in ("estimate", "low", "high", "right"))
            rows.append([name, title, *counts, f"{estimate} ({low} to {high})", right])
        case = f"{name} with {n_missing} new classes"
        misses += [f"{case} was flagged too rarely"] * int(own["mixed drift"] < LEAST_FLAGGED)
        misses += [f"{case}: ordinary additions were flagged too often"] * int(own["ordinary drift"] > MOST_FALSE)
        misses += [f"{case}: the range held the truth too rarely"] * int(own["mixed held"] < LEAST_HELD)
    print_table("Additions", ["Pool", "New classes", "Flagged", "The range held", "Estimate", "Truth"], rows)
    conclude(misses)


if __name__ == "__main__":
    main()
