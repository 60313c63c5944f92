"""Finding items that are alike, by the cosine of their features."""

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.models.arrays import Floats, Ints, Rows, blocks
from crewlabel.models.kernels import Scaling


def directions(features: Rows, rows: Ints | slice, scaling: Scaling) -> Floats:
    """Return these rows of the features, scaled as the models scale them, with unit length."""
    scaled = scaling(features[rows]).astype(np.float32)
    return np.asarray(scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-12))


def similarities(features: Rows, to: Ints) -> Floats:
    """Return each row's cosine with the mean direction of the rows `to`."""
    scaling = Scaling.fit(features)
    centre = directions(features, to, scaling).mean(axis=0)
    return np.concatenate([directions(features, part, scaling) @ centre for part in blocks(len(features), 1)])


def nearest(features: Rows, to: Ints, count: int) -> Ints:
    """Return the rows that are among the `count` nearest of any of the rows `to`, which count as their own nearest."""
    scaling = Scaling.fit(features)
    queries = directions(features, to, scaling)
    best, rows = np.zeros((len(to), 0), np.float32), np.zeros((len(to), 0), np.intp)
    for part in blocks(len(features), 1):
        cosines = queries @ directions(features, part, scaling).T
        numbers = np.broadcast_to(np.arange(part.start, part.start + cosines.shape[1]), cosines.shape)
        best, rows = np.hstack([best, cosines]), np.hstack([rows, numbers])
        if best.shape[1] > count:
            kept = np.argpartition(-best, count - 1, axis=1)[:, :count]
            best, rows = np.take_along_axis(best, kept, 1), np.take_along_axis(rows, kept, 1)
    return np.unique(rows)


def typical_distance(points: Floats, labels: Ints) -> float:
    """Return the median cosine distance between unit `points` with the same label, or between any if none share one."""
    distances, same = 1 - points @ points.T, np.triu(labels[:, None] == labels, 1)
    return float(np.median(distances[same] if same.any() else distances))


def clusters(points: Floats, distance: float) -> list[Ints]:
    """Group unit `points` by average linkage up to a cosine distance. Each group has its most central points first."""
    if len(points) < 2:
        return [np.arange(len(points))] * len(points)
    apart = scipy.spatial.distance.squareform(np.maximum(1 - points @ points.T, 0), checks=False)
    group = scipy.cluster.hierarchy.fcluster(scipy.cluster.hierarchy.linkage(apart, "average"), distance, "distance")
    members = [np.flatnonzero(group == each) for each in np.unique(group)]
    return [own[np.argsort(-points[own] @ points[own].mean(axis=0), kind="stable")] for own in members]
