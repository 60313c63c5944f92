"""Reading questions and their classes. A class keeps its stored id through every change, so no vote is rewritten."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby
from typing import Any

from sqlalchemy import select

from crewlabel.engine.question import NONE, ClassDetails, Condition, Question
from crewlabel.questions import QUESTION_KINDS
from crewlabel.questions.base import Gap
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import class_gaps, classes, project, questions
from crewlabel.store.written import WrittenQuestion, read_questions

_REVISION = select(project.c.revision)
# Every class, including those that are no longer in use, with its question's name, kind and condition.
_CLASSES = select(classes, questions.c.name.label("asked"), *questions.c["kind", "only_if", "compares"]).join(questions)
_CLASSES = _CLASSES.where(classes.c.id != NONE).order_by(classes.c.question, classes.c.id)
_ENDED_GAPS = select(class_gaps).where(class_gaps.c.ended_at.is_not(None)).order_by(class_gaps.c.id)


class ClassState(StrEnum):
    """What has become of a class."""

    RETIRED = "retired"  # it is still a label, but labelers are not offered it
    SPLIT = "split"  # a vote for it means one of the classes that it was split into
    DELETED = "deleted"  # a vote for it counts for nothing


def read(tx: Transaction) -> list[Question]:
    """Return all questions with their classes, in order."""
    asked: list[Question] = []
    ended = tx.execute(_ENDED_GAPS).all()
    for number, rows in groupby(tx.execute(_CLASSES), lambda row: row.question):
        asked.append(_question(list(rows), [gap for gap in ended if gap.question == number], asked))
    return asked


class QuestionCache:
    """A cache of one project's questions, which are read again only when something other than a vote has changed."""

    def __init__(self) -> None:
        self._cached: tuple[int | None, list[Question], list[WrittenQuestion]] = None, [], []

    def read(self, tx: Transaction, revision: int | None = None) -> list[Question]:
        """Return the questions, from the cache if the project row's revision is unchanged.

        Pass that `revision` if it was just read. Do not call this in a transaction that has changed the classes itself,
        since that may yet fail.
        """
        return self.with_written(tx, revision)[0]

    def with_written(
        self, tx: Transaction, revision: int | None = None
    ) -> tuple[list[Question], list[WrittenQuestion]]:
        """Return the questions as `read` does, and those that are answered in writing."""
        if revision is None:
            revision = tx.scalar(_REVISION)
        cached = self._cached  # read once, since another thread may replace it
        if revision != cached[0]:
            cached = (revision, asked := read(tx), read_questions(tx, asked))
            self._cached = cached
        return cached[1:]


def _question(rows: Sequence[Any], ended: Sequence[Any], earlier: Sequence[Question]) -> Question:
    by_id = {row.id: row for row in rows}
    live = [row for row in rows if row.merged_into is None and row.state in (None, ClassState.RETIRED)]
    places = {row.id: place for place, row in enumerate(live)}

    def possible(id_: int) -> set[int]:
        row = by_id[id_]
        if row.merged_into is not None:
            return possible(row.merged_into)
        if row.state == ClassState.SPLIT:
            return {number for part in rows if part.split_from == id_ for number in possible(part.id)}
        return {places[id_]} if id_ in places else set()

    def successors(id_: int) -> tuple[int, ...]:
        """Return the number of a class in use, or those of the classes in use that came from splitting it."""
        if id_ in places:
            return (places[id_],)
        return tuple(number for part in rows if part.split_from == id_ for number in successors(part.id))

    targets = {row.id: row.id if row.merged_into is None else row.merged_into for row in rows}
    numbers = {id_: places[target] for id_, target in targets.items() if target in places}
    ids = {former: row.id for row in rows for former in row.former_names} | {row.name: row.id for row in rows}
    kind, only_if = QUESTION_KINDS[rows[0].kind], rows[0].only_if
    added = [row for row in rows if row.added_at and (row.split_from is None or kind.split_leaves_gap)]
    gaps = [Gap(successors(row.id), None, 0, row.added_at) for row in added]
    gaps += [Gap(successors(gap.label), numbers.get(gap.instead), gap.began_at, gap.ended_at) for gap in ended]
    return Question(
        rows[0].question,
        rows[0].asked,
        kind,
        tuple(row.name for row in live),
        tuple(gap for gap in gaps if gap.numbers),
        numbers,
        {name: id_ for name, id_ in ids.items() if id_ in numbers},
        tuple(ClassDetails(row.description or "", row.group_name or "", row.role, bool(row.state)) for row in live),
        {name: id_ for name, id_ in ids.items() if id_ not in numbers},
        {row.id: tuple(sorted(possible(row.id))) for row in rows if row.id not in numbers},
        only_if and Condition.stored(earlier, *only_if),
        bool(rows[0].compares),
    )
