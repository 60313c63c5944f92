"""The course of the work: the estimates after every 2% more votes."""

from typing import NamedTuple

from sqlalchemy import insert, select

from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import course


class Point(NamedTuple):
    stretch: int
    time: float
    votes: int
    spent: int  # the votes that were not imported
    estimates: list[float]  # per question


def read(tx: Transaction) -> list[Point]:
    return [Point._make(row) for row in tx.execute(select(*course.c[Point._fields]).order_by(course.c.id))]


def note(tx: Transaction, point: Point) -> None:
    last = tx.execute(select(course).order_by(course.c.id.desc()).limit(1)).first()
    if not last or point.stretch != last.stretch or point.votes - last.votes >= max(5, last.votes / 50):
        tx.execute(insert(course).values(point._asdict()))
