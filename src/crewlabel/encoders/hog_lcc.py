"""The paper's features: dense HOG, local coordinate coding on a learned codebook, and pooling over 10 cells."""

import base64
import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import hog
from sklearn.cluster import MiniBatchKMeans

from crewlabel.encoders.interface import EncoderSpec, UnbatchedEncoder

SIDE = 192  # every photo is brought to this square
CELLS = 10  # the whole photo, and three by three

_STRIDE, _BLOCK, _ORIENTATIONS = 8, 3, 8
_LENGTH = _BLOCK**2 * _ORIENTATIONS
_NEIGHBOURS = 5
_RIDGE = 1e-3
_PER_WORD = 40  # descriptors to learn from, per word of the codebook

Floats = NDArray[np.float32]


class HogLcc(UnbatchedEncoder):
    """The paper's photo encoder, which needs no pretrained model.

    The codebook is part of the spec, so a project or a model file needs nothing else to encode more photos.
    """

    side = SIDE

    def __init__(self, codebook: str) -> None:
        self._words = np.frombuffer(base64.b64decode(codebook), "<f2").reshape(-1, _LENGTH).astype(np.float32)
        digest = hashlib.sha256(codebook.encode()).hexdigest()[:16]
        super().__init__(EncoderSpec("hog-lcc", "float32", digest, CELLS * len(self._words), codebook), threads=1)

    def _encode_one(self, photo: Image.Image) -> Floats:
        grid = descriptors(photo)
        nearest, weights = local_codes(grid.reshape(-1, _LENGTH), self._words)
        thirds = np.arange(len(grid)) * 3 // len(grid)
        pooled = np.zeros((CELLS, len(self._words)), dtype=np.float32)
        np.maximum.at(pooled, (1 + np.add.outer(3 * thirds, thirds).reshape(-1, 1), nearest), weights)
        pooled[0] = pooled.max(axis=0)
        return pooled.ravel()


def descriptors(photo: Image.Image) -> Floats:
    """Return a photo's grid of HOG descriptors, shape (rows, columns, 72)."""
    grey = np.asarray(photo.convert("L").resize((SIDE, SIDE), Image.Resampling.BICUBIC), dtype=np.float32) / 255
    grid: Floats = hog(grey, _ORIENTATIONS, (_STRIDE, _STRIDE), (_BLOCK, _BLOCK), feature_vector=False)
    return grid.reshape(*grid.shape[:2], _LENGTH).astype(np.float32)


def local_codes(points: Floats, words: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Return each point's nearest words, and the weights, summing to 1, with which they reconstruct it best."""
    nearest = np.argpartition((words**2).sum(axis=1) - 2 * points @ words.T, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]
    offsets = (words[nearest] - points[:, None]).astype(np.float64)
    local = offsets @ offsets.transpose(0, 2, 1)
    local += (_RIDGE * np.trace(local, axis1=1, axis2=2) + 1e-9)[:, None, None] * np.eye(_NEIGHBOURS)
    weights = np.linalg.solve(local, np.ones((len(points), _NEIGHBOURS, 1)))[:, :, 0]
    return nearest, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def learn_codebook(photos: Iterable[Image.Image], n_words: int) -> str:
    """Learn a codebook from the photos by k-means, and return it in base64.

    With fewer distinct descriptors than words, some words repeat.
    """
    rng = np.random.default_rng(0)
    points = np.unique(np.concatenate([descriptors(photo).reshape(-1, _LENGTH) for photo in photos]), axis=0)
    words = points = rng.permutation(points)[: _PER_WORD * max(n_words, 1000)]
    if len(points) > n_words:
        means = MiniBatchKMeans(n_words, init="random", n_init=1, max_iter=10, batch_size=4096, random_state=0)
        words = means.fit(points).cluster_centers_
    return base64.b64encode(np.resize(words, (n_words, _LENGTH)).astype("<f2").tobytes()).decode()
