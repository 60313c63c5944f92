"""What the labels show about each machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betaincinv

from crewlabel.models.arrays import Floats, Ints, Mask
from crewlabel.models.machines.output import MachineOutput

FEWEST_CHECKED = 20  # of a machine's items that people must have answered, or the labels would only echo it
_LEAST_KAPPA = 0.15
_WEAK_RECALL = 0.6  # times the machine's accuracy
_SMALLEST_CLASS = 5  # items
_MOST_WORTH = 100  # checked items; more do not narrow the range, since the labels have mistakes too

Flaw = Literal["constant", "copy", "chance"]


@dataclass(frozen=True)
class MachineFindings:
    """How a machine's answers compare with the labels. `accuracy` is None until people have checked enough of them."""

    items: int
    checked: int
    accuracy: tuple[float, float, float] | None  # the estimate, and the ends of its range
    weak: dict[int, int]  # for each class that it mostly misses, the answer that it gives there most often
    flaw: Flaw | None
    original: int | None  # of a copy, as a place among the machines


def findings_on(outputs: Sequence[MachineOutput], chances: Floats, answered: Mask) -> list[MachineFindings]:
    """Compare each machine with the pool's probabilities. `answered` marks the items with a vote or a decision."""
    return [_findings(output, outputs[:number], chances, answered) for number, output in enumerate(outputs)]


def _findings(output: MachineOutput, earlier: Sequence[MachineOutput], pool: Floats, answered: Mask) -> MachineFindings:
    answers, checked = output.labels, int(answered[output.rows].sum())
    original = next((number for number, other in enumerate(earlier) if output.repeats(other)), None)
    flaw: Flaw | None = None if original is None else "copy"
    if len(answers) >= FEWEST_CHECKED and (answers == answers[0]).all():
        flaw = "constant"
    if checked < FEWEST_CHECKED:
        return MachineFindings(len(answers), checked, None, {}, flaw, original)

    chances = pool[output.rows]
    accuracy = float(np.clip(chances[np.arange(len(answers)), answers].mean(), 1e-3, 1 - 1e-3))
    by_chance = float(chances.mean(axis=0)[answers].mean())
    if flaw is None and accuracy - by_chance < _LEAST_KAPPA * (1 - by_chance):
        flaw = "chance"
    size = min(checked, _MOST_WORTH)
    low, high = betaincinv(accuracy * size + 1, (1 - accuracy) * size + 1, np.array([0.025, 0.975])).tolist()
    weak = {} if flaw else _weak_classes(chances.argmax(axis=1), answers)
    return MachineFindings(
        len(answers), checked, (accuracy, min(low, accuracy), max(high, accuracy)), weak, flaw, original
    )


def _weak_classes(labels: Ints, answers: Ints) -> dict[int, int]:
    """Return the classes that the machine finds far less often than the others, the worst first."""
    sizes = np.bincount(labels)
    recall = np.bincount(labels, labels == answers) / np.maximum(sizes, 1)
    is_weak = (sizes >= _SMALLEST_CLASS) & (recall < _WEAK_RECALL * (labels == answers).mean())
    return {
        number: int(np.bincount(answers[(labels == number) & (answers != number)]).argmax())
        for number in np.argsort(recall, kind="stable").tolist()
        if is_weak[number]
    }
