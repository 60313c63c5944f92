"""Each encoder's vectors, kept on disk by its spec and its input, since encoding would take most of the time."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL.Image import Image

from crewlabel.encoders import Encoder


@contextmanager
def cached_vectors(file: Path) -> Iterator[None]:
    """Within this block, encoders look up their inputs in `file`, and encode only those that are missing."""
    encode = Encoder.encode

    def cached(encoder: Encoder, inputs: Sequence[str | Image]) -> np.ndarray:
        spec = repr(astuple(encoder.spec)).encode()
        keys = [hashlib.sha256(spec + _content(each)).digest() for each in inputs]
        with closing(sqlite3.connect(file, timeout=600)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            rows = (database.execute("SELECT * FROM vectors WHERE key = ?", [key]).fetchall() for key in keys)
            known = dict(row for found in rows for row in found)
            if missing := {key: each for key, each in zip(keys, inputs, strict=True) if key not in known}:
                new = dict(zip(missing, map(np.ndarray.tobytes, encode(encoder, [*missing.values()])), strict=True))
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                known |= new
        return np.array([np.frombuffer(known[key], np.float32) for key in keys]).reshape(len(keys), encoder.spec.width)

    file.parent.mkdir(parents=True, exist_ok=True)
    with patch.object(Encoder, "encode", cached):
        yield


def _content(given: str | Image) -> bytes:
    return given.encode() if isinstance(given, str) else repr(given.size).encode() + given.tobytes()
