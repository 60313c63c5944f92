"""Slow results that later processes can use again, each in a file that is named by a digest of what it was made from.

So no file is ever out of date, and any may be deleted at any time. Each host has its own, and no backup has them.
"""

import hashlib
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from crewlabel.errors import Unavailable
from crewlabel.formats.archives.archive import DAMAGE_ERRORS, Archive
from crewlabel.formats.archives.model_files import CLASSIFIER_PARTS
from crewlabel.project.folder.storage import FEATURES
from crewlabel.project.sharing.files import FolderFiles

FOLDER = f"{FEATURES}/derived"
_ARCHIVE = Archive(CLASSIFIER_PARTS)
_MOST_OF_DISK = 0.1  # of its free space, so that these files never cost a vote its room
_USUAL_BYTES = 50 * 10**6  # of a large file
_version = cache(version)


def digest_of(value: object) -> str:
    """Return a digest of arrays, numbers and texts, which may be nested in tuples and dataclasses."""
    if isinstance(value, np.ndarray):
        digest = hashlib.sha256(f"{value.dtype.str}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
        return digest.hexdigest()
    if is_dataclass(value):
        value = tuple(getattr(value, field.name) for field in fields(value))
    return hashlib.sha256(repr(list(map(digest_of, value)) if isinstance(value, tuple) else value).encode()).hexdigest()


def _header(digest: str) -> dict[str, str]:
    """Another version of crewlabel may derive something else from the same."""
    return {"digest": digest, "version": _version("crewlabel")}


class DerivedFiles:
    """The derived files in a project's folder. `used` collects the digests that are asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, FolderFiles(folder)
        self.used: set[str] = set()

    def read(self, digest: str) -> Any:
        """Return what was written under a digest, or None if that is lost or damaged."""
        self.used.add(digest)
        # The archive's checksums show any damage. A flipped bit can also make it seem encrypted, a RuntimeError.
        with suppress(OSError, RuntimeError, *DAMAGE_ERRORS), self._files.open(f"{FOLDER}/{digest}") as file:
            return _ARCHIVE.read(file, _header(digest))[1]
        return None

    def has_room_for(self, n_bytes: int) -> bool:
        """Return whether the disk can easily spare this much."""
        return n_bytes <= _MOST_OF_DISK * shutil.disk_usage(self._folder).free

    def write(self, digest: str, value: object) -> None:
        """Write a value under a digest, unless the disk is nearly full or refuses."""
        with suppress(OSError, Unavailable):
            if self.has_room_for(_USUAL_BYTES):
                with self._files.writing(f"{FOLDER}/{digest}") as file:
                    _ARCHIVE.write(file, _header(digest), value)

    def delete_all_but(self, digests: Collection[str]) -> None:
        """Delete the other files."""
        with suppress(OSError):
            for name in self._files.listing(FOLDER).keys() - digests:
                self._files.delete(f"{FOLDER}/{name}")
