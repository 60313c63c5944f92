"""Locks for jobs that only one process at a time may do. A lock is free as soon as its holder dies, in any way."""

import zlib
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, exc, func, select


class ProcessLock(Protocol):
    """A lock that one process at a time can hold."""

    def take(self) -> bool:
        """Try to take the lock without waiting, and return whether this process now holds it.

        The holder may call this again to make sure that it still does.
        """

    def close(self) -> None:
        """Release the lock if this process holds it."""


class FileProcessLock:
    """A process lock on a file, for projects on SQLite."""

    def __init__(self, path: Path) -> None:
        self._lock = FileLock(path, blocking=False)

    def take(self) -> bool:
        try:
            return self._lock.is_locked or bool(self._lock.acquire())
        except Timeout:
            return False

    def close(self) -> None:
        self._lock.release()


class AdvisoryLock:
    """A PostgreSQL advisory lock on a connection of its own. It does not rely on a file system that hosts share."""

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self._key = zlib.crc32(name.encode()) >> 1
        self._connection: Connection | None = None

    def take(self) -> bool:
        try:
            if self._connection is None:
                self._connection = self._engine.connect()
            return bool(
                self._connection.scalar(
                    select(func.pg_try_advisory_lock(self._key, func.hashtext(func.current_schema())))
                )
            )
        except exc.DBAPIError:  # the lock went with the connection, and the caller's next query will say why
            self.close()
            return False

    def close(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()  # back in the pool, it would keep the lock
            self._connection.close()
            self._connection = None
