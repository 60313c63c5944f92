"""Passing the parts of many texts through a model in batches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crewlabel.encoders.interface import in_parallel

Window = list[int]  # the tokens that a model reads at once


def text_vectors(
    texts: Sequence[Sequence[Window]], encode: Callable[[NDArray[np.int64]], Any], batch_tokens: int, threads: int
) -> list[NDArray[np.float32]]:
    """Return each text's vector, which is the mean over its windows.

    `encode` gives a row for each row of tokens. A batch has windows of one length, and so needs no padding. It has
    at most `batch_tokens` tokens, or else one window.
    """
    windows = [window for text in texts for window in text]
    batches = _batches([len(window) for window in windows], batch_tokens)
    found = in_parallel(lambda batch: encode(np.array([windows[at] for at in batch], np.int64)), batches, threads)
    vectors = np.concatenate(found)[np.argsort(np.concatenate(batches))]
    return [own.mean(axis=0) for own in np.split(vectors, np.cumsum([len(text) for text in texts])[:-1])]


def _batches(lengths: Sequence[int], batch_tokens: int) -> list[list[int]]:
    by_length = defaultdict(list)
    for place, length in enumerate(lengths):
        by_length[length].append(place)
    batches = []
    for length, places in by_length.items():
        size = max(1, batch_tokens // length)
        batches += [places[first : first + size] for first in range(0, len(places), size)]
    return batches
