"""A row per item of a project's pool. Passes over them may run on a cluster, and large results are kept on disk."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from crewlabel.errors import Unavailable
from crewlabel.formats.row_files import RowFile
from crewlabel.models.arrays import Floats, Ints, Mask, Rows, blocks, widths_of
from crewlabel.models.passes import PlacedRows, Step, Value, chunks_of, joined
from crewlabel.project.encoding.cluster import Cluster, LastingConnection
from crewlabel.worker.derived_files import DerivedFiles, digest_of

_MOST_BYTES_IN_MEMORY = 2 * 10**9
_RECENT_CHUNK = 128  # rows; few, since the last chunk is computed again whenever it grows
_FLOAT = np.dtype(np.float32)


@dataclass
class _Held:
    """The chunks that a cluster holds, as handles by first row. They end with the connection."""

    cluster: Cluster | None = None
    handles: dict[int, Any] = field(default_factory=dict)

    def on(self, cluster: Cluster) -> dict[int, Any]:
        if cluster is not self.cluster:
            self.cluster, self.handles = cluster, {}
        return self.handles


@dataclass(frozen=True, eq=False)
class PoolRows(PlacedRows):
    """Rows that can always be read here. The chunks are the same with a cluster and without, and so are the results.

    Derived rows also stay on the cluster where they were computed, so that later passes need not send them.
    With `files`, they are kept for later processes too, a chunk at a time. Those get the very same numbers.
    """

    rows: Rows
    chunks: list[slice]
    folder: Path  # for what is too large for the memory
    connection: LastingConnection | None
    n_established: int
    files: DerivedFiles | None
    held: _Held | None = None
    derived_digests: dict[int, str] | None = None

    @classmethod
    def of(
        cls,
        features: Rows,
        folder: Path,
        connection: LastingConnection | None,
        n_recent: int = 0,
        files: DerivedFiles | None = None,
    ) -> "PoolRows":
        """Return a pool's features as such rows. All but the last `n_recent` are established."""
        first = len(features) - n_recent
        chunks = [slice(own.start, min(own.stop, first)) for own in chunks_of(features) if own.start < first]
        chunks += [slice(first + own.start, first + own.stop) for own in blocks(n_recent, 1, _RECENT_CHUNK)]
        return cls(features, chunks, folder, connection, first, files)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.shape

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of columns of each encoder."""
        return widths_of(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats:
        return self.rows[rows]

    def results(self, step: Step) -> Iterator[tuple[slice, Floats]]:
        return self._results(step, _Held(), keep=False)

    def derived(self, step: Step, width: int) -> "PoolRows":
        held, shape = _Held(), (len(self), width)
        is_small = len(self) * width * _FLOAT.itemsize <= _MOST_BYTES_IN_MEMORY
        digests = None
        if self.files:
            of_step = digest_of(step)
            digests = {start: digest_of((of_step, own)) for start, own in self._digests.items()}
            results = self._through_files(self.files, digests, step, held, width)
        else:
            results = self._results(step, held, keep=True)
        rows = joined(results, len(self)) if is_small else _on_disk(results, shape, self.folder)
        return replace(self, rows=rows, held=held, derived_digests=digests)

    def remembered(self, inputs: tuple[object, ...], make: Callable[[], Value]) -> Value:
        if self.files is None:
            return make()
        of_rows = tuple(own for start, own in self._digests.items() if start < self.n_established)
        digest = digest_of((of_rows, self.widths, inputs))
        value: Value | None = self.files.read(digest)
        if value is None:
            self.files.write(digest, value := make())
        return value

    @cached_property
    def _digests(self) -> dict[int, str]:
        """A digest of each chunk, or of what it was derived from, by its first row."""
        return self.derived_digests or {chunk.start: digest_of(self.rows[chunk]) for chunk in self.chunks}

    def _through_files(
        self, files: DerivedFiles, digests: dict[int, str], step: Step, held: _Held, width: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield the results that the files have, and then compute and write the others."""
        lacking = []
        for chunk in self.chunks:
            if (found := files.read(digests[chunk.start])) is None:
                lacking.append(chunk)
            else:
                yield chunk, found
        has_room = files.has_room_for(len(self) * width * _FLOAT.itemsize)
        for chunk, own in replace(self, chunks=lacking)._results(step, held, keep=True):
            if has_room:
                files.write(digests[chunk.start], own)
            yield chunk, own

    def _results(self, step: Step, held: _Held, *, keep: bool) -> Iterator[tuple[slice, Floats]]:
        if self.connection is None:
            yield from ((chunk, step(self.rows[chunk])) for chunk in self.chunks)
            return
        with self.connection.using() as cluster:
            shared = cluster.share(step)

            def started() -> Iterator[tuple[slice, Any]]:
                for chunk in self.chunks:
                    handle = cluster.start(_on_one_thread, shared, self._task_argument(cluster, chunk))
                    if keep:
                        held.on(cluster)[chunk.start] = handle
                    yield chunk, handle

            yield from cluster.finished(started())

    def _task_argument(self, cluster: Cluster, chunk: slice) -> Any:
        """Return a chunk as a task's argument."""
        if self.held is None:
            return self.rows[chunk]
        handles = self.held.on(cluster)
        if chunk.start not in handles:  # the connection is a new one
            handles[chunk.start] = cluster.share(self.rows[chunk])
        return handles[chunk.start]


def _on_one_thread(step: Step, rows: Floats) -> Floats:
    """Run a step on a Dask worker, whose own threads use the cores. The number of threads also decides the rounding."""
    threadpool_limits(1)  # for good, since the worker's other threads may be in a step when this one ends
    return step(rows)


def _on_disk(results: Iterable[tuple[slice, Floats]], shape: tuple[int, int], folder: Path) -> RowFile:
    """Write rows to a file without a name, which is gone when they are, however the process ends."""
    row_bytes = shape[1] * _FLOAT.itemsize
    need = f"A pool of {shape[0]:,} items needs {shape[0] * row_bytes / 1e9:,.1f} GB in {folder} while it is fitted"
    if shutil.disk_usage(folder).free < shape[0] * row_bytes:
        raise Unavailable(f"{need}, and less is free. Make room, then try again.")
    try:
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lives as long as the rows)
        rows = RowFile(file, _FLOAT, shape)
        weakref.finalize(rows, file.close)
        for chunk, own in results:
            file.seek(chunk.start * row_bytes)
            file.write(np.ascontiguousarray(own, _FLOAT).data)
        file.flush()
    except OSError as error:
        raise Unavailable(f"{need}: {error.strerror}. Make room or allow writing, then try again.") from error
    return rows
