"""Where a project's machines stand: the work that is left, what it has cost, and how well they answer."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from crewlabel.encoders import EncoderSpec
from crewlabel.engine.question import Question
from crewlabel.errors import counted
from crewlabel.library.machines import MachineReport
from crewlabel.machines import TIMEOUT_SECONDS, MachineKind
from crewlabel.machines.endpoints import declared_endpoints
from crewlabel.machines.zero_shot import TEXT_ENCODERS, spec_of
from crewlabel.models.arrays import Ints
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.folder.vectors import VectorFile
from crewlabel.project.machines.instructions import instructions_of, version_of
from crewlabel.store import askings, items, machines, predictions, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine

_SLOW_SECONDS = 20  # after which the owner is told that a reply has not come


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

    `reports` has one for each question that it answers, as of the last refit. The other fields are a language
    model's. `delay` says what its calls wait for, if they do. `unanswered` items got no answer, and `outdated` ones
    got theirs under earlier instructions.
    """

    machine: str
    kind: str  # a `MachineKind`
    waiting: int
    problem: str | None
    reports: list[MachineReport]
    usage: Usage | None
    delay: str | None = None
    unanswered: int = 0
    outdated: int = 0
    gives_reasons: bool = False


def read_machines(project: ProjectStorage, tx: Transaction, summary: dict[str, Any]) -> list[MachineStatus]:
    """Return the status of each machine. `summary` is the newest snapshot's."""
    found = []
    for machine in machines.read_all(tx):
        reports = [MachineReport(**each) for each in summary.get("machines", []) if each["machine"] == machine.name]
        waiting = count_waiting(project, tx, machine)
        status = MachineStatus(machine.name, machine.kind, waiting, machine.problem, reports, None)
        found.append(_with_askings(tx, machine, status) if machine.kind == MachineKind.LLM else status)
    return found


def count_waiting(project: ProjectStorage, tx: Transaction, machine: Machine) -> int:
    """Return how many items a machine has yet to do."""
    if machine.kind == MachineKind.ZERO_SHOT:
        vectors = zero_shot_vectors(project, machine)[1]
        return 0 if vectors in project.vectors.parts else len(without_vectors(tx, vectors))  # the encoder sees to those
    pending = askings.count(tx, machine.id, askings.PENDING) if machine.kind == MachineKind.LLM else 0
    if machine.calls >= machine.call_limit:
        return pending
    return pending + min(machine.call_limit - machine.calls, len(not_asked(tx, machine)))


def not_asked(tx: Transaction, machine: Machine) -> Ints:
    """Return the items that a language model has not been asked about, and that are not due either."""
    due = [own.item for own in askings.read(tx, machine.id, askings.IN_USE, askings.PENDING)]
    return np.setdiff1d(np.arange(items.count(tx)), [*items.removed(tx), *predictions.items_of(tx, machine.id), *due])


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


def calls_per_item(asked: Sequence[Question]) -> int:
    """Return how often a language model is asked about an item: in both orders, if some question compares sides."""
    return 2 if any(question.compares for question in asked) else 1


def _with_askings(tx: Transaction, machine: Machine, status: MachineStatus) -> MachineStatus:
    """Add what only a language model has."""
    usage, problem = _usage(machine, calls_per_item(questions.read(tx))), status.problem
    if status.waiting and not problem and usage.endpoint not in declared_endpoints():
        problem = f"Its endpoint {usage.endpoint!r} is not declared here. Whoever starts the server can declare it."
    return replace(
        status,
        problem=problem,
        usage=usage,
        delay=None if problem else _delay(usage.endpoint, askings.read(tx, machine.id, askings.UNDER_WAY)),
        unanswered=askings.count(tx, machine.id, askings.IN_USE, askings.FAILED),
        outdated=askings.count(tx, machine.id, askings.outdated(version_of(instructions_of(tx, machine)))),
        gives_reasons=bool(machine.options.get("reasons")) or askings.has_reasons(tx, machine.id),
    )


def _delay(endpoint: str, under_way: Sequence[askings.Asking]) -> str | None:
    """Return what holds up these calls, or None if nothing does."""
    if pause := next((own.waits_for for own in under_way if own.waits_for), None):
        return pause
    seconds = int(time.time() - min((own.started_at or 0 for own in under_way), default=time.time()))
    if seconds < _SLOW_SECONDS:
        return None
    waited = counted(seconds // 60, "minute") if seconds >= 60 else f"over {_SLOW_SECONDS} seconds"
    most = TIMEOUT_SECONDS // 60
    return f"Waiting for a reply from the endpoint {endpoint!r}, for {waited} now. A call may take {most} minutes."


def _usage(machine: Machine, calls: int) -> Usage:
    tokens, cost = machine.tokens_per_call, machine.cost_per_call
    return Usage(
        machine.options["model"],
        machine.options["endpoint"],
        machine.call_limit,
        machine.calls,
        None if tokens is None else round(1000 * calls * tokens),
        None if cost is None else 1000 * calls * cost,
        machine.cost,
    )
