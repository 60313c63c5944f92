"""Checks of the question names and answers that people give, against a project's questions."""

from collections.abc import Mapping, Sequence

from crewlabel.engine.question import Question
from crewlabel.errors import InputError, listing
from crewlabel.library.questions import question_number


def question_named(asked: Sequence[Question], name: str | None) -> Question:
    """Return the question with this name. The name may be left out if the project has only one question."""
    names = [question.name for question in asked]
    if not name and len(asked) > 1:
        raise InputError(f"The project has the questions {listing(names)}.", code="ambiguous_question", questions=names)
    return asked[question_number(asked, name or None)]


def stored_answer(question: Question, answer: object, *, is_vote: bool = False) -> list[int]:
    """Return the class ids under which an answer is stored, or refuse one that does not fit the question.

    A vote may name a class that has been split or deleted, since it may have been cast just before.
    """
    names = question.kind.classes_in(answer)
    if names is None or not all(name in question.ids or (is_vote and name in question.past_ids) for name in names):
        raise InputError(
            f"{answer!r} is no answer to {question.name!r}. "
            f"Give {question.kind.wanted} {listing(question.classes, 20)}.",
            code="unknown_label",
            values=[answer],
        )
    return question.stored(names)


def stored_class(question: Question, name: str) -> int:
    """Return the stored id of one class, which need not be a whole answer."""
    return question.stored([name])[0] if name in question.ids else stored_answer(question, name)[0]


def stored_answers(asked: Sequence[Question], answers: Mapping[str, object]) -> list[list[int]]:
    """Return the answers, given by question name, as sorted [question id, class id] pairs."""
    given = [(question_named(asked, name or " "), answer) for name, answer in answers.items()]
    return sorted(
        [question.id, id_] for question, answer in given for id_ in stored_answer(question, answer, is_vote=True)
    )
