"""Finding the files in a folder, and saying which of them are not usable and why."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath

from crewlabel.cores import usable_cores
from crewlabel.errors import InputError
from crewlabel.formats.items.photos import PHOTO_SUFFIXES, open_photo
from crewlabel.formats.locations import Location, UnreadableFile, describe_os_error, list_store, read_file

_SYSTEM_NAMES = frozenset(
    {
        "$recycle.bin",
        "@eadir",
        "__macosx",
        "desktop.ini",
        "ehthumbs.db",
        "icon\r",
        "lost+found",
        "system volume information",
        "thumbs.db",
    }
)
# Each thread holds one decoded file, which for a photo may be hundreds of megabytes.
_MOST_THREADS = 8
_BATCH = 1000  # a million waiting tasks would take gigabytes


@dataclass(frozen=True)
class FileType:
    """The suffixes of one type of file, and a function that raises UnreadableFile for a file that cannot be used."""

    suffixes: frozenset[str]
    decode: Callable[[Location | bytes], object]


# A JPEG that is decoded at an eighth of its size still has all its bytes read.
PHOTOS = FileType(PHOTO_SUFFIXES, partial(open_photo, at_least=1))


@dataclass(frozen=True)
class CheckedFile:
    """A readable file: its id, its absolute path or address, and the SHA-256 of its bytes."""

    id: str
    path: Location
    digest: str


@dataclass(frozen=True)
class Scan:
    """The readable files, the reason for each unreadable id, and the ids of files that are of another type."""

    files: list[CheckedFile]
    unreadable: dict[str, str]
    others: list[str]


def scan_folder(
    folder: Location, progress: Callable[[int, int], None] | None = None, file_type: FileType = PHOTOS
) -> Scan:
    """Check every file of this type under `folder`, in the order of their relative paths, which are their ids."""
    found, failures = _list_files(folder)
    if error := failures.get("."):
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            raise InputError(f"There is no folder {folder}. Give the folder that holds the photos.")
        raise InputError(f"Cannot read the folder {folder}: {describe_os_error(error)}.")
    files = dict(sorted(found.items()))
    of_type = {name: path for name, path in files.items() if PurePosixPath(name).suffix.lower() in file_type.suffixes}
    checked = check_files(of_type, progress, file_type)
    unlisted = {_printable(name): describe_os_error(error) for name, error in failures.items()}
    others = [_printable(name) for name in files if name not in of_type]
    return Scan(checked.files, dict(sorted((checked.unreadable | unlisted).items())), others)


def check_files(
    paths: Mapping[str, Location], progress: Callable[[int, int], None] | None = None, file_type: FileType = PHOTOS
) -> Scan:
    """Decode and hash each file, keeping the order. `progress(done, total)` runs in the calling thread."""
    scan = Scan([], {}, [])
    names = list(paths)
    remote = any(isinstance(path, str) for path in paths.values())
    pool = ThreadPoolExecutor(_MOST_THREADS if remote else min(usable_cores(), _MOST_THREADS))
    try:
        batches = (names[start : start + _BATCH] for start in range(0, len(names), _BATCH))
        outcomes = chain.from_iterable(
            pool.map(partial(_check, file_type), batch, map(paths.__getitem__, batch)) for batch in batches
        )
        for done, (name, outcome) in enumerate(zip(paths, outcomes, strict=True), start=1):
            if isinstance(outcome, CheckedFile):
                scan.files.append(outcome)
            else:
                scan.unreadable[_printable(name)] = outcome
            if progress:
                progress(done, len(paths))
    finally:
        # Ctrl-C must not wait for the rest of the folder.
        pool.shutdown(cancel_futures=True)
    return scan


def _check(file_type: FileType, name: str, path: Location) -> CheckedFile | str:
    """Return the checked file, or the reason why it is unreadable."""
    if _printable(name) != name:
        return "its name is not valid UTF-8; rename it"
    try:
        if isinstance(path, str):  # fetched only once
            content = read_file(path)
            file_type.decode(content)
            return CheckedFile(name, path, hashlib.sha256(content).hexdigest())
        file_type.decode(path)
        with path.open("rb") as file:
            return CheckedFile(name, path.absolute(), hashlib.file_digest(file, "sha256").hexdigest())
    except UnreadableFile as error:
        return error.reason
    except OSError as error:
        return describe_os_error(error)


def _list_files(folder: Location) -> tuple[Mapping[str, Location], dict[str, OSError]]:
    """Return the files under a folder by id, and the error for each path that cannot be listed."""
    if isinstance(folder, Path):
        return _walk(folder.absolute())
    try:
        found = list_store(folder)
    except FileNotFoundError as error:
        return {}, {".": error}
    return {name: url for name, url in found.items() if name and all(map(is_visible, name.split("/")))}, {}


def is_visible(name: str) -> bool:
    """Return whether a file or folder of this name is the user's, and not hidden or the system's."""
    return not name.startswith(".") and name.lower() not in _SYSTEM_NAMES


def _printable(name: str) -> str:
    r"""Spell bytes that are not UTF-8 as \xe9, so that the name can be printed and stored."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _walk(root: Path) -> tuple[dict[str, Path], dict[str, OSError]]:
    """List a folder on the disk as `_list_files` does. This follows links to folders, but enters no folder twice."""
    files, failures, pending = {}, {}, deque([root])
    # A link to a folder above the root is a loop too, and would pull in the root's neighbours.
    seen = set(Path(os.path.realpath(root)).parents)
    while pending:
        path = pending.popleft()
        name = path.relative_to(root).as_posix()
        try:
            if path != root and not path.is_dir():
                files[name] = path
            elif (real := Path(os.path.realpath(path))) not in seen:
                seen.add(real)
                for entry in sorted(each for each in path.iterdir() if is_visible(each.name)):
                    # Links wait until last, so that a file with a real path gets that as its id.
                    if os.path.islink(entry):  # noqa: PTH114 (Path.is_symlink raises without permission)
                        pending.append(entry)
                    else:
                        pending.appendleft(entry)
        except OSError as error:
            failures[name] = error
    return files, failures
