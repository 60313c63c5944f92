"""Passes over all items, a chunk at a time. They run here, unless the rows know a better place.

A large pool that grows has its established items first, and then a few recent ones. What is slow to learn is learned
from the established ones alone, so that it can be remembered while more arrive.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask, Rows, blocks, widths_of

Step = Callable[[Floats], Floats]  # from a chunk of rows to a result for each; it must be possible to pickle it
_CHUNK = 8192  # rows in one task, the same with a cluster and without, so that the results are too
_FEWEST_TO_REMEMBER = 2000  # items; with fewer, everything is learned anew soon enough
_GROWTH = 0.1  # of the established items, at which the recent ones join them
Value = TypeVar("Value")


class PlacedRows(ABC):
    """Rows that choose where a pass over them runs, and where its results are kept."""

    n_established: int

    @abstractmethod
    def remembered(self, inputs: tuple[object, ...], make: Callable[[], Value]) -> Value:
        """Return the result of `make`, which depends only on the established rows and on these inputs."""

    @abstractmethod
    def results(self, step: Step) -> Iterable[tuple[slice, Floats]]:
        """Yield each chunk with the step's result for it, in any order."""

    @abstractmethod
    def derived(self, step: Step, width: int) -> Rows:
        """Return the step's results, which are `width` numbers in single precision, as rows for later passes."""


@dataclass(frozen=True, eq=False)
class _FirstRows:
    rows: Rows
    count: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.count, *self.rows.shape[1:]

    @property
    def widths(self) -> tuple[int, ...]:
        return widths_of(self.rows)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats:
        if isinstance(rows, slice):
            return self.rows[np.arange(*rows.indices(self.count))]
        return self.rows[np.flatnonzero(rows) if rows.dtype == bool else rows]


def is_worth_remembering(n_items: int) -> bool:
    """Return whether learning from this many items is slow."""
    return n_items >= _FEWEST_TO_REMEMBER


def count_established(n_earlier: int, n_items: int) -> int:
    """Return how many items are established: the earlier ones if those can stand for all, or else all."""
    return n_earlier if is_worth_remembering(n_earlier) and n_items - n_earlier < _GROWTH * n_earlier else n_items


def established(rows: Rows) -> Rows:
    """Return the rows of the established items, which come first."""
    return _FirstRows(rows, rows.n_established) if isinstance(rows, PlacedRows) else rows


def remembered(rows: Rows, inputs: tuple[object, ...], make: Callable[[], Value]) -> Value:
    """Return the result of `make`, perhaps from an earlier call. It depends only on the established rows and `inputs`.

    Both hold arrays, numbers, texts, and the parts of model files.
    """
    return rows.remembered(inputs, make) if isinstance(rows, PlacedRows) else make()


def chunks_of(rows: Rows) -> list[slice]:
    """Return the chunks in which a pass goes through these rows."""
    return blocks(len(rows), rows.shape[1], _CHUNK)


def mapped(rows: Rows, step: Step) -> Floats:
    """Return the step's result for every row, in memory. There must be at least one row."""
    return joined(_results(rows, step), len(rows))


def derived(rows: Rows, step: Step, width: int) -> Rows:
    """Return the step's result for every row, as rows for later passes, which need not be in memory."""
    return rows.derived(step, width) if isinstance(rows, PlacedRows) else mapped(rows, step)


def product(rows: Rows, matrix: Floats) -> Floats:
    """Return `rows @ matrix`."""
    return mapped(rows, partial(_times, matrix))


def column_means(rows: Rows) -> Floats:
    """Return the mean of each column, in double precision."""
    in_order = sorted(_results(rows, _column_sums), key=lambda result: result[0].start)
    return np.asarray(np.sum([sums for _, sums in in_order], axis=0) / len(rows))


def joined(results: Iterable[tuple[slice, Floats]], n_rows: int) -> Floats:
    """Return the results for all chunks as one array."""
    whole = None
    for chunk, own in results:
        if whole is None:
            whole = np.empty((n_rows, *own.shape[1:]), dtype=own.dtype)
        whole[chunk] = own
    assert whole is not None
    return whole


def _results(rows: Rows, step: Step) -> Iterator[tuple[slice, Floats]]:
    if isinstance(rows, PlacedRows):
        return iter(rows.results(step))
    return ((chunk, step(rows[chunk])) for chunk in chunks_of(rows))


def _times(matrix: Floats, rows: Floats) -> Floats:
    return rows @ matrix


def _column_sums(rows: Floats) -> Floats:
    return np.asarray(rows.sum(axis=0, dtype=np.float64))
