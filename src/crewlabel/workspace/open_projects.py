"""Keeping a workspace's projects open while people use them, and their workers running while there is work."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from crewlabel.cores import usable_cores
from crewlabel.errors import CrewlabelError, NotFound
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.store.workspace.projects import Listing
from crewlabel.worker.on_demand import OnDemandWorker
from crewlabel.workspace import endings
from crewlabel.workspace.projects import find, read_projects, record_addresses
from crewlabel.workspace.storage import Workspace
from crewlabel.workspace.summaries import Summary, summarize

IDLE_SECONDS = 60.0
_POLL_SECONDS = 0.25
_CLOSING_SECONDS = 10
_RETRY_SECONDS = 5
_SUMMARY_SECONDS = 600  # for which a closed project's summary is trusted; only a command can change it meanwhile
_UNATTENDED_WORKERS = max(1, usable_cores() // 2)

_log = logging.getLogger("crewlabel.workspace")


class Closable(Protocol):
    """What a server keeps beside an open project."""

    def close(self) -> None:
        """Let go of its threads."""


Served = TypeVar("Served", bound=Closable)


@dataclass
class _Open(Generic[Served]):
    storage: ProjectStorage
    served: Served
    worker: OnDemandWorker
    users: int = 0
    used_at: float = float("-inf")
    is_closing: bool = False


class OpenProjects(Generic[Served]):
    """The projects that are open. One that nobody uses, and that has no work left, is closed again.

    `serve` makes whatever the server keeps beside a project's storage.
    """

    def __init__(self, workspace: Workspace, serve: Callable[[Listing, ProjectStorage], Served]) -> None:
        self._workspace, self._serve = workspace, serve
        self._open: dict[str, _Open[Served]] = {}
        self._summaries: dict[str, tuple[float, Summary]] = {}
        self._lock = threading.Lock()
        self._openings: dict[str, threading.Lock] = {}  # per project, so that a slow migration holds up no other

    def __len__(self) -> int:
        return len(self._open)

    def acquire_open(self, name: str) -> Served | None:
        """Return a project and keep it open until `release`, or return None at once if it is closed."""
        with self._lock:
            if (own := self._open.get(name)) is None or own.is_closing:
                return None
            own.users += 1
            return own.served

    def acquire(self, name: str) -> Served:
        """Open a project if it is closed, and keep it open until `release`. Raise NotFound if there is none."""
        if find(self._workspace, name):
            with self._openings.setdefault(name, threading.Lock()):
                if served := self.acquire_open(name):
                    return served
                if project := find(self._workspace, name):  # unless it was deleted meanwhile
                    storage = ProjectStorage(self._workspace.folder_of(project))
                    try:
                        self._end_links(name, storage)
                    except BaseException:
                        storage.close()
                        raise
                    own = _Open(storage, self._serve(project, storage), OnDemandWorker(storage), users=1)
                    with self._lock:
                        self._open[name] = own
                    return own.served
        raise NotFound("There is no such project.")

    def release(self, name: str, served: Served, *, attended: bool = True) -> None:
        """Let a project close once it is idle. `attended` says that a person has used it."""
        with self._lock:
            if (own := self._open.get(name)) and own.served is served:
                own.users -= 1
                own.used_at = time.monotonic() if attended else own.used_at

    def close(self, name: str) -> None:
        """Close a project, and end its worker. Requests under way, beside the caller's own, get a moment to end."""
        with self._openings.setdefault(name, threading.Lock()):
            if own := self._open.get(name):
                own.is_closing, deadline = True, time.monotonic() + _CLOSING_SECONDS
                while own.users > 1 and time.monotonic() < deadline:
                    time.sleep(0.01)
            with self._lock:
                own = self._open.pop(name, None)
                self._summaries.pop(name, None)
        if own:
            _close(own)

    def summary(self, project: Listing) -> Summary:
        """Return a project's progress, without opening it if that was read lately."""
        if own := self._open.get(project.name):
            return summarize(lambda: own.storage, close=False)
        read_at, summary = self._summaries.get(project.name, (0.0, None))
        if summary is None or summary.problem or read_at < time.monotonic() - _SUMMARY_SECONDS:
            summary = summarize(lambda: ProjectStorage(self._workspace.folder_of(project)), close=True)
            self._summaries[project.name] = time.monotonic(), summary
        return summary

    @contextmanager
    def tended(self) -> Iterator[None]:
        """During the block, run the workers and close idle projects. Work that a restart has cut off goes on."""
        unfinished = [project.name for project in read_projects(self._workspace) if self._prepare(project)]
        stop = threading.Event()
        (thread := threading.Thread(target=self._tend, args=(stop, unfinished), daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            for name in list(self._open):
                self.close(name)

    def _end_links(self, name: str, storage: ProjectStorage) -> None:
        if name in endings.waiting_projects(self._workspace):
            with self._workspace.changing(slow=True) as tx:
                endings.carry_out(tx, name, storage)

    def _prepare(self, project: Listing) -> bool:
        """Tell a project its address, and return whether it has work left."""
        try:
            with ProjectStorage(self._workspace.folder_of(project)) as storage:
                self._end_links(project.name, storage)
                record_addresses(self._workspace, project, storage)
                return not project.archived and OnDemandWorker(storage).has_work()
        except CrewlabelError as error:
            _log.warning("%s: %s", project.title, error)
            return False

    def _tend(self, stop: threading.Event, unfinished: list[str]) -> None:
        retry_at = 0.0
        while not stop.wait(_POLL_SECONDS):
            if self._open and retry_at < time.monotonic():  # an open project may have been out of reach for a while
                with suppress(CrewlabelError):
                    for name in endings.waiting_projects(self._workspace):
                        if own := self._open.get(name):
                            self._end_links(name, own.storage)
                retry_at = time.monotonic() + _RETRY_SECONDS
            for name, own in list(self._open.items()):
                self._tend_one(name, own)
            if unfinished and sum(map(_is_unattended, list(self._open.values()))) < _UNATTENDED_WORKERS:
                try:
                    name = unfinished.pop()
                    self.release(name, self.acquire(name), attended=False)
                except CrewlabelError as error:
                    _log.warning("%s", error)

    def _tend_one(self, name: str, own: _Open[Served]) -> None:
        is_busy = own.worker.tend(linger=0 if _is_unattended(own) else IDLE_SECONDS)
        with self._lock:
            if is_busy or not _is_unattended(own) or self._open.get(name) is not own:
                return
            del self._open[name]
            self._summaries.pop(name, None)
        _close(own)


def _is_unattended(own: _Open[Served]) -> bool:
    return not own.users and own.used_at < time.monotonic() - IDLE_SECONDS


def _close(own: _Open[Served]) -> None:
    own.worker.stop()
    own.served.close()
    own.storage.close()
