"""Storing webhooks, and the deliveries that wait for each. A webhook's row is locked before its deliveries."""

import secrets
from typing import Any, NamedTuple

from sqlalchemy import case, delete, func, insert, select, update

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import deliveries, events, webhooks

_FREE_AT = case((deliveries.c.held_until > deliveries.c.due_at, deliveries.c.held_until), else_=deliveries.c.due_at)


class StoredWebhook(NamedTuple):
    """One webhook. The `webhooks` table explains the fields."""

    receiver: str
    secret: str
    types: list[str] | None
    delivered_at: float | None
    failures: int
    problem: str | None
    given_up: int

    def wants(self, kind: str) -> bool:
        """Return whether it gets the events of this type."""
        return self.types is None or kind in self.types


class Delivery(NamedTuple):
    """An event on its way to one receiver, with the number of earlier tries."""

    key: str
    type: str
    data: dict[str, Any]
    happened_at: float
    tries: int = 0


class Backlog(NamedTuple):
    """How many deliveries wait for one receiver, and when the next may be tried."""

    size: int
    due_at: float


def new_key() -> str:
    """Return a new delivery's id."""
    return f"msg_{secrets.token_hex(16)}"


def read_all(tx: Transaction) -> dict[str, StoredWebhook]:
    """Return the webhooks by their receivers' names, in order."""
    return {row.receiver: StoredWebhook(*row) for row in tx.execute(select(webhooks).order_by(webhooks.c.receiver))}


def put(tx: Transaction, receiver: str, types: list[str] | None, secret: str) -> None:
    """Add a webhook, or give the one that is there these types. The caller holds the project row."""
    if not tx.execute(update(webhooks).filter_by(receiver=receiver).values(types=types)).rowcount:
        tx.execute(insert(webhooks).values(receiver=receiver, secret=secret, types=types, failures=0, given_up=0))


def remove(tx: Transaction, receiver: str) -> None:
    """Delete a webhook with its deliveries."""
    tx.execute(delete(webhooks).filter_by(receiver=receiver))


def queue(tx: Transaction, event: int, kind: str, now: float) -> None:
    """Add a delivery of an event for each webhook that wants it."""
    # The lock keeps a webhook from being removed meanwhile, which would fail the caller's transaction.
    for row in tx.execute(select(webhooks).with_for_update(read=True, key_share=True)).all():
        if StoredWebhook(*row).wants(kind):
            values = {"event": event, "receiver": row.receiver, "tries": 0, "due_at": now, "held_until": 0}
            tx.execute(insert(deliveries).values(key=new_key(), **values))


def backlogs(tx: Transaction) -> dict[str, Backlog]:
    """Return what waits, by receiver."""
    query = select(deliveries.c.receiver, func.count(), func.min(_FREE_AT)).group_by(deliveries.c.receiver)
    return {receiver: Backlog(size, due_at) for receiver, size, due_at in tx.execute(query)}


def claim(tx: Transaction, receiver: str, now: float, until: float) -> Delivery | None:
    """Return the oldest delivery that is due, and keep other servers from it until a time. None says that none is."""
    query = select(deliveries.c.key, *events.c["type", "data", "happened_at"], deliveries.c.tries).join(events)
    query = query.where(deliveries.c.receiver == receiver, now >= _FREE_AT).order_by(events.c.id).limit(1)
    if (row := tx.execute(query.with_for_update(of=deliveries, skip_locked=True)).first()) is None:
        return None
    tx.execute(update(deliveries).filter_by(key=row.key).values(held_until=until))
    return Delivery._make(row)


def note_try(tx: Transaction, receiver: str, problem: str | None, now: float) -> None:
    """Note that a receiver has taken an event, or else the `problem`."""
    outcome = {"failures": webhooks.c.failures + 1} if problem else {"failures": 0, "delivered_at": now}
    tx.execute(update(webhooks).filter_by(receiver=receiver).values(problem=problem, **outcome))


def postpone(tx: Transaction, delivery: Delivery, due_at: float) -> None:
    """Let a delivery whose try has failed be tried again at a time."""
    same_try = update(deliveries).filter_by(key=delivery.key, tries=delivery.tries)
    tx.execute(same_try.values(tries=delivery.tries + 1, due_at=due_at, held_until=0))


def finish(tx: Transaction, receiver: str, delivery: Delivery, *, given_up: bool) -> None:
    """Delete a delivery that has arrived, or is `given_up`."""
    if tx.execute(delete(deliveries).filter_by(key=delivery.key)).rowcount and given_up:
        tx.execute(update(webhooks).filter_by(receiver=receiver).values(given_up=webhooks.c.given_up + 1))


def make_due(tx: Transaction, receiver: str, now: float) -> None:
    """End the waits of a receiver's deliveries."""
    tx.execute(update(deliveries).filter_by(receiver=receiver).values(due_at=now))
