"""A question as the engine takes it, and the owner's decisions on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from crewlabel.questions import QuestionKind
from crewlabel.questions.base import NO_CLASS, Gap

NOT_APPLICABLE = "not applicable"  # the class that answers a question whose condition is not met


class Decision(NamedTuple):
    """The owner's label for one item and question: its codes, when it was given, and the item's `Choice`."""

    codes: Sequence[int]
    time: float
    choice: int


Decisions = Mapping[int, Decision]  # on one question, by item


@dataclass(frozen=True)
class Question:
    """A question with its classes.

    Answers name classes by code, as `Answers.label` does: a class's number, NO_CLASS for an answer that names none, or
    the number of classes plus a position in `sets`.
    """

    name: str
    kind: QuestionKind
    classes: tuple[Any, ...]  # texts in a project, and any hashable values in the library
    earlier: int | None = None  # the question on which its condition rests, if it has one
    asked_after: frozenset[int] = frozenset()  # the classes of that question which meet the condition
    not_applicable: int = NO_CLASS  # the code that answers it where the condition is not met
    gaps: tuple[Gap, ...] = ()
    sets: tuple[tuple[int, ...], ...] = ()  # for each class that was split or deleted, those that it may stand for

    def class_numbers(self, codes: Iterable[int]) -> list[int]:
        """Return the classes that these codes name, in order and each once."""
        return sorted({code for code in codes if 0 <= code < len(self.classes)})

    def possible_numbers(self, codes: Sequence[int]) -> set[int]:
        """Return the classes that these codes may stand for, the parts of split ones included."""
        parts = (self.sets[code - len(self.classes)] for code in codes if code >= len(self.classes))
        return set(self.class_numbers(codes)).union(*parts)

    def is_ruled_out(self, earlier: "Question", codes: Sequence[int]) -> bool:
        """Return whether this answer to the `earlier` question fails the condition. A deleted class says nothing."""
        possible = earlier.possible_numbers(codes)
        return (bool(possible) or list(codes) == [NO_CLASS]) and not possible & self.asked_after
