"""From stored votes to a published snapshot."""

import time
from dataclasses import replace

import numpy as np

from crewlabel.models.arrays import Mask
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import check_features
from crewlabel.project.labelers.pausing import apply_test
from crewlabel.questions.base import Subproblem
from crewlabel.strategies import Strategy, make_strategy
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.strategies.careless.pausing import fit_and_pause
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.publishing import publish
from crewlabel.worker.state import State, read_state

_LARGE = 20_000  # items from which the strategies take too long to build for every few new vectors
_GROWTH, _STALLED_SECONDS = 1.25, 30


class Refitter:
    """Refits one project. It keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: ProjectStorage) -> None:
        self._project = project
        self._strategies: dict[tuple[str | None, int], Strategy] = {}  # by subproblem, unless shared, and classes
        self._known: Mask = np.zeros(0, dtype=bool)  # the items that they were built for
        self._n_usable, self._grew_at = 0, 0.0

    def refit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, and publish the snapshot.

        While a large pool is being encoded, new vectors are taken in only now and then, unless `every_vector`.
        """
        fitted = self.fit(every_vector=every_vector)
        publish(self._project, fitted)
        return fitted

    def fit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, and pause or flag those who fail the test for careless labelers."""
        return fit_and_pause(lambda: self.fit_to(read_state(self._project), every_vector=every_vector), self._pause)

    def fit_to(self, state: State, *, every_vector: bool = False) -> Fitted:
        """Fit one state. Nothing is written."""
        if len(state.encoded) < state.kept.sum():
            check_features(self._project)
        if not len(state.encoded):
            return Fitted(state, None)
        state = self._with_pool(state, every_vector)
        assessments = [[self._assessment(state, subproblem) for subproblem in own] for own in state.subproblems]
        return Fitted(state, JointAssessment(assessments, self._project.setup.seed))

    def _pause(self, fitted: Fitted, standings: dict[int, str]) -> None:
        failed = [(fitted.state.labelers[number], standing) for number, standing in standings.items()]
        apply_test(self._project, failed, fitted.results)

    @property
    def overdue(self) -> bool:
        """Whether vectors wait for more, which have stopped coming."""
        return self._known.sum() < self._n_usable and self._stalled

    @property
    def _stalled(self) -> bool:
        return time.monotonic() >= self._grew_at + _STALLED_SECONDS

    def _with_pool(self, state: State, every_vector: bool) -> State:
        """While a large pool is being encoded, the strategies take in the new vectors only now and then."""
        usable, n_known = state.kept & state.ready, self._known.sum()
        if len(state.encoded) > self._n_usable:
            self._grew_at = time.monotonic()
        self._n_usable = len(state.encoded)
        soon_more = not self._stalled and _LARGE < n_known <= self._n_usable < min(_GROWTH * n_known, state.kept.sum())
        if soon_more and not every_vector and len(usable) == len(self._known) and usable[self._known].all():
            return replace(state, ready=self._known)
        if not np.array_equal(usable, self._known):
            self._strategies, self._known = {}, usable
        return state

    def _assessment(self, state: State, subproblem: Subproblem) -> Assessment:
        record = subproblem.among(state.encoded)
        fit = self._strategy(state, subproblem).refit(record.counted, state.present, record.gold)
        return Assessment(fit, record, state.settings.policy)

    def _strategy(self, state: State, subproblem: Subproblem) -> Strategy:
        n_classes, chosen = len(subproblem.classes), self._project.setup
        if known := self._strategies.get((None, n_classes)) or self._strategies.get((subproblem.title, n_classes)):
            return known
        features = self._project.vectors.rows(state.encoded)
        new = make_strategy(chosen.strategy, features, n_classes, chosen.seed, **chosen.options)
        self._strategies[subproblem.title if new.keeps_state else None, n_classes] = new
        return new
