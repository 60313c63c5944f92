"""The learning_curve of the work: the estimates after every 2% more votes."""

from typing import NamedTuple

from sqlalchemy import insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import learning_curve


class CurvePoint(NamedTuple):
    phase: int
    time: float
    votes: int
    spent: int  # the votes that were not imported
    estimates: list[float]  # per question


def read(tx: Transaction) -> list[CurvePoint]:
    return [
        CurvePoint._make(row)
        for row in tx.execute(select(*learning_curve.c[CurvePoint._fields]).order_by(learning_curve.c.id))
    ]


def note(tx: Transaction, point: CurvePoint) -> None:
    last = tx.execute(select(learning_curve).order_by(learning_curve.c.id.desc()).limit(1)).first()
    if not last or point.phase != last.phase or point.votes - last.votes >= max(5, last.votes / 50):
        tx.execute(insert(learning_curve).values(point._asdict()))
