"""Simulated labelers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class SimulatedLabeler:
    """Names a wrong class with probability `error`: one of the true class's `lookalikes`, or else any.

    After `careful_for` votes, a `careless` one clicks at `random`, gives a `constant` answer (`favourite`, or else
    the first class), or is always `wrong`.
    """

    name: str
    error: float = 0.0
    careless: Literal["random", "constant", "wrong"] | None = None
    careful_for: int = 0
    favourite: str | None = None
    lookalikes: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    def answer(self, truth: str, classes: Sequence[str], rng: np.random.Generator, cast: int = 0) -> str:
        """`cast` counts their earlier votes."""
        kind = self.careless if cast >= self.careful_for else None
        if kind == "random":
            return classes[int(rng.integers(len(classes)))]
        if kind == "constant":
            return self.favourite or classes[0]
        if kind is None and rng.random() >= self.error:
            return truth
        wrong = self.lookalikes.get(truth) or [name for name in classes if name != truth]
        return wrong[int(rng.integers(len(wrong)))]


def careful_crowd(size: int, least_error: float, most_error: float) -> list[SimulatedLabeler]:
    errors = np.linspace(least_error, most_error, size).tolist()
    return [SimulatedLabeler(f"careful-{number}", error) for number, error in enumerate(errors, 1)]


def most_similar(features: pd.DataFrame, truth: Mapping[str, str], count: int) -> dict[str, list[str]]:
    """For each class, the others whose mean features are closest in angle."""
    means = features.groupby(features.index.map(truth.__getitem__)).mean()
    unit = means.to_numpy() / np.linalg.norm(means, axis=1, keepdims=True)
    closest = np.argsort(-unit @ unit.T, axis=1)[:, 1 : count + 1]
    return {name: means.index[others].tolist() for name, others in zip(means.index, closest, strict=True)}
