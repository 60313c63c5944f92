"""The worker's process: `python -m crewlabel.worker.process DIR`. It ends when its standard input does."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from crewlabel.errors import CrewlabelError, listing
from crewlabel.progress import silent
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.outages import outage
from crewlabel.project.snapshots.files import newest_results
from crewlabel.remedies import worded_for
from crewlabel.store import items, machines, project_row
from crewlabel.worker.encoding import encode_waiting
from crewlabel.worker.machines import run_machines
from crewlabel.worker.refit import Refitter
from crewlabel.worker.requests import pending

_log = logging.getLogger("crewlabel.worker")
_CORES = max(1, (os.cpu_count() or 1) - 1)  # one is left for the requests
_RETRY_SECONDS = 5
_STANDBY_SECONDS = 0.5
_NICENESS = 10  # requests come first


def _run_on_change(
    read_version: Callable[[], object], work: Callable[[], object], pause: float, is_asked: Callable[[], object] = bool
) -> None:
    """Do the work whenever `read_version` returns something new or `is_asked` is true, forever.

    After a fault the work is tried again, and the same fault is logged only once.
    """
    done, last_error = None, None
    while True:
        try:
            version = read_version()
            if version != done or is_asked():
                with worded_for("command"):  # the log is read by whoever started the server
                    work()
                done = version
            last_error = None
            time.sleep(pause)
        except (CrewlabelError, OSError) as error:
            if str(error) != last_error:
                _log.warning("%s", error)
            last_error = str(error)
            time.sleep(_RETRY_SECONDS)


def _encode(project: ProjectStorage) -> None:
    """Encode the items that lack a vector, whenever the items or the vectors change."""

    def version() -> tuple[int, int, int]:
        with project.database.reading() as tx:
            return items.count(tx), len(items.removed(tx)), project.vectors.size()

    def encode() -> None:
        if failures := encode_waiting(project, threads=_CORES):  # raising has them tried again: files may come back
            reason = next(iter(failures.values()))
            raise CrewlabelError(outage(project) or f"Cannot encode {listing(failures)}. For the first, {reason}.")

    _run_on_change(version, encode, pause=1)


def _run_machines(project: ProjectStorage) -> None:
    """Do the machines' work, whenever the items or the machines change."""

    def version() -> tuple[int, int, list[tuple[int, int]]]:
        with project.database.reading() as tx:
            return items.count(tx), len(items.removed(tx)), [(each.id, each.revision) for each in machines.read_all(tx)]

    def work() -> None:
        while not run_machines(project, lambda: newest_results(project), silent, _CORES, paid=True):
            time.sleep(_STANDBY_SECONDS)

    _run_on_change(version, work, pause=0.5)


def refit_and_reply(project: ProjectStorage, refitter: Refitter) -> None:
    """Publish a new snapshot, and answer the requests that waited for one."""
    requests = pending(project)  # before the votes are read, so that a reply has all that came before its request
    fitted = refitter.refit(every_vector=bool(requests))
    for request in requests:
        request.reply(project, fitted)


def _refit(project: ProjectStorage) -> None:
    """Refit whenever the project changes or a request waits."""

    def version() -> tuple[int, bool, int]:
        with project.database.reading() as tx:
            return project_row.revision(tx), refitter.overdue, project.vectors.size()

    def work() -> None:
        while not lock.take():  # another server's worker is at work, until it dies
            time.sleep(_STANDBY_SECONDS)
        refit_and_reply(project, refitter)

    refitter = Refitter(project)
    lock = project.database.process_lock("worker")
    with threadpool_limits(_CORES):
        _run_on_change(version, work, pause=0.1, is_asked=lambda: pending(project))


def _end_with_parent() -> None:
    """End this process once its standard input closes, which happens when the server dies."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)  # every write is atomic, so there is nothing to wait for


def _end_with_thread(failure: threading.ExceptHookArgs) -> None:
    """End the process when one of its threads fails, so that the server starts a whole new one."""
    threading.__excepthook__(failure)
    os._exit(1)


def main(folder: Path) -> None:
    """Run the worker for the project in this folder, until its standard input closes."""
    logging.basicConfig(format="Worker: %(message)s")
    threading.excepthook = _end_with_thread
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        project = ProjectStorage(folder)
    except CrewlabelError as error:
        sys.exit(f"Worker: {error}")
    for job in (_encode, _run_machines):
        threading.Thread(target=job, args=(project,), daemon=True).start()
    _refit(project)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
