"""Audits: frozen labels, a sample of their items, and the owner's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import audits, samples


@dataclass(frozen=True)
class AuditRow:
    number: int
    state: str  # open, finished or abandoned
    scope: int
    started_at: float
    votes: int
    scores: list[dict[str, Any]] | None


def read_all(tx: Transaction) -> list[AuditRow]:
    query = select(*audits.c["number", "state", "scope", "started_at", "votes", "scores"]).order_by(audits.c.number)
    return [AuditRow(*row) for row in tx.execute(query)]


def open_number(tx: Transaction) -> int | None:
    number: int | None = tx.scalar(select(audits.c.number).where(audits.c.state == "open"))
    return number


def start(tx: Transaction, row: AuditRow, frozen: bytes, sample: Sequence[int]) -> None:
    tx.execute(insert(audits).values(frozen=frozen, **vars(row)))
    tx.execute(
        insert(samples).values(audit=row.number), [{"item": item, "position": n} for n, item in enumerate(sample)]
    )


def frozen(tx: Transaction, number: int) -> bytes:
    found: bytes = tx.execute(select(audits.c.frozen).where(audits.c.number == number)).scalar_one()
    return found


def sample(tx: Transaction, number: int) -> dict[int, dict[str, Any] | None]:
    """The answers by item, in the order of asking. None stands for an item that still waits."""
    query = select(*samples.c["item", "answers"]).where(samples.c.audit == number).order_by(samples.c.position)
    return {row.item: row.answers for row in tx.execute(query)}


def open_sample(tx: Transaction) -> dict[int, dict[str, Any] | None]:
    """The sample of the open audit, which is empty if none is open."""
    return sample(tx, number) if (number := open_number(tx)) else {}


def answer(tx: Transaction, number: int, answers: Mapping[int, dict[str, Any]]) -> None:
    which = update(samples).where(samples.c.audit == number, samples.c.item == bindparam("row"))
    for item, given in answers.items():
        tx.execute(which.values(answers=given), {"row": item})


def close(tx: Transaction, number: int, state: str, scores: list[dict[str, Any]] | None = None) -> None:
    tx.execute(update(audits).where(audits.c.number == number).values(state=state, scores=scores))


def set_scope(tx: Transaction, number: int, scope: int) -> None:
    tx.execute(update(audits).where(audits.c.number == number).values(scope=scope))


def erase(tx: Transaction, number: int) -> None:
    tx.execute(delete(samples).where(samples.c.audit == number))
    tx.execute(delete(audits).where(audits.c.number == number))
