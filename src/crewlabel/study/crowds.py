"""Simulated labelers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from crewlabel.errors import InputError

Carelessness = Literal["random", "constant", "wrong"]
KINDS: dict[str, Carelessness] = {"random": "random", "constant": "constant", "wrong": "wrong", "tiring": "random"}


@dataclass(frozen=True)
class SimulatedLabeler:
    """A simulated labeler, who names a wrong class with probability `error`.

    The wrong class is one of the true class's `lookalikes`, or any other if it has none.

    After `careful_for` votes, a `careless` one clicks at `random`, gives a `constant` answer (`favourite`, or else
    the first class), or is always `wrong`.
    """

    name: str
    error: float = 0.0
    careless: Carelessness | None = None
    careful_for: int = 0
    favourite: str | None = None
    speed: float = 1.0  # how often they come, relative to the others
    lookalikes: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)

    def answer(self, truth: str, classes: Sequence[str], rng: np.random.Generator, cast: int = 0) -> str:
        """Return the labeler's answer for an item whose class is `truth`. `cast` counts their earlier votes."""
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
    """Return `size` careful labelers whose error rates are evenly spaced between the two given."""
    errors = np.linspace(least_error, most_error, size).tolist()
    return [SimulatedLabeler(f"careful-{number}", error) for number, error in enumerate(errors, 1)]


@dataclass(frozen=True)
class CrowdPlan:
    """The description of a simulated crowd of `size` labelers.

    Of these, `careless` are careless in the way that `kind` names; `tiring` ones click at random after a while.

    The others err from `errors[0]` to `errors[1]` of the time, among the `confusions` most similar classes or, with
    0, among all. The fastest comes `unevenness` times as often as the slowest.
    """

    size: int = 20
    errors: tuple[float, float] = (0.0, 0.0)
    careless: int = 0
    kind: str = "random"
    confusions: int = 0
    unevenness: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.careless <= self.size or not 0 < self.size <= 10_000:
            raise InputError(
                f"A crowd has 1 to 10,000 labelers, the careless among them, not {self.size} and {self.careless}."
            )
        if not 0 <= self.errors[0] <= self.errors[1] <= 1:
            raise InputError(f"Error rates rise from 0 to 1, such as 0.05-0.3, but they are {self.errors}.")
        if self.kind not in KINDS:
            raise InputError(f"There is no carelessness {self.kind!r}. Choose one of: {', '.join(KINDS)}.")
        if self.confusions < 0 or not 1 <= self.unevenness <= 1e6:
            raise InputError("The confusions must be 0 or more, and the unevenness from 1 to a million.")

    def crowd(self, features: pd.DataFrame, truth: Mapping[Any, str], votes: int, seed: int) -> list[SimulatedLabeler]:
        """Return the labelers for a study that spends `votes` in all. Tiring ones tire a third of the way in."""
        kind = KINDS[self.kind]
        careful_for = votes // self.size // 3 if self.kind == "tiring" else 0
        commonest = Counter(truth.values()).most_common(1)[0][0]
        crowd = careful_crowd(self.size - self.careless, *self.errors) + [
            SimulatedLabeler(f"careless-{number}", self.errors[0], kind, careful_for, commonest)
            for number in range(1, self.careless + 1)
        ]
        similar = most_similar(features, truth, self.confusions) if self.confusions else {}
        speeds = np.random.default_rng(seed).permutation(np.geomspace(1, self.unevenness, self.size)).tolist()
        return [replace(member, speed=speed, lookalikes=similar) for member, speed in zip(crowd, speeds, strict=True)]

    def __str__(self) -> str:
        low, high = self.errors
        rate = f"{low:.0%} to {high:.0%}" if high > low else f"{low:.0%}"
        parts = [f"{self.size} simulated labelers who err {rate} of the time"]
        if self.confusions:
            parts.append(f"their mistakes go to the {self.confusions} most similar classes")
        if self.careless:
            parts.append(f"{self.careless} of them are careless ({self.kind})")
        if self.unevenness > 1:
            parts.append(f"the fastest is {self.unevenness:g} times as fast as the slowest")
        return "; ".join(parts)


def most_similar(features: pd.DataFrame, truth: Mapping[Any, str], count: int) -> dict[str, list[str]]:
    """Return for each class the `count` other classes whose mean features are closest in angle."""
    means = features.groupby(features.index.map(truth.__getitem__)).mean()
    unit = means.to_numpy() / np.linalg.norm(means, axis=1, keepdims=True)
    closest = np.argsort(-unit @ unit.T, axis=1)[:, 1 : count + 1]
    return {name: means.index[others].tolist() for name, others in zip(means.index, closest, strict=True)}
