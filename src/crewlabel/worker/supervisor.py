"""Keeping a worker process alive beside the server."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_log = logging.getLogger("crewlabel.worker")
_RESTART_SECONDS = 3


@contextmanager
def running_worker(folder: Path) -> Iterator[None]:
    """Run the project's worker process during the block, and restart it whenever it ends."""
    stop = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(folder, stop), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _supervise(folder: Path, stop: threading.Event) -> None:
    command = [sys.executable, "-P", "-m", "crewlabel.worker.process", str(folder)]
    while not stop.is_set():
        # The pipe closes when this process dies, however it dies. A group of its own spares it Ctrl-C.
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            worker.kill()
        if not stop.is_set():
            _log.warning("The worker ended with code %s and will restart. Labeling goes on.", worker.returncode)
            stop.wait(_RESTART_SECONDS)
