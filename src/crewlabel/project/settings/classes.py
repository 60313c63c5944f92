"""Adding, renaming and merging classes. Votes keep what was said, so a merge can be undone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from crewlabel.errors import InputError, listing
from crewlabel.library.tables import check_classes
from crewlabel.project.answers import question_named
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.settings.changing import fewest_classes
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.settings.names import checked_name
from crewlabel.store import audits, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.questions import Question


def add_class(project: ProjectStorage, question_name: str | None, name: str) -> None:
    """Add a class to a question."""
    name = checked_name(name, "class")
    with _changing(project, question_name) as (tx, question):
        check_classes([*question.classes, name], question.kind)
        questions.add_class(tx, question, name, time.time())
        project_row.note_new_work(tx)


def rename_class(project: ProjectStorage, question_name: str | None, old: str, new: str) -> None:
    """Give one of a question's classes a new name."""
    new = checked_name(new, "class")
    with _changing(project, question_name, old) as (tx, question):
        check_classes([new if name == old else name for name in question.classes], question.kind)
        if new in questions.merged_names(tx, question.id):
            raise InputError(
                f"{new!r} names a merged class. Add it again and merge the other way, or pick another name."
            )
        questions.rename_class(tx, question, old, new)


def merge_class(project: ProjectStorage, question_name: str | None, name: str, into: str) -> None:
    """Merge the class `name` into the class `into`."""
    with _changing(project, question_name, name, into) as (tx, question):
        if name == into:
            raise InputError(f"{name!r} cannot be merged into itself. Name two classes.")
        check_classes([other for other in question.classes if other != name], question.kind)
        questions.merge_class(tx, question, name, into)
        Settings(**project_row.read(tx).settings).policy.check(fewest_classes(questions.read(tx)))
        project_row.note_new_work(tx)


@contextmanager
def _changing(
    project: ProjectStorage, question_name: str | None, *names: str
) -> Iterator[tuple[Transaction, Question]]:
    """Yield a transaction and the question to change, if it has the classes `names` and no audit is open."""
    with project.database.writing() as tx:
        project_row.advance(tx)
        question = question_named(questions.read(tx), question_name)
        if unknown := [name for name in names if name not in question.classes]:
            raise InputError(f"There is no class {listing(unknown)}. The classes are {listing(question.classes, 20)}.")
        if number := audits.open_number(tx):
            raise InputError(f"Audit {number} is open, and needs the classes as they are. Finish or abandon it first.")
        yield tx, question
