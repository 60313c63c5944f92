"""The owner's queue of a `Learner`: its targets, and the proof so far."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from crewlabel.errors import InputError
from crewlabel.formats.tables.table import cell_text
from crewlabel.library.tables import DEFAULT_QUESTION
from crewlabel.library.targets import NamedQuestion, parse_targets, targets_as_text
from crewlabel.models.arrays import Floats
from crewlabel.models.votes import Gold
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.queue import Record
from crewlabel.strategies.finishing.record import Pool, QuestionLabels


class OwnerQueue:
    """The items that the owner of an in-memory job is asked about, until its targets are certified."""

    def __init__(
        self, n_items: int, classes: Sequence[Hashable], target: Any, targets: Any, confidence: Any, seed: int
    ) -> None:
        for name, value in {"target": 0.5 if target is None else target, "confidence": confidence}.items():
            if not (isinstance(value, Real) and 0 < float(value) < 1):
                raise InputError(f"`{name}` must be between 0 and 1, such as 0.95, but it is {value!r}.")
        question = NamedQuestion(DEFAULT_QUESTION, {cell_text(name): number for number, name in enumerate(classes)})
        self.targets = parse_targets(target, targets_as_text(targets), [question])
        self.unclear = np.zeros(n_items, dtype=bool)
        self.was_queued = np.zeros(n_items, dtype=bool)
        self._confidence, self._record, self._rng = float(confidence), Record(), np.random.default_rng([seed, 7])
        unknown = np.full(n_items, np.nan)
        self._labels = QuestionLabels(np.zeros(n_items, np.intp), unknown, np.zeros(n_items, bool), len(classes))

    def proof(self, gold: Gold, chances: tuple[Floats, Floats] | None = None) -> Proof:
        """Return the proof with the owner's labels as they are now.

        `chances` has the pool's probabilities and confidences after a refit. Without it, the last ones serve.
        """
        if not self.targets:
            raise InputError("There is nothing to certify. Give the learner a target, as in Learner(..., target=0.95).")
        if chances:
            self._labels = replace(self._labels, label=chances[0].argmax(axis=1), confidence=chances[1])
        label, confidence = self._labels.label.copy(), self._labels.confidence.copy()
        decided = np.zeros(len(label), dtype=bool)
        label[gold.item], confidence[gold.item], decided[gold.item] = gold.label, 1, True
        labels = replace(self._labels, label=label, confidence=confidence, decided=decided)
        return self._record.proof(
            Pool([labels], np.ones(len(label), bool), self.unclear), self.targets, self._confidence
        )

    def next_rows(self, count: int, gold: Gold, refit: Callable[[], tuple[Floats, Floats]]) -> list[int]:
        """Return up to `count` rows that wait for the owner. `refit` is called only if the queue must be filled."""
        proof = self.proof(gold)
        if len(proof.waiting) < count and not proof.is_certified:
            chances = refit()
            proof = self.proof(gold, chances)
            proof = self._record.fill(proof, chances[:1], count, lambda now: len(now.waiting) >= count, self._rng)
            self.was_queued[proof.waiting] = True
        return list(proof.waiting[:count].tolist())
