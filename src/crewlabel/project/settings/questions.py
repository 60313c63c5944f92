"""Adding questions, to a new project or to one that is under way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.class_lists import ListedClass, read_class_list
from crewlabel.formats.tables.columns import COLUMN_NAMES
from crewlabel.formats.tables.table import plain_name
from crewlabel.formats.votes.spelling import first_spellings
from crewlabel.items import ItemKind
from crewlabel.library.tables import check_classes
from crewlabel.project.answers import question_named, stored_class
from crewlabel.project.finishing.proofs import targets_of
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.changing import smallest_choice
from crewlabel.project.settings.classes import add_none_of_these, check_no_audit, checked_details
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.settings.names import checked_name
from crewlabel.project.settings.sides import check_sides
from crewlabel.questions import DEFAULT_KIND, QUESTION_KINDS
from crewlabel.questions.sides import has_side_classes
from crewlabel.store import classes, items, project_row, questions, written
from crewlabel.store.engine.database import Transaction
from crewlabel.store.votes import NamedVote

MOST_QUESTIONS = 50
WRITTEN = "written"  # in the place of a kind, for a question that is answered with free text
# The columns of a table of votes, beside which each written question gets its own.
_TAKEN_NAMES = {*chain(*map(COLUMN_NAMES.__getitem__, ("item", "labeler"))), *NamedVote._fields, "swapped"}


@dataclass(frozen=True)
class QuestionPlan:
    """A question to ask. `only_if` is an earlier question's name, and the classes after which this is asked."""

    name: str
    classes: list[str]
    kind: str = DEFAULT_KIND.name
    only_if: tuple[str, list[str]] | None = None
    none_of_these: bool = False
    listed: Sequence[ListedClass] = ()  # the classes as a file has described and grouped them
    required: bool = False  # whether a vote needs a text, if the question is written


def plan_of(
    name: str, given: list[str] | Path, kind: str = DEFAULT_KIND.name, encoding: str | None = None
) -> QuestionPlan:
    """Return a question whose classes are given, or are read from a file."""
    if not isinstance(given, Path):
        return QuestionPlan(name, given, kind)
    listed = read_class_list(given, encoding)
    return QuestionPlan(name, [own.name for own in listed], kind, listed=listed)


def written_plans(given: Mapping[str, str]) -> list[QuestionPlan]:
    """Return written questions, each of which is given as "optional" or "required"."""
    if faulty := [name for name, need in given.items() if need not in ("optional", "required")]:
        raise InputError(f"The written question {listing(faulty)} must be 'optional' or 'required'. Choose one.")
    return [QuestionPlan(name, [], WRITTEN, required=need == "required") for name, need in given.items()]


def with_options(
    plans: Sequence[QuestionPlan], conditions: Mapping[str, tuple[str, list[str]] | None], *, none_of_these: bool
) -> list[QuestionPlan]:
    """Give questions their conditions by name, and "none of these" if that is wanted and their kind takes it.

    A question with a condition moves behind the one on which it rests.
    """
    by_name = {plan.name: plan for plan in plans}
    if unknown := [name for name in conditions if name not in by_name]:
        raise InputError(f"There is a condition for {listing(unknown)}, but no such further question. Add it.")

    def depth(name: str, left: int = len(plans)) -> int:
        condition = conditions.get(name)
        return 1 + depth(condition[0], left - 1) if condition and left else 0

    takers = {name for name, kind in QUESTION_KINDS.items() if none_of_these and kind.takes_none_of_these}
    return [
        replace(plan, only_if=conditions.get(plan.name), none_of_these=plan.kind in takers)
        for plan in sorted(plans, key=lambda plan: depth(plan.name))
    ]


def checked_question(plan: QuestionPlan) -> tuple[QuestionPlan, list[str]]:
    """Return a question with a valid name and classes, and a warning if some of those were one class."""
    if plan.kind == WRITTEN:
        if plan.classes or plain_name(plan.name) in _TAKEN_NAMES:
            fault = (
                "takes no classes. Leave them out" if plan.classes else "has the name of a column of votes. Rename it"
            )
            raise InputError(f"The written question {plan.name!r} {fault}.")
        return replace(plan, name=checked_name(plan.name, "question")), []
    if plan.kind not in QUESTION_KINDS:
        raise InputError(
            f"There is no kind of question {plan.kind!r}. Choose from {listing([*QUESTION_KINDS, WRITTEN])}."
        )
    if plan.required:
        raise InputError(f"{plan.name!r} is always answered. Only a written question can be marked as required.")
    name, kind = checked_name(plan.name, "question"), QUESTION_KINDS[plan.kind]
    given = [each.strip() for each in plan.classes]
    names = [given[position] for position in sorted(set(first_spellings(given)))]
    check_classes(names, kind)
    if plan.only_if and kind.not_applicable:
        check_classes([kind.not_applicable, *names], kind)
    warning = f"Classes that differ only in case or spaces are one, so {name} has {listing(names, 20)}."
    checked = replace(plan, name=name, classes=[checked_name(each, "class") for each in names])
    return checked, [] if names == given else [warning]


def store_questions(tx: Transaction, plans: Sequence[QuestionPlan], items_kind: ItemKind) -> None:
    """Add questions that have been checked, about items of this kind."""
    for plan in plans:
        asked, only_if = questions.read(tx), None
        names = [own.name for own in asked] + [own.name for own in written.read_questions(tx, asked)]
        if plan.name in names:
            raise InputError(f"The question {plan.name!r} is given twice. Give each its own name.")
        if len(names) >= MOST_QUESTIONS:
            raise InputError(f"A project asks {MOST_QUESTIONS} questions at most. Make another project for the rest.")
        if plan.only_if:
            if not (asked and plan.only_if[1]):
                raise InputError(f"The condition of {plan.name!r} needs an earlier question, and one of its classes.")
            earlier = question_named(asked, plan.only_if[0])
            only_if = earlier.id, [stored_class(earlier, name) for name in plan.only_if[1]]
        if plan.kind == WRITTEN:
            written.add_question(tx, plan.name, only_if, required=plan.required)
            continue
        compares = items_kind.has_sides and has_side_classes(plan.classes)
        classes.add_question(tx, plan.name, QUESTION_KINDS[plan.kind], plan.classes, only_if, compares=compares)
        added = questions.read(tx)[-1]
        for own in plan.listed:
            if own.description or own.group:
                classes.change(tx, added, own.name, **checked_details(own.description, own.group))
        if plan.none_of_these:
            add_none_of_these(tx, added, 0)
    check_sides(tx)


def add_question(project: ProjectStorage, plan: QuestionPlan) -> list[str]:
    """Ask a further question from now on, and return warnings."""
    plan, warnings = checked_question(plan)
    with project.database.writing() as tx:
        add_to_project(tx, plan)
    return warnings


def add_to_project(tx: Transaction, plan: QuestionPlan) -> None:
    """Add a question that has been checked to a project that is under way."""
    if plan.kind == WRITTEN:  # no label changes, and no item needs another vote
        project_row.advance(tx)
    else:
        project_row.note_new_work(tx)
        check_no_audit(tx)
    store_questions(tx, [plan], items.first_kind(tx))
    settings, asked = Settings(**project_row.read(tx).settings), questions.read(tx)
    settings.policy.check(smallest_choice(asked))
    targets_of(settings, asked)  # one that named no question may have become ambiguous
