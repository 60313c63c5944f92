"""What a language model has said of single items, and why some got no answer. An open audit's items are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crewlabel.engine.question import Question
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.machines.managing import machine_named
from crewlabel.questions import Answer
from crewlabel.store import askings, audits, items, predictions, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine


@dataclass(frozen=True)
class TrialAnswer:
    """What a language model said about one item. Without an answer, `label` and `confidence` are None.

    `failure` says why a call gave none. `contradicts` is true if it picked the same position in both orders of a pair.
    The `reason` is that for the item's own order.
    """

    item: items.Description
    question: str
    label: Answer | None
    confidence: float | None
    reason: str | None
    failure: str | None
    contradicts: bool


@dataclass(frozen=True)
class Failure:
    """An item that got no answer, and the `cause`."""

    item: str
    key: str
    cause: str


def read_trial(project: ProjectStorage, name: str) -> list[TrialAnswer]:
    """Return a language model's answers on its trial so far."""
    with project.database.reading() as tx:
        machine = machine_named(tx, name)
        trial = sorted(set(machine.options.get("trial", [])) - set(audits.open_sample(tx)))
        return [own for question in questions.read(tx) for own in answers_on(tx, machine, question, trial).values()]


def answers_on(
    tx: Transaction, machine: Machine, question: Question, numbers: Sequence[int], *, draft: bool = False
) -> dict[int, TrialAnswer]:
    """Return what came of asking about a few items, by number. Those that are still to be asked are missing."""
    conditions = askings.DRAFT if draft else askings.IN_USE, ~askings.PENDING, askings.among(numbers)
    asked = {own.item: own for own in askings.read(tx, machine.id, *conditions)}
    described = items.described(tx, asked)
    rows, scores = predictions.read(tx, machine.id, question, list(asked), draft=draft)
    labels, confidences = question.kind.likeliest(np.nan_to_num(scores))
    answers = question.kind.answers(labels, question.classes).tolist()
    found = {}
    for row, number in enumerate(rows.tolist()):
        own, has_answer = asked[number], not np.isnan(scores[row]).all()
        label, confidence = (answers[row], float(confidences[row])) if has_answer else (None, None)
        contradicts = abs(sum((own.positions or {}).get(str(question.id), []))) == 2
        about = described[number], question.name
        found[number] = TrialAnswer(*about, label, confidence, own.reason, own.failure, contradicts)
    return found


def read_failures(project: ProjectStorage, name: str) -> list[Failure]:
    """Return the items whose last asking gave no answer."""
    with project.database.reading() as tx:
        hidden = audits.open_sample(tx)
        failed = askings.read(tx, machine_named(tx, name).id, askings.IN_USE, askings.FAILED)
        known = items.described(tx, [own.item for own in failed if own.item not in hidden])
    return [
        Failure(known[own.item].name, known[own.item].key, own.failure or "") for own in failed if own.item in known
    ]
