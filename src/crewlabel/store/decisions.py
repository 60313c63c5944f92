"""The owner's own labels, and the items that serve as examples."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select

from crewlabel.store import settings
from crewlabel.store.database import Transaction
from crewlabel.store.schema import decisions, examples, items, questions

# For a query on items: whether some question still lacks the owner's label.
UNDECIDED = (
    select(func.count(decisions.c.question.distinct())).where(decisions.c.item == items.c.id).scalar_subquery()
    < select(func.count()).select_from(questions).scalar_subquery()
)


class Decision(NamedTuple):
    ids: list[int]
    time: float


class Example(NamedTuple):
    item: int
    question: int
    label: int


def read(tx: Transaction, question: int, item: int | None = None) -> dict[int, Decision]:
    """By item."""
    query = select(decisions).where(decisions.c.question == question).order_by(decisions.c.item, decisions.c.label)
    ids, times = defaultdict(list), {}
    for row in tx.execute(query if item is None else query.where(decisions.c.item == item)):
        ids[row.item].append(row.label)
        times[row.item] = row.decided_at
    return {item: Decision(ids[item], time) for item, time in times.items()}


def store(tx: Transaction, question: int, labels: Mapping[int, Sequence[int]], now: float) -> None:
    """Stored class ids by item. No ids take a label back. An item stays an example only of the classes it is given."""
    settings.advance(tx)
    if labels:
        earlier = delete(decisions).where(decisions.c.question == question, decisions.c.item == bindparam("number"))
        tx.execute(earlier, [{"number": item} for item in labels])
    if rows := [{"item": item, "label": label} for item, ids in labels.items() for label in ids]:
        tx.execute(insert(decisions).values(question=question, decided_at=now), rows)
    for example in read_examples(tx):
        if example.question == question and example.label not in labels.get(example.item, [example.label]):
            set_example(tx, example, shown=False)


def read_examples(tx: Transaction) -> list[Example]:
    query = select(examples).join(items).where(~items.c.removed).order_by(examples.c.item)
    return [Example._make(row) for row in tx.execute(query)]


def set_example(tx: Transaction, example: Example, *, shown: bool) -> None:
    settings.advance(tx)
    tx.execute(delete(examples).filter_by(**example._asdict()))
    if shown:
        tx.execute(insert(examples).values(example._asdict()))
