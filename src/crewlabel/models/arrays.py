"""Names for the array types that the models pass around, and ways to go through and search large arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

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


@runtime_checkable
class JoinedRows(Rows, Protocol):
    """Features that hold the vectors of several encoders side by side, with the number of columns of each."""

    @property
    def widths(self) -> tuple[int, ...]: ...


@dataclass(frozen=True, eq=False)
class SideBySide:
    """An array as `JoinedRows`."""

    values: Floats
    widths: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats:
        return self.values[rows]


def side_by_side(parts: Sequence[Floats]) -> Floats:
    """Join several encoders' vectors of unit length to one of unit length, in which each has the same weight."""
    if len(parts) == 1:
        return parts[0]
    joined = np.hstack(parts)
    joined /= math.sqrt(len(parts))
    return joined


def widths_of(features: Rows) -> tuple[int, ...]:
    """Return the number of columns of each encoder in the features. Plain features count as one encoder's."""
    return features.widths if isinstance(features, JoinedRows) else (features.shape[1],)


def with_first(values: Ints, first: Ints) -> Ints:
    """Return the values, led by those that are in `first`, in its order."""
    return np.concatenate([first[np.isin(first, values)], values[~np.isin(values, first)]])


def positions(ascending: Ints, values: Ints) -> Ints:
    """Return the position of each value in an ascending array, or -1 where it is not there."""
    if not len(ascending):
        return np.full(len(values), -1)
    found = np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)
    return np.where(ascending[found] == values, found, -1)


def blocks(n_rows: int, width: int, most: int = 4096) -> list[slice]:
    """Return slices that cover `n_rows` rows in blocks of at most `most`.

    Blocks are smaller where the rows are so wide that a copy would take much memory.
    """
    size = max(1, min(most, 2**23 // max(width, 1)))
    return [slice(start, start + size) for start in range(0, n_rows, size)]
