"""Connections and transactions, on SQLite and PostgreSQL alike."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from crewlabel.errors import CrewlabelError, InputError, Unavailable

Transaction = Connection

_WAIT_SECONDS = 60


class Database:
    """`location` is a SQLite file, or the URL of a PostgreSQL database."""

    def __init__(self, location: Path | str) -> None:
        # SQLite's own waiting polls with growing pauses, which starves some threads; a lock queues them.
        self._turn: AbstractContextManager[object]
        if isinstance(location, Path):
            self._reader, self._writer = _sqlite_engines(location)
            self._turn, self.name = threading.Lock(), str(location)
        else:
            self._reader, self._writer = _postgresql_engines(location)
            self._turn, self.name = nullcontext(), make_url(location).render_as_string(hide_password=True)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """A view of one moment, however many statements read it."""
        with self._explained(), self._reader.begin() as tx:
            yield tx

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All or nothing, and on disk when the block ends."""
        with self._turn, self._explained(), self._writer.begin() as tx:
            yield tx

    def close(self) -> None:
        self._reader.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().splitlines()[0]
            if type(getattr(error, "orig", None)) is sqlite3.DatabaseError:  # its subclasses are other faults
                raise Unavailable(f"The database {self.name} is damaged: {cause}. Restore it from a copy.") from error
            raise Unavailable(
                f"The database {self.name} failed: {cause}. "
                "Check that it is running, reachable and writable and that its disk has room, then try again."
            ) from error


def _sqlite_engines(path: Path) -> tuple[Engine, Engine]:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": _WAIT_SECONDS}, pool_size=10, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # the driver would begin late, and not at all for reads and DDL
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(tx: Connection) -> None:
        # A writer that starts as a reader fails at once, without waiting, if another has written since.
        tx.exec_driver_sql("BEGIN IMMEDIATE" if tx.get_execution_options().get("writes") else "BEGIN")

    return engine, engine.execution_options(writes=True)


def _postgresql_engines(address: str) -> tuple[Engine, Engine]:
    remedy = "Give postgresql://USER:PASSWORD@HOST/NAME, or leave --database out to use SQLite."
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise InputError(f"The database address is not a URL. {remedy}") from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(f"The database address starts with {url.drivername}://. {remedy}")
    url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    try:
        engine = create_engine(url, pool_size=10, max_overflow=10, pool_pre_ping=True)
    except ImportError:
        raise CrewlabelError(
            "PostgreSQL needs a driver that is not installed. Run: pip install 'psycopg[binary]'"
        ) from None
    return (
        engine.execution_options(isolation_level="REPEATABLE READ"),
        engine.execution_options(isolation_level="READ COMMITTED"),
    )
