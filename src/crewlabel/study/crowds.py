"""Simulated labelers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SimulatedLabeler:
    """Names one of the wrong classes with probability `error`. A `careless` one clicks at random."""

    name: str
    error: float = 0.0
    careless: bool = False

    def answer(self, truth: str, classes: Sequence[str], rng: np.random.Generator) -> str:
        if self.careless:
            return classes[int(rng.integers(len(classes)))]
        if rng.random() >= self.error:
            return truth
        wrong = [name for name in classes if name != truth]
        return wrong[rng.integers(len(wrong))]
