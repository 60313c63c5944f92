"""Reading files from a disk, or from an S3-compatible store through fsspec."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import fsspec
from fsspec.core import split_protocol

from crewlabel.errors import InputError, Unavailable, missing_extra

Location = Path | str  # a path, or an address like s3://bucket/folder

# fsspec's options for each protocol that may be read. botocore finds the endpoint and the credentials.
_STORES: dict[str, dict[str, Any]] = {
    "s3": {"config_kwargs": {"connect_timeout": 5, "read_timeout": 30, "retries": {"max_attempts": 2}}},
}


class UnreadableFile(InputError):
    """An item's file cannot be used. `reason` gives cause and remedy without the path."""

    def __init__(self, path: Location, reason: str) -> None:
        super().__init__(f"Cannot read {path}: {reason}.")
        self.path, self.reason = path, reason
        self.args = (path, reason)  # by which pickle makes it again on a cluster

    def __str__(self) -> str:
        return self.cause


def location(given: str | os.PathLike[str]) -> Location:
    """Return the address of a file in a store as it is, and anything else as a path."""
    return given if isinstance(given, str) and split_protocol(given)[0] in _STORES else Path(given)


def open_file(place: Location) -> BinaryIO:
    """Open a file for reading. An OSError is about this one file, and Unavailable is about the whole store."""
    if isinstance(place, Path):
        if not stat.S_ISREG(place.stat().st_mode):  # opening a named pipe would wait for ever
            raise OSError(errno.EINVAL, "it is not a regular file")
        return place.open("rb")
    with file_system_of(place) as store:
        try:
            return io.BytesIO(store.cat_file(place))
        except PermissionError as error:  # an archived or private object, unless the store refuses everything
            bucket, key, _ = store.split_path(place)
            store.call_s3("list_objects_v2", Bucket=bucket, Prefix=key, MaxKeys=1)
            cause = str(error).rstrip(".")
    raise PermissionError(errno.EACCES, cause)


@contextmanager
def item_file(place: Location) -> Iterator[BinaryIO]:
    """Open an item's file, and turn faults of that one file into UnreadableFile."""
    try:
        with open_file(place) as file:
            yield file
    except OSError as error:
        raise UnreadableFile(place, describe_os_error(error)) from error


def read_file(place: Location) -> bytes:
    """Return the bytes of an item's file."""
    with item_file(place) as file:
        return file.read()


def is_readable(place: Location) -> bool:
    """Return whether the file is there and may be opened. Raise Unavailable if its whole store fails."""
    try:
        open_file(place).close()
    except OSError:
        return False
    return True


def folder_of(place: str) -> str:
    """Return the folder that holds a path or an address."""
    return os.path.dirname(place)  # noqa: PTH120 (a Path would turn s3:// into s3:/)


def list_store(folder: str) -> dict[str, str]:
    """Return the addresses of all objects under `folder`, by relative path."""
    root = split_protocol(folder)[1].rstrip("/") + "/"
    if root.startswith("/"):  # that would list every bucket
        raise FileNotFoundError(folder)
    with file_system_of(folder) as store:
        return {key.removeprefix(root): store.unstrip_protocol(key) for key in store.find(root) if key.startswith(root)}


def describe_os_error(error: OSError) -> str:
    """Return the cause and remedy for an OSError from reading a file or folder."""
    if isinstance(error, FileNotFoundError):
        return "it is missing; put it back, or correct the link or path to it"
    if error.errno == errno.EINVAL:
        return f"{error.strerror}; give the photo itself"
    return f"it cannot be opened ({error.strerror}); check its permissions and its disk"


@contextmanager
def file_system_of(place: str, verb: str = "read", *, is_there: bool = False) -> Iterator[Any]:
    """Yield the file system of an address, and turn its faults into Unavailable.

    What is missing raises FileNotFoundError, unless the caller knows that it `is_there`.
    """
    protocol, path = split_protocol(place)
    try:
        store = fsspec.filesystem(protocol, use_listings_cache=False, **_STORES[protocol])
        store.retries = 1  # botocore has tried again already
        yield store
    except ImportError:
        raise missing_extra("Reading from S3" if verb == "read" else "A store in S3", "s3") from None
    except Exception as error:  # botocore, aiohttp and s3fs have no base in common
        if isinstance(error, FileNotFoundError) and not is_there:
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        bucket = path.partition("/")[0]  # so that all its files give one line in the log
        raise Unavailable(
            f"Cannot {verb} {protocol}://{bucket}: {cause}. Check that the store is running and has that bucket, and "
            "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, then try again."
        ) from error
