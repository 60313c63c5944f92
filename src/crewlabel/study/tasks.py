"""One labeling job cut from the material: a pool, held-out items, and perhaps the recorded votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crewlabel.study.material import Material
from crewlabel.study.replay import recorded_answers

_HELD_OUT = 5  # every fifth item, where the material holds none out
_MOST_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Task:
    """`scored` are the classes whose average precision is taken. `answers` has each labeler's by row of the pool."""

    classes: list[str]
    scored: list[str]
    features: pd.DataFrame
    truth: list[str]
    test_features: pd.DataFrame
    test_truth: list[str]
    answers: dict[str, dict[int, str]] | None


def positives(material: Material, split: str) -> list[str | None]:
    """The class that each task sets against the others; None keeps all classes. The paper takes the ten largest."""
    largest = sorted(material.truth.value_counts().items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_CLASSES]
    if split == "whole" or len(largest) == 2:
        return [None]
    return [str(name) for name, _ in largest[: 1 if split == "largest" else None]]


def make_task(material: Material, positive: str | None, seed: int) -> Task:
    """With a `positive` class: its items, and as many drawn from the other large classes."""
    rng, truth, votes = np.random.default_rng([seed, 3]), material.truth, material.votes
    rows = np.arange(len(truth))
    if positive is not None:
        own, rivals = truth == positive, truth.isin(positives(material, "each")) & (truth != positive)
        rows = np.union1d(rows[own], rng.permutation(rows[rivals])[: own.sum()])
        truth = truth.where(own, f"not {positive}")
        if votes is not None:
            votes = votes.assign(label=votes["label"].where(votes["label"] == positive, f"not {positive}"))
    held_out = material.held_out[rows]
    if not held_out.any():
        shuffled = rng.permutation(len(rows))
        held_out[shuffled[np.argsort(truth.to_numpy()[rows][shuffled], kind="stable")][::_HELD_OUT]] = True
    pool, test = rows[~held_out], rows[held_out]
    votes = None if votes is None else votes[votes["item"].isin(pool)]
    classes = sorted({*truth[rows], *([] if votes is None else votes["label"])})
    present = sorted(set(truth[pool]))
    return Task(
        classes,
        [positive] if positive else present[1:] if len(present) == 2 else present,
        pd.DataFrame(material.features[pool]),
        truth[pool].tolist(),
        pd.DataFrame(material.features[test]),
        truth[test].tolist(),
        None if votes is None else recorded_answers(votes, pd.Index(pool)),
    )
