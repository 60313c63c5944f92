"""Audits: frozen labels, a sample of their items, and the owner's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import audits, samples


@dataclass(frozen=True)
class AuditRow:
    """An audit's row, without its frozen labels."""

    number: int
    state: str  # open, finished or abandoned
    scope: int
    started_at: float
    votes: int
    rounds_before: int
    phase: int | None  # the project's when it began, if that is known
    scores: list[dict[str, Any]] | None = None


def read_all(tx: Transaction) -> list[AuditRow]:
    """Return all audits, oldest first."""
    query = select(*audits.c[tuple(AuditRow.__dataclass_fields__)]).order_by(audits.c.number)
    return [AuditRow(*row) for row in tx.execute(query)]


def open_number(tx: Transaction) -> int | None:
    """Return the number of the open audit, or None if none is open."""
    return tx.scalars(select(audits.c.number).where(audits.c.state == "open")).first()


def start(tx: Transaction, row: AuditRow, frozen: bytes, sample: Sequence[int]) -> None:
    """Store a new audit with its frozen labels and its sample of items, in the order of asking."""
    tx.execute(insert(audits).values(frozen=frozen, **vars(row)))
    tx.execute(
        insert(samples).values(audit=row.number), [{"item": item, "position": n} for n, item in enumerate(sample)]
    )


def frozen(tx: Transaction, number: int) -> bytes:
    """Return an audit's frozen labels, as they were serialized at its start."""
    found: bytes = tx.execute(select(audits.c.frozen).where(audits.c.number == number)).scalar_one()
    return found


def sample(tx: Transaction, number: int) -> dict[int, dict[str, Any] | None]:
    """Return the owner's answers by sampled item, in the order of asking. An unanswered item has None."""
    query = select(*samples.c["item", "answers"]).where(samples.c.audit == number).order_by(samples.c.position)
    return {row.item: row.answers for row in tx.execute(query)}


def open_sample(tx: Transaction) -> dict[int, dict[str, Any] | None]:
    """Return the sample of the open audit, which is empty if none is open."""
    number = open_number(tx)
    return sample(tx, number) if number else {}


def answer(tx: Transaction, number: int, answers: Mapping[int, dict[str, Any] | None], by: str | None) -> None:
    """Store somebody's answers, given by item, in an audit's sample. None takes an answer back."""
    for item, given in answers.items():
        tx.execute(update(samples).filter_by(audit=number, item=item).values(answers=given, answered_by=by))


def answered_by(tx: Transaction, by: str) -> set[tuple[int, int]]:
    """Return the audit's number and the item of each answer that somebody has given."""
    return {(row.audit, row.item) for row in tx.execute(select(samples).where(samples.c.answered_by == by))}


def close(tx: Transaction, number: int, state: str, scores: list[dict[str, Any]] | None = None) -> None:
    """End an audit as finished or abandoned, with its scores if it has any."""
    tx.execute(update(audits).where(audits.c.number == number).values(state=state, scores=scores))


def set_scope(tx: Transaction, number: int, scope: int) -> None:
    """Record that an audit covers this scope too, and keep it in step with the phase that began with the scope."""
    tx.execute(update(audits).where(audits.c.number == number).values(scope=scope, phase=audits.c.phase + 1))


def erase(tx: Transaction, number: int) -> None:
    """Delete an audit and its sample."""
    tx.execute(delete(samples).where(samples.c.audit == number))
    tx.execute(delete(audits).where(audits.c.number == number))
