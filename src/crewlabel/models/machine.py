"""One labeler's classifier f_i (Eq. 2), trained on every vote on an item of their share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from crewlabel.models import solver
from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.kernels import Space


@dataclass(frozen=True, eq=False)
class Machine:
    """`rows` are the voted items of `share`, both ascending; `counts` and `alpha` are (rows, classes)."""

    space: Space
    ridge: float
    share: Ints
    rows: Ints
    counts: Floats
    alpha: Floats

    def score(self, rows: Ints) -> Floats:
        """f on these items of the pool, one column per class."""
        return self.space.expand(self.rows, self.alpha, self.space.features, rows)

    @cached_property
    def scores(self) -> Floats:
        """f on the share."""
        return self.score(self.share)

    def scores_at(self, items: Ints) -> Floats:
        return self.scores[np.searchsorted(self.share, items)]

    @cached_property
    def held_out(self) -> Floats:
        """f on each voted item had it no votes: one Newton step back, with one factor for all classes."""
        scores = self.scores_at(self.rows)
        chance = expit(scores)
        weights = np.maximum(self.counts.sum(axis=1) * (chance * (1 - chance)).mean(axis=1), 1e-9)
        system = solver.newton_system(self.space.gram(self.rows), np.sqrt(weights), self.ridge)
        factor, _ = lapack.dpotrf(system.T, lower=1, overwrite_a=1)
        inverse, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)
        freedom = (1 / np.einsum("ij,ij->j", inverse, inverse) - 2 * self.ridge) / weights
        held_out: Floats = scores - freedom[:, None] * self.alpha
        return held_out

    def refitted(self, share: Ints, rows: Ints, counts: Floats) -> "Machine":
        """The machine for this share and these votes: itself where nothing changed, else warm-started."""
        if np.array_equal(rows, self.rows) and np.array_equal(counts, self.counts):
            if np.array_equal(share, self.share):
                return self
            return Machine(self.space, self.ridge, share, rows, counts, self.alpha)
        start = np.zeros(counts.shape)
        _, new, old = np.intersect1d(rows, self.rows, assume_unique=True, return_indices=True)
        start[new] = self.alpha[old]
        alpha = _one_against_the_rest(self.space.gram(rows), counts, self.ridge, start)
        return Machine(self.space, self.ridge, share, rows, counts, alpha)


def untrained(space: Space, ridge: float, n_classes: int) -> Machine:
    no_rows, no_votes = np.zeros(0, dtype=np.intp), np.zeros((0, n_classes))
    return Machine(space, ridge, no_rows, no_rows, no_votes, no_votes)


def _one_against_the_rest(gram: Floats, counts: Floats, ridge: float, start: Floats) -> Floats:
    if counts.shape[1] == 2:  # the two problems mirror each other
        alpha = solver.solve(gram, counts[:, 1:], counts[:, :1], ridge, start[:, 1:])
        return np.hstack([-alpha, alpha])
    return solver.solve(gram, counts, counts.sum(axis=1, keepdims=True) - counts, ridge, start)
