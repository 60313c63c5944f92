"""Refitting a project's model to its stored votes, and publishing the snapshot."""

import time
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.engine.fitter import Fitter
from crewlabel.engine.pausing import fit_and_pause
from crewlabel.models.arrays import Ints, Mask
from crewlabel.models.passes import is_worth_remembering
from crewlabel.project.encoding.cluster import LastingConnection
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import check_features
from crewlabel.project.labelers.pausing import apply_test, end_pauses
from crewlabel.strategies import Strategy, make_strategy
from crewlabel.worker.derived_files import DerivedFiles
from crewlabel.worker.drift import with_drift
from crewlabel.worker.established import count_recent
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.machine_outputs import machines_of
from crewlabel.worker.pool_rows import PoolRows
from crewlabel.worker.publishing import publish
from crewlabel.worker.state import State, read_state
from crewlabel.worker.stopping import stop_if_settled

_LARGE = 20_000  # items from which the strategies take too long to build for every few new vectors
_GROWTH = 1.25  # the factor by which a large pool's vectors must grow before the strategies are built again
_STALLED_SECONDS = 30  # without a new vector, after which those that wait are taken in anyway


@dataclass
class StrategyBuilder:
    """What builds a project's strategies for the fitter, and counts the processor time for that in `seconds`."""

    project: ProjectStorage
    cluster: LastingConnection | None
    files: DerivedFiles
    n_recent: int = 0  # the last of the items, which are not established
    seconds: float = 0.0

    def __call__(self, items: Ints, n_classes: int) -> Strategy:
        setup = self.project.setup
        rows, files = self.project.vectors.rows(items), self.files if is_worth_remembering(len(items)) else None
        features = PoolRows.of(rows, self.project.folder, self.cluster, self.n_recent, files)
        start = time.thread_time()
        strategy = make_strategy(setup.strategy, features, n_classes, setup.seed, **setup.options)
        self.seconds += time.thread_time() - start
        return strategy


class Refitter:
    """The fitter of one project. It keeps its strategies from one refit to the next, so that they can start warm.

    With a `cluster`, the passes over all items run there.
    """

    def __init__(self, project: ProjectStorage, cluster: LastingConnection | None = None) -> None:
        self._project = project
        self.builder = StrategyBuilder(project, cluster, DerivedFiles(project.folder))
        self._fitter = Fitter(self.builder, project.setup.seed)
        self._items: Ints = np.zeros(0, np.intp)  # those that the fitter is for
        self._its_files: set[str] = set()  # the derived files that its first fit used
        self._built_for: Mask = np.zeros(0, dtype=bool)  # the items that the strategies were built for
        self._n_usable = 0
        self._grew_at = 0.0

    def refit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, publish the snapshot, and stop the work if more votes no longer help.

        While a large pool is being encoded, new vectors are taken in only now and then, unless `every_vector`.
        """
        fitted = self.fit(every_vector=every_vector)
        if publish(self._project, fitted):
            machines = machines_of(self._project, fitted.state)
            stop_if_settled(self._project, fitted, lambda job: self._fitter.fit(job, machines))
        return fitted

    def fit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, and pause or flag those who fail the test for careless labelers."""
        return fit_and_pause(
            lambda: self.fit_to(with_drift(self._project, read_state(self._project)), every_vector=every_vector),
            lambda fitted, standings: pause_failed(self._project, fitted, standings),
            self._end_pauses,
        )

    def _end_pauses(self, fitted: Fitted) -> bool:
        cleared = [fitted.state.labelers[number] for number in fitted.fit.cleared()]
        return end_pauses(self._project, cleared, lambda: fitted.results)

    def fit_to(self, state: State, *, every_vector: bool = False) -> Fitted:
        """Fit one state. Nothing is written but derived files."""
        if len(state.encoded) < state.kept.sum():
            check_features(self._project)
        if len(state.encoded):
            state = self._with_vectors_to_fit(state, every_vector)
        files, n_recent = self.builder.files, count_recent(state.additions, state.job)
        if is_new := n_recent != self.builder.n_recent or not np.array_equal(state.encoded, self._items):
            self.builder.n_recent, self._items = n_recent, state.encoded
            self._fitter = Fitter(self.builder, self._project.setup.seed)
        files.used.clear()
        fit = self._fitter.fit(state.job, machines_of(self._project, state))
        if is_new:
            self._its_files = set(files.used)
        if is_new or files.used:
            files.delete_all_but(self._its_files | files.used)
        return Fitted(state, fit)

    @property
    def overdue(self) -> bool:
        """Whether some vectors are not in the fit yet, although no more are coming."""
        return self._built_for.sum() < self._n_usable and self._stalled

    @property
    def _stalled(self) -> bool:
        return time.monotonic() >= self._grew_at + _STALLED_SECONDS

    def _with_vectors_to_fit(self, state: State, every_vector: bool) -> State:
        """Return the state with the vectors that this refit uses.

        While a large pool is being encoded, the strategies take in the new vectors only now and then.
        """
        usable = state.kept & state.job.pool.ready
        n_built_for = self._built_for.sum()
        if len(state.encoded) > self._n_usable:
            self._grew_at = time.monotonic()
        self._n_usable = len(state.encoded)
        enough_to_rebuild = min(_GROWTH * n_built_for, state.kept.sum())
        can_wait = not self._stalled and _LARGE < n_built_for <= self._n_usable < enough_to_rebuild
        if can_wait and not every_vector and len(usable) == len(self._built_for) and usable[self._built_for].all():
            return replace(state, job=state.job.with_ready(self._built_for))
        self._built_for = usable
        return state


def pause_failed(project: ProjectStorage, fitted: Fitted, standings: dict[int, str]) -> None:
    """Give the labelers who have failed the test their new standings, with the evidence of this fit."""
    failed = [(fitted.state.labelers[number], standing) for number, standing in standings.items()]
    apply_test(project, failed, fitted.results)
