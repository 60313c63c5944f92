"""Where a project's machines stand: the work that is left, what it has cost, and how well they answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.library.machines import MachineReport
from crewlabel.machines import MachineKind
from crewlabel.machines.endpoints import declared_endpoints
from crewlabel.machines.zero_shot import TEXT_ENCODERS, spec_of
from crewlabel.models.arrays import Ints
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.machines.managing import machine_named
from crewlabel.questions import Answer
from crewlabel.store import audits, items, machines, predictions, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine


@dataclass(frozen=True)
class Usage:
    """What a language model has been asked. `limit` and `asked` count items.

    The figures per thousand items are None until the endpoint has reported tokens, and the costs also without prices.
    """

    model: str
    endpoint: str
    limit: int
    asked: int
    tokens_per_thousand: int | None
    cost_per_thousand: float | None
    cost: float | None


@dataclass(frozen=True)
class MachineStatus:
    """One machine. It has `waiting` items yet to do, unless a `problem` has stopped it.

    `reports` has one for each question that it answers, as of the last refit. `usage` is a language model's.
    """

    machine: str
    kind: str  # a `MachineKind`
    waiting: int
    problem: str | None
    reports: list[MachineReport]
    usage: Usage | None


@dataclass(frozen=True)
class TrialAnswer:
    """What a language model said about one item of its trial. Without an answer, the last two fields are None."""

    item: items.Description
    question: str
    label: Answer | None
    confidence: float | None


def read_machines(project: ProjectStorage, tx: Transaction, summary: dict[str, Any]) -> list[MachineStatus]:
    """Return the status of each machine. `summary` is the newest snapshot's."""
    found = []
    for machine in machines.read_all(tx):
        reports = [MachineReport(**each) for each in summary.get("machines", []) if each["machine"] == machine.name]
        waiting, problem = count_waiting(project, tx, machine), machine.problem
        usage = _usage(machine) if machine.kind == MachineKind.LLM else None
        if usage and waiting and not problem and usage.endpoint not in declared_endpoints():
            problem = f"Its endpoint {usage.endpoint!r} is not declared here. Whoever starts the server can declare it."
        found.append(MachineStatus(machine.name, machine.kind, waiting, problem, reports, usage))
    return found


def count_waiting(project: ProjectStorage, tx: Transaction, machine: Machine) -> int:
    """Return how many items a machine has yet to do."""
    if machine.kind == MachineKind.ZERO_SHOT:
        vectors = zero_shot_vectors(project, machine)[1]
        return 0 if vectors in project.vectors.parts else len(without_vectors(tx, vectors))  # the encoder sees to those
    if machine.calls >= machine.call_limit:
        return 0
    return min(machine.call_limit - machine.calls, len(not_asked(tx, machine)))


def not_asked(tx: Transaction, machine: Machine) -> Ints:
    """Return the items that a language model has not been asked about."""
    return np.setdiff1d(np.arange(items.count(tx)), [*items.removed(tx), *predictions.items_of(tx, machine.id)])


def zero_shot_vectors(project: ProjectStorage, machine: Machine) -> tuple[EncoderSpec, VectorFile]:
    """Return a zero-shot machine's encoder and the items' vectors, which are the project's if its encoder will do."""
    now = project.pinned()
    spec, own = spec_of(machine.options), now.setup.encoder
    parts = zip(own.parts, now.vectors.parts, strict=True) if own else ()
    if able := [(part, vectors) for part, vectors in parts if part == spec or part.name in TEXT_ENCODERS]:
        return next((each for each in able if each[0].name == spec.name), able[0])
    return spec, now.vectors_of(now.setup.generation, spec.width, "zero-shot")


def without_vectors(tx: Transaction, vectors: VectorFile) -> Ints:
    """Return the items that are not removed, and lack their vector in this file."""
    return np.setdiff1d(np.flatnonzero(~vectors.ready(items.count(tx))), items.removed(tx))


def read_trial(project: ProjectStorage, name: str) -> list[TrialAnswer]:
    """Return a language model's answers on its trial so far. The items of an open audit are left out."""
    found = []
    with project.database.reading() as tx:
        machine = machine_named(tx, name)
        trial = sorted(set(machine.options.get("trial", [])) - set(audits.open_sample(tx)))
        described = items.described(tx, trial)
        for question in questions.read(tx):
            numbers, scores = predictions.read(tx, machine.id, question, trial)
            labels, confidences = question.kind.likeliest(np.nan_to_num(scores))
            answers = question.kind.answers(labels, question.classes).tolist()
            for row, number in enumerate(numbers.tolist()):
                said = (None, None) if np.isnan(scores[row]).all() else (answers[row], float(confidences[row]))
                found.append(TrialAnswer(described[number], question.name, *said))
    return found


def _usage(machine: Machine) -> Usage:
    tokens, cost = machine.tokens_per_call, machine.cost_per_call
    return Usage(
        machine.options["model"],
        machine.options["endpoint"],
        machine.call_limit,
        machine.calls,
        None if tokens is None else round(1000 * tokens),
        None if cost is None else 1000 * cost,
        machine.cost,
    )
