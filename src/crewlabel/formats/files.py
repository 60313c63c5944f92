"""Writing files and folders so that readers see the old one or the whole new one."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from crewlabel.errors import InputError, Unavailable

_UNSAFE = re.compile(r'[\0-\x1f/\\:*?"<>|]|^[. ]+|[. ]+$')
_LONGEST_NAME = 200  # bytes


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file for writing that replaces `path` atomically when the block ends.

    A `private` file is readable only by its owner, and is on disk before it replaces the old one.
    """
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                yield file
                if private:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from error


def writing_to(target: Path | BinaryIO) -> AbstractContextManager[BinaryIO]:
    """Open a path as `replacing` does, or use a stream as it is."""
    return replacing(target) if isinstance(target, Path) else nullcontext(target)


@contextmanager
def building_folder(folder: Path) -> Iterator[Path]:
    """Yield a folder to fill, which then gets the name `folder`. It appears whole, or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Name a new folder.")
    draft = folder.resolve().with_name(f".{secrets.token_hex(6)}.part")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(folder.resolve())
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def spreading(path: Path, stem: str) -> Iterator[Path]:
    """Yield a name for a new folder, whose files then move beside `path`, with its stem in the place of `stem`."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield draft
        for file in sorted(draft.iterdir()):
            ending = file.name.removeprefix(stem)
            file.replace(path if ending == path.suffix.lower() else path.with_suffix(ending))
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _unwritable(path: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists, is writable and has room."
    )


def safe_file_name(text: str) -> str:
    """Return a text as a file's name that stays in its folder, is not hidden, and fits any file system."""
    return _UNSAFE.sub("-", text).encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
