"""What a study works on: items with features and true labels, of which some may be held out from the start."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from crewlabel.errors import InputError, listing
from crewlabel.formats.files import replacing
from crewlabel.items import ITEM_KINDS
from crewlabel.library.machines import outputs_of, tables_in
from crewlabel.models.arrays import Floats, Mask
from crewlabel.models.kernels import Scaling
from crewlabel.progress import Progress
from crewlabel.project.encoding.choosing import new_encoder
from crewlabel.project.encoding.cluster import Cluster
from crewlabel.project.encoding.joining import encode_joined
from crewlabel.project.items.sources import read_source
from crewlabel.study.datasets import Dataset, load_dataset, table_in

_FEWEST = 5  # items of a class


@dataclass(frozen=True, eq=False)
class Material:
    """The items of a study, with their features, their true labels and any recorded votes.

    `truth` and `held_out` follow the rows of `features`. `votes` names items by their rows. `predictions` has a
    machine's probabilities, with a column per class, indexed by row.
    """

    name: str
    features: Floats
    truth: "pd.Series[str]"
    held_out: Mask
    votes: pd.DataFrame | None
    warnings: Sequence[str] = ()
    predictions: pd.DataFrame | None = None

    def digest(self) -> str:
        """Return a SHA-256 that changes with the features, the labels, the held-out items or the evidence."""
        tables = [table.to_csv() for table in (self.truth, self.votes, self.predictions) if table is not None]
        return hashlib.sha256(self.features.tobytes() + self.held_out.tobytes() + "".join(tables).encode()).hexdigest()

    def only(self, classes: list[str]) -> "Material":
        """Return the material cut down to the items and votes of these classes."""
        if unknown := sorted(set(classes) - set(self.truth)):
            raise InputError(
                f"{self.name} has no class {listing(unknown)}. Its classes are {listing(sorted(set(self.truth)), 20)}."
            )
        keep = self.truth.isin(classes).to_numpy()
        votes = self.votes
        if votes is not None:
            votes = votes[keep[votes["item"]] & votes["label"].isin(classes)]
            votes = votes.assign(item=(np.cumsum(keep) - 1)[votes["item"]])
        truth = self.truth[keep].reset_index(drop=True)
        predictions = self.predictions
        if predictions is not None:
            predictions = predictions.loc[keep[predictions.index], predictions.columns.isin(classes)]
            predictions.index = pd.Index((np.cumsum(keep) - 1)[predictions.index])
        return _checked(Material(self.name, self.features[keep], truth, self.held_out[keep], votes, (), predictions))


def digits() -> Material:
    """Return scikit-learn's handwritten digits as a study's material."""
    from sklearn.datasets import load_digits

    data = load_digits()
    features = (data.data / np.linalg.norm(data.data, axis=1, keepdims=True)).astype(np.float32)
    return Material("digits", features, pd.Series(data.target.astype(str)), np.zeros(len(features), dtype=bool), None)


def load_material(
    folder: Path, encoder: str | None, cache: Path, progress: Progress, cluster: Cluster | None = None
) -> Material:
    """Read a study's material from a folder, encoding its items if `encoder` is given or it has no features.

    The folder's `test` part is held out, unless the features are computed here.
    """
    data = load_dataset(folder)
    name = f"{folder.resolve().name} ({encoder})" if encoder else folder.resolve().name
    test = None
    if encoder or data.features is None:
        data = replace(data, features=_encoded(folder, encoder, cache, progress, cluster))
    elif (folder / "test/features.npy").exists():
        test = load_dataset(folder / "test")
    parts = [_labelled(part) for part in (data, test) if part]
    if len({part.shape[1] for part, _ in parts}) > 1:
        raise InputError(f"The features in {folder / 'test'} have another width than the rest. Compute both alike.")
    votes = data.votes
    if votes is not None:
        votes = votes.assign(item=parts[0][0].index.get_indexer(pd.Index(votes["item"]))).query("item >= 0")
    features = np.concatenate([part for part, _ in parts])
    truth = pd.Series([label for _, own in parts for label in own])
    held_out = np.arange(len(truth)) >= len(parts[0][0])
    predictions = None
    if file := table_in(folder, "predictions"):
        (output,) = outputs_of(tables_in(file, {"label": data.classes})["label"], parts[0][0].index, data.classes)
        predictions = pd.DataFrame(output.chances, output.rows, data.classes)
    return _checked(Material(name, _narrowed(features), truth, held_out, votes, data.warnings, predictions))


def _labelled(data: Dataset) -> tuple[pd.DataFrame, list[str]]:
    assert data.features is not None
    if missing := [name for name in data.features.index if name not in data.truth]:
        raise InputError(f"In {data.name}, truth.csv lacks the items {listing(missing)}. Give each its true label.")
    return data.features, [data.truth[name] for name in data.features.index]


def _checked(material: Material) -> Material:
    sizes = material.truth[~material.held_out].value_counts()
    if len(sizes) < 2 or sizes.min() < _FEWEST:
        raise InputError(
            f"A study needs two classes or more, of {_FEWEST} items or more each, but {material.name} has "
            f"{listing(f'{name}: {size}' for name, size in sizes.sort_values().items())}. Choose other classes."
        )
    return material


def _encoded(
    folder: Path, choice: str | None, cache: Path, progress: Progress, cluster: Cluster | None
) -> pd.DataFrame:
    """Return the features of a folder's photos or texts, from the cache if they were computed before."""
    path = folder / "images" if (folder / "images").is_dir() else table_in(folder, "items")
    source = read_source(path, None, progress) if path else None
    if source and source.vectors is not None and not choice:
        return pd.DataFrame(source.vectors[:], [item.name for item in source.items])
    if source is None or not ITEM_KINDS[source.items[0].kind].default_encoder:
        raise InputError(f"{folder} has neither photos in images/ nor texts in items.csv to encode. Give features.npy.")
    digest = hashlib.sha256(repr((choice, [(item.name, item.digest) for item in source.items])).encode()).hexdigest()
    cache_file = cache / f"features-{digest[:16]}.npz"
    if not cache_file.exists():
        source = encode_joined(source, new_encoder(source, choice, None, progress), progress, cluster)
        with replacing(cache_file) as file:
            np.savez(file, names=[item.name for item in source.items], vectors=np.asarray(source.vectors))
    with np.load(cache_file) as arrays:
        return pd.DataFrame(arrays["vectors"], arrays["names"].tolist())


def _narrowed(features: Floats) -> Floats:
    """Return embeddings that have more columns than rows rotated into fewer columns, which keeps all distances."""
    if features.shape[1] <= len(features) or (Scaling.fit(features).spread != 1).any():
        return features
    values, vectors = np.linalg.eigh((features @ features.T).astype(np.float64))
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)), dtype=np.float32)
