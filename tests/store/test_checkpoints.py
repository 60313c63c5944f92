"""No checkpoint runs while another connection can commit, which up to SQLite 3.51.2 may lose that commit."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from crewlabel.store.engine.database import Database

MEGABYTE = 2**20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.sqlite"


@pytest.fixture
def database(path):
    with closing(Database(path)) as opened:
        with opened.writing() as tx:
            tx.exec_driver_sql("CREATE TABLE parts (content)")
        yield opened


@pytest.fixture
def other(path, database):
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as connection:
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        yield connection


def add(database, size):
    with database.writing() as tx:
        tx.exec_driver_sql("INSERT INTO parts VALUES (zeroblob(?))", (size,))


def at_each_checkpoint(database, act):
    @event.listens_for(database._writer, "before_cursor_execute", named=True)
    def call(statement, **_):
        if "wal_checkpoint" in statement:
            act()


def test_nobody_can_commit_as_a_checkpoint_starts(database, other):
    outcomes = []

    def vote():
        try:
            other.execute("INSERT INTO parts VALUES ('a vote')")
            outcomes.append("committed")
        except sqlite3.OperationalError as error:
            outcomes.append(error.sqlite_errorname)

    at_each_checkpoint(database, vote)
    add(database, 5 * MEGABYTE)
    database.checkpoint()
    assert set(outcomes) == {"SQLITE_BUSY"}


def test_no_checkpoint_starts_while_another_connection_writes(database, other):
    started = []
    at_each_checkpoint(database, lambda: started.append(True))
    other.execute("INSERT INTO parts VALUES (zeroblob(?))", (5 * MEGABYTE,))
    other.execute("BEGIN IMMEDIATE")
    database.checkpoint()
    assert started == []
    other.execute("COMMIT")
    database.checkpoint()
    assert started == [True]


def test_the_log_stays_short_without_the_unguarded_checkpoints_of_sqlite(database, path):
    started = []
    at_each_checkpoint(database, lambda: started.append(True))
    for _ in range(30):
        with database.group_commit():
            add(database, MEGABYTE // 2)
    for opening in (database.writing, database.migrating, database.autocommit):
        with opening() as tx:
            assert tx.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar_one() == 0
    assert len(started) == 3
    assert path.with_name("a.sqlite-wal").stat().st_size < 5 * MEGABYTE


def test_a_checkpoint_that_fails_does_not_fail_the_commit_before_it(database, other):
    failed = []

    @event.listens_for(database._writer, "before_cursor_execute", named=True, retval=True)
    def spoil(statement, parameters, **_):
        if "wal_checkpoint" in statement:
            failed.append(statement := "SELECT * FROM nowhere")
        return statement, parameters

    add(database, 5 * MEGABYTE)
    other.execute("INSERT INTO parts VALUES ('a vote')")  # so the write lock is free again
    assert (len(failed), database.write_fault) == (1, None)
    assert other.execute("SELECT count(*) FROM parts").fetchone() == (2,)
