"""Reading a long text in parts that each fit a model."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

MOST_TOKENS = 8192  # of a text, about 6,000 English words; the rest is not read


def text_vector(
    ids: Sequence[int], window: int, encode: Callable[[list[int]], NDArray[np.float32]]
) -> NDArray[np.float32]:
    """Return a text's vector: the mean of `encode` over equal parts of at most `window` tokens.

    `ids` are the text's tokens between a start token and an end token, which each part gets too.
    """
    start, *inner, end = ids
    parts = np.array_split(np.array(inner, dtype=np.int64), max(1, math.ceil(len(inner) / (window - 2))))
    return np.asarray(np.mean([encode([start, *part.tolist(), end]) for part in parts], axis=0))
