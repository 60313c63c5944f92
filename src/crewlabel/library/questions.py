"""The questions that `Learner` and `aggregate` are given, and answers to them, as the engine takes them."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crewlabel.engine.question import NONE, ClassDetails, ClassRole, Condition, Question
from crewlabel.errors import InputError, listing
from crewlabel.library.tables import DEFAULT_QUESTION, check_classes
from crewlabel.models.arrays import Mask
from crewlabel.questions import DEFAULT_KIND, QUESTION_KINDS, QuestionKind

ClassesByQuestion = Mapping[str, Iterable[Hashable]]
Conditions = Mapping[str, Mapping[str, Any]]
LISTS = (list, tuple, set, frozenset, np.ndarray)  # the forms of an answer that names any number of classes


class Declared(NamedTuple):
    """A question's kind and classes."""

    kind: QuestionKind
    classes: list[Hashable]


def declared_questions(classes: Iterable[Hashable] | None, keywords: dict[str, Any]) -> dict[str, Declared]:
    """Return the declared questions by name, in a project's order. Each kind's keyword is taken out of `keywords`."""
    found: dict[str, Declared] = {}
    for keyword, given, kind in (
        ("classes", None if classes is None else {DEFAULT_QUESTION: classes}, DEFAULT_KIND),
        *((kind.keyword, keywords.pop(kind.keyword, None), kind) for kind in QUESTION_KINDS.values()),
    ):
        if not isinstance(given, Mapping | None):
            raise InputError(f"`{keyword}` must be a dict of classes by question, such as {{'size': [1, 2, 3]}}.")
        for name, own in (given or {}).items():
            if not isinstance(name, str) or not name.strip():
                raise InputError(f"{name!r} cannot name a question. Use a text.")
            if name in found:
                raise InputError(f"The question {name!r} is given twice. Give each its own name.")
            found[name] = Declared(kind, as_list(own, keyword if keyword == "classes" else f"{keyword}[{name!r}]"))
            check_classes(found[name].classes, kind)
    return found


def questions_of(declared: Mapping[str, Declared], only_if: Conditions | None) -> list[Question]:
    """Return the questions with their conditions. One with a condition moves behind the one on which it rests."""
    if not declared:
        raise InputError("Nothing is asked. Give `classes`, `questions`, `multi_label` or `ratings`.")
    conditions = _checked_conditions(only_if, list(declared))

    def depth(name: str, left: int = len(declared)) -> int:
        if not left:
            raise InputError(f"The condition of {name!r} rests on itself. Let each rest on an earlier question.")
        return 1 + depth(conditions[name][0], left - 1) if name in conditions else 0

    found: list[Question] = []
    for name in sorted(declared, key=depth):
        kind, classes = declared[name]
        condition, roles = None, list[str | None]()
        if name in conditions:
            earlier = found[question_number(found, conditions[name][0])]
            condition = Condition(earlier.id, frozenset(_class_number(earlier, each) for each in conditions[name][1]))
            if kind.not_applicable:  # it comes first, so that among ordered classes it is the lowest
                classes, roles = [kind.not_applicable, *classes], [ClassRole.NOT_APPLICABLE]
                check_classes(classes, kind)
        details = tuple(ClassDetails(role=role) for role in roles + [None] * (len(classes) - len(roles)))
        values: tuple[Any, ...] = tuple(classes)  # the user's own, which need not be texts
        ids = {own: number for number, own in enumerate(values)}
        numbers = {id_: id_ for id_ in ids.values()}
        found.append(Question(len(found), name, kind, values, (), numbers, ids, details, only_if=condition))
    return found


def _checked_conditions(only_if: Conditions | None, names: list[str]) -> dict[str, tuple[str, list[Hashable]]]:
    """Return for each question with a condition the earlier question's name, and the classes that meet it."""
    example = "{'breed': {'label': ['cat', 'dog']}}"
    if not isinstance(only_if, Mapping | None):
        raise InputError(f"`only_if` must be a dict of conditions by question, such as {example}.")
    found = {}
    for name, condition in (only_if or {}).items():
        names_one = isinstance(condition, Mapping) and len(condition) == 1
        earlier, answers = next(iter(condition.items())) if names_one else ("", [])
        found[name] = earlier, list(answers) if isinstance(answers, LISTS) else [answers]
        if not found[name][1]:
            raise InputError(f"A condition names one earlier question and its answers, such as {example}.")
        if unknown := [each for each in (name, earlier) if each not in names]:
            raise InputError(f"`only_if` names {listing(unknown)}, but the questions are {listing(names)}.")
    return found


def question_number(questions: Sequence[Question], name: str | None) -> int:
    """Return the number of the question with this name. The name may be left out if there is only one question."""
    names = [question.name for question in questions]
    if name is None and len(names) > 1:
        raise InputError(f"The questions are {listing(names)}.", code="ambiguous_question", questions=names)
    if name is not None and name not in names:
        message = f"There is no question {name!r}. The questions are {listing(names)}."
        raise InputError(message, code="unknown_question", values=[name])
    return 0 if name is None else names.index(name)


def rows_by_question(named: "pd.Series[str]", names: Sequence[str], what: str) -> dict[str, Mask]:
    """Return which rows of a table of `what` are on each of the questions, leaving out those that have none.

    `named` is the table's column of questions. If it names one at most and there is only one, they need not match.
    """
    given = named.unique().tolist()
    if given and len(names) == 1 and len(set(given) - {""}) <= 1:
        return {names[0]: np.ones(len(named), dtype=bool)}
    if "" in given and len(names) > 1:
        raise InputError(f"There are the questions {listing(names)}. Give the {what} a column `question` in each row.")
    if given and set(names).isdisjoint(given):
        raise InputError(f"The {what} are on the questions {listing(given)}. Give some on {listing(names)}.")
    if (others := [name for name in given if name not in names]) and len(names) > 1:
        warnings.warn(f"Left out the {what} on {listing(others)}, which are not among the questions.", stacklevel=4)
    return {name: (named == name).to_numpy() for name in names if name in given}


def ids_of(question: Question, answer: Any) -> list[int]:
    """Return the class ids of an answer: a class, or a list of classes where the question's kind takes those."""
    is_class = isinstance(answer, tuple) and answer in list[Hashable](question.classes)  # a class may be a tuple
    is_list = isinstance(answer, LISTS) and not is_class
    numbers = sorted({_class_number(question, each) for each in (answer if is_list else [answer])})
    names = [str(question.classes[number]) for number in numbers]
    if question.kind.classes_in(names if is_list else names[0]) is None:
        wanted = f"{question.kind.wanted} {listing(question.classes, 20)}"
        raise InputError(f"{answer!r} is no answer to {question.name!r}. Give {wanted}.")
    return numbers or [NONE]


def only_follows(question: Question, ids: list[int]) -> bool:
    """Return whether the owner's label is "not applicable", which only their label on the earlier question can say."""
    return ids == question.when_not_asked != [NONE]


def _class_number(question: Question, label: Any) -> int:
    if label is pd.NA or not isinstance(label, Hashable) or label not in question.classes:
        message = f"There is no class {label!r}. The classes are {listing(question.classes, 20)}."
        raise InputError(message, code="unknown_label", values=[label])
    return question.classes.index(label)


def as_list(values: Iterable[Hashable], name: str) -> list[Hashable]:
    """Return the names in the argument `name` as a list, with Python's own types in the place of NumPy's."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"`{name}` must be a list of names, but it is {values!r}.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]
