"""Keeping a server's projects open while people use them, and their workers running while there is work."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from crewlabel.cores import usable_cores
from crewlabel.errors import CrewlabelError
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store.workspace.projects import Listing
from crewlabel.worker.supervisor import Supervisor
from crewlabel.workspace.catalogs import Catalog
from crewlabel.workspace.summaries import Summary, summarize

IDLE_SECONDS = 60.0
_POLL_SECONDS = 0.2
_CLOSING_SECONDS = 10
_RETRY_SECONDS = 5
_SUMMARY_SECONDS = 600  # for which a closed project's summary is trusted; only a command can change it meanwhile
_BACKGROUND_WORKERS = max(1, usable_cores() // 2)  # of projects that nobody is using

_log = logging.getLogger("crewlabel.workspace")

Served = TypeVar("Served")
Serve = Callable[[ProjectStorage, Listing | None], AbstractContextManager[Served]]


@dataclass
class _Open(Generic[Served]):
    storage: ProjectStorage
    served: Served
    supervisor: Supervisor
    resources: ExitStack
    users: int
    idle_at: float = -math.inf
    is_closing: bool = False

    @property
    def is_in_use(self) -> bool:
        return bool(self.users) or time.monotonic() < self.idle_at


class OpenProjects(Generic[Served]):
    """The projects of a catalog that are open. One that nobody uses, and that has no work left, is closed again.

    `serve` makes whatever the server keeps beside a project's storage.
    """

    def __init__(self, catalog: Catalog, serve: Serve[Served]) -> None:
        self.catalog, self._serve = catalog, serve
        self._open: dict[str, _Open[Served]] = {}
        self._summaries: dict[str, tuple[float, Summary]] = {}
        self._lock = threading.Lock()
        self._opening_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def acquire_open(self, name: str) -> Served | None:
        """Return a project and keep it open until `release`, or return None at once if it is closed."""
        with self._lock:
            if (project := self._open.get(name)) is None or project.is_closing:
                return None
            project.users += 1
            return project.served

    def storage_if_open(self, name: str) -> ProjectStorage | None:
        """Return a project's storage for a moment's use, or None if it is closed. This does not keep it open."""
        return project.storage if (project := self._open.get(name)) else None

    def acquire(self, name: str) -> Served:
        """Open a project if it is closed, and keep it open until `release`. Raise NotFound if there is none."""
        with self._opening_lock(name), ExitStack() as resources:
            if served := self.acquire_open(name):
                return served
            storage, listing = resources.enter_context(self.catalog.opened(name))
            served = resources.enter_context(self._serve(storage, listing))
            # A lone project has the server to itself. So it never goes idle, and its worker need not wait for work.
            is_lone = listing is None
            supervisor = resources.enter_context(closing(Supervisor(storage, at_once=is_lone)))
            with self._lock:
                self._open[name] = _Open(storage, served, supervisor, resources.pop_all(), users=1 + is_lone)
            return served

    def release(self, name: str, served: Served, *, by_request: bool = True) -> None:
        """Let a project close once it is idle. After a request, it first waits a while for the next one."""
        with self._lock:
            if (project := self._open.get(name)) and project.served is served:
                project.users -= 1
                if by_request:
                    project.idle_at = time.monotonic() + IDLE_SECONDS

    def close(self, name: str) -> None:
        """Close a project, and end its worker. Requests under way, beside the caller's own, get a moment to end."""
        with self._opening_lock(name):
            if project := self._open.get(name):
                project.is_closing, deadline = True, time.monotonic() + _CLOSING_SECONDS
                while project.users > 1 and time.monotonic() < deadline:
                    time.sleep(0.01)
            with self._lock:
                project = self._open.pop(name, None)
                self._summaries.pop(name, None)
        if project:
            project.resources.close()

    def close_all(self) -> None:
        """Close every project that is open."""
        for name in list(self._open):
            self.close(name)

    def summary(self, listing: Listing) -> Summary:
        """Return a project's progress, without opening it if that was read lately."""
        if project := self._open.get(listing.name):
            return summarize(nullcontext((project.storage, listing)))
        read_at, summary = self._summaries.get(listing.name, (0.0, None))
        if summary is None or summary.problem or read_at < time.monotonic() - _SUMMARY_SECONDS:
            summary = summarize(self.catalog.opened(listing.name))
            self._summaries[listing.name] = time.monotonic(), summary
        return summary

    @contextmanager
    def supervised(self, waiting: list[str]) -> Iterator[None]:
        """During the block, run the workers and close idle projects. Those `waiting` are opened, a few at a time."""
        stop = threading.Event()
        (thread := threading.Thread(target=self._supervise, args=(stop, waiting), daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _opening_lock(self, name: str) -> threading.Lock:
        with self._lock:  # each project has its own, so that a slow migration holds up no other
            return self._opening_locks.setdefault(name, threading.Lock())

    def _supervise(self, stop: threading.Event, waiting: list[str]) -> None:
        retry_at = 0.0
        while not stop.is_set():
            if waiting and sum(not each.is_in_use for each in list(self._open.values())) < _BACKGROUND_WORKERS:
                try:
                    name = waiting.pop()
                    self.release(name, self.acquire(name), by_request=False)
                except CrewlabelError as error:
                    _log.warning("%s", error)
            projects = self._open.copy()
            if projects and retry_at < time.monotonic():  # an open project may have been out of reach for a while
                with suppress(CrewlabelError):
                    self.catalog.apply_revocations({name: each.storage for name, each in projects.items()})
                retry_at = time.monotonic() + _RETRY_SECONDS
            for name, project in projects.items():
                if not project.supervisor.poll(is_in_use=project.is_in_use):
                    self._close_if_idle(name, project)
            stop.wait(_POLL_SECONDS)

    def _close_if_idle(self, name: str, project: _Open[Served]) -> None:
        with self._lock:
            if project.is_in_use or self._open.get(name) is not project:
                return
            del self._open[name]
            self._summaries.pop(name, None)
        project.resources.close()
