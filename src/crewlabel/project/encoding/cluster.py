"""Running tasks on a Dask cluster, which repeats a task if the machine or process that had it dies."""

import hashlib
import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from crewlabel.errors import CrewlabelError, Unavailable, missing_extra

Tag = TypeVar("Tag")
Result = TypeVar("Result")
_TASKS_PER_THREAD = 3  # submitted at a time, for each thread of the cluster's workers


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
        from distributed import as_completed

        waiting = iter(tasks)
        running = as_completed(loop=self._client.loop)
        tags: dict[str, Tag] = {}
        while True:
            room = _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values())) - len(tags)
            for tag, arguments in islice(waiting, max(room, 0)):
                future = self._client.submit(_checked, _code_digest(), function, *arguments, pure=False)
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
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise missing_extra("A cluster", "cluster") from None
    remedy = "Check the address, and that `dask scheduler` and its workers run with this crewlabel."
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=patience, set_as_default=False))
            client.wait_for_workers(1, patience)
        except (OSError, ValueError) as error:
            raise Unavailable(f"Cannot use the cluster at {address}: {str(error).rstrip('.')}. {remedy}") from None
        try:
            yield Cluster(client)
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise Unavailable(
                f"The cluster at {address} failed ({type(error).__name__}). {remedy} "
                "Then run this again; what was finished is kept."
            ) from None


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
