"""Flagging, pausing and resuming a labeler, and the record of why."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import insert, select, update

from crewlabel.store import people, places, project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import labelers, leases, rulings


@dataclass(frozen=True)
class Ruling:
    standing: str
    by_owner: bool
    made_at: float
    evidence: dict[str, Any] | None


def rule(tx: Transaction, person: people.Labeler, ruling: Ruling) -> None:
    """The caller has locked the labeler, whose standing is another than the ruling's."""
    project_row.read(tx, lock=True)  # so nobody else is ending their leases
    resumed = ruling.standing == "active"
    if ruling.standing == "paused":
        places.expire_held_by(tx, person.id)
        places.shift_votes(tx, person.id, -1)
    elif person.paused:
        places.shift_votes(tx, person.id, 1)
    if resumed:
        tx.execute(update(leases).where(leases.c.labeler == person.id, leases.c.state == "voted").values(excused=True))
    changes = {"standing": ruling.standing, "resumed": person.resumed + resumed}
    tx.execute(update(labelers).where(labelers.c.id == person.id).values(changes))
    tx.execute(insert(rulings).values(labeler=person.id, **vars(ruling)))
    people.advance(tx, person.id)


def on(tx: Transaction, labeler: int) -> list[Ruling]:
    """Oldest first."""
    query = select(*rulings.c["standing", "by_owner", "made_at", "evidence"]).where(rulings.c.labeler == labeler)
    return [Ruling(*row) for row in tx.execute(query.order_by(rulings.c.id))]
