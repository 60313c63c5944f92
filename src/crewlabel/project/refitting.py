"""From stored votes to a published snapshot."""

import time

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.project.folder import Project
from crewlabel.project.lists import planned_checks, ranked_lists
from crewlabel.project.pausing import apply_policy
from crewlabel.project.results import Results, remove_older
from crewlabel.project.state import State, read_state
from crewlabel.store import items, settings, snapshots
from crewlabel.store.settings import Question
from crewlabel.strategies import Strategy, make_strategy
from crewlabel.strategies.review import Review


class Refitter:
    """Keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.folder / "snapshots"
        self._strategies: dict[int, Strategy] = {}
        self._encoded: Ints = np.zeros(0, dtype=np.intp)

    def settle(self, state: State) -> tuple[State, dict[int, Review]]:
        """Fit, and fit again while that pauses or flags somebody. There is no review while no item has its vector."""
        while len(state.encoded):
            reviews = {question.id: self._review(state, question) for question in self._project.questions}
            if not any(apply_policy(self._project, state, q, reviews[q.id]) for q in self._project.questions):
                return state, reviews
            state = read_state(self._project)
        return state, {}

    def refit(self, state: State) -> dict[int, Results]:
        """Publish the results by question, unless somebody has published newer ones meanwhile."""
        state, reviews = self.settle(state)
        results, new = {}, []
        for question in self._project.questions:
            review, n_classes = reviews.get(question.id), len(question.classes)
            found = results[question.id] = Results.of(review, state, question.id, n_classes)
            file = found.save(self._folder, state.revision)
            summary = found.summary(n_classes, state, review.caveat if review else None)
            new.append(snapshots.Snapshot(question.id, state.revision, file, summary))
        first = reviews.get(self._project.questions[0].id)
        lists = ranked_lists(first, state, time.time()) if first else []
        checks = planned_checks(first, state, self._project.settings.seed) if first else []
        with self._project.database.writing() as tx:
            snapshots.publish(tx, state.revision, new, lists, checks)
        remove_older(self._folder, state.revision)
        return results

    def current(self) -> dict[int, Results]:
        """Results that reflect every stored vote: the newest snapshot's if they do, else a refit's."""
        with self._project.database.reading() as tx:
            revision, n_items = settings.revision(tx), items.count(tx)
            newest = [snapshots.newest(tx, question.id) for question in self._project.questions]
        encoded = self._project.vectors.ready(n_items).sum()
        results = {}
        for snapshot in newest:
            fresh = snapshot and snapshot.number == revision and snapshot.summary["encoded"] == encoded
            if not (snapshot and fresh and (found := Results.load(self._folder / snapshot.file))):
                return self.refit(read_state(self._project))
            results[snapshot.question] = found
        return results

    def _review(self, state: State, question: Question) -> Review:
        if not np.array_equal(state.encoded, self._encoded):
            self._strategies, self._encoded = {}, state.encoded
        if question.id not in self._strategies:
            chosen, features = self._project.settings, self._project.vectors.read(state.encoded)
            self._strategies[question.id] = make_strategy(
                chosen.strategy, features, len(question.classes), chosen.seed, **chosen.options
            )
        record = state.encoded_record(question.id)
        return Review(
            self._strategies[question.id].refit(record.counted, state.present, record.gold), record, state.policy
        )
