"""Filling the owner's queue, in the same way for `Learner` and for a project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.strategies.finishing.planning import Planner
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.record import Batch, Pool, Round
from crewlabel.strategies.finishing.targets import Target


@dataclass
class Record:
    """The rounds and batches so far, oldest first, and how many `audits` have spent from the same risk budget.

    `audited` has the labels that an audit froze, for as long as those are delivered.
    """

    rounds: list[Round] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    audits: int = 0
    audited: Batch | None = None

    def proof(self, pool: Pool, targets: Sequence[Target], confidence: float) -> Proof:
        """Return what the record proves of this pool."""
        return Proof(pool, targets, confidence, tuple(self.rounds), tuple(self.batches), self.audits, self.audited)

    def fill(
        self,
        proof: Proof,
        chances: Sequence[Floats],
        most_useful: Ints,
        count: int,
        is_enough: Callable[[Proof], bool],
        rng: np.random.Generator,
    ) -> Proof:
        """Add batches of `count` items or more until the queue `is_enough` or has all, and return the proof."""
        while not proof.is_certified and not is_enough(proof):
            step = Planner(proof, chances, most_useful).step(count, rng)
            if step.batch is None:
                break
            if step.given_up:
                self.rounds[step.given_up.number] = step.given_up
            if step.round:
                # The new round freezes their items anew, so they must not count again if the targets are changed back.
                walked = {walk.round.number for walk in proof.walks}
                self.rounds = [each if each.number in walked else replace(each, given_up=True) for each in self.rounds]
                self.rounds.append(step.round)
            self.batches.append(step.batch)
            proof = self.proof(proof.pool, proof.targets, proof.confidence)
        return proof
