"""A folder of data with true labels: `truth.csv`, and any of `votes.csv`, `items.csv` and `features.npy`."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crewlabel.errors import InputError
from crewlabel.formats.delimited import read_table
from crewlabel.formats.item_tables import read_items
from crewlabel.formats.vectors import read_array
from crewlabel.models.features import checked_features


@dataclass(frozen=True)
class Dataset:
    """`features` is indexed by item. `votes` has the columns item, labeler and label."""

    name: str
    truth: dict[str, str]
    features: pd.DataFrame | None
    votes: pd.DataFrame | None

    @property
    def classes(self) -> list[str]:
        return sorted({*self.truth.values(), *([] if self.votes is None else self.votes["label"])})


def load_dataset(folder: Path) -> Dataset:
    if not (folder / "truth.csv").is_file():
        raise InputError(
            f"{folder} has no truth.csv. Give a folder with the true labels, in the columns item and label."
        )
    truth = _columns(folder / "truth.csv", ["item", "label"])
    features = votes = None
    if (folder / "features.npy").exists():
        values = checked_features(read_array(folder / "features.npy")).astype("float32")
        names = list(read_items(folder / "items.csv"))
        if len(names) != len(values):
            raise InputError(f"In {folder}, features.npy has {len(values)} rows for {len(names)} items. Give one each.")
        features = pd.DataFrame(values, index=names)
    if (folder / "votes.csv").exists():
        votes = _columns(folder / "votes.csv", ["item", "labeler", "label"])
    return Dataset(folder.name, dict(zip(truth["item"], truth["label"], strict=True)), features, votes)


def _columns(path: Path, names: list[str]) -> pd.DataFrame:
    table = read_table(path, names[:1])
    columns = {name: table.column([name]) for name in names}
    if None in columns.values():
        raise InputError(f"{path} must have the columns {', '.join(names)}. Add or rename them.")
    return pd.DataFrame(columns)
