"""The threads that store claims and votes. They are their own, so that photos and exports cannot crowd them out."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from crewlabel.store.engine.database import Database

Result = TypeVar("Result")

_MOST_IN_ONE_COMMIT = 16


class Writers:
    """Threads for short jobs that write. On SQLite, which has one writer, the jobs that wait share the next commit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = ThreadPoolExecutor(database.writers)
        self._most = _MOST_IN_ONE_COMMIT if database.writers == 1 else 1
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()

    async def run(self, job: Callable[[], Result]) -> Result:
        """Return the job's result, once what it has written is on disk."""
        return await asyncio.wrap_future(self.submit(job))

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        """Queue a job, and return its future result."""
        future: Future[Result] = Future()
        self._waiting.append((job, future))
        self._threads.submit(self._work)
        return future

    def close(self) -> None:
        """Let the threads end, once they have stored what they hold."""
        self._threads.shutdown()

    def _work(self) -> None:
        futures: list[Future[Any]] = []
        replies: list[Callable[[], None]] = []
        try:
            with self._database.group_commit():
                # Each job has submitted one call, so a thread that takes a single job always finds one.
                while self._waiting and len(futures) < self._most:
                    job, future = self._waiting.popleft()
                    if not future.set_running_or_notify_cancel():
                        break
                    futures.append(future)
                    try:
                        replies.append(partial(future.set_result, job()))
                    except Exception as refusal:
                        replies.append(partial(future.set_exception, refusal))
        except Exception as failure:
            replies = [partial(future.set_exception, failure) for future in futures]
        for reply in replies:
            reply()
