"""Names for the array types that the models pass around, and a way to go through a large array in blocks."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Rows(Protocol):
    """A matrix that is read a few rows at a time, so it need not be in memory. An array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats: ...


def blocks(n_rows: int, width: int, most: int = 4096) -> list[slice]:
    """Return slices that cover `n_rows` rows in blocks of at most `most`.

    Blocks are smaller where the rows are so wide that a copy would take much memory.
    """
    size = max(1, min(most, 2**23 // max(width, 1)))
    return [slice(start, start + size) for start in range(0, n_rows, size)]
