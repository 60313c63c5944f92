"""What a proof rests on: the pool as it is now, and the rounds and batches so far. Items are numbered from 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.stats.unseen_errors import Limit

NO_ROUND = -1


@dataclass(frozen=True, eq=False)
class QuestionLabels:
    """One question's labels as the model has them now, with the owner's own in place where they have `decided`."""

    label: Ints
    confidence: Floats  # NaN where nothing is known
    decided: Mask
    n_classes: int


@dataclass(frozen=True, eq=False)
class Pool:
    """Every item's labels. `present` is False for a removed item, and `unclear` True where the owner can't tell."""

    questions: Sequence[QuestionLabels]
    present: Mask
    unclear: Mask


@dataclass(frozen=True)
class Round:
    """One walk through the first `n_items` items, on which each is shown to the owner with the chance `rate`.

    `limits` has one for each kind of error, by its target's key. A round that was `given_up` proves nothing.
    """

    number: int
    n_items: int
    confidence: float
    rate: float
    limits: dict[str, Limit]
    given_up: bool = False


@dataclass(frozen=True, eq=False)
class Batch:
    """Items whose labels were frozen at one moment. The first `n_walked` of them went through a round, in this order.

    `asked` has those that go to the owner, shuffled. Projects store these fields by name.
    """

    round: int
    items: Ints
    n_walked: int
    asked: Ints
    labels: tuple[Ints, ...]  # per question
    confidences: tuple[Floats, ...]

    @classmethod
    def of(cls, pool: Pool, round_: int, walked: Ints, others: Ints, asked: Ints) -> "Batch":
        """Freeze the pool's present labels for the items that are walked through, and for some others."""
        items = np.concatenate([walked, others]).astype(np.intp)
        labels = tuple(question.label[items] for question in pool.questions)
        confidences = tuple(question.confidence[items] for question in pool.questions)
        return cls(round_, items, len(walked), asked.astype(np.intp), labels, confidences)
