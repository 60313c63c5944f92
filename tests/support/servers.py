"""A real server on loopback, in this process, and a real worker."""

import math
import threading
from contextlib import contextmanager, suppress

from crewlabel.errors import Unavailable
from crewlabel.progress import silent
from crewlabel.project.snapshots.files import newest_results
from crewlabel.web.server import serving
from crewlabel.worker.encoding import compare_encoders
from crewlabel.worker.keeping_up import refit_and_reply
from crewlabel.worker.machines import run_machines
from crewlabel.worker.refit import Refitter
from crewlabel.worker.requests import pending
from crewlabel.worker.supervisor import start_worker


@contextmanager
def running_worker(folder):
    """Run one worker process during the block, without a server."""
    with start_worker(folder, math.inf) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def serving_on_demand(project, **options):
    """Serve with the worker's code on a thread, which refits only when a request asks for fresh results.

    That is quicker to start than the worker's process, and no refit comes at a moment that the test has not chosen.
    """
    stop = threading.Event()

    def work():
        while not stop.wait(0.02):
            with suppress(Unavailable):
                run_machines(project, lambda: newest_results(project), silent, paid=True)
            compare_encoders(project)
            if pending(project):
                refit_and_reply(project, Refitter(project))

    (thread := threading.Thread(target=work, daemon=True)).start()
    try:
        with serving(project, worker=False, **options) as server:
            yield server
    finally:
        stop.set()
        thread.join()
