"""A project's features on disk: a float32 row per item, and a byte per item that says it is written."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crewlabel.errors import Unavailable
from crewlabel.models.arrays import Floats, Ints, Mask, Rows

_FLOAT = np.dtype("<f4")
_BLOCK = 4096


class VectorFile:
    def __init__(self, folder: Path, width: int) -> None:
        self.folder, self.width = folder, width
        self._values, self._marks = folder / "vectors.f32", folder / "ready.u8"
        self._row_bytes = width * _FLOAT.itemsize

    def ready(self, n_items: int) -> Mask:
        """Which of the items have their vector."""
        ready = np.full(n_items, self.width == 0)  # a project without features lacks none
        if self.width and self._values.exists() and self._marks.exists():
            marks = np.fromfile(self._marks, dtype=np.uint8)[: min(n_items, self._length())]
            ready[: len(marks)] = marks == 1
        return ready

    def size(self) -> int:
        """The bytes on disk. It is quick to ask, and changes when a file is deleted or cut short."""
        return sum(path.stat().st_size for path in (self._values, self._marks) if path.exists())

    def read(self, rows: Ints) -> Floats:
        """A copy. The file is mapped only meanwhile, so what has been read does not stay in this process."""
        if not (len(rows) and self.width):
            return np.zeros((len(rows), self.width), dtype=_FLOAT)
        mapped = np.asarray(np.memmap(self._values, _FLOAT, "r", shape=(int(rows.max()) + 1, self.width)))
        return mapped[rows]

    def rows(self, rows: Ints) -> Rows:
        """These rows as a matrix that is read when parts of it are asked for."""
        return _Selection(self, rows)

    def write(self, rows: Ints, vectors: Floats) -> None:
        """Marks follow the vectors to disk, so a crash never leaves a half-written row marked."""
        if not self.width:
            return
        try:
            self.folder.mkdir(exist_ok=True)
            self._values.touch()
            self._marks.touch()
            with self._values.open("r+b") as values, self._marks.open("r+b") as marks:
                if marks.seek(0, os.SEEK_END) > self._length():  # the vectors were cut off or deleted
                    marks.truncate(self._length())
                runs = _runs(rows)
                for run in runs:
                    values.seek(int(rows[run.start]) * self._row_bytes)
                    values.write(vectors[run].astype(_FLOAT).tobytes())
                values.flush()
                os.fsync(values.fileno())
                for run in runs:
                    marks.seek(int(rows[run.start]))
                    marks.write(b"\1" * (run.stop - run.start))
                marks.flush()
                os.fsync(marks.fileno())
        except OSError as error:
            raise Unavailable(
                f"Cannot write to {self.folder}: {error.strerror}. Make room or allow writing, then try again."
            ) from error

    def _length(self) -> int:
        return self._values.stat().st_size // self._row_bytes


@dataclass(frozen=True, eq=False)
class _Selection:
    file: VectorFile
    rows: Ints

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.file.width

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Ints | Mask | slice, /) -> Floats:
        return self.file.read(self.rows[rows])


def _runs(rows: Ints) -> list[slice]:
    """Stretches of `rows` that are consecutive, and so can be written at once."""
    breaks = np.flatnonzero(np.diff(rows) != 1) + 1
    starts = sorted({*breaks.tolist(), *range(0, len(rows), _BLOCK)})
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False)]
