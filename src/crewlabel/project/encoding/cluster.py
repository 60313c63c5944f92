"""Running tasks on a Dask cluster, which repeats a task if the machine or process that had it dies."""

import hashlib
import operator
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from crewlabel.errors import CrewlabelError, Unavailable, missing_extra

Tag = TypeVar("Tag")
Result = TypeVar("Result")
VARIABLE = "CREWLABEL_CLUSTER"  # by which a server hands the address to its workers
_TASKS_PER_THREAD = 3  # submitted at a time, for each thread of the cluster's workers
_LARGE_TASK = "distributed.admin.large-graph-warning-threshold"


class Cluster:
    """A connection to a Dask cluster."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def share(self, value: object) -> Any:
        """Send a value to the cluster once, and return a handle that many tasks can take as an argument.

        Unlike scattered data, the value survives when the one of the cluster's workers that holds it dies.
        """
        return self._client.submit(operator.getitem, (value,), 0, pure=False)

    def run(
        self, function: Callable[..., Result], tasks: Iterable[tuple[Tag, tuple[Any, ...]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """Call the function on the cluster for each task, and yield each task's tag with its result.

        A task is a tag and the arguments. Tasks are drawn as the cluster's workers get free, and end in any order.
        """
        return self.finished((tag, self.start(function, *arguments)) for tag, arguments in tasks)

    def start(self, function: Callable[..., object], *arguments: object) -> Any:
        """Start a task, and return a handle of its result. The cluster keeps that for as long as the handle lives."""
        return self._client.submit(_checked, _code_digest(), function, *arguments, pure=False)

    def finished(self, started: Iterator[tuple[Tag, Any]]) -> Iterator[tuple[Tag, Any]]:
        """Draw tags with their tasks' handles as the cluster's workers get free, and yield each tag with its result."""
        from distributed import as_completed

        running = as_completed(loop=self._client.loop)
        tags: dict[str, Tag] = {}
        while True:
            room = _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values())) - len(tags)
            for tag, future in islice(started, max(room, 0)):
                tags[future.key] = tag
                running.add(future)
            if not tags:
                return
            done = next(running)
            yield tags.pop(done.key), done.result()


@contextmanager
def connected(address: str | None, patience: float = 20) -> Iterator[Cluster | None]:
    """Yield a connection to the cluster at this address, or None without an address, to do the work here.

    It waits `patience` seconds for the first of the cluster's workers.
    """
    if address is None:
        yield None
        return
    try:
        import dask
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
    except ImportError:
        raise missing_extra("A cluster", "cluster") from None
    remedy = "Check the address, and that `dask scheduler` and its workers run with this crewlabel."
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({_LARGE_TASK: "1 GB"}))  # a chunk of items is meant to travel with its task
        try:
            client = stack.enter_context(_client_class()(address, timeout=patience, set_as_default=False))
            client.wait_for_workers(1, patience)
        except (OSError, ValueError, TypeError) as error:  # the last for TLS without certificates
            raise Unavailable(f"Cannot use the cluster at {address}: {str(error).rstrip('.')}. {remedy}") from None
        try:
            yield Cluster(client)
        except Exception as error:
            # A client that has lost its scheduler raises all kinds of errors, depending on how long ago that was.
            is_cluster_error = isinstance(error, (KilledWorker, CancelledError, CommClosedError, ClosedClientError))
            if not is_cluster_error and (client.status == "running" or isinstance(error, CrewlabelError)):
                raise
            raise Unavailable(
                f"The cluster at {address} failed ({type(error).__name__}). {remedy} "
                "Then run this again; what was finished is kept."
            ) from None


class LastingConnection:
    """A connection to a cluster that is made on first use, and again after a failure. Threads take turns with it."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._stack = ExitStack()
        self._cluster: Cluster | None = None
        self._lock = threading.RLock()

    @contextmanager
    def using(self) -> Iterator[Cluster]:
        """Yield the cluster. Raise Unavailable if it cannot be reached, or fails during the block."""
        with self._lock:
            self._cluster = self._cluster or self._stack.enter_context(connected(self._address))
            assert self._cluster is not None
            try:
                yield self._cluster
            except Exception:
                self._cluster = None
                with self._stack:  # which words the cluster's failure
                    raise

    def close(self) -> None:
        """Disconnect, which frees what the cluster holds."""
        self._cluster = None
        self._stack.close()


@contextmanager
def lasting_connection(address: str | None) -> Iterator[LastingConnection | None]:
    """Yield a lasting connection to the cluster at this address, or None without an address."""
    with closing(LastingConnection(address)) if address else nullcontext() as connection:
        yield connection


@cache
def _client_class() -> type:
    """Return a Dask client that also ends its thread when it cannot connect, or has given up on its scheduler.

    Dask's own leaves the thread running. After a bad address it is also left to the garbage collector, and closing it
    there blocks any other client that is just starting.
    """
    from distributed import Client

    class ClosingClient(Client):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            try:
                super().start(**options)
            except BaseException:
                self.__exit__()
                raise

        def __exit__(self, *_: object) -> None:
            self.close()
            self._loop_runner.stop()  # `close` skips this if the client has already marked itself closed

    return ClosingClient


@cache
def _code_digest() -> str:
    """Return a digest of this installation's source code."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _checked(digest: str, function: Callable[..., Result], *arguments: object) -> Result:
    """Call the function, unless the code on the cluster differs from the code that sent the task."""
    if digest != _code_digest():
        raise CrewlabelError("A worker has another crewlabel, whose results may differ. Install this one there.")
    return function(*arguments)
