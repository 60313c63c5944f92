"""A change that is stored in parts."""

import sqlite3
from contextlib import closing

from crewlabel.store.engine import parts
from crewlabel.store.engine.database import Database

MEGABYTE = 2**20


def test_the_log_does_not_grow_with_the_parts_although_others_use_the_database(tmp_path):
    path = tmp_path / "a.sqlite"
    with closing(Database(path)) as database, closing(sqlite3.connect(path, isolation_level=None)) as other:
        with database.writing() as tx:
            tx.exec_driver_sql("CREATE TABLE parts (content)")
        other.execute("PRAGMA wal_autocheckpoint = 0")
        for size in parts.with_gaps(database, [5 * MEGABYTE] * 4):
            other.execute("BEGIN")
            other.execute("SELECT count(*) FROM parts")  # which holds up the checkpoint that follows the commit
            with database.writing() as tx:
                tx.exec_driver_sql("INSERT INTO parts VALUES (zeroblob(?))", (size,))
            other.execute("COMMIT")
            other.execute("INSERT INTO parts VALUES ('a vote')")
        assert other.execute("SELECT count(*) FROM parts").fetchone() == (8,)
        assert (tmp_path / "a.sqlite-wal").stat().st_size < 6 * MEGABYTE


def test_writes_still_wait_for_their_turn_after_a_checkpoint(tmp_path):
    with closing(Database(tmp_path / "a.sqlite")) as database:
        with database.writing() as tx:
            tx.exec_driver_sql("CREATE TABLE parts AS SELECT zeroblob(?)", (5 * MEGABYTE,))
        database.checkpoint()
        with database.writing() as tx:
            assert tx.exec_driver_sql("PRAGMA busy_timeout").scalar_one() == 60_000
