"""One labeler's classifier f_i (Eq. 2), trained on votes on the items of their share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.ensemble.losses import LOGISTIC, Loss
from crewlabel.models.ensemble.lowrank import Gram, Sketch
from crewlabel.models.kernels import Space


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """One labeler's kernel classifier, with the vote counts that it was trained on.

    `rows` are the voted items of `share`, and both ascend. `counts` and `alpha` are (rows, classes).
    """

    space: Space
    loss: Loss
    ridge: float
    share: Ints
    rows: Ints
    counts: Floats
    alpha: Floats
    sketch: Sketch | None = None  # stands in for the kernel in a large pool

    def score(self, rows: Ints) -> Floats:
        """Return the scores f of these pool items, with a column per class."""
        if self.sketch:
            return self.sketch.expand(self.rows, self.alpha, rows)
        return self.space.expand(self.rows, self.alpha, self.space.features, rows)

    def expansion(self) -> tuple[Ints, Floats]:
        """Return the pool rows and the coefficients whose kernel expansion gives f on new items."""
        if self.sketch:
            return self.sketch.landmarks, self.sketch.expansion(self.rows, self.alpha)
        return self.rows, self.alpha

    @cached_property
    def scores(self) -> Floats:
        """The scores f of the items of the share."""
        return self.score(self.share)

    def scores_at(self, items: Ints) -> Floats:
        """Return the scores f of these items, which must be in the share."""
        return self.scores[np.searchsorted(self.share, items)]

    @cached_property
    def held_out(self) -> Floats:
        """The approximate leave-one-out scores: f on each voted item if that item had no votes."""
        scores = self.scores_at(self.rows)
        leverage = self.loss.leverage(self._gram(self.rows), scores, self.counts.sum(axis=1), self.ridge)
        return scores - leverage * self.loss.pull(scores, self.counts, self.alpha, self.ridge)

    def refitted(self, share: Ints, rows: Ints, counts: Floats) -> "KernelMachine":
        """Return the kernel machine for this share and these votes: this one if nothing changed, else a warm start."""
        if np.array_equal(rows, self.rows) and np.array_equal(counts, self.counts):
            if np.array_equal(share, self.share):
                return self
            return replace(self, share=share)
        start = np.zeros(counts.shape)
        _, new, old = np.intersect1d(rows, self.rows, assume_unique=True, return_indices=True)
        start[new] = self.alpha[old]
        alpha = self._one_against_the_rest(self._gram(rows), counts, start)
        return replace(self, share=share, rows=rows, counts=counts, alpha=alpha)

    def _gram(self, rows: Ints) -> Gram:
        return (self.sketch or self.space).gram(rows)

    def _one_against_the_rest(self, gram: Gram, counts: Floats, start: Floats) -> Floats:
        if counts.shape[1] == 2:  # the two problems mirror each other
            alpha = self.loss.solve(gram, counts[:, 1:], counts[:, :1], self.ridge, start[:, 1:])
            return np.hstack([-alpha, alpha])
        return self.loss.solve(gram, counts, counts.sum(axis=1, keepdims=True) - counts, self.ridge, start)


def untrained(
    space: Space, ridge: float, n_classes: int, loss: Loss = LOGISTIC, sketch: Sketch | None = None
) -> KernelMachine:
    """Return a kernel machine with an empty share and no votes."""
    no_rows, no_votes = np.zeros(0, dtype=np.intp), np.zeros((0, n_classes))
    return KernelMachine(space, loss, ridge, no_rows, no_rows, no_votes, no_votes, sketch)
