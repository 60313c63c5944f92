"""Generated items that keep coming, of which some may have a class that was never seen."""

import numpy as np
import pandas as pd

from support.data import CLASSES

NEW_CLASS = "fox"


class Stream:
    def __init__(self, noise=0.2, seed=0):
        self.truth, self._noise, self._rng = {}, noise, np.random.default_rng(seed)

    def take(self, count, unseen=0, classes=CLASSES):
        """The next items and their features."""
        labels = self._rng.permutation([*self._rng.choice(classes, count - unseen), *[NEW_CLASS] * unseen]).tolist()
        names = [f"s{number:04}" for number in range(len(self.truth), len(self.truth) + count)]
        self.truth |= dict(zip(names, labels, strict=True))
        points = np.eye(4, 12)[[[*CLASSES, NEW_CLASS].index(own) for own in labels]]
        points += self._noise * self._rng.normal(size=points.shape)
        return pd.DataFrame({"item": names}), points / np.linalg.norm(points, axis=1, keepdims=True)

    def labels(self, items):
        return {item: self.truth[item] for item in items}
