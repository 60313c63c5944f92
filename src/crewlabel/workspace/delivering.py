"""Delivering the webhooks of a server's projects, whether those are open or closed."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from crewlabel.errors import CrewlabelError, NotFound
from crewlabel.project.folder.health import problems
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.pipelines import watching
from crewlabel.project.pipelines.receivers import declared_receivers
from crewlabel.project.pipelines.sending import send, send_next, wait_after
from crewlabel.store import webhooks
from crewlabel.store.webhooks import Delivery, StoredWebhook
from crewlabel.workspace.open_projects import OpenProjects

POLL_SECONDS = 0.5
FAULT_SECONDS = 10  # between two searches for an open project's faults
# Between two looks at a closed project, which only a command can change: with a webhook, and without any.
CLOSED_SECONDS, UNUSED_SECONDS = 30, 300
_AT_ONCE = 4  # projects that are opened for a look, or for one receiver
_CLOSING_SECONDS = 2

_log = logging.getLogger("crewlabel.webhooks")


@contextmanager
def delivering(projects: OpenProjects[Any]) -> Iterator[None]:
    """Deliver the projects' events during the block. Without a declared receiver, this does nothing."""
    if not declared_receivers():
        yield
        return
    sender = _Sender(projects)
    (thread := threading.Thread(target=sender.run, daemon=True)).start()
    try:
        yield
    finally:
        sender.stop.set()
        deadline = time.monotonic() + _CLOSING_SECONDS
        thread.join(_CLOSING_SECONDS)
        for task in list(sender.tasks.values()):
            task.join(max(deadline - time.monotonic(), 0))


class _Sender:
    """Looks for events that are due. Each task has a thread, so that no project or receiver holds up another."""

    def __init__(self, projects: OpenProjects[Any]) -> None:
        self._projects = projects
        self.stop = threading.Event()
        self.tasks: dict[tuple[object, ...], threading.Thread] = {}
        self._lock = threading.Lock()
        self._turns = {name: threading.Semaphore(_AT_ONCE) for name in (None, *declared_receivers())}
        self._look_at: dict[str, float] = defaultdict(float)  # by project, for when it is closed
        self._search_at: dict[str, float] = defaultdict(float)
        self._disk_faults: dict[str, Delivery] = {}  # by project, while they last
        self._logged: dict[tuple[object, ...], str] = {}

    def run(self) -> None:
        """Start a look at each project that is open or due, until `stop` is set."""
        while not self.stop.is_set():
            with suppress(CrewlabelError):  # requests log that the workspace's database is down
                for name in self._projects.catalog.names():
                    if self._projects.storage_if_open(name) or self._look_at[name] <= time.time():
                        self._start(self._look, name)
            self.stop.wait(POLL_SECONDS)

    def _start(self, work: Callable[..., None], *key: str, **more: object) -> None:
        """Run a task on a thread, unless the same one is running. A fault is logged once."""
        task = work.__name__, *key

        def run() -> None:
            try:
                work(*key, **more)
                self._logged.pop(task, None)
            except NotFound:  # the project has just been deleted
                pass
            except (CrewlabelError, OSError) as error:
                if self._logged.get(task) != str(error):
                    _log.warning("Webhooks wait. %s", error)
                self._logged[task] = str(error)
            finally:
                with self._lock:
                    del self.tasks[task]

        with self._lock:
            if task not in self.tasks and not self.stop.is_set():
                (thread := threading.Thread(target=run, daemon=True)).start()
                self.tasks[task] = thread

    @contextmanager
    def _opened(self, name: str, receiver: str | None = None) -> Iterator[ProjectStorage]:
        """Yield a project's storage, without making it one of the open projects, which would start its worker."""
        with self._turns[receiver], self._projects.catalog.opened(name) as (storage, _):
            yield storage

    def _look(self, name: str) -> None:
        """Start what is due in a project, and note when to look again if it is closed by then."""
        self._look_at[name] = time.time() + CLOSED_SECONDS
        served = self._projects.storage_if_open(name)
        with nullcontext(served) if served else self._opened(name) as project:
            with project.database.reading() as tx:
                if not (stored := webhooks.read_all(tx)):
                    self._look_at[name] = time.time() + UNUSED_SECONDS
                    return
                backlogs = webhooks.backlogs(tx)
            for receiver in backlogs.keys() & declared_receivers():
                if (due_at := backlogs[receiver].due_at) <= time.time():
                    self._start(self._send, name, receiver)
                else:
                    self._look_at[name] = min(self._look_at[name], due_at)
            if served and self._search_at[name] <= time.time():
                self._search_at[name] = time.time() + FAULT_SECONDS
                self._start(self._search_faults, name, project=served, stored=stored)
            watching.notice_stop(project)

    def _send(self, name: str, receiver: str) -> None:
        with self._opened(name, receiver) as project:
            while not self.stop.is_set() and send_next(project, receiver):
                pass
        self._look_at[name] = 0  # to learn when any retry is due

    def _search_faults(self, name: str, project: ProjectStorage, stored: dict[str, StoredWebhook]) -> None:
        faults = problems(project)
        if not (disk := next((own for own in faults if own.kind == watching.DISK), None)):
            self._disk_faults.pop(name, None)
            watching.note_faults(project, faults)
        elif name not in self._disk_faults:
            event = Delivery(webhooks.new_key(), "project.fault", watching.fault_data(disk), time.time())
            self._disk_faults[name] = event
            for webhook in (own for own in stored.values() if own.wants(event.type)):
                self._start(
                    self._send_unstored, project.name, webhook.receiver, event.key, webhook=webhook, event=event
                )

    def _send_unstored(self, project: str, *_: str, webhook: StoredWebhook, event: Delivery) -> None:
        """Send an event from memory, with the usual retries."""
        while send(project, webhook, event) and (wait := wait_after(event)) is not None and not self.stop.wait(wait):
            event = event._replace(tries=event.tries + 1)
