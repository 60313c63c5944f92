"""Flagging, pausing and resuming a labeler, and the record of why."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, select, update

from crewlabel.store import events, people, places, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import (
    WITH_VOTE,
    in_state,
)
from crewlabel.store.schema import labelers, leases, status_changes


@dataclass(frozen=True)
class StatusChange:
    """A change of a labeler's standing: who made it, when, and on what evidence."""

    standing: str
    by_owner: bool
    made_at: float
    evidence: dict[str, Any] | None


def set_standing(tx: Transaction, person: people.Labeler, change: StatusChange) -> None:
    """Pause, flag or resume a labeler, and record why. The caller has locked them, and knows that this is a change."""
    project_row.read(tx, lock=True)  # so nobody else is ending their leases
    own = update(labelers).where(labelers.c.id == person.id)
    if change.standing == "paused":
        places.expire_held_by(tx, person.id)
        places.shift_votes(tx, person.id, -1)
    tx.execute(own.values(standing=change.standing))
    if person.paused:
        places.shift_votes(tx, person.id, 1)
    if change.standing == "active" and change.by_owner:  # the test goes on weighing all votes if it ends its own pause
        tx.execute(update(leases).where(leases.c.labeler == person.id, in_state(*WITH_VOTE)).values(excused=True))
        tx.execute(own.values(resumed=person.resumed + 1))
    tx.execute(insert(status_changes).values(labeler=person.id, **vars(change)))
    people.advance(tx, person.id)
    if change.standing == "paused" and not person.paused:
        events.record(tx, "labeler.paused", labeler=person.name, by="owner" if change.by_owner else "test")


def of_labeler(tx: Transaction, labeler: int) -> list[StatusChange]:
    """Return a labeler's status changes, oldest first."""
    query = select(*status_changes.c["standing", "by_owner", "made_at", "evidence"]).where(
        status_changes.c.labeler == labeler
    )
    return [StatusChange(*row) for row in tx.execute(query.order_by(status_changes.c.id))]


def paused_by_test(tx: Transaction) -> set[int]:
    """Return the labelers whose last change of status is a pause by the test."""
    last = select(func.max(status_changes.c.id)).group_by(status_changes.c.labeler)
    by_test = status_changes.c.standing == "paused", ~status_changes.c.by_owner
    return set(tx.execute(select(status_changes.c.labeler).where(status_changes.c.id.in_(last), *by_test)).scalars())
