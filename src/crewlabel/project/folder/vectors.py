"""A project's features on disk: a float32 row per item, and a byte per item that says it is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crewlabel.errors import Unavailable
from crewlabel.models.arrays import Floats, Ints, Mask, Rows, side_by_side

_FLOAT = np.dtype("<f4")
_BLOCK = 4096


class VectorFile:
    """The items' vectors on disk, with a flag for each that says whether it is written."""

    def __init__(self, folder: Path, width: int) -> None:
        self.folder = folder
        self.place = str(folder)  # where the owner has to look when they are lost
        self.width = width
        self._values = folder / "vectors.f32"
        self._flags = folder / "ready.u8"
        self.row_bytes = width * _FLOAT.itemsize

    @property
    def parts(self) -> tuple["VectorFile", ...]:
        """The file of each single encoder whose vectors these hold."""
        return (self,)

    def ready(self, n_items: int) -> Mask:
        """Return a mask of the items that have their vector."""
        ready = np.full(n_items, self.width == 0)  # a project without features lacks none
        if self.width and self._values.exists() and self._flags.exists():
            flags = np.fromfile(self._flags, dtype=np.uint8)[: min(n_items, self._n_rows())]
            ready[: len(flags)] = flags == 1
        return ready

    def size(self) -> int:
        """Return the bytes on disk. This is quick, and the number changes when a file is deleted or cut short."""
        return sum(path.stat().st_size for path in (self._values, self._flags) if path.exists())

    def read(self, rows: Ints) -> Floats:
        """Return a copy of these rows.

        The file is mapped only during the call, so what has been read does not stay in this process's memory.
        """
        if not (len(rows) and self.width):
            return np.zeros((len(rows), self.width), dtype=_FLOAT)
        mapped = np.asarray(np.memmap(self._values, _FLOAT, "r", shape=(int(rows.max()) + 1, self.width)))
        return mapped[rows]

    def rows(self, rows: Ints) -> Rows:
        """Return these rows as a matrix that is read from disk only when parts of it are asked for."""
        return _Selection(self, rows)

    def write(self, rows: Ints, vectors: Floats) -> None:
        """Write the vectors of these rows, and flag them as ready.

        The flags reach the disk after the vectors, so a crash never leaves a half-written row flagged.
        """
        if not self.width:
            return
        try:
            self.folder.parent.mkdir(exist_ok=True)
            self.folder.mkdir(exist_ok=True)
            self._values.touch()
            self._flags.touch()
            with self._values.open("r+b") as values, self._flags.open("r+b") as flags:
                if flags.seek(0, os.SEEK_END) > self._n_rows():  # the vectors were cut off or deleted
                    flags.truncate(self._n_rows())
                runs = _runs(rows)
                for run in runs:
                    values.seek(int(rows[run.start]) * self.row_bytes)
                    values.write(vectors[run].astype(_FLOAT).tobytes())
                values.flush()
                os.fsync(values.fileno())
                for run in runs:
                    flags.seek(int(rows[run.start]))
                    flags.write(b"\1" * (run.stop - run.start))
                flags.flush()
                os.fsync(flags.fileno())
        except OSError as error:
            raise Unavailable(
                f"Cannot write to {self.folder}: {error.strerror}. Make room or allow writing, then try again."
            ) from error

    def delete(self) -> None:
        """Delete the vectors and their flags."""
        for path in (self._flags, self._values):
            path.unlink(missing_ok=True)

    def _n_rows(self) -> int:
        return self._values.stat().st_size // self.row_bytes


class JoinedVectors(VectorFile):
    """Several encoders' vectors, read side by side. Each has its own file, so one can join without any copying."""

    def __init__(self, parts: Sequence[VectorFile]) -> None:
        super().__init__(parts[0].folder, sum(part.width for part in parts))
        self._parts = tuple(parts)

    @property
    def parts(self) -> tuple[VectorFile, ...]:
        return self._parts

    def ready(self, n_items: int) -> Mask:
        return np.asarray(np.all([part.ready(n_items) for part in self.parts], axis=0))

    def size(self) -> int:
        return sum(part.size() for part in self.parts)

    def read(self, rows: Ints) -> Floats:
        return side_by_side([part.read(rows) for part in self.parts])

    def write(self, rows: Ints, vectors: Floats) -> None:
        raise TypeError("Each encoder writes to its own part.")

    def delete(self) -> None:
        for part in self.parts:
            part.delete()


def joined_vectors(parts: Sequence[VectorFile]) -> VectorFile:
    """Return these files read side by side, which for one is that file."""
    return parts[0] if len(parts) == 1 else JoinedVectors(parts)


@dataclass(frozen=True, eq=False)
class _Selection:
    """Some rows of a vector file, which are read when they are indexed."""

    file: VectorFile
    rows: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.file.width

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(part.width for part in self.file.parts)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats:
        return self.file.read(self.rows[rows])


def _runs(rows: Ints) -> list[slice]:
    """Return slices of `rows` that hold consecutive numbers, and so can each be written at once."""
    breaks = np.flatnonzero(np.diff(rows) != 1) + 1
    starts = sorted({*breaks.tolist(), *range(0, len(rows), _BLOCK)})
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False)]
