"""The trainer's process: `python -m crewlabel.worker.process DIR`. It ends when its standard input does."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from crewlabel.errors import CrewlabelError, listing
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.outages import outage
from crewlabel.store import items, project_row
from crewlabel.worker.encoding import encode_waiting
from crewlabel.worker.refit import Refitter
from crewlabel.worker.state import read_state

_log = logging.getLogger("crewlabel.trainer")
_CORES = max(1, (os.cpu_count() or 1) - 1)  # one is left for the requests
_RETRY_SECONDS = 5
_STANDBY_SECONDS = 0.5
_NICENESS = 10  # requests come first


def _follow(read_mark: Callable[[], object], work: Callable[[], object], pause: float) -> None:
    """Do the work whenever the mark has moved. Faults that can pass are reported once, and tried again."""
    done, complaint = None, None
    while True:
        try:
            if (mark := read_mark()) != done:
                work()
                done = mark
            complaint = None
            time.sleep(pause)
        except (CrewlabelError, OSError) as error:
            if str(error) != complaint:
                _log.warning("%s", error)
            complaint = str(error)
            time.sleep(_RETRY_SECONDS)


def _encode(project: Project) -> None:
    def mark() -> tuple[int, int, int]:
        with project.database.reading() as tx:
            return items.count(tx), len(items.removed(tx)), project.vectors.size()

    def encode() -> None:
        if failures := encode_waiting(project, threads=_CORES):  # they may come back, so this is tried again
            raise CrewlabelError(outage(project) or f"Cannot encode {listing(failures)}. `crewlabel check` says why.")

    _follow(mark, encode, pause=1)


def _train(project: Project) -> None:
    def mark() -> tuple[int, bool, int]:
        with project.database.reading() as tx:
            return project_row.revision(tx), refitter.overdue, project.vectors.size()

    def work() -> None:
        while not role.take():  # another server's trainer is at work, until it dies
            time.sleep(_STANDBY_SECONDS)
        refitter.refit(read_state(project))

    refitter, role = Refitter(project), project.database.role("trainer")
    with threadpool_limits(_CORES):
        _follow(mark, work, pause=0.1)


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)  # every write is atomic, so there is nothing to wait for


def main(folder: Path) -> None:
    logging.basicConfig(format="Trainer: %(message)s")
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        project = Project(folder)
    except CrewlabelError as error:
        sys.exit(f"Trainer: {error}")
    threading.Thread(target=_encode, args=(project,), daemon=True).start()
    _train(project)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
