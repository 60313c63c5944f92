"""Connections and transactions, on SQLite and PostgreSQL alike."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from crewlabel.errors import Busy, CrewlabelError, Unavailable
from crewlabel.store.engine import postgresql, write_ahead_log
from crewlabel.store.engine.locks import AdvisoryLock, FileProcessLock, ProcessLock

Transaction = Connection

Result = TypeVar("Result")

_WAIT_SECONDS = 60
_PRAGMAS = (
    "journal_mode = WAL",
    "wal_autocheckpoint = 0",
    "synchronous = FULL",
    "foreign_keys = ON",
    "cache_size = -32000",
)


@dataclass
class _Group:
    """One thread's writes that share a commit."""

    stack: ExitStack = field(default_factory=ExitStack)
    tx: Transaction | None = None
    failure: Unavailable | None = None


class Database:
    """A project's database, which opens its transactions. `location` is a SQLite file or a PostgreSQL URL."""

    def __init__(self, location: Path | str) -> None:
        # SQLite's own waiting polls with growing pauses, which starves some threads; a lock queues them.
        self._write_lock: AbstractContextManager[object]
        self._is_file = isinstance(location, Path)
        self._groups: dict[int, _Group] = {}  # by thread
        self.write_fault: str | None = None  # why a write of this process failed, until one is known to work again
        if isinstance(location, Path):
            self._reader, self._writer = _sqlite_engine(location), _sqlite_engine(location)
            self._autocommit = self._reader
            self._write_lock = threading.Lock()
            self._log = Path(f"{location.resolve()}-wal")
            self.name = str(location)
        else:
            self._autocommit = postgresql.engine(location, "AUTOCOMMIT")
            self._reader = postgresql.engine(location, "REPEATABLE READ")
            self._writer = postgresql.engine(location, "READ COMMITTED", postgresql.WRITER_LIMITS)
            self._write_lock = nullcontext()
            self.name = make_url(location).render_as_string(hide_password=True)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Open a read transaction, in which every statement sees the database as of the same moment."""
        with self._translating_errors(), self._reader.begin() as tx:
            if self._is_file:
                tx.exec_driver_sql("BEGIN")
            yield tx

    @contextmanager
    def autocommit(self) -> Iterator[Transaction]:
        """Open a connection for a single query, which needs no transaction around it."""
        with self._translating_errors(), self._autocommit.connect() as tx:
            yield tx

    @contextmanager
    def writing(self, *, slow: bool = False) -> Iterator[Transaction]:
        """Open a write transaction, which is all or nothing, and on disk when the block ends.

        PostgreSQL ends a transaction that is idle for ten seconds. Pass `slow` if it may compute for that long.
        """
        group = self._groups.get(threading.get_ident())
        with self._writing_in(group) if group else self._writing_alone(slow=slow) as tx:
            yield tx

    @contextmanager
    def group_commit(self) -> Iterator[None]:
        """On SQLite, let this thread's writes in the block share one commit, so that they wait for the disk once.

        Each is still all or nothing, but none is on disk before this block ends. If the database fails, none is kept.
        """
        if not self._is_file:  # PostgreSQL does this for transactions that commit at the same time
            yield
            return
        self._groups[threading.get_ident()] = group = _Group()
        with group.stack:
            try:
                yield
            finally:
                del self._groups[threading.get_ident()]
            if group.failure:
                raise group.failure

    @contextmanager
    def _writing_in(self, group: _Group) -> Iterator[Transaction]:
        if group.failure:
            raise group.failure
        if group.tx is None:
            with ExitStack() as first:  # if this one fails, there is nothing to keep
                yield (tx := first.enter_context(self._writing_alone(slow=False)))
                group.tx = tx
                group.stack.enter_context(first.pop_all())
            return
        try:
            with self._translating_errors(writes=True):
                group.tx.exec_driver_sql("SAVEPOINT one")
                try:
                    yield group.tx
                except exc.OperationalError:  # SQLite may have rolled everything back by itself
                    raise
                except BaseException:
                    group.tx.exec_driver_sql("ROLLBACK TO one")
                    raise
                group.tx.exec_driver_sql("RELEASE one")
        except Unavailable as failure:
            group.failure = failure
            raise

    @contextmanager
    def _writing_alone(self, *, slow: bool) -> Iterator[Transaction]:
        with self._write_lock:
            with self._translating_errors(writes=True), self._writer.begin() as tx:
                if self._is_file:  # a writer that starts as a reader fails at once if another has written since
                    tx.exec_driver_sql("BEGIN IMMEDIATE")
                with postgresql.kept_alive(tx) if slow and not self._is_file else nullcontext():
                    yield tx
            if self._is_file:
                self._checkpoint()

    @contextmanager
    def migrating(self) -> Iterator[Transaction]:
        """Open a writing transaction in which tables may be rebuilt.

        SQLite changes a constraint by copying the table and dropping the old one, which foreign keys would forbid.
        So they are off meanwhile, and are checked before the commit.
        """
        if not self._is_file:
            with self.writing(slow=True) as tx:
                yield tx
            return
        with self._write_lock, self._translating_errors(writes=True), self._writer.connect() as tx:
            tx.detach()  # back in the pool, it would let other transactions write without foreign keys
            tx.exec_driver_sql("PRAGMA foreign_keys = OFF")  # SQLite ignores this inside a transaction
            tx.exec_driver_sql("BEGIN IMMEDIATE")
            broken_before = len(tx.exec_driver_sql("PRAGMA foreign_key_check").all())
            yield tx
            if len(tx.exec_driver_sql("PRAGMA foreign_key_check").all()) > broken_before:
                raise CrewlabelError(
                    f"Rows of {self.name} would refer to rows that are not there, so nothing was changed. "
                    "Restore the project from another backup."
                )
            tx.commit()

    def write(self, work: Callable[[Transaction], Result]) -> Result:
        """Run `work` in a transaction, and again for up to a minute while others hold the locks that it needs."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                with self.writing() as tx:
                    return work(tx)
            except Busy:
                if time.monotonic() > deadline:
                    raise

    def checkpoint(self) -> None:
        """On SQLite, copy a long write-ahead log to the database, so that the next write can reuse its room.

        Every commit tries this. It copies what the log's readers allow, and does not wait for other processes.
        """
        if self._is_file:
            with self._write_lock:
                self._checkpoint()

    def _checkpoint(self) -> None:
        if write_ahead_log.is_long(self._log):
            with suppress(exc.DBAPIError):  # what is committed is safe in the log, and the next commit tries again
                write_ahead_log.checkpoint(self._writer)

    @property
    def writers(self) -> int:
        """The number of threads per process that should write at once. More only compete for the interpreter."""
        return 1 if self._is_file else 4

    def process_lock(self, name: str) -> ProcessLock:
        """Return the lock of this name, which one process at a time can hold. It is not yet taken."""
        if self._is_file:
            return FileProcessLock(Path(self.name).with_name(f"{name}.lock"))
        return AdvisoryLock(self._autocommit, name)

    def close(self) -> None:
        """Close the pooled connections."""
        for engine in (self._autocommit, self._reader, self._writer):
            engine.dispose()

    @contextmanager
    def _translating_errors(self, *, writes: bool = False) -> Iterator[None]:
        """Raise the driver's errors as Unavailable or Busy, apart from violated constraints."""
        try:
            yield
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            failure = self._failure(getattr(error, "orig", error))
            if writes and not isinstance(failure, Busy):
                self.write_fault = str(failure)
            raise failure from error

    def _failure(self, error: Exception) -> Unavailable:
        cause = str(error).strip().splitlines()[0]
        if type(error) is sqlite3.DatabaseError:  # its subclasses are other faults
            return Unavailable(f"The database {self.name} is damaged: {cause}. Restore it from a copy.")
        code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
        if code in (postgresql.LOCK_NOT_AVAILABLE, "SQLITE_BUSY"):
            return Busy(f"The database {self.name} is busy with a long change, such as an import. Try again after it.")
        return Unavailable(
            f"The database {self.name} failed: {cause}. "
            "Check that it is running, reachable and writable and that its disk has room, then try again."
        )


def _sqlite_engine(path: Path) -> Engine:
    """Return an engine for a SQLite file.

    Its pool hands out the most recently used connection first, since that one has the pages in its cache.
    """
    url = URL.create("sqlite", database=str(path))
    pool = {"pool_size": 10, "max_overflow": -1, "pool_use_lifo": True}
    engine = create_engine(url, connect_args={"timeout": _WAIT_SECONDS}, **pool)

    @event.listens_for(engine.pool, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # the driver would begin late, and not at all for reads and DDL
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine
