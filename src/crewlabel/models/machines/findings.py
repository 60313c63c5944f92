"""What people's answers show about each machine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.machines.accuracy import accuracy_of
from crewlabel.models.machines.output import MachineOutput
from crewlabel.models.votes import Choice, Gold, Votes

FEWEST_CHECKED = 20  # of a machine's items that people must have answered before it is judged
_LEAST_KAPPA = (0.15, 0.5)  # of the estimate, or else of its range's upper end, for a machine to beat chance
_WEAK_RECALL = 0.6  # times the machine's accuracy, so that a poor machine is not weak on every class
_SMALLEST_CLASS = 5  # items; with fewer, a low recall may be chance

Flaw = Literal["constant", "copy", "chance"]


@dataclass(frozen=True)
class MachineFindings:
    """How a machine's answers compare with people's. `accuracy` is None until people have checked enough of them."""

    items: int
    checked: int
    accuracy: tuple[float, float, float] | None  # the estimate, and the ends of its range
    weak: dict[int, int]  # for each class that it mostly misses, the answer that it gives there most often
    flaw: Flaw | None
    repeats: int | None  # the class that a constant machine answers, or the place of the machine that a copy follows


def findings_on(
    outputs: Sequence[MachineOutput], chances: Floats, sureness: Floats, votes: Votes, gold: Gold
) -> list[MachineFindings]:
    """Compare each machine with people's answers, apart from those that it was shown as examples.

    `chances` are the pool's probabilities, and `sureness` is the same without each item's own answers.
    """
    gold = gold.where(~gold.chosen(Choice.PICKED))  # perhaps for being wrong
    return [_findings(own, outputs[:number], chances, sureness, votes, gold) for number, own in enumerate(outputs)]


def _findings(
    output: MachineOutput, earlier: Sequence[MachineOutput], pool: Floats, sureness: Floats, votes: Votes, gold: Gold
) -> MachineFindings:
    n_items, repeats = len(output.rows), next((n for n, other in enumerate(earlier) if output.repeats(other)), None)
    if len(output.examples):
        output = output.where(~np.isin(output.rows, output.examples))
    answers = output.labels
    votes, gold = votes.where(np.isin(votes.item, output.rows)), gold.where(np.isin(gold.item, output.rows))
    votes, gold = (
        replace(votes, item=np.searchsorted(output.rows, votes.item)),
        replace(gold, item=np.searchsorted(output.rows, gold.item)),
    )
    checked = len(np.union1d(votes.item, gold.item))
    flaw: Flaw | None = None if repeats is None else "copy"
    if len(answers) >= FEWEST_CHECKED and (answers == answers[0]).all():
        flaw, repeats = "constant", int(answers[0])
    if checked < FEWEST_CHECKED:
        return MachineFindings(n_items, checked, None, {}, flaw, repeats)

    chances, own = pool[output.rows], sureness[output.rows, answers]
    accuracy, low, high = accuracy_of(answers, own, votes, gold, pool.shape[1])
    if (unknown := gold.chosen(Choice.UNKNOWN)).any():  # they may be corrections, which say nothing of the other items
        if_corrections = accuracy_of(answers, own, votes, gold.where(~unknown), pool.shape[1])[2]
        high = max(high, min(if_corrections, 1 - int((answers[gold.item] != gold.label).sum()) / len(answers)))
    by_chance = float(chances.mean(axis=0)[answers].mean())
    if flaw is None and (np.array([accuracy, high]) - by_chance < np.array(_LEAST_KAPPA) * (1 - by_chance)).all():
        flaw = "chance"
    weak = {} if flaw else _weak_classes(chances.argmax(axis=1), answers)
    return MachineFindings(n_items, checked, (accuracy, low, high), weak, flaw, repeats)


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
