"""Shared files in an object store, for hosts that have no folder in common."""

import io
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from crewlabel.errors import InputError, Unavailable
from crewlabel.formats.locations import file_system_of, location

_MARK = "crewlabel.txt"  # tells a file that is lost from a store that is the wrong one


class ObjectStore:
    """A project's files under an address such as s3://bucket/folder."""

    def __init__(self, address: str) -> None:
        self.address = address

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        yield (file := io.BytesIO())
        with file_system_of(self.address, "write to", is_there=True) as store:
            store.pipe_file(f"{self.address}/{name}", file.getvalue())

    def put(self, folder: Path, name: str) -> None:
        """Copy the file of this name from a folder on the disk."""
        with file_system_of(self.address, "write to", is_there=True) as store:
            store.put_file(str(folder / name), f"{self.address}/{name}")

    def open(self, name: str) -> BinaryIO:
        with file_system_of(self.address) as store:
            with suppress(FileNotFoundError):
                return io.BytesIO(store.cat_file(f"{self.address}/{name}"))
            is_known = store.exists(f"{self.address}/{_MARK}")
        if is_known:
            raise FileNotFoundError(name)
        raise Unavailable(
            f"The project's files are not in {self.address}. Check AWS_ENDPOINT_URL and the address in "
            "crewlabel.json. If the files are gone, restore a backup."
        )

    def listing(self, folder: str) -> dict[str, float]:
        with suppress(FileNotFoundError), file_system_of(self.address) as store:
            found = [each for each in store.ls(f"{self.address}/{folder}/", detail=True) if each["type"] == "file"]
            return {each["name"].rpartition("/")[2]: each["LastModified"].timestamp() for each in found}
        return {}

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), file_system_of(self.address, "delete from") as store:
            store.rm_file(f"{self.address}/{name}")


@contextmanager
def new_store(address: str | None, database_url: str | None) -> Iterator[ObjectStore | None]:
    """Yield a new project's own place below `address`, or None without one. A failure of the block empties it."""
    if address is None:
        yield None
        return
    if isinstance(location(address), Path) or not address.partition("://")[2].partition("/")[0]:
        raise InputError(f"{address!r} is not the address of a store. Give one such as s3://bucket/folder.")
    if set(address) & set("*?[#"):
        raise InputError(f"The store's address {address} has one of * ? [ #. Name a folder without them.")
    if not database_url:
        raise InputError("A store is for several hosts, which cannot share SQLite. Give a PostgreSQL database too.")
    own = ObjectStore(f"{address.rstrip('/')}/{secrets.token_hex(8)}")  # a backup may be restored beside its project
    with own.writing(_MARK) as file:
        file.write(b"The files of a crewlabel project. Its crewlabel.json names this folder.\n")
    try:
        yield own
    except BaseException:
        with suppress(Unavailable, FileNotFoundError), file_system_of(own.address) as store:
            store.rm(own.address, recursive=True)
        raise
