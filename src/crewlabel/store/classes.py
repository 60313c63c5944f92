"""Adding questions, and changing their classes. The caller holds the project row."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, insert, or_, select, update

from crewlabel.engine.question import NONE, ClassRole, Question
from crewlabel.questions import QuestionKind
from crewlabel.store.engine.database import Transaction
from crewlabel.store.questions import ClassState
from crewlabel.store.schema import class_gaps, classes, examples, questions


def add_question(
    tx: Transaction,
    name: str,
    kind: QuestionKind,
    class_names: Sequence[str],
    only_if: tuple[int, list[int]] | None = None,
    *,
    compares: bool = False,
) -> None:
    """Add a question with its classes. `only_if` is an earlier question and stored ids of its classes."""
    number = tx.execute(select(func.count()).select_from(questions)).scalar_one()
    tx.execute(insert(questions).values(id=number, name=name, kind=kind.name, only_if=only_if, compares=compares))
    named: list[tuple[str, str | None]] = [(name, None) for name in class_names]
    if only_if and kind.not_applicable:  # first, so that among ordered classes it is the lowest
        named.insert(0, (kind.not_applicable, ClassRole.NOT_APPLICABLE))
    rows = [{"id": id_, "name": name, "role": role} for id_, (name, role) in enumerate(named)]
    if kind.not_applicable is None:
        rows.append({"id": NONE, "name": "", "role": None})
    tx.execute(insert(classes).values(question=number, former_names=[], added_at=0), rows)


def names_out_of_use(tx: Transaction, question: Question) -> dict[str, str]:
    """Return for each class that is no longer a label what became of it: merged, split or deleted."""
    rows = tx.execute(select(classes).where(classes.c.question == question.id, classes.c.id != NONE))
    gone = ((row.name, "merged" if row.merged_into is not None else row.state) for row in rows)
    return {name: fate for name, fate in gone if fate not in (None, ClassState.RETIRED)}


def add(tx: Transaction, question: Question, name: str, now: float, **columns: object) -> None:
    """Add a class. The name of one that was merged, retired or deleted brings that one back, with its votes."""
    if not tx.execute(update(classes).where(*_named(question, name)).values(merged_into=None, state=None)).rowcount:
        id_ = tx.execute(select(func.max(classes.c.id)).where(classes.c.question == question.id)).scalar_one() + 1
        tx.execute(
            insert(classes).values(question=question.id, id=id_, name=name, former_names=[], added_at=now, **columns)
        )


def change(tx: Transaction, question: Question, name: str, /, **columns: object) -> None:
    """Set columns of a class."""
    tx.execute(update(classes).where(*_named(question, name)).values(**columns))


def rename(tx: Transaction, question: Question, old: str, new: str) -> None:
    """Rename a class, and keep the old name among its former names."""
    former = tx.execute(select(classes.c.former_names).where(*_named(question, old))).scalar_one()
    tx.execute(update(classes).where(*_named(question, old)).values(name=new, former_names=[*former, old]))


def merge(tx: Transaction, question: Question, name: str, into: str) -> None:
    """Merge the class `name`, with any that were merged into it, into the class `into`."""
    merged_id = question.ids[name]
    which = (classes.c.question == question.id, or_(classes.c.id == merged_id, classes.c.merged_into == merged_id))
    tx.execute(update(classes).where(*which).values(merged_into=question.ids[into]))


def take_out_of_use(tx: Transaction, question: Question, name: str, state: ClassState) -> None:
    """Mark a class as split or deleted. Its examples go, since nobody can choose it any more."""
    ids = [id_ for id_, number in question.numbers.items() if question.classes[number] == name]
    tx.execute(delete(examples).where(examples.c.question == question.id, examples.c.label.in_(ids)))
    change(tx, question, name, state=state)


def follow_gaps(tx: Transaction, question: Question, now: float) -> None:
    """Begin and end gaps, so that those which last are those of the classes that are merged or deleted now."""
    rows = tx.execute(select(classes).where(classes.c.question == question.id)).all()
    in_use = {row.id for row in rows if row.state in (None, ClassState.RETIRED)}
    missing = {
        (row.id, row.merged_into if row.merged_into in in_use else None)
        for row in rows
        if row.merged_into is not None or row.state == ClassState.DELETED
    }
    for gap in tx.execute(select(class_gaps).filter_by(question=question.id, ended_at=None)).all():
        if (gap.label, gap.instead) in missing:
            missing.remove((gap.label, gap.instead))
        else:
            tx.execute(update(class_gaps).filter_by(id=gap.id).values(ended_at=now))
    for label, instead in missing:
        tx.execute(insert(class_gaps).values(question=question.id, label=label, instead=instead, began_at=now))


def _named(question: Question, name: str) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    return classes.c.question == question.id, classes.c.name == name
