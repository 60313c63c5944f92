"""Writing a file so that readers see the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crewlabel.errors import Unavailable


@contextmanager
def replacing(path: Path, *, precious: bool = False) -> Iterator[BinaryIO]:
    """A `precious` file is for its owner's eyes only, and on disk before it takes the old one's place."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
        try:
            draft.touch(0o600 if precious else 0o666)
            with draft.open("wb") as file:
                yield file
                if precious:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Unavailable(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists, is writable and has room."
        ) from error
