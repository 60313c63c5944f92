"""From stored votes to a published snapshot."""

import time
from dataclasses import replace

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.project.folder import Project
from crewlabel.project.lists import ranked_lists
from crewlabel.project.results import Results, remove_older
from crewlabel.project.state import State, read_state
from crewlabel.store import items, settings, snapshots
from crewlabel.store.settings import Question
from crewlabel.strategies import Fit, Strategy, make_strategy


class Refitter:
    """Keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.folder / "snapshots"
        self._strategies: dict[int, Strategy] = {}
        self._encoded: Ints = np.zeros(0, dtype=np.intp)

    def fit(self, state: State, question: Question) -> Fit | None:
        """None while no item has its vector."""
        if not len(state.encoded):
            return None
        if not np.array_equal(state.encoded, self._encoded):
            self._strategies, self._encoded = {}, state.encoded
        if question.id not in self._strategies:
            chosen, features = self._project.settings, self._project.vectors.read(state.encoded)
            self._strategies[question.id] = make_strategy(
                chosen.strategy, features, len(question.classes), chosen.seed, **chosen.options
            )
        votes = state.votes[question.id]
        votes = votes.where(np.isin(votes.item, state.encoded))
        votes = replace(votes, item=np.searchsorted(state.encoded, votes.item))
        return self._strategies[question.id].refit(votes, state.present)

    def refit(self, state: State) -> dict[int, Results]:
        """Publish the results by question, unless somebody has published newer ones meanwhile."""
        fits = [self.fit(state, question) for question in self._project.questions]
        results, new = {}, []
        for question, fit in zip(self._project.questions, fits, strict=True):
            n_classes = len(question.classes)
            found = results[question.id] = Results.of(fit, state, state.votes[question.id], n_classes)
            file = found.save(self._folder, state.revision)
            new.append(
                snapshots.Snapshot(question.id, state.revision, file, found.summary(n_classes, len(state.encoded)))
            )
        lists = [] if fits[0] is None else ranked_lists(fits[0], state, time.time())
        with self._project.database.writing() as tx:
            snapshots.publish(tx, state.revision, new, lists)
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
