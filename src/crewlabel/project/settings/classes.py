"""Changing a question's classes. Votes keep what was said, so most changes can be undone."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from crewlabel.engine.question import ClassRole, Question
from crewlabel.errors import InputError, listing
from crewlabel.formats.votes.spelling import class_key
from crewlabel.library.tables import check_classes
from crewlabel.models.votes import Choice
from crewlabel.project.answers import question_named
from crewlabel.project.finishing.proofs import targets_of
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.decisions import check_not_removed, numbers_by_name
from crewlabel.project.settings.changing import smallest_choice
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.settings.names import checked_name
from crewlabel.project.settings.sides import check_not_a_side, check_sides
from crewlabel.store import audits, classes, decisions, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.questions import ClassState

NONE_OF_THESE = "none of these"
_LONGEST_DESCRIPTION = 2000


@dataclass(frozen=True)
class ClassRow:
    """One class of a question. Its `state` is "in use", "retired", "merged", "split" or "deleted"."""

    question: str
    name: str
    description: str
    group: str
    state: str


def read_classes(project: ProjectStorage) -> list[ClassRow]:
    """Return the classes of all questions, also those that are no longer in use."""
    rows = []
    with project.database.reading() as tx:
        for question in questions.read(tx):
            for name, own in question.offered(also_retired=True):
                rows.append(
                    ClassRow(question.name, name, own.description, own.group, "retired" if own.retired else "in use")
                )
            rows += [
                ClassRow(question.name, name, "", "", fate)
                for name, fate in classes.names_out_of_use(tx, question).items()
            ]
    return rows


def add_class(project: ProjectStorage, question_name: str | None, name: str, items: Sequence[str] = ()) -> None:
    """Add a class to a question, and give it as the owner's label to these items.

    The name of a class that was merged, retired or deleted brings that class back. With items, the class may be in use.
    """
    name = checked_name(name, "class")
    with _changing(project, question_name) as (tx, question):
        in_use = {class_key(own): own for own, _ in question.offered()}
        if items and class_key(name) in in_use:
            name = in_use[class_key(name)]
        else:
            store_class(tx, question, name)
        if items and not question.kind.one_class_decides:
            raise InputError(
                f"One class is no whole answer to {question.name!r}. Add it, and then add it to the items."
            )
        question = questions.read(tx)[question.id]
        labels = {number: question.stored([name]) for number in numbers_by_name(tx, items).values()}
        check_not_removed(tx, labels)
        decisions.store(tx, question, labels, time.time(), Choice.PICKED)


def store_class(tx: Transaction, question: Question, name: str) -> None:
    """Add a class whose name has been checked, or bring it back, and reopen the work."""
    offered = [
        each for each, own in zip(question.classes, question.details, strict=True) if not (own.retired and each == name)
    ]
    check_classes([*offered, name], question.kind)
    if classes.names_out_of_use(tx, question).get(name) == ClassState.SPLIT:
        raise InputError(f"{name!r} has been split. To undo that, merge its parts. Otherwise pick another name.")
    if name not in (*question.ids, *question.past_ids):
        question.kind.check_new_class(question.classes, name)
    classes.add(tx, question, name, time.time())
    classes.follow_gaps(tx, question, time.time())  # before any labels, which have the class to choose from
    project_row.note_new_work(tx)
    check_sides(tx, question)


def allow_none(project: ProjectStorage, question_name: str | None) -> None:
    """Let labelers answer "none of these" to a question, and write what the item is instead."""
    with _changing(project, question_name) as (tx, question):
        add_none_of_these(tx, question, time.time())
        project_row.note_new_work(tx)


def add_none_of_these(tx: Transaction, question: Question, now: float) -> None:
    """Give a question the class "none of these", or offer it again. One that has that name already becomes it."""
    if not question.kind.takes_none_of_these:
        raise InputError(f"{question.name!r} asks for {question.kind.hint}, so it takes no “{NONE_OF_THESE}”.")
    number = question.number_with(ClassRole.OTHER)
    alike = (name for name in question.classes if class_key(name) == NONE_OF_THESE)
    name = next(alike, NONE_OF_THESE) if number is None else question.classes[number]
    classes.add(tx, question, name, now)
    classes.change(tx, question, name, role=ClassRole.OTHER)


def describe_class(
    project: ProjectStorage, question_name: str | None, name: str, description: str | None, group: str | None
) -> None:
    """Set a class's description and its group. None leaves one as it is, and an empty text removes it."""
    values = checked_details(description, group)
    with _changing(project, question_name, name, during_audit=True) as (tx, question):
        if values:
            classes.change(tx, question, name, **values)


def checked_details(description: str | None, group: str | None) -> dict[str, str]:
    """Return a class's description and group by their columns, without one that is None."""
    values = {}
    if description is not None:
        values["description"] = " ".join(description.split())
        if len(values["description"]) > _LONGEST_DESCRIPTION or not values["description"].isprintable():
            raise InputError(f"A description takes at most {_LONGEST_DESCRIPTION:,} characters of ordinary text.")
    if group is not None:
        values["group_name"] = group.strip() and checked_name(group, "group")
    return values


def rename_class(project: ProjectStorage, question_name: str | None, name: str, to: str) -> None:
    """Give one of a question's classes a new name."""
    to = checked_name(to, "class")
    with _changing(project, question_name, name) as (tx, question):
        check_classes([to if each == name else each for each in question.classes], question.kind)
        if classes.names_out_of_use(tx, question).get(to) == ClassState.SPLIT:  # as after its parts were merged again
            classes.change(tx, question, to, name=_free_name(question, f"{to} (before its split)"))
        _check_unused(tx, question, [to])
        classes.rename(tx, question, name, to)


def merge_class(project: ProjectStorage, question_name: str | None, name: str, to: str) -> None:
    """Merge the class `name` into the class `to`."""
    if name == to:
        raise InputError(f"{name!r} cannot be merged into itself. Name two classes.")
    with _changing(project, question_name, name, to, drops=name) as (tx, question):
        if question.details[question.classes.index(to)].role == ClassRole.NOT_APPLICABLE:
            raise InputError(f"{to!r} follows from an earlier question, so no class can be merged into it.")
        classes.merge(tx, question, name, to)


def split_class(project: ProjectStorage, question_name: str | None, name: str, into: Sequence[str]) -> None:
    """Replace a class by several. A vote for it then counts as one for either of them."""
    parts = [checked_name(part, "class") for part in into]
    with _changing(project, question_name, name) as (tx, question):
        details = question.details[question.classes.index(name)]
        if details.role or not question.kind.can_split:
            raise InputError(f"{name!r} is no ordinary class, so it cannot be split. Add a class instead.")
        if len(parts) < 2:
            raise InputError(f"Name at least two classes to split {name!r} into. One of them may keep its name.")
        check_classes([*(each for each in question.classes if each != name), *parts], question.kind)
        _check_unused(tx, question, parts)
        classes.take_out_of_use(tx, question, name, ClassState.SPLIT)
        if name in parts:  # its old votes need a name of their own
            classes.change(tx, question, name, name=_free_name(question, f"{name} (before its split)"))
        for part in parts:
            classes.add(tx, question, part, time.time(), split_from=question.ids[name], group_name=details.group)
        _after_change(tx)


def retire_class(project: ProjectStorage, question_name: str | None, name: str) -> None:
    """Stop offering a class to labelers. Items keep it as their label, and are not asked about again."""
    with _changing(project, question_name, name) as (tx, question):
        _check_enough(question, name, count_retired=False)
        classes.change(tx, question, name, state=ClassState.RETIRED)


def delete_class(project: ProjectStorage, question_name: str | None, name: str) -> None:
    """Take a class out. Its votes and the owner's labels count for nothing, so its items are asked about again."""
    with _changing(project, question_name, name, drops=name) as (tx, question):
        only = frozenset([question.classes.index(name)])
        for other in questions.read(tx):
            if other.only_if and (other.only_if.question, other.only_if.numbers) == (question.id, only):
                raise InputError(
                    f"The question {other.name!r} is asked only after {name!r}. Merge or retire it instead."
                )
        classes.take_out_of_use(tx, question, name, ClassState.DELETED)


@contextmanager
def _changing(
    project: ProjectStorage,
    question_name: str | None,
    *names: str,
    drops: str | None = None,
    during_audit: bool = False,
) -> Iterator[tuple[Transaction, Question]]:
    """Yield a transaction and the question to change, if it has the classes `names` and no audit is open.

    `drops` names a class that the change takes away.
    """
    with project.database.writing() as tx:
        project_row.note_edit(tx)
        question = question_named(questions.read(tx), question_name)
        if unknown := [name for name in names if name not in question.classes]:
            raise InputError(f"There is no class {listing(unknown)}. The classes are {listing(question.classes, 20)}.")
        if not during_audit:
            check_no_audit(tx)
            check_not_a_side(question, names)
        if drops and not question.kind.can_drop:
            raise InputError(f"{question.name!r} asks for {question.kind.hint}, so it can lose no class. Retire it.")
        if drops:
            _check_enough(question, drops, count_retired=True)
        yield tx, question
        check_sides(tx, question)
        classes.follow_gaps(tx, question, time.time())
        if drops:
            _after_change(tx)


def check_no_audit(tx: Transaction) -> None:
    """Refuse a change of the questions or their classes while an audit is open."""
    if number := audits.open_number(tx):
        raise InputError(f"Audit {number} is open, and needs the classes as they are. Finish or abandon it first.")


def _after_change(tx: Transaction) -> None:
    """Check that the settings still fit the classes, and reopen the work."""
    settings, asked = Settings(**project_row.read(tx).settings), questions.read(tx)
    settings.policy.check(smallest_choice(asked))
    try:
        targets_of(settings, asked)
    except InputError as error:
        raise InputError(f"A target names this class. Change the further targets first. ({error})") from None
    project_row.note_new_work(tx)


def _check_enough(question: Question, name: str, *, count_retired: bool) -> None:
    """Refuse to take away a class if too few would be left, or if it is "not applicable"."""
    details = dict(zip(question.classes, question.details, strict=True))
    if details.pop(name).role == ClassRole.NOT_APPLICABLE:
        raise InputError(f"{name!r} follows from an earlier question, so it has to stay.")
    left = [each for each, own in details.items() if own.role != ClassRole.NOT_APPLICABLE]
    check_classes([each for each in left if count_retired or not details[each].retired], question.kind)


def _check_unused(tx: Transaction, question: Question, names: Sequence[str]) -> None:
    for name, fate in classes.names_out_of_use(tx, question).items():
        if name in names:
            remedy = "Add it again and merge the other way, or pick" if fate == "merged" else "Pick"
            raise InputError(f"{name!r} names a {fate} class. {remedy} another name.")


def _free_name(question: Question, name: str) -> str:
    return _free_name(question, f"{name}*") if name in question.ids or name in question.past_ids else name
