"""A few hundred coordinates per item, in which the pooled model is linear. Made once per pool.

There are three blocks of columns: a constant; the leading eigenfunctions of an RBF kernel, through inducing
points (Nyström); and the same averaged over nearest neighbours, which makes clusters stand out. Features from
several encoders get the last two blocks for each, so that the regression can weigh them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Rows, blocks, widths_of
from crewlabel.models.kernels import Rbf, Scaling, median_distance

_ANCHORS = 4096  # items that stand in for a larger pool; up to four times as many for many classes
_RANKS = (256, 768)  # the fewest and the most eigenfunctions; between those, four per class
_NEIGHBOURS = 10  # over which coordinates are averaged, so that items in one cluster get similar scores
_WIDTH = 0.84  # of the kernel, in median distances
_BLOCK = 512  # rows at a time, whose products with the anchors stay in the cache
_GROUP = 16  # columns whose maximum is taken first, which is much faster than searching all


@dataclass(frozen=True, eq=False)
class Projection:
    """The affine map (x - centre) @ axes."""

    centre: Floats
    axes: Floats

    @classmethod
    def principal(cls, sample: Floats, rank: int, level: int, power: float = 1.0) -> Self:
        """Return the projection onto the sample's leading principal axes, scaled to variances that sum to 1.

        The first `level` variances are made equal, since many classes need many directions and no one of them
        matters most. Then all are raised to `power`.
        """
        centre = sample.mean(axis=0)
        centred = sample - centre
        variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(sample))
        keep = np.flatnonzero(variances > max(1e-6 * variances.max(initial=0.0), 1e-9))[::-1][:rank]
        wanted = np.minimum(variances[keep], variances[keep[:level]].min(initial=np.inf)) ** power
        return cls(centre, (axes[:, keep] * np.sqrt(wanted / wanted.sum() / variances[keep])).astype(np.float32))

    def __call__(self, rows: Floats) -> Floats:
        return (rows - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class Basis:
    """The map from an item's features to its coordinates. Call it on a feature matrix."""

    scaling: Scaling
    kernel: Rbf
    landmarks: Floats  # the inducing points, scaled
    spectrum: Projection  # from kernel values to eigenfunctions
    anchors: Floats  # eigenfunction rows of unit length
    smoothed_anchors: Floats
    clusters: Projection  # from twice smoothed rows to the last block
    neighbours: int = _NEIGHBOURS

    @classmethod
    def of(cls, scaling: Scaling, sample: Floats, rank: int, n_classes: int, rng: np.random.Generator) -> Self:
        """Return the basis with `rank` eigenfunctions, from a scaled sample of the pool."""
        landmarks = sample[rng.permutation(len(sample))[: max(1024, 3 * rank)]]
        kernel = Rbf(_WIDTH * median_distance(landmarks))
        exact = landmarks.astype(np.float64)
        values, vectors = np.linalg.eigh(kernel(exact, exact))
        keep = values > 1e-6 * values[-1]
        whiten = (vectors[:, keep] / np.sqrt(values[keep])).astype(np.float32)
        similarities = kernel(sample, landmarks)
        # A power above 1 favours the broad directions of the pool, which few votes can already tell apart.
        leading = Projection.principal(similarities @ whiten, rank, n_classes // 2, power=1.25)
        spectrum = Projection(similarities.mean(axis=0), whiten @ leading.axes)
        anchors = _unit(spectrum(similarities))
        neighbours = min(_NEIGHBOURS, len(sample) // (2 * n_classes))  # more would mostly be of other classes
        once = _smooth(anchors, anchors, anchors, neighbours)
        twice = _smooth(anchors, anchors, once, neighbours)
        clusters = Projection.principal(twice, max(rank // 4, 2 * n_classes), n_classes // 2)
        return cls(scaling, kernel, landmarks, spectrum, anchors, once, clusters, neighbours)

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return len(self.scaling.centre)

    @property
    def blocks(self) -> Ints:
        """The block of each column: 0 for the constant, 1 for the eigenfunctions and 2 for the clusters."""
        return np.repeat([0, 1, 2], [1, self.spectrum.axes.shape[1], self.clusters.axes.shape[1]])

    def __call__(self, features: Rows, dtype: type[np.floating[Any]] = np.float32) -> Floats:
        rows = np.ones((len(features), len(self.blocks)), dtype=dtype)
        for block in blocks(len(features), features.shape[1], _BLOCK):
            points = self.scaling(features[block]).astype(dtype)
            own = self.spectrum(self.kernel(points, self.landmarks))
            around = self.clusters(_smooth(own, self.anchors, self.smoothed_anchors, self.neighbours))
            rows[block, 1:] = np.hstack([own, around])
        return rows


@dataclass(frozen=True, eq=False)
class JoinedBasis:
    """The bases of several encoders side by side, with one constant."""

    parts: tuple[Basis, ...]

    @property
    def width(self) -> int:
        """The number of features that an item must have."""
        return sum(part.width for part in self.parts)

    @property
    def blocks(self) -> Ints:
        """The block of each column: 0 for the constant, then 1 and 2 for the first encoder, 3 and 4, and so on."""
        return np.concatenate([[0], *(part.blocks[1:] + 2 * number for number, part in enumerate(self.parts))])

    def __call__(self, features: Floats, dtype: type[np.floating[Any]] = np.float32) -> Floats:
        by_encoder = zip(self.parts, _columns([part.width for part in self.parts]), strict=True)
        first, *others = (part(features[:, columns], dtype) for part, columns in by_encoder)
        return np.hstack([first, *(rows[:, 1:] for rows in others)])


def fit_basis(features: Rows, n_classes: int, rng: np.random.Generator) -> Basis | JoinedBasis:
    """Return the basis for this pool, built from a random sample of its items."""
    widths, scaling = widths_of(features), Scaling.fit(features)
    size = int(np.clip(128 * n_classes, _ANCHORS, 4 * _ANCHORS))
    sample = scaling.single(features, np.sort(rng.permutation(len(features))[:size]))
    # A refit costs the square of all columns, so with these limits it grows only as the number of encoders.
    rank = int(np.clip(4 * n_classes, *(np.array(_RANKS) / np.sqrt(len(widths)))))
    parts = [
        Basis.of(Scaling(scaling.centre[own], scaling.spread[own]), sample[:, own], rank, n_classes, rng)
        for own in _columns(widths)
    ]
    return JoinedBasis(tuple(parts)) if len(parts) > 1 else parts[0]


def _columns(widths: Sequence[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise(accumulate(widths, initial=0))]


def _unit(rows: Floats) -> Floats:
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit


def _smooth(rows: Floats, anchors: Floats, values: Floats, neighbours: int) -> Floats:
    """Return the mean of `values` over each row's nearest anchors, scaled to unit length."""
    count = min(neighbours, len(anchors) // 10) + 1
    parts = np.split(rows, range(_BLOCK, len(rows), _BLOCK))
    nearest = (_largest(block @ anchors.T, count) for block in parts)
    return _unit(np.concatenate([values[block.T].sum(axis=0, dtype=rows.dtype) for block in nearest]))


def _largest(values: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` largest values, in any order."""
    n_groups, rest = divmod(values.shape[1], _GROUP)
    if rest or n_groups < 4 * count:
        return np.argpartition(values, -count, axis=1)[:, -count:]
    # They all lie in the `count` groups with the largest maxima, and those are much faster to find.
    groups = np.argpartition(values.reshape(-1, _GROUP, n_groups).max(axis=1), -count, axis=1)[:, -count:]
    columns = (groups[:, :, None] + n_groups * np.arange(_GROUP)).reshape(len(values), -1)
    among = values.take(columns + values.shape[1] * np.arange(len(values))[:, None])
    return np.take_along_axis(columns, np.argpartition(among, -count, axis=1)[:, -count:], axis=1)
