"""A question with its classes, and the owner's decisions on it.

Votes and decisions name a class by its id, which it keeps through every change. In the library, that is its number.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crewlabel.models.arrays import Floats, Ints
from crewlabel.models.votes import Choice
from crewlabel.questions import Answer, QuestionKind
from crewlabel.questions.base import Gap
from crewlabel.questions.sides import mirror_of, sides_of
from crewlabel.questions.steps import numbers_in

NONE = -1  # the stored id of an answer that names no class, so that it has a row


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

    @classmethod
    def stored(cls, asked: Sequence["Question"], question: int, ids: Iterable[int]) -> "Condition":
        """Return the condition that is stored as one of the questions `asked`, and ids of its classes."""
        return cls(question, frozenset(asked[question].possible_numbers(ids)))

    def named(self, asked: Sequence["Question"]) -> tuple[str, list[str]]:
        """Return the names of the earlier question and of those classes."""
        earlier = asked[self.question]
        return earlier.name, [earlier.classes[number] for number in sorted(self.numbers)]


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
    compares: bool = False  # whether it is about pairs, and some of its classes name their sides

    @property
    def is_plain_choice_of_side(self) -> bool:
        """Whether it is the usual question about pairs, whose names do not say what a side is chosen for."""
        return self.compares and self.name == "label" and {"a", "b"} <= {name.lower() for name in self.classes}

    @cached_property
    def steps(self) -> Floats | None:
        """A number for each class if they lie in a row, with NaN for "not applicable". Otherwise it is None."""
        names = self._ordinary_classes
        if not self.kind.keeps_order:
            return None
        numbers = dict(zip(names, numbers_in(names) or range(1, len(names) + 1), strict=True))
        return np.array([numbers.get(name, np.nan) for name in self.classes], dtype=np.float64)

    @property
    def has_numbers(self) -> bool:
        """Whether the `steps` are numbers in the classes' names, and not just their places."""
        return numbers_in(self._ordinary_classes) is not None

    @property
    def _ordinary_classes(self) -> list[str]:
        skipped = self.number_with(ClassRole.NOT_APPLICABLE)
        return [name for number, name in enumerate(self.classes) if number != skipped]

    @cached_property
    def mirror(self) -> Ints:
        """The number of the class that each becomes when a pair's sides are swapped."""
        return np.array(mirror_of(self.classes) if self.compares else range(len(self.classes)), dtype=np.intp)

    @cached_property
    def sides(self) -> Ints:
        """For each class 1 if it names side a of a pair, -1 if it names side b, and otherwise 0."""
        return np.array(sides_of(self.classes) if self.compares else [0] * len(self.classes), dtype=np.intp)

    @cached_property
    def mirrored_ids(self) -> dict[int, int]:
        """For the stored id of each class that names a side, that of its counterpart."""
        ids = [self.ids[name] for name in self.classes]
        return {ids[number]: ids[other] for number, other in enumerate(self.mirror.tolist()) if other != number}

    def mirrored(self, ids: Iterable[int]) -> list[int]:
        """Return the stored ids of the same answer about the pair with its sides swapped."""
        return sorted(self.mirrored_ids.get(id_, id_) for id_ in ids)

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
        return self.only_if and self.only_if.named(asked)

    @property
    def earlier(self) -> int | None:
        """The number of the question on which the condition rests, or None if there is no condition."""
        return self.only_if.question if self.only_if else None

    def number_with(self, role: ClassRole) -> int | None:
        """Return the number of the class with this role, or None."""
        return next((number for number, own in enumerate(self.details) if own.role == role), None)

    @property
    def ids_of_none(self) -> list[int]:
        """The stored ids that stand for "none of these"."""
        other = self.number_with(ClassRole.OTHER)
        return [id_ for id_, number in self.numbers.items() if number == other]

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


class Decision(NamedTuple):
    """The owner's label for one item and question: its stored class ids, when, and how the item was chosen."""

    ids: list[int]
    time: float
    choice: int = Choice.UNKNOWN


Decisions = Mapping[int, Decision]  # on one question, by item
