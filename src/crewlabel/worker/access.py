"""Getting results that reflect every stored vote: from the server's worker, or by doing its work here."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from crewlabel.engine.labels import Labels
from crewlabel.errors import InputError, NotReady
from crewlabel.library.model import Model
from crewlabel.models.arrays import Floats
from crewlabel.progress import Progress, silent
from crewlabel.project.encoding.cluster import lasting_connection
from crewlabel.project.encoding.growth import may_be_due
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.snapshots.files import load_results
from crewlabel.project.snapshots.results import Results
from crewlabel.store import items, project_row, snapshots
from crewlabel.worker.encoding import check_encodable, compare_encoders, encode_waiting, wait_until_encoded
from crewlabel.worker.fitted import Trained
from crewlabel.worker.growing import add_due_encoders
from crewlabel.worker.machines import run_machines
from crewlabel.worker.refit import Refitter
from crewlabel.worker.requests import Wanted, outcome_of, requesting

_ENCODING_SECONDS = 20  # how long a request waits for new items; proxies give up after a minute
_REFIT_SECONDS = 300  # how long a request waits for a refit
_STALLED_SECONDS = 60  # how long a command waits for a server's worker before it refits by itself
_POLL_SECONDS = 0.05


class Worker:
    """A handle by which other code gets a project's encoding and refits done.

    In the web process it only ever waits for the worker's own process. With `may_run_here`, as in a command or a
    notebook, it runs the worker's code in this process whenever no server does, and its passes over all items on the
    `cluster` with that address.
    """

    def __init__(
        self,
        project: ProjectStorage,
        *,
        may_run_here: bool,
        progress: Progress = silent,
        warn: Callable[[str], None] = lambda _: None,
        cluster: str | None = None,
    ) -> None:
        self._project = project
        self._may_run_here = may_run_here
        self._progress = progress
        self._warn = warn
        self._cluster = cluster

    def encode(self) -> None:
        """Make sure that every readable item has its vector. Raise NotReady if that fails or must wait."""
        check_encodable(self._project)
        if self._may_run_here:
            unreadable = encode_waiting(self._project, self._progress, cluster=self._cluster)
            run_machines(self._project, self.results, self._progress, paid=False, cluster=self._cluster)
        else:
            unreadable = wait_until_encoded(self._project, _ENCODING_SECONDS)
        for name, reason in unreadable.items():
            self._warn(f"Cannot encode {name}: {reason}. Until then, only its own votes label it.")

    def compare_encoders(self) -> None:
        """Finish the comparison of encoders that was requested here, unless that is left to another process."""
        if self._may_run_here:
            compare_encoders(self._project, self._progress)

    def run_machines(self, only: str | None = None) -> None:
        """Do the machines' work here, paid calls included, unless that is left to another process.

        With `only`, no other language model is asked than the one of this name.
        """
        if self._may_run_here:
            self.encode()
            run_machines(self._project, self.results, self._progress, paid=True, cluster=self._cluster, only=only)

    def results(self) -> Results:
        """Return the results of a refit that reflects every vote so far. Those of an update will not do."""
        results: Results = self._with_due_encoders(self._results)
        return results

    def _results(self) -> Any:
        with self._project.database.reading() as tx:
            revision = project_row.revision(tx)
            n_encoded = int(self._project.vectors.ready(items.count(tx)).sum())

        def published() -> Results | None:
            with self._project.database.reading() as tx:
                snapshot = snapshots.newest(tx)
            if snapshot is None or snapshot.is_update or snapshot.number < revision:
                return None
            if snapshot.number == revision and snapshot.summary["encoded"] != n_encoded:
                return None
            return load_results(self._project, snapshot.file)

        return published() or self._obtain("results", published)

    def probabilities(self) -> tuple[Sequence[Labels], Sequence[Floats]]:
        """Return each question's labels, and its probabilities as (items, classes)."""
        labels, chances = self._with_due_encoders(lambda: self._obtain("probabilities"))
        return labels, chances

    def models(self) -> list[Model]:
        """Return the classifier of each question that has votes or decisions."""
        return [own.model for own in self._trained("models")]

    def trained(self) -> list[Trained]:
        """Return the same classifiers, each with its held-out labels of all items that have trained it."""
        return self._trained("trained")

    def _trained(self, wanted: Wanted) -> list[Trained]:
        if not self._project.setup.width:
            raise InputError("A project without features has no classifier. Make one with an encoder or features.")
        return list(self._with_due_encoders(lambda: self._obtain(wanted)))

    def _with_due_encoders(self, obtain: Callable[[], Any]) -> Any:
        """Obtain the outcome of a refit. If it shows that further encoders are due, add them and obtain it again.

        Where a server's worker runs, it adds them, and nobody waits for that.
        """
        self.encode()
        outcome = obtain()
        if not (self._may_run_here and may_be_due(self._project)) or self._is_served():
            return outcome
        if not add_due_encoders(self._project, self._progress, self._warn, cluster=self._cluster):
            return outcome
        self.encode()
        return obtain()

    def _is_served(self) -> bool:
        with closing(self._project.database.process_lock("worker")) as lock:
            return not lock.take()

    def _obtain(self, wanted: Wanted, published: Callable[[], object] = lambda: None) -> Any:
        """Ask the worker's process and wait for its reply or for what it has `published`, or else refit here."""
        deadline = time.monotonic() + (_STALLED_SECONDS if self._may_run_here else _REFIT_SECONDS)
        with closing(self._project.database.process_lock("worker")) as lock:

            def is_elsewhere() -> bool:
                return not (self._may_run_here and lock.take())

            if is_elsewhere():
                with requesting(self._project, wanted) as request:
                    while is_elsewhere() and time.monotonic() < deadline:
                        time.sleep(_POLL_SECONDS)
                        if (outcome := published() or request.read_reply()) is not None:
                            return outcome
            if not self._may_run_here:
                raise NotReady("The worker has not finished its refit. Try again; the server's log says if it fails.")
            pinned = self._project.pinned()
            with lasting_connection(self._cluster) as cluster:
                return outcome_of(wanted, Refitter(pinned, cluster).refit(), pinned)
