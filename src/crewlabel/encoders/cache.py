"""The disk cache of built graphs, by which an encoder needs the network only once."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from crewlabel.errors import CrewlabelError


def cache_folder() -> Path:
    """Return $CREWLABEL_CACHE, or else crewlabel's folder in the place where the platform keeps a user's caches."""
    return Path(os.environ.get("CREWLABEL_CACHE") or user_cache_path("crewlabel", False, opinion=False)).expanduser()


def cached_file(name: str, build: Callable[[], bytes]) -> Path:
    """Return the path of an intact file in the cache, after building it if it is missing or damaged."""
    path = cache_folder() / name
    # Checked before locking, so that a filled cache may be read-only.
    if _is_intact(path):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not _is_intact(path):
                _store(path, build())
    except OSError as error:
        raise CrewlabelError(
            f"Cannot keep the encoder in {path.parent}: {error.strerror or error}. "
            "Set CREWLABEL_CACHE to a folder that you can write to, with room for the model."
        ) from error
    return path


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_intact(path: Path) -> bool:
    # A graph with damaged weights still loads, and gives wrong vectors without a word.
    try:
        return file_digest(path).encode() == Path(f"{path}.sha256").read_bytes()
    except OSError:
        return False


def _store(path: Path, content: bytes) -> None:
    partial = Path(f"{path}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    Path(f"{path}.sha256").write_text(hashlib.sha256(content).hexdigest())
