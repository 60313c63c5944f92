"""From stored votes to a published snapshot."""

import time
from itertools import chain

import numpy as np

from crewlabel.models.arrays import Ints
from crewlabel.project.aspects import Aspect
from crewlabel.project.folder import Project
from crewlabel.project.lists import planned_checks, ranked_lists
from crewlabel.project.outlook import note_course
from crewlabel.project.pausing import apply_policy
from crewlabel.project.results import Results, load_results, newest_results, remove_older
from crewlabel.project.state import State, read_state
from crewlabel.store import items, settings, snapshots
from crewlabel.strategies import Strategy, make_strategy
from crewlabel.strategies.panel import Panel
from crewlabel.strategies.review import Review


class Refitter:
    """Keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.folder / "snapshots"
        self._strategies: dict[tuple[str, int], Strategy] = {}  # by aspect and number of classes
        self._encoded: Ints = np.zeros(0, dtype=np.intp)

    def settle(self, state: State) -> tuple[State, Panel | None]:
        """Fit, and fit again while that pauses or flags somebody. There is no panel while no item has its vector."""
        while len(state.encoded):
            reviews = [self._review(state, aspect) for aspect in chain(*state.aspects)]
            weights = [1 / len(state.aspects) / len(own) for own in state.aspects for _ in own]
            panel = Panel(reviews, weights, self._project.settings.seed)
            if not apply_policy(self._project, state, panel):
                return state, panel
            state = read_state(self._project)
        return state, None

    def refit(self, state: State) -> Results:
        """Publish the results, unless somebody has published newer ones meanwhile."""
        state, panel = self.settle(state)
        results = Results.of(state, panel)
        summary = results.summary(state, panel.caveat if panel else None)
        new = snapshots.Snapshot(state.revision, results.save(self._folder, state.revision), summary)
        lists, checks = (ranked_lists(panel, state, time.time()), planned_checks(panel, state)) if panel else ([], [])
        with self._project.database.writing() as tx:
            if snapshots.publish(tx, new, lists, checks):
                note_course(tx, state, summary, time.time())
        remove_older(self._folder, state.revision)
        return results

    def current(self) -> Results:
        """Results that reflect every stored vote: the newest snapshot's if they do, else a refit's."""
        with self._project.database.reading() as tx:
            revision, n_items, snapshot = settings.revision(tx), items.count(tx), snapshots.newest(tx)
        encoded = self._project.vectors.ready(n_items).sum()
        fresh = snapshot and snapshot.number == revision and snapshot.summary["encoded"] == encoded
        found = load_results(self._project, snapshot.file) if snapshot and fresh else None
        return found or self.refit(read_state(self._project))

    def recent(self) -> Results:
        """For pages: results that may be behind the votes, but not behind the classes."""
        found, classes = newest_results(self._project), [question.classes for question in self._project.questions]
        return found if found and [labels.classes for labels in found.labels] == classes else self.current()

    def _review(self, state: State, aspect: Aspect) -> Review:
        record = aspect.among(state.encoded)
        fit = self._strategy(state, aspect).refit(record.counted, state.present, record.gold)
        return Review(fit, record, state.rules.policy)

    def _strategy(self, state: State, aspect: Aspect) -> Strategy:
        if not np.array_equal(state.encoded, self._encoded):
            self._strategies, self._encoded = {}, state.encoded
        n_classes, chosen = len(aspect.classes), self._project.settings
        if known := self._strategies.get(("", n_classes)) or self._strategies.get((aspect.title, n_classes)):
            return known
        features = self._project.vectors.read(state.encoded)
        new = make_strategy(chosen.strategy, features, n_classes, chosen.seed, **chosen.options)
        self._strategies[aspect.title if new.keeps_state else "", n_classes] = new
        return new
