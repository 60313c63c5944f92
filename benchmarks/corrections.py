"""Each correction between a vote and its label, taken out in turn, on the recorded crowds."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from crowds import CROWDS, DEFAULT_FOLDER, Crowd, scored
from report import print_table, share
from threadpoolctl import threadpool_limits

import crewlabel
from crewlabel.study.datasets import load_dataset

WITH_FEATURES = ("labelme", "music_genre", "sentiment_polarity", "sdogs10h")
_DRAWS = 5  # of one vote per item


def _unchanged(chances: np.ndarray, *_: object) -> np.ndarray:
    return chances


# The function in `models/pooled` that makes each correction, and what takes its place.
CORRECTIONS: dict[str, tuple[str, Callable[..., object]]] = {
    "The first votes": ("model.first_votes", lambda *_: None),
    "Class sizes": ("model.balancing_factors", lambda chances, _: np.ones(chances.shape[1])),
    "Weak features count less": ("calibration.power_of_features", lambda *given: np.ones(given[-1])),
    "Ambiguous items": ("calibration.with_ambiguous_items", _unchanged),
    "Shared mistakes": ("calibration.with_shared_mistakes", _unchanged),
    "Votes are respected": ("calibration.with_votes_respected", _unchanged),
}


def cases(folder: Path) -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame | None, pd.Series]]:
    """Yield the setting, the crowd's name, the votes, the features and the true labels."""
    for name in CROWDS:
        crowd = Crowd(folder / name)
        yield "All votes", name, crowd.table, None, crowd.truth
        for seed in range(_DRAWS if name in WITH_FEATURES else 0):
            votes = crowd.table.sample(frac=1, random_state=seed).drop_duplicates("item")
            yield "One vote and features", name, votes, load_dataset(folder / name).features, crowd.truth


def measure(folder: Path, without: list[str]) -> pd.DataFrame:
    """The accuracy, and its distance from the claimed one, by setting and crowd."""
    rows = []
    with ExitStack() as stack:
        for function, stand_in in map(CORRECTIONS.get, without):
            stack.enter_context(patch(f"crewlabel.models.pooled.{function}", stand_in))
        for setting, name, votes, features, truth in cases(folder):
            right, claimed = scored(crewlabel.aggregate(votes, features), truth)
            rows.append((setting, name, right, abs(claimed - right)))
    return pd.DataFrame(rows, columns=["setting", "crowd", "right", "gap"]).groupby(["setting", "crowd"]).mean()


def left_out(right: pd.DataFrame) -> float:
    """The mean accuracy if each crowd, a row, gets the column that does best on the other crowds."""
    return float(np.mean([right.loc[crowd, right.drop(crowd).mean().idxmax()] for crowd in right.index]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="holds the data sets' folders")
    folder = parser.parse_args().folder
    variants = {"None": [], **{name: [name] for name in CORRECTIONS}, "All": list(CORRECTIONS)}
    found = pd.concat({name: measure(folder, without) for name, without in variants.items()}, axis=1)
    for setting in found.index.unique("setting"):
        right, gap = (found.loc[setting].xs(column, axis=1, level=1) for column in ("right", "gap"))
        change = right.sub(right["None"], axis=0)
        rows = [
            [
                name,
                share(right[name].mean()),
                share(change[name].min(), "+"),
                share(change[name].max(), "+"),
                share(own),
            ]
            for name, own in gap.mean().items()
        ]
        print_table(setting, ["Taken out", "Right", "Worst crowd", "Best crowd", "Claimed against true"], rows)
        print(f"Each crowd with the row that is best on the others: {share(left_out(right))}\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
