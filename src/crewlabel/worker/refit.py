"""Refitting a project's model to its stored votes, and publishing the snapshot."""

import time
from dataclasses import replace

import numpy as np

from crewlabel.models.arrays import Mask
from crewlabel.project.encoding.cluster import LastingConnection
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.missing_features import check_features
from crewlabel.project.labelers.pausing import apply_test, end_pauses
from crewlabel.questions.base import Subproblem, places_of
from crewlabel.store.questions import Question
from crewlabel.strategies import Strategy, make_strategy, with_machines
from crewlabel.strategies.careless.assessment import Assessment
from crewlabel.strategies.careless.joint_assessment import JointAssessment
from crewlabel.strategies.careless.pausing import fit_and_pause
from crewlabel.worker.fitted import Fitted
from crewlabel.worker.machine_priors import MachinePriors
from crewlabel.worker.pool_rows import PoolRows
from crewlabel.worker.publishing import publish
from crewlabel.worker.state import State, read_state

_MAY_HAVE = 0.3  # the probability from which an item is asked about again after its class was split
_LARGE = 20_000  # items from which the strategies take too long to build for every few new vectors
_GROWTH = 1.25  # the factor by which a large pool's vectors must grow before the strategies are built again
_STALLED_SECONDS = 30  # without a new vector, after which those that wait are taken in anyway


class Refitter:
    """The fitter of one project. It keeps its strategies from one refit to the next, so that they can start warm.

    With a `cluster`, the passes over all items run there.
    """

    def __init__(self, project: ProjectStorage, cluster: LastingConnection | None = None) -> None:
        self._project = project
        self._cluster = cluster
        # The key is the subproblem's title, or None for a strategy that subproblems share, and the number of classes.
        self._strategies: dict[tuple[str | None, int], Strategy] = {}
        self._built_for: Mask = np.zeros(0, dtype=bool)  # the items that the strategies were built for
        self._priors = MachinePriors(project)
        self._n_usable = 0
        self._grew_at = 0.0
        self.seconds_preparing = 0.0  # the processor time so far for building strategies

    def refit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, and publish the snapshot.

        While a large pool is being encoded, new vectors are taken in only now and then, unless `every_vector`.
        """
        fitted = self.fit(every_vector=every_vector)
        publish(self._project, fitted)
        return fitted

    def fit(self, *, every_vector: bool = False) -> Fitted:
        """Fit the project as it is now, and pause or flag those who fail the test for careless labelers."""
        return fit_and_pause(
            lambda: self.fit_to(read_state(self._project), every_vector=every_vector),
            lambda fitted, standings: pause_failed(self._project, fitted, standings),
            self._end_pauses,
        )

    def _end_pauses(self, fitted: Fitted) -> bool:
        state, assessment = fitted.state, fitted.assessment
        if assessment is None or len(state.encoded) < state.kept.sum():  # the test has not seen all votes
            return False
        cleared = [person for person in state.labelers if person.paused and assessment.ends_pause(person.id)]
        return end_pauses(self._project, cleared, lambda: fitted.results)

    def fit_to(self, state: State, *, every_vector: bool = False) -> Fitted:
        """Fit one state. Nothing is written."""
        if len(state.encoded) < state.kept.sum():
            check_features(self._project)
        if not len(state.encoded):
            return Fitted(state, None)
        state = self._with_vectors_to_fit(state, every_vector)
        assessments = [self._assessments(state, question) for question in state.questions]
        focus = [mask for question in state.questions for mask in _focus(state, question, assessments[question.id])]
        return Fitted(state, JointAssessment(assessments, self._project.setup.seed, focus))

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
        features = PoolRows.of(self._project.vectors.rows(state.encoded), self._project.folder, self._cluster)
        start = time.thread_time()
        new = make_strategy(setup.strategy, features, n_classes, setup.seed, **setup.options)
        self.seconds_preparing += time.thread_time() - start
        self._strategies[subproblem.title if new.keeps_state else None, n_classes] = new
        return new


def pause_failed(project: ProjectStorage, fitted: Fitted, standings: dict[int, str]) -> None:
    """Give the labelers who have failed the test their new standings, with the evidence of this fit."""
    failed = [(fitted.state.labelers[number], standing) for number, standing in standings.items()]
    apply_test(project, failed, fitted.results)


def _focus(state: State, question: Question, assessments: list[Assessment]) -> list[Mask | None]:
    """Return for each subproblem within a split class which items may have that class, and None for any other."""
    places = places_of(state.subproblems[question.id])
    if places is None:
        return [None] * len(assessments)
    chances = question.kind.probabilities([own.fit.probabilities() for own in assessments], places)
    return [None, *(chances[:, own >= 0].sum(axis=1) > _MAY_HAVE for own in places[1:])]
