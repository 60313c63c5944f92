"""The learning curve: the estimated accuracy, recorded after every 2% more votes."""

from typing import NamedTuple

from sqlalchemy import insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import learning_curve


class CurvePoint(NamedTuple):
    """The estimated accuracy at one moment, with the number of votes behind it."""

    phase: int
    time: float
    votes: int
    spent: int  # the votes that were not imported
    estimates: list[float]  # per question
    answered: int | None = None  # the items with a vote or a decision
    sure: int | None = None  # the items whose labels are all at least 90% sure


def read(tx: Transaction) -> list[CurvePoint]:
    """Return the points of the curve, oldest first."""
    return [
        CurvePoint._make(row)
        for row in tx.execute(select(*learning_curve.c[CurvePoint._fields]).order_by(learning_curve.c.id))
    ]


def record(tx: Transaction, point: CurvePoint) -> bool:
    """Add a point, and return True, if it is the first of its phase or the votes have grown by 2% and at least five."""
    last = tx.execute(select(learning_curve).order_by(learning_curve.c.id.desc()).limit(1)).first()
    if last and point.phase == last.phase and point.votes - last.votes < max(5, last.votes / 50):
        return False
    tx.execute(insert(learning_curve).values(point._asdict()))
    return True
