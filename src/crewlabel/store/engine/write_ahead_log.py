"""Checkpoints of SQLite's write-ahead log, which never run beside a write.

Up to version 3.51.2, SQLite can lose a commit that starts the log afresh just as another connection begins a
checkpoint (https://sqlite.org/wal.html#walresetbug). Its automatic checkpoints do not keep writers out, so they are
turned off. The checkpoint of the last connection to close is safe, since it locks the whole database.
"""

import struct
from pathlib import Path

from sqlalchemy import Engine

_LONG = 1000  # pages, as for SQLite's own checkpoints
# The parts that we need of the log's header and of each page's: https://sqlite.org/fileformat2.html#walformat
_HEADER, _FRAME_HEADER = struct.Struct(">8xI4x8s8x"), struct.Struct(">8x8s8x")


def is_long(path: Path) -> bool:
    """Return whether the log in this file is due for a checkpoint.

    The file's size does not tell, since SQLite writes over old pages. Those in use have the same salt as the header.
    """
    try:
        with path.open("rb", buffering=0) as log:
            page_size, salt = _HEADER.unpack(log.read(_HEADER.size))
            log.seek(_HEADER.size + (_LONG - 1) * (_FRAME_HEADER.size + page_size))
            return _FRAME_HEADER.unpack(log.read(_FRAME_HEADER.size)) == (salt,)
    except (OSError, struct.error):
        return False


def checkpoint(engine: Engine) -> None:
    """Copy as much of the log to the database as its readers allow. If another connection is writing, fail at once.

    One connection holds the write lock while another copies. The mode FULL would not do: if it does not get that lock,
    it goes on without it.
    """
    with engine.connect() as guard, engine.connect() as copier:
        wait = guard.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
        guard.exec_driver_sql("PRAGMA busy_timeout = 0")
        try:
            guard.exec_driver_sql("BEGIN IMMEDIATE")
            copier.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()
        finally:
            guard.rollback()
            guard.exec_driver_sql(f"PRAGMA busy_timeout = {wait}")
