"""Keeping the questions about pairs fit for sides that each labeler sees in an order of their own.

That order is used as soon as one question compares the sides. Every answer must then have a mirror image.
"""

from collections.abc import Sequence

from crewlabel.engine.question import Condition, Question
from crewlabel.errors import InputError, listing
from crewlabel.questions.sides import has_side_classes, names_a_side
from crewlabel.store import questions, written
from crewlabel.store.engine.database import Transaction
from crewlabel.store.written import WrittenQuestion

_WHY = "Labelers see the sides of a pair in an order of their own"


def check_sides(tx: Transaction, before: Question | None = None) -> None:
    """Refuse the project's questions if some compare the sides, and any speaks of one side alone.

    `before` is a question as it was until its classes were changed. None of those may have become a side.
    """
    asked = questions.read(tx)
    if not any(question.compares for question in asked):
        return
    every: list[Question | WrittenQuestion] = [*asked, *written.read_questions(tx, asked)]
    names = [own.name for own in every]
    names += [name for own in asked for name in own.classes if name not in _side_classes(own)]
    if lone := [name for name in names if names_a_side(name)]:
        raise InputError(
            f"{_WHY}, so {listing(lone)} cannot speak of one side. Ask which side it holds for, with the classes a "
            "and b, or word it otherwise."
        )
    if before and has_side_classes([name for name in asked[before.id].classes if name not in _side_classes(before)]):
        raise InputError(f"{_WHY}, so classes that name them must be there from a question's start. Ask a new one.")
    for name, condition in ((own.name, own.only_if) for own in every):
        if condition and not _is_symmetric(condition, asked):
            raise InputError(f"{_WHY}, so {name!r} cannot be asked after only one of them. Name both in its condition.")


def check_not_a_side(question: Question, names: Sequence[str]) -> None:
    """Refuse to change these classes if one names a side, since stored answers are mirrored by those."""
    if sides := [name for name in names if name in _side_classes(question)]:
        raise InputError(f"{_WHY}, so the class {listing(sides)} has to stay as it is. You can describe it.")


def _side_classes(question: Question) -> list[str]:
    return [name for name, side in zip(question.classes, question.sides, strict=True) if side]


def _is_symmetric(condition: Condition, asked: Sequence[Question]) -> bool:
    return set(asked[condition.question].mirror[list(condition.numbers)].tolist()) == condition.numbers
