"""Questions and their classes. A class keeps its stored id through renames and merges, so no vote is rewritten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import func, insert, or_, select, update

from crewlabel.questions import QUESTION_KINDS, Answer, QuestionKind
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import classes, project, questions

NONE = -1  # the stored id of "none of these", so that an empty multi-label answer has a row

_REVISION = select(project.c.revision)
# Every class, including merged ones, with its question's name and kind.
_CLASSES = select(classes, questions.c.name.label("asked"), questions.c.kind).join(questions)
_CLASSES = _CLASSES.where(classes.c.id != NONE).order_by(classes.c.question, classes.c.id)


@dataclass(frozen=True)
class Question:
    """A question with its classes. A class's number is its position in `classes`."""

    id: int
    name: str
    kind: QuestionKind
    classes: tuple[str, ...]
    added_at: tuple[float, ...]
    numbers: dict[int, int]  # by stored id, also that of a merged class
    ids: dict[str, int]  # by name, also a former one, which a page that was open before may still send

    def class_numbers(self, ids: Iterable[int]) -> list[int]:
        """Return the numbers of the classes that these stored ids stand for, in order and each once."""
        return sorted({self.numbers[id_] for id_ in ids if id_ != NONE})

    def answer(self, ids: Iterable[int]) -> Answer:
        """Return the answer that these stored ids stand for."""
        return self.kind.answer_of([self.classes[number] for number in self.class_numbers(ids)])

    def stored(self, names: Iterable[str]) -> list[int]:
        """Return the ids under which an answer that names these classes is stored."""
        return sorted({self.ids[name] for name in names}) or [NONE]


def add(tx: Transaction, name: str, kind: QuestionKind, class_names: Sequence[str]) -> None:
    """Add a question with its classes."""
    number = tx.execute(select(func.count()).select_from(questions)).scalar_one()
    tx.execute(insert(questions).values(id=number, name=name, kind=kind.name))
    rows = [{"id": id_, "name": name} for id_, name in enumerate(class_names)]
    if kind.judges_each_class:
        rows.append({"id": NONE, "name": ""})
    tx.execute(insert(classes).values(question=number, former_names=[], added_at=0), rows)


def read(tx: Transaction) -> list[Question]:
    """Return all questions with their classes, in order."""
    return [_question(list(rows)) for _, rows in groupby(tx.execute(_CLASSES), lambda row: row.question)]


class QuestionCache:
    """A cache of one project's questions, which are read again only when something other than a vote has changed."""

    def __init__(self) -> None:
        self._cached: tuple[int | None, list[Question]] = None, []

    def read(self, tx: Transaction, revision: int | None = None) -> list[Question]:
        """Return the questions, from the cache if the project row's revision is unchanged.

        Pass that `revision` if it was just read. Do not call this in a transaction that has changed the classes itself,
        since that may yet fail.
        """
        if revision is None:
            revision = tx.scalar(_REVISION)
        cached = self._cached  # read once, since another thread may replace it
        if revision != cached[0]:
            cached = (revision, read(tx))
            self._cached = cached
        return cached[1]


def merged_names(tx: Transaction, question: int) -> list[str]:
    """Return the names of a question's classes that were merged into others."""
    return list(tx.scalars(select(classes.c.name).where(classes.c.question == question, classes.c.merged_into >= 0)))


def add_class(tx: Transaction, question: Question, name: str, now: float) -> None:
    """Add a class to a question. The name of a merged class undoes that merge, and brings its votes back."""
    unmerge = update(classes).where(classes.c.question == question.id, classes.c.name == name).values(merged_into=None)
    if not tx.execute(unmerge).rowcount:
        values = {"id": max(question.numbers) + 1, "name": name, "former_names": [], "added_at": now}
        tx.execute(insert(classes).values(question=question.id, **values))


def rename_class(tx: Transaction, question: Question, old: str, new: str) -> None:
    """Rename a class, and keep the old name among its former names."""
    own = (classes.c.question == question.id, classes.c.name == old)
    former = tx.execute(select(classes.c.former_names).where(*own)).scalar_one()
    tx.execute(update(classes).where(*own).values(name=new, former_names=[*former, old]))


def merge_class(tx: Transaction, question: Question, name: str, into: str) -> None:
    """Merge the class `name`, with any that were merged into it, into the class `into`."""
    merged_id = question.ids[name]
    which = (classes.c.question == question.id, or_(classes.c.id == merged_id, classes.c.merged_into == merged_id))
    tx.execute(update(classes).where(*which).values(merged_into=question.ids[into]))


def _question(rows: Sequence[Any]) -> Question:
    live = [row for row in rows if row.merged_into is None]
    places = {row.id: place for place, row in enumerate(live)}
    return Question(
        rows[0].question,
        rows[0].asked,
        QUESTION_KINDS[rows[0].kind],
        tuple(row.name for row in live),
        tuple(row.added_at for row in live),
        {row.id: places[row.id if row.merged_into is None else row.merged_into] for row in rows},
        {former: row.id for row in rows for former in row.former_names} | {row.name: row.id for row in rows},
    )
