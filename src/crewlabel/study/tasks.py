"""One labeling job cut from the material: a pool, held-out items, and perhaps the recorded votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crewlabel.models.arrays import Ints
from crewlabel.study.material import Material
from crewlabel.study.replay import recorded_answers

_HELD_OUT = 5  # every fifth item, where the material holds none out
_MOST_CLASSES = 10  # as in the paper


@dataclass(frozen=True, eq=False)
class Task:
    """One labeling job of a study, with its pool and its held-out items.

    `scored` are the classes whose average precision is taken. `answers` has each labeler's recorded answers by row of
    the pool. `predictions` is a machine's table for the pool, if the material has one.
    """

    classes: list[str]
    scored: list[str]
    features: pd.DataFrame
    truth: list[str]
    test_features: pd.DataFrame
    test_truth: list[str]
    answers: dict[str, dict[int, str]] | None
    predictions: pd.DataFrame | None = None


def positives(material: Material, tasks: str) -> list[str | None]:
    """Return the class that each task sets against the others, or [None] for one task that keeps all classes.

    As in the paper, only the ten largest classes are used.
    """
    largest = sorted(material.truth.value_counts().items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_CLASSES]
    if tasks == "whole" or len(largest) == 2:
        return [None]
    names: list[str | None] = [str(name) for name, _ in largest]
    return names[:1] if tasks == "largest" else names


def make_task(material: Material, positive: str | None, seed: int) -> Task:
    """Cut one task from the material.

    With a `positive` class, it has that class's items and as many drawn from the other large classes.
    """
    rng = np.random.default_rng([seed, 3])
    truth, votes = material.truth, material.votes
    rows = np.arange(len(truth))
    if positive is not None:
        own = truth == positive
        negatives = truth.isin(positives(material, "each")) & (truth != positive)
        rows = np.union1d(rows[own], rng.permutation(rows[negatives])[: own.sum()])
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
    if positive:
        scored = [positive]
    elif len(present) == 2:
        scored = present[1:]
    else:
        scored = present
    return Task(
        classes,
        scored,
        pd.DataFrame(material.features[pool]),
        truth[pool].tolist(),
        pd.DataFrame(material.features[test]),
        truth[test].tolist(),
        None if votes is None else recorded_answers(votes, pd.Index(pool)),
        None if material.predictions is None else _predictions_for(material.predictions, pool, classes, positive),
    )


def _predictions_for(chances: pd.DataFrame, pool: Ints, classes: list[str], positive: str | None) -> pd.DataFrame:
    """Return a machine's probabilities as a table of predictions for a task's pool and classes."""
    own = chances.reindex(pool).reset_index(drop=True).dropna()
    if positive:
        own[f"not {positive}"] = own.drop(columns=positive).sum(axis=1)
    return own[classes].add_prefix("p_").reset_index(names="item")
