"""`crewlabel.aggregate` against crowd-kit's methods, on four crowds without features.

Exits with an error if it is more than half a point below the best of them on any.
"""

import argparse
import sys
from pathlib import Path

import cache
import pandas as pd
from peers import aggregators
from report import conclude, print_table, share
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.study.datasets import Dataset, load_dataset
from crewlabel.study.scoring import accuracy

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
DATASETS = ("bluebird", "dog", "rte", "product")
OURS, SLACK = "crewlabel", 0.005


def peer_labels(name: str, data: Dataset, folder: Path) -> pd.DataFrame:
    """Empty if the method fails on these votes."""
    code = cache.code_digest([Path(aggregators.__file__)], ["crowd-kit"])
    path = cache.entry(data.name, name, cache.digest(code, cache.data_digest(folder / data.name)))
    if not path.exists():
        print(f"{data.name}: {name}", file=sys.stderr)
        try:
            labels = aggregators.aggregated(name, data.votes)
        except ValueError as error:  # MMSR's skills become NaN on product, after minutes
            print(f"{name} failed: {error}", file=sys.stderr)
            labels = pd.DataFrame({"item": [], "label": []})
        cache.save(path, **{column: labels[column].to_numpy(dtype=str) for column in labels})
    return pd.DataFrame(cache.load(path))


def scores(data: Dataset, methods: list[str], folder: Path) -> dict[str, float]:
    found = {}
    for name in methods:
        if name in aggregators.TWO_CLASSES_ONLY and len(data.classes) > 2:
            continue
        # Ours is too quick to be worth caching.
        labels = crewlabel.aggregate(data.votes).labels if name == OURS else peer_labels(name, data, folder)
        if name == OURS or len(labels):
            found[name] = accuracy(labels, data.truth)
    return found


def misses(table: pd.DataFrame) -> list[str]:
    """`table` has a row per method and a column per data set."""
    return [
        f"{name}: {found[OURS]:.4f} is more than half a point below {found.idxmax()}'s {found.max():.4f}"
        for name, found in table.items()
        if round(found.max() - found[OURS], 9) > SLACK
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument("--methods", nargs="+", choices=(*aggregators.NAMES, OURS), default=(*aggregators.NAMES, OURS))
    arguments = parser.parse_args()
    with threadpool_limits(1):
        found = {
            name: scores(load_dataset(arguments.folder / name), arguments.methods, arguments.folder)
            for name in arguments.datasets
        }
    table = pd.DataFrame(found, index=arguments.methods)
    rows = [[name, *("" if pd.isna(value) else share(value) for value in row)] for name, row in table.iterrows()]
    print_table("Accuracy from votes alone", ["Method", *table], rows)
    print("An empty cell: the method is for two classes only, or it ended with an error.\n")
    if OURS in table.index:
        conclude(misses(table))


if __name__ == "__main__":
    main()
