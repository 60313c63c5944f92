"""Refitting a project's model to its stored votes, and publishing the snapshot."""

import time
from dataclasses import replace

import numpy as np

from crewlabel.models.arrays import Mask
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import check_features
from crewlabel.project.labelers.pausing import apply_test
from crewlabel.questions.base import Subproblem
from crewlabel.store.questions import Question
from crewlabel.strategies import Strategy, make_strategy, with_machines
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.strategies.careless.pausing import fit_and_pause
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.machine_priors import MachinePriors
from crewlabel.worker.publishing import publish
from crewlabel.worker.state import State, read_state

_LARGE = 20_000  # items from which the strategies take too long to build for every few new vectors
_GROWTH = 1.25  # the factor by which a large pool's vectors must grow before the strategies are built again
_STALLED_SECONDS = 30  # without a new vector, after which those that wait are taken in anyway


class Refitter:
    """The fitter of one project. It keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: ProjectStorage) -> None:
        self._project = project
        # The key is the subproblem's title, or None for a strategy that subproblems share, and the number of classes.
        self._strategies: dict[tuple[str | None, int], Strategy] = {}
        self._built_for: Mask = np.zeros(0, dtype=bool)  # the items that the strategies were built for
        self._priors = MachinePriors(project)
        self._n_usable = 0
        self._grew_at = 0.0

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
        state = self._with_vectors_to_fit(state, every_vector)
        assessments = [self._assessments(state, question) for question in state.questions]
        return Fitted(state, JointAssessment(assessments, self._project.setup.seed))

    def _pause(self, fitted: Fitted, standings: dict[int, str]) -> None:
        failed = [(fitted.state.labelers[number], standing) for number, standing in standings.items()]
        apply_test(self._project, failed, fitted.results)

    @property
    def overdue(self) -> bool:
        """Whether some vectors are not in the fit yet, although no more are coming."""
        return self._built_for.sum() < self._n_usable and self._stalled

    @property
    def _stalled(self) -> bool:
        return time.monotonic() >= self._grew_at + _STALLED_SECONDS

    def _with_vectors_to_fit(self, state: State, every_vector: bool) -> State:
        """Return the state with the vectors that this refit uses, and drop the strategies if those have changed.

        While a large pool is being encoded, the strategies take in the new vectors only now and then.
        """
        usable = state.kept & state.ready
        n_built_for = self._built_for.sum()
        if len(state.encoded) > self._n_usable:
            self._grew_at = time.monotonic()
        self._n_usable = len(state.encoded)
        enough_to_rebuild = min(_GROWTH * n_built_for, state.kept.sum())
        can_wait = not self._stalled and _LARGE < n_built_for <= self._n_usable < enough_to_rebuild
        if can_wait and not every_vector and len(usable) == len(self._built_for) and usable[self._built_for].all():
            return replace(state, ready=self._built_for)
        if not np.array_equal(usable, self._built_for):
            self._strategies = {}
            self._built_for = usable
        return state

    def _assessments(self, state: State, question: Question) -> list[Assessment]:
        """Fit each of a question's subproblems, and test the labelers on it."""
        subproblems = state.subproblems[question.id]
        strategies = [self._strategy(state, subproblem) for subproblem in subproblems]
        priors = self._priors.of(state, question, strategies)
        found = []
        for subproblem, strategy, prior in zip(subproblems, strategies, priors, strict=True):
            record = subproblem.among(state.encoded)
            evidence = (record.counted, state.present, record.gold)
            fit = with_machines(strategy).refit(*evidence, prior) if prior else strategy.refit(*evidence)
            found.append(Assessment(fit, record, state.settings.policy))
        return found

    def _strategy(self, state: State, subproblem: Subproblem) -> Strategy:
        """Return the strategy for a subproblem, and build it if none is kept from an earlier refit."""
        n_classes = len(subproblem.classes)
        setup = self._project.setup
        if known := self._strategies.get((None, n_classes)) or self._strategies.get((subproblem.title, n_classes)):
            return known
        features = self._project.vectors.rows(state.encoded)
        new = make_strategy(setup.strategy, features, n_classes, setup.seed, **setup.options)
        self._strategies[subproblem.title if new.keeps_state else None, n_classes] = new
        return new
