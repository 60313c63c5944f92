"""From stored votes to a published snapshot."""

import time
from dataclasses import replace

import numpy as np

from crewlabel.models.arrays import Mask
from crewlabel.project.folder.storage import Project
from crewlabel.project.items.missing_features import check_features
from crewlabel.project.labelers.pausing import apply_policy
from crewlabel.project.review.audit_scores import follow_target
from crewlabel.project.snapshots.files import is_current, load_results, newest_results, remove_older, save_results
from crewlabel.project.snapshots.forecast import note_course
from crewlabel.project.snapshots.results import Results
from crewlabel.store import items, project_row, snapshots
from crewlabel.strategies import Strategy, make_strategy
from crewlabel.strategies.careless.assessment import Review
from crewlabel.strategies.careless.joint_assessment import Panel
from crewlabel.worker.state import State, read_state
from crewlabel.worker.subproblems import Aspect
from crewlabel.worker.worklists import worklists

_LARGE = 20_000  # items from which the strategies take too long to build for every few new vectors
_GROWTH, _STALLED_SECONDS = 1.25, 30


class Refitter:
    """Keeps its strategies from one refit to the next, so that they can start warm."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._strategies: dict[tuple[str | None, int], Strategy] = {}  # by aspect, unless shared, and classes
        self._known: Mask = np.zeros(0, dtype=bool)  # the items that they were built for
        self._n_usable, self._grew_at = 0, 0.0

    def settle(self, state: State) -> tuple[State, Panel | None]:
        """Fit, and fit again while that pauses or flags somebody. There is no panel while no item has its vector."""
        if len(state.encoded) < state.kept.sum():
            check_features(self._project)
        while len(state.encoded):
            state = self._with_pool(state)
            panel = Panel(
                [[self._review(state, aspect) for aspect in own] for own in state.aspects], self._project.settings.seed
            )
            if not apply_policy(self._project, state, panel):
                return state, panel
            state = read_state(self._project)
        return state, None

    def refit(self, state: State) -> Results:
        """Publish the results, unless somebody has published newer ones meanwhile."""
        state, panel = self.settle(state)
        results = Results.of(state, panel)
        summary = results.summary(state, panel.caveat if panel else None)
        new = snapshots.Snapshot(state.revision, save_results(self._project, results, state.revision), summary)
        lists = worklists(panel, state, time.time()) if panel else []
        with self._project.database.writing(slow=True) as tx:
            if snapshots.publish(tx, new, lists):
                follow_target(tx, may_stop=False)  # format 1 could keep a stop for a target that had been raised
                note_course(tx, state, summary, time.time())
        remove_older(self._project, state.revision)
        return results

    def current(self) -> Results:
        """Results that reflect every stored vote: the newest snapshot's if they do, else a refit's."""
        with self._project.database.reading() as tx:
            revision, n_items, snapshot = project_row.revision(tx), items.count(tx), snapshots.newest(tx)
        fresh = is_current(snapshot, revision, int(self._project.vectors.ready(n_items).sum()))
        found = load_results(self._project, snapshot.file) if snapshot and fresh else None
        return found or self.refit(read_state(self._project))

    def recent(self) -> Results:
        """For pages: results that may be behind the votes, but not behind the classes."""
        found, classes = newest_results(self._project), [question.classes for question in self._project.questions]
        return found if found and [labels.classes for labels in found.labels] == classes else self.current()

    @property
    def overdue(self) -> bool:
        """Whether vectors wait for more, which have stopped coming."""
        return self._known.sum() < self._n_usable and self._stalled

    @property
    def _stalled(self) -> bool:
        return time.monotonic() >= self._grew_at + _STALLED_SECONDS

    def _with_pool(self, state: State) -> State:
        """While a large pool is being encoded, the strategies take in the new vectors only now and then."""
        usable, n_known = state.kept & state.ready, self._known.sum()
        if len(state.encoded) > self._n_usable:
            self._grew_at = time.monotonic()
        self._n_usable = len(state.encoded)
        soon_more = not self._stalled and _LARGE < n_known <= self._n_usable < min(_GROWTH * n_known, state.kept.sum())
        if soon_more and len(usable) == len(self._known) and usable[self._known].all():
            return replace(state, ready=self._known)
        if not np.array_equal(usable, self._known):
            self._strategies, self._known = {}, usable
        return state

    def _review(self, state: State, aspect: Aspect) -> Review:
        record = aspect.among(state.encoded)
        fit = self._strategy(state, aspect).refit(record.counted, state.present, record.gold)
        return Review(fit, record, state.rules.policy)

    def _strategy(self, state: State, aspect: Aspect) -> Strategy:
        n_classes, chosen = len(aspect.classes), self._project.settings
        if known := self._strategies.get((None, n_classes)) or self._strategies.get((aspect.title, n_classes)):
            return known
        features = self._project.vectors.rows(state.encoded)
        new = make_strategy(chosen.strategy, features, n_classes, chosen.seed, **chosen.options)
        self._strategies[aspect.title if new.keeps_state else None, n_classes] = new
        return new
