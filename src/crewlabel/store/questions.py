"""Reading questions and their classes. A class keeps its stored id through every change, so no vote is rewritten."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import select

from crewlabel.questions import QUESTION_KINDS, Answer, QuestionKind
from crewlabel.questions.base import Gap
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import class_gaps, classes, project, questions

NONE = -1  # the stored id of an answer that names no class, so that it has a row

_REVISION = select(project.c.revision)
# Every class, including those that are no longer in use, with its question's name, kind and condition.
_CLASSES = select(classes, questions.c.name.label("asked"), *questions.c["kind", "only_if"]).join(questions)
_CLASSES = _CLASSES.where(classes.c.id != NONE).order_by(classes.c.question, classes.c.id)
_ENDED_GAPS = select(class_gaps).where(class_gaps.c.ended_at.is_not(None)).order_by(class_gaps.c.id)


class ClassState(StrEnum):
    """What has become of a class."""

    RETIRED = "retired"  # it is still a label, but labelers are not offered it
    SPLIT = "split"  # a vote for it means one of the classes that it was split into
    DELETED = "deleted"  # a vote for it counts for nothing


class ClassRole(StrEnum):
    """What a class stands for, if it is none of the owner's own."""

    OTHER = "other"  # "none of these"
    NOT_APPLICABLE = "not_applicable"  # the question's condition is not met


class ClassDetails(NamedTuple):
    """What is known of a class beside its name. The texts may be empty."""

    description: str = ""
    group: str = ""
    role: str | None = None
    retired: bool = False


class Condition(NamedTuple):
    """An earlier question, and the numbers of its classes after which another question is asked."""

    question: int
    numbers: frozenset[int]


@dataclass(frozen=True)
class Question:
    """A question with its classes. A class's number is its position in `classes`."""

    id: int
    name: str
    kind: QuestionKind
    classes: tuple[str, ...]
    gaps: tuple[Gap, ...]  # the times before those classes were added, or in which they were merged or deleted
    numbers: dict[int, int]  # by stored id, also that of a merged class
    ids: dict[str, int]  # by name, also a former one, which a page that was open before may still send
    details: tuple[ClassDetails, ...] = ()
    past_ids: dict[str, int] = field(default_factory=dict)  # by name, of the classes that were split or deleted
    parts: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by such an id: the numbers that it may stand for
    only_if: Condition | None = None

    def class_numbers(self, ids: Iterable[int]) -> list[int]:
        """Return the numbers of the classes in use that these stored ids stand for, in order and each once."""
        return sorted({self.numbers[id_] for id_ in ids if id_ in self.numbers})

    def possible_numbers(self, ids: Iterable[int]) -> set[int]:
        """Return the numbers of the classes that these stored ids may stand for, the parts of split ones included."""
        return {n for id_ in ids for n in ((self.numbers[id_],) if id_ in self.numbers else self.parts.get(id_, ()))}

    def answer(self, ids: Iterable[int]) -> Answer:
        """Return the answer that these stored ids stand for. It may name a class that was split or deleted since."""
        ids = list(ids)
        past = {id_: name for name, id_ in self.past_ids.items() if id_ in ids} if self.past_ids else {}
        return self.kind.answer_of([*(self.classes[number] for number in self.class_numbers(ids)), *past.values()])

    def stored(self, names: Iterable[str]) -> list[int]:
        """Return the ids under which an answer that names these classes is stored."""
        return sorted({self.ids[name] if name in self.ids else self.past_ids[name] for name in names}) or [NONE]

    def offered(self, *, also_retired: bool = False) -> list[tuple[str, ClassDetails]]:
        """Return the classes to choose from: those without a group, each group's, and last "none of these"."""
        usable = [
            (name, own)
            for name, own in zip(self.classes, self.details, strict=True)
            if own.role != ClassRole.NOT_APPLICABLE and (also_retired or not own.retired)
        ]
        places = {group: place for place, group in enumerate(dict.fromkeys(["", *(own.group for own in self.details)]))}
        return sorted(usable, key=lambda own: (bool(own[1].role), 0 if self.kind.keeps_order else places[own[1].group]))

    def condition(self, asked: Sequence["Question"]) -> tuple[str, list[str]] | None:
        """Return the name of the earlier question, and of its classes after which this one is asked, or None."""
        if self.only_if is None:
            return None
        earlier = asked[self.only_if.question]
        return earlier.name, [earlier.classes[number] for number in sorted(self.only_if.numbers)]

    def number_with(self, role: ClassRole) -> int | None:
        """Return the number of the class with this role, or None."""
        return next((number for number, own in enumerate(self.details) if own.role == role), None)

    @property
    def when_not_asked(self) -> list[int]:
        """The stored ids that answer the question where its condition is not met."""
        number = self.number_with(ClassRole.NOT_APPLICABLE)
        return self.stored([] if number is None else [self.classes[number]])

    def is_ruled_out(self, earlier: "Question", ids: Iterable[int]) -> bool:
        """Return whether this answer to the `earlier` question, on which the condition rests, fails to meet it."""
        ids = list(ids)
        possible = earlier.possible_numbers(ids)
        says_something = bool(possible) or ids == [NONE]
        return self.only_if is not None and says_something and not possible & self.only_if.numbers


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
        only_if and Condition(only_if[0], frozenset(earlier[only_if[0]].possible_numbers(only_if[1]))),
    )
