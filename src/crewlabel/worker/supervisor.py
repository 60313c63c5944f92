"""Running a project's worker process only while it has work, so that an idle project costs little memory."""

import logging
import subprocess
import sys
import threading
import time
from pathlib import Path

from crewlabel.errors import CrewlabelError
from crewlabel.project.encoding.growth import may_be_due
from crewlabel.project.encoding.status import read_comparison
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import without_features
from crewlabel.project.machines.status import count_waiting
from crewlabel.project.snapshots.files import is_current
from crewlabel.store import items, machines, project_row, snapshots
from crewlabel.worker.requests import pending

_log = logging.getLogger("crewlabel.worker")
_RESTART_SECONDS = 3
_RETRY_SECONDS = 60


def linger_for(n_items: int) -> float:
    """Return the seconds for which an idle worker waits for more work: longer where starting again costs more."""
    return 60 + n_items / 1000


def start_worker(folder: Path, linger: float) -> subprocess.Popen[bytes]:
    """Start a project's worker process, which ends once it has been idle for `linger` seconds."""
    command = [sys.executable, "-P", "-m", "crewlabel.worker.process", str(folder), str(linger)]
    # The pipe closes when this process dies, however it dies. A group of its own spares it Ctrl-C.
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)


def has_work(project: ProjectStorage) -> bool:
    """Return whether a refit, the encoder or a machine has something to do."""
    with project.database.reading() as tx:
        n_encoded = int(project.vectors.ready(items.count(tx)).sum())
        if not is_current(snapshots.newest(tx), project_row.revision(tx), n_encoded):
            return True
        if any(not own.problem and count_waiting(project, tx, own) for own in machines.read_all(tx)):
            return True
    return bool(project.setup.encoder and len(without_features(project))) or may_be_due(project)


class Supervisor:
    """Starts a project's worker when there is work, and again if it fails. With `at_once`, the first needs no work."""

    def __init__(self, project: ProjectStorage, *, at_once: bool = False) -> None:
        self._project = project
        self._process: subprocess.Popen[bytes] | None = None
        self._is_due = at_once
        self._seen: object = None  # the project's version when it was last looked at for work
        self._fault: str | None = None
        self._not_before = self._retry_at = 0.0
        self._is_closed = False
        self._lock = threading.Lock()

    def poll(self, *, is_in_use: bool) -> bool:
        """Start the worker if it is needed, and return whether it runs.

        While people use the project, the worker waits for more work before it ends, and what it had to leave is tried
        again once a minute, since a lost photo may have come back.
        """
        with self._lock:
            now = time.monotonic()
            if self._process and (code := self._process.poll()) is not None:
                if code:
                    _log.warning("The worker of %s ended with code %s. Labeling goes on.", self._project.name, code)
                    self._is_due, self._not_before = True, now + _RESTART_SECONDS
                self._end()
            if not (self._process or self._is_closed or now < self._not_before):
                if is_in_use and now > self._retry_at:
                    self._seen, self._retry_at = None, now + _RETRY_SECONDS
                self._start_if_needed(lingers=is_in_use)
            return self._process is not None

    def close(self) -> None:
        """End the worker for good."""
        with self._lock:
            self._is_closed = True
            self._end()

    def _start_if_needed(self, *, lingers: bool) -> None:
        try:
            if self._is_due or self._has_new_work():
                with self._project.database.reading() as tx:
                    linger = linger_for(items.count(tx)) if lingers else 0
                self._process, self._is_due = start_worker(self._project.folder, linger), False
            self._fault = None
        except (CrewlabelError, OSError) as error:
            if str(error) != self._fault:
                _log.warning("%s", error)
            self._fault, self._seen, self._not_before = str(error), None, time.monotonic() + _RESTART_SECONDS

    def _has_new_work(self) -> bool:
        """Return whether to start. Work that the last worker left, such as an unreadable photo, is no reason to."""
        project = self._project
        with project.database.reading() as tx:
            revisions = project_row.revision(tx), [own.revision for own in machines.read_all(tx)]
        version = revisions, project.vectors.size()
        is_new, self._seen = version != self._seen, version
        return bool(pending(project) or read_comparison(project).waiting) or (is_new and has_work(project))

    def _end(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        self._process = None
