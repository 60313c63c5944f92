"""Names for the array types that the maths passes around, and how much of one to take at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def blocks(n_rows: int, width: int, most: int = 4096) -> list[slice]:
    """Up to `most` rows each, and fewer where the rows are so wide that a copy would take much memory."""
    size = max(1, min(most, 2**23 // max(width, 1)))
    return [slice(start, start + size) for start in range(0, n_rows, size)]
