"""Projects on a random part of a data set, for the benchmarks that test them on the rest."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cache
import numpy as np
import pandas as pd
from job.vector_cache import cached_vectors

import crewlabel

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared/data"
LABELERS, WRONG = 10, 0.15  # of the simulated crowd


@dataclass(frozen=True)
class Data:
    """Items with their `truth`. They have a `text` or else `features`, and some may have real `votes`."""

    table: pd.DataFrame
    features: np.ndarray | None
    votes: pd.DataFrame | None

    @property
    def truth(self) -> np.ndarray:
        return self.table["truth"].to_numpy()

    def items(self, rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray | None]:
        """The items as `create` and `add` take them."""
        return self.table.iloc[rows].drop(columns="truth"), None if self.features is None else self.features[rows]

    def new(self, rows: np.ndarray) -> list[str] | np.ndarray:
        """The items as a model takes them."""
        return self.table["text"].iloc[rows].tolist() if self.features is None else self.features[rows]

    def labels(self, rows: np.ndarray) -> dict[str, str]:
        return dict(zip(self.table["item"].iloc[rows], self.truth[rows], strict=True))


def read_data(folder: Path) -> Data:
    """A data set together with its `test` folder, if it has one."""
    tables, features = [], []
    for part in (own for own in (folder, folder / "test") if own.exists()):
        table = pd.read_csv(part / "items.csv", dtype=str).filter(["item", "text"])
        truth = table["item"].map(pd.read_csv(part / "truth.csv", dtype=str).set_index("item")["label"])
        tables.append(table.assign(truth=truth, item=table["item"] + ("" if part == folder else "-test")))
        features += [np.load(part / "features.npy").astype(np.float32)] if "text" not in table else []
    votes = pd.read_csv(folder / "votes.csv", dtype=str) if (folder / "votes.csv").exists() else None
    return Data(pd.concat(tables, ignore_index=True), np.vstack(features) if features else None, votes)


def simulated_votes(data: Data, rows: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """One vote on each of these items, by simulated labelers whose mistakes are drawn at random."""
    classes, label = np.unique(data.truth[rows], return_inverse=True)
    label = (label + (rng.random(len(rows)) < WRONG) * rng.integers(1, len(classes), len(rows))) % len(classes)
    names = [f"simulated-{number}" for number in rng.integers(LABELERS, size=len(rows))]
    return pd.DataFrame({"item": data.table["item"].to_numpy()[rows], "labeler": names, "label": classes[label]})


@contextmanager
def project_on(data: Data, rows: np.ndarray, classes: np.ndarray, **options: object) -> Iterator[crewlabel.Project]:
    """A project of these items, with every default on."""
    items, features = data.items(rows)
    with (
        cached_vectors(cache.FOLDER / "vectors.sqlite"),
        tempfile.TemporaryDirectory() as scratch,
        crewlabel.Project.create(Path(scratch, "job"), items, classes, features, on_warning=id, **options) as project,
    ):
        yield project
