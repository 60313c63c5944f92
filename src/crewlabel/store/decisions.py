"""The owner's own labels, and the items that serve as examples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, literal, select

from crewlabel.models.votes import Choice
from crewlabel.questions import QUESTION_KINDS
from crewlabel.store import project_row
from crewlabel.store.engine.database import Transaction
from crewlabel.store.questions import Question
from crewlabel.store.schema import classes, decisions, examples, items, questions

# A multi-label decision says nothing of a class that was added after it, and is then no longer final.
_OUTDATED = (
    exists()
    .where(
        questions.c.id == decisions.c.question,
        questions.c.kind.in_([literal(kind.name) for kind in QUESTION_KINDS.values() if kind.judges_each_class]),
        classes.c.question == questions.c.id,
        classes.c.merged_into.is_(None),
        classes.c.added_at > decisions.c.decided_at,
    )
    .correlate(decisions)
)
# For a query on items: how many questions have a final decision.
_COUNT_FINAL = select(func.count(decisions.c.question.distinct())).where(decisions.c.item == items.c.id, ~_OUTDATED)
# For a query on items: whether some question still lacks the owner's label.
UNDECIDED = _COUNT_FINAL.scalar_subquery() < select(func.count()).select_from(questions).scalar_subquery()


class Decision(NamedTuple):
    """The owner's label for one item and question: its stored class ids, when, and how the item was chosen."""

    ids: list[int]
    time: float
    choice: int = Choice.UNKNOWN


class Example(NamedTuple):
    """An item that is shown as an example of the class with the stored id `label`."""

    item: int
    question: int
    label: int


def read(tx: Transaction, question: Question, *conditions: ColumnElement[bool]) -> dict[int, Decision]:
    """Return the decisions on a question that meet the SQL `conditions`, by item."""
    query = select(decisions).where(decisions.c.question == question.id, *conditions)
    found: dict[int, Decision] = {}
    for row in tx.execute(query.order_by(decisions.c.item, decisions.c.label)):
        found.setdefault(row.item, Decision([], row.decided_at, row.choice)).ids.append(row.label)
    return found


def read_final(tx: Transaction, question: Question) -> dict[int, Decision]:
    """Return the decisions on a question by item, without multi-label ones that predate a class."""
    return read(tx, question, ~_OUTDATED)


def store(tx: Transaction, question: Question, labels: Mapping[int, Sequence[int]], now: float, choice: Choice) -> None:
    """Store the owner's decisions, given as stored class ids by item.

    An empty list of ids takes a decision back. An item stays an example only of the classes that it is given.
    """
    project_row.advance(tx)
    if labels:
        earlier = delete(decisions).where(decisions.c.question == question.id, decisions.c.item == bindparam("number"))
        tx.execute(earlier, [{"number": item} for item in labels])
    if rows := [{"item": item, "label": label} for item, ids in labels.items() for label in ids]:
        tx.execute(insert(decisions).values(question=question.id, decided_at=now, choice=int(choice)), rows)
    for example in read_examples(tx):
        if example.question == question.id and example.item in labels:
            given = {question.numbers.get(id_) for id_ in labels[example.item]}
            if question.numbers[example.label] not in given:
                set_example(tx, example, shown=False)


def read_examples(tx: Transaction) -> list[Example]:
    """Return the examples whose items are not removed, in the items' order."""
    query = select(examples).join(items).where(~items.c.removed).order_by(examples.c.item)
    return [Example._make(row) for row in tx.execute(query)]


def set_example(tx: Transaction, example: Example, *, shown: bool) -> None:
    """Add an example, or remove it if `shown` is false."""
    project_row.advance(tx)
    tx.execute(delete(examples).filter_by(**example._asdict()))
    if shown:
        tx.execute(insert(examples).values(example._asdict()))
