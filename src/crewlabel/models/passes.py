"""Passes over all items, a chunk at a time. They run here, unless the rows know a better place."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from crewlabel.models.arrays import Floats, Rows, blocks

Step = Callable[[Floats], Floats]  # from a chunk of rows to a result for each; it must be possible to pickle it
_CHUNK = 8192  # rows in one task, the same with a cluster and without, so that the results are too


class PlacedRows(ABC):
    """Rows that choose where a pass over them runs, and where its results are kept."""

    @abstractmethod
    def results(self, step: Step) -> Iterable[tuple[slice, Floats]]:
        """Yield each chunk with the step's result for it, in any order."""

    @abstractmethod
    def derived(self, step: Step, width: int) -> Rows:
        """Return the step's results, which are `width` numbers in single precision, as rows for later passes."""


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
