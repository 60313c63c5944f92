"""Storing and reading machines."""

from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import func, insert, select, update

from crewlabel.engine.question import Question
from crewlabel.machines import MachineKind
from crewlabel.store import events
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import machines


@dataclass(frozen=True)
class Machine:
    """A machine as it is stored. The `machines` table in schema.py explains the fields.

    `options` has `descriptions`, as [question id, class id, text]. A zero-shot machine also has its `encoder` and
    `precision`, and a language model its `model`, `endpoint`, `prices` and the items of its `trial`. If its prices
    have changed, `cost_offset` is what the calls until then cost more than they would at today's. It may also have
    its own `instructions`, a `draft` of new ones, `reasons`, `effort` and `max_tokens`. Given labels have the id of
    their `question`, and their `origin`.
    """

    id: int
    name: str
    kind: str
    options: dict[str, Any]
    removed: bool
    problem: str | None
    call_limit: int
    calls: int
    input_tokens: int
    output_tokens: int
    revision: int
    counted_calls: int
    free_calls: int
    started_calls: int

    @property
    def uncounted_calls(self) -> int:
        """The calls that may be billed, but whose reply was lost, has not come yet, or had no count of tokens."""
        return max(self.started_calls - self.counted_calls - self.free_calls, 0)

    @property
    def tokens_per_call(self) -> float | None:
        """The mean over the calls whose tokens were reported, or None if there is none."""
        return (self.input_tokens + self.output_tokens) / self.counted_calls if self.counted_calls else None

    @property
    def cost_per_call(self) -> float | None:
        """What those tokens cost at today's prices, or None without tokens or prices."""
        if not (self.counted_calls and (prices := self.options["prices"])):
            return None
        return float(self.input_tokens * prices[0] + self.output_tokens * prices[1]) / 1e6 / self.counted_calls

    @property
    def cost(self) -> float | None:
        """What has been spent, with the uncounted calls at the mean of the others, or None if that is unknown."""
        if (each := self.cost_per_call) is None:
            return None
        return each * (self.counted_calls + self.uncounted_calls) + float(self.options.get("cost_offset", 0))

    def descriptions(self, question: Question) -> dict[str, str]:
        """Return the descriptions of a question's classes by name: the machine's own, or else the class's."""
        own = [(id_, text) for asked, id_, text in self.options["descriptions"] if asked == question.id]
        general = {name: own.description for name, own in zip(question.classes, question.details, strict=True)}
        return {name: text for name, text in general.items() if text} | {
            name: text for name in question.classes for id_, text in own if question.ids[name] == id_
        }


_COLUMNS = [machines.c[each.name] for each in fields(Machine)]


def read_all(tx: Transaction) -> list[Machine]:
    """Return the machines that are not removed, oldest first."""
    query = select(*_COLUMNS).where(~machines.c.removed).order_by(machines.c.id)
    return [Machine(*row) for row in tx.execute(query)]


def named(tx: Transaction, name: str) -> Machine | None:
    """Return the machine with this name, even a removed one, or None."""
    row = tx.execute(select(*_COLUMNS).where(machines.c.name == name)).first()
    return Machine(*row) if row else None


def add(tx: Transaction, name: str, kind: MachineKind, options: dict[str, Any]) -> int:
    """Add a machine, and return its number. The caller holds the project row."""
    number = tx.execute(select(func.count()).select_from(machines)).scalar_one()
    counters = {each.name: 0 for each in fields(Machine) if each.type is int and each.name != "id"}
    tx.execute(insert(machines).values(id=number, name=name, kind=kind, options=options, removed=False, **counters))
    return number


def change(tx: Transaction, number: int, **values: object) -> None:
    """Set columns of a machine, and raise its revision."""
    tx.execute(update(machines).where(machines.c.id == number).values(revision=machines.c.revision + 1, **values))


def stop(tx: Transaction, machine: Machine, problem: str) -> None:
    """Stop a machine for a problem, unless it has stopped already."""
    running = update(machines).where(machines.c.id == machine.id, machines.c.problem.is_(None))
    if tx.execute(running.values(revision=machines.c.revision + 1, problem=problem)).rowcount:
        events.record(tx, "machine.stopped", machine=machine.name)  # the problem may quote an item


def take_call(tx: Transaction, number: int) -> bool:
    """Count one more item, and return True, unless the machine has reached its limit, has stopped or is removed."""
    may_call = (machines.c.calls < machines.c.call_limit, machines.c.problem.is_(None), ~machines.c.removed)
    statement = update(machines).where(machines.c.id == number, *may_call).values(calls=machines.c.calls + 1)
    return bool(tx.execute(statement).rowcount)


def count(tx: Transaction, number: int, **amounts: int) -> None:
    """Add to a machine's counters, and raise its revision."""
    change(tx, number, **{name: machines.c[name] + amount for name, amount in amounts.items()})
