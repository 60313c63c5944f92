"""Questions and their classes. A class keeps its stored id through renames and merges, so no vote is rewritten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, insert, or_, select, update

from crewlabel.store.database import Transaction
from crewlabel.store.schema import classes, questions

NONE = -1  # the stored id of "none of these", so that an empty multi-label answer has a row

Answer = str | list[str]


@dataclass(frozen=True)
class Question:
    """A class's number is its place in `classes`."""

    id: int
    name: str
    multiple: bool
    classes: tuple[str, ...]
    added_at: tuple[float, ...]
    numbers: dict[int, int]  # by stored id, also that of a merged class
    ids: dict[str, int]  # by name, also a former one, which a page that was open before may still send

    def answer(self, ids: Iterable[int]) -> Answer:
        names = [self.classes[number] for number in sorted({self.numbers[id_] for id_ in ids if id_ != NONE})]
        return names if self.multiple else names[0]

    def stored(self, answer: Answer) -> list[int]:
        return sorted({self.ids[name] for name in ([answer] if isinstance(answer, str) else answer)}) or [NONE]


def add(tx: Transaction, name: str, class_names: Sequence[str], *, multiple: bool) -> None:
    number = tx.execute(select(func.count()).select_from(questions)).scalar_one()
    tx.execute(insert(questions).values(id=number, name=name, multiple=multiple))
    rows = [{"id": id_, "name": name} for id_, name in [*enumerate(class_names), *[(NONE, "")] * multiple]]
    tx.execute(insert(classes).values(question=number, former_names=[], added_at=0), rows)


def read(tx: Transaction) -> list[Question]:
    rows = tx.execute(select(classes).where(classes.c.id != NONE).order_by(classes.c.id)).all()
    return [
        _question(number, name, multiple, [row for row in rows if row.question == number])
        for number, name, multiple in tx.execute(select(questions).order_by(questions.c.id))
    ]


def merged_names(tx: Transaction, question: int) -> list[str]:
    return list(tx.scalars(select(classes.c.name).where(classes.c.question == question, classes.c.merged_into >= 0)))


def add_class(tx: Transaction, question: Question, name: str, now: float) -> None:
    """The name of a merged class parts it off again, with its votes."""
    parted = update(classes).where(classes.c.question == question.id, classes.c.name == name).values(merged_into=None)
    if not tx.execute(parted).rowcount:
        values = {"id": max(question.numbers) + 1, "name": name, "former_names": [], "added_at": now}
        tx.execute(insert(classes).values(question=question.id, **values))


def rename_class(tx: Transaction, question: Question, old: str, new: str) -> None:
    own = (classes.c.question == question.id, classes.c.name == old)
    former = tx.execute(select(classes.c.former_names).where(*own)).scalar_one()
    tx.execute(update(classes).where(*own).values(name=new, former_names=[*former, old]))


def merge_class(tx: Transaction, question: Question, name: str, into: str) -> None:
    gone = question.ids[name]
    which = (classes.c.question == question.id, or_(classes.c.id == gone, classes.c.merged_into == gone))
    tx.execute(update(classes).where(*which).values(merged_into=question.ids[into]))


def _question(number: int, name: str, multiple: bool, rows: Sequence[Any]) -> Question:
    live = [row for row in rows if row.merged_into is None]
    places = {row.id: place for place, row in enumerate(live)}
    return Question(
        number,
        name,
        multiple,
        tuple(row.name for row in live),
        tuple(row.added_at for row in live),
        {row.id: places[row.id if row.merged_into is None else row.merged_into] for row in rows},
        {former: row.id for row in rows for former in row.former_names} | {row.name: row.id for row in rows},
    )
