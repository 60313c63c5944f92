"""Where a photo lies: on a disk, or in an S3-compatible store, which is reached through fsspec."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from crewlabel.errors import Unavailable, missing_extra

Location = Path | str  # a path, or an address like s3://bucket/folder
_SCHEME = "s3://"
_TIMEOUTS = {"connect_timeout": 5, "read_timeout": 30, "retries": {"max_attempts": 2}}


def location(text: str) -> Location:
    return text if text.startswith(_SCHEME) else Path(text)


def open_file(place: Location) -> BinaryIO:
    """OSError is about this one file, and Unavailable about the whole store."""
    if isinstance(place, Path):
        if not stat.S_ISREG(place.stat().st_mode):  # opening a named pipe would wait for ever
            raise OSError(errno.EINVAL, "it is not a regular file")
        return place.open("rb")
    with _store(place) as store:
        try:
            return io.BytesIO(store.cat_file(place))
        except PermissionError as error:  # an archived or private object, unless the store refuses everything
            bucket, _, key = place.removeprefix(_SCHEME).partition("/")
            store.call_s3("list_objects_v2", Bucket=bucket, Prefix=key, MaxKeys=1)
            cause = str(error).rstrip(".")
    raise PermissionError(errno.EACCES, cause)


def is_readable(place: Location) -> bool:
    """Whether the file is there and may be opened. Unavailable is about the whole store."""
    if isinstance(place, Path):
        return os.path.isfile(place) and os.access(place, os.R_OK)  # noqa: PTH113 (Path's raises on a closed folder)
    with _store(place) as store:
        return bool(store.exists(place))


def folder_of(place: str) -> str:
    return os.path.dirname(place)  # noqa: PTH120 (a Path would turn s3:// into s3:/)


def list_store(folder: str) -> dict[str, str]:
    """The addresses of all objects under `folder`, by relative path."""
    root = folder.removeprefix(_SCHEME).rstrip("/") + "/"
    if root.startswith("/"):  # that would list every bucket
        raise FileNotFoundError(folder)
    with _store(folder) as store:
        return {key.removeprefix(root): _SCHEME + key for key in store.find(root) if key.startswith(root)}


def describe_os_error(error: OSError) -> str:
    """The cause and remedy when the system will not let us read a file or folder."""
    if isinstance(error, FileNotFoundError):
        return "it is missing; put it back, or correct the link or path to it"
    if error.errno == errno.EINVAL:
        return f"{error.strerror}; give the photo itself"
    return f"it cannot be opened ({error.strerror}); check its permissions and its disk"


@contextmanager
def _store(place: str) -> Iterator[Any]:
    """The address and the credentials come from where every AWS tool has them, so no project holds them."""
    try:
        from s3fs import S3FileSystem
    except ImportError:
        raise missing_extra("Reading from S3", "s3") from None
    try:
        store = S3FileSystem(
            endpoint_url=os.environ.get("AWS_ENDPOINT_URL"), config_kwargs=_TIMEOUTS, use_listings_cache=False
        )
        store.retries = 1  # botocore has tried again already
        yield store
    except FileNotFoundError:
        raise
    except Exception as error:  # botocore, aiohttp and s3fs have no base in common
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        bucket = place.removeprefix(_SCHEME).partition("/")[0]  # so that all its photos give one line in the log
        raise Unavailable(
            f"Cannot read {_SCHEME}{bucket}: {cause}. Check that the store is running, and AWS_ENDPOINT_URL, "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, then try again."
        ) from error
