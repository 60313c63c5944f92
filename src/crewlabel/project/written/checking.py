"""Checks of the texts that people send among their answers."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from crewlabel.engine.question import Question
from crewlabel.errors import InputError
from crewlabel.formats.storable import storable
from crewlabel.store.written import WrittenQuestion

Given = TypeVar("Given")
LONGEST = 10_000  # characters of a written answer


def texts_apart(
    written: Sequence[WrittenQuestion], answers: Mapping[str, Given]
) -> tuple[dict[str, Given], dict[int, str]]:
    """Return the answers that name classes by their questions' names, and the texts by their questions' ids."""
    ids = {question.name: question.id for question in written}
    texts = {ids[name]: checked_text(name, answer) for name, answer in answers.items() if name in ids}
    return {name: answer for name, answer in answers.items() if name not in ids}, texts


def checked_text(question: str, answer: object) -> str:
    """Return a written answer as it is stored, which is empty for none."""
    if not isinstance(answer, str | None):
        raise InputError(f"The question {question!r} is answered in writing. Give one text.")
    text = storable("\n".join((answer or "").splitlines())).strip()
    if len(text) > LONGEST:
        raise InputError(f"An answer to {question!r} has over {LONGEST:,} characters, which is the limit. Shorten it.")
    return text


def check_required(
    written: Sequence[WrittenQuestion], asked: Sequence[Question], vote: list[list[int]], texts: Mapping[int, str]
) -> None:
    """Refuse a vote, given as [question, class] pairs, that lacks a text which its answers require."""
    for question in (own for own in written if own.required and not texts.get(own.id)):
        if condition := question.only_if:
            given = asked[condition.question].possible_numbers(id_ for own, id_ in vote if own == condition.question)
        if not condition or given & condition.numbers:
            raise InputError(f'This vote needs a written answer. Add "{question.name}" to its answers.')
