"""The owner's queue of a `Learner`: its targets, and the proof so far."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from crewlabel.engine.job_fit import JobFit
from crewlabel.engine.labels import Labels
from crewlabel.engine.proof import labels_to_prove
from crewlabel.engine.question import Decisions, Question
from crewlabel.errors import InputError
from crewlabel.formats.tables.table import cell_text
from crewlabel.library.targets import NamedQuestion, parse_targets, targets_as_text
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.queue import Record


class OwnerQueue:
    """The items that the owner of an in-memory job is asked about, until its targets are certified."""

    def __init__(
        self, n_items: int, questions: Sequence[Question], target: Any, targets: Any, confidence: Any, seed: int
    ) -> None:
        for name, value in {"target": 0.5 if target is None else target, "confidence": confidence}.items():
            if not (isinstance(value, Real) and 0 < float(value) < 1):
                raise InputError(f"`{name}` must be between 0 and 1, such as 0.95, but it is {value!r}.")
        named = [
            NamedQuestion(own.name, {cell_text(name): at for at, name in enumerate(own.classes)}) for own in questions
        ]
        self.targets = parse_targets(target, targets_as_text(targets), named)
        self.unclear = np.zeros(n_items, dtype=bool)
        self.was_queued = np.zeros(n_items, dtype=bool)
        self._confidence, self._record, self._rng = float(confidence), Record(), np.random.default_rng([seed, 7])
        self._questions = questions
        self._labels: Sequence[Labels] = ()

    def proof(self, decided: Sequence[Decisions], fit: JobFit | None = None) -> Proof:
        """Return the proof with the owner's labels as they are now. Without a new `fit`, the last one serves."""
        if not self.targets:
            raise InputError("There is nothing to certify. Give the learner a target, as in Learner(..., target=0.95).")
        self._labels = fit.all_labels() if fit else self._labels
        pool = labels_to_prove(
            self._questions, self._labels, decided, np.ones_like(self.unclear), np.flatnonzero(self.unclear)
        )
        return self._record.proof(pool, self.targets, self._confidence)

    def next_rows(self, count: int, decided: Sequence[Decisions], refit: Callable[[], JobFit]) -> list[int]:
        """Return up to `count` rows that wait for the owner. `refit` is called only if the queue must be filled."""
        proof = self.proof(decided)
        if len(proof.waiting) < count and not proof.is_certified:
            fit = refit()
            proof, chances = self.proof(decided, fit), fit.all_probabilities()
            proof = self._record.fill(
                proof, chances, fit.most_useful, count, lambda now: len(now.waiting) >= count, self._rng
            )
            self.was_queued[proof.waiting] = True
        return list(proof.waiting[:count].tolist())
