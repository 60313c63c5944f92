"""The owner's own labels, and the items that serve as examples."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, FromClause, and_, bindparam, delete, exists, func, insert, literal, or_, select

from crewlabel.engine.question import ClassRole, Decision, Question
from crewlabel.models.votes import Choice
from crewlabel.store import project_row
from crewlabel.store.engine.bulk import execute_each
from crewlabel.store.engine.database import Transaction
from crewlabel.store.questions import ClassState
from crewlabel.store.questions import read as read_questions
from crewlabel.store.schema import class_gaps, classes, decisions, examples, items, questions

NO_DECISION = Decision([], 0)  # storing this takes a decision back
_same, _named, _given, _missing, _used = decisions.alias(), *(classes.alias() for _ in range(4))


def _counts_for(own: FromClause, used: FromClause) -> ColumnElement[bool]:
    """Return the condition that the class `own` is the class `used`, or has been merged into it."""
    return and_(used.c.question == own.c.question, used.c.id == func.coalesce(own.c.merged_into, own.c.id))


_ITS_CLASSES = and_(
    _same.c.item == decisions.c.item,
    _same.c.question == decisions.c.question,
    _named.c.question == _same.c.question,
    _named.c.id == _same.c.label,
    _counts_for(_named, _given),
)
# The decision names a class which has been split or deleted, or was merged into such a one.
_OUT_OF_USE = (
    exists()
    .where(_ITS_CLASSES, _given.c.state.in_([literal(ClassState.SPLIT.value), literal(ClassState.DELETED.value)]))
    .correlate(decisions)
)
# The items of a class count for something, and for another class than those that the decision names.
_COULD_CHANGE = and_(
    _missing.c.question == decisions.c.question,
    _counts_for(_missing, _used),
    func.coalesce(_used.c.state, "") != literal(ClassState.DELETED.value),
    ~exists().where(_ITS_CLASSES, _given.c.id == _used.c.id).correlate(decisions, _used),
)
# Such a class has been added since. The parts of a split one are no news to those who did not name that one.
_BEFORE_A_CLASS = (
    exists()
    .where(_missing.c.added_at > decisions.c.decided_at, _missing.c.split_from.is_(None), _COULD_CHANGE)
    .correlate(decisions)
)
_IN_GAP = and_(
    class_gaps.c.question == decisions.c.question,
    class_gaps.c.label == _missing.c.id,
    class_gaps.c.began_at <= decisions.c.decided_at,
    class_gaps.c.ended_at > decisions.c.decided_at,
)
# It was deleted at the time.
_WHILE_DELETED = exists().where(_IN_GAP, class_gaps.c.instead.is_(None), _COULD_CHANGE).correlate(decisions)
# It was merged into one that the decision names, and no longer is.
_WHILE_MERGED = (
    exists()
    .where(
        _IN_GAP,
        _ITS_CLASSES,
        _named.c.id == class_gaps.c.instead,
        _missing.c.question == decisions.c.question,
        _given.c.id != func.coalesce(_missing.c.merged_into, _missing.c.id),
    )
    .correlate(decisions)
)
# A decision is final, and can vouch for a label, unless a change of the classes could have changed it.
FINAL = ~or_(_OUT_OF_USE, _BEFORE_A_CLASS, _WHILE_DELETED, _WHILE_MERGED)
# For a query on items: how many questions have a final decision.
_COUNT_FINAL = select(func.count(decisions.c.question.distinct())).where(decisions.c.item == items.c.id, FINAL)
# For a query on items: whether some question still lacks the owner's label.
UNDECIDED = _COUNT_FINAL.scalar_subquery() < select(func.count()).select_from(questions).scalar_subquery()


class Example(NamedTuple):
    """An item that is shown as an example of the class with the stored id `label`."""

    item: int
    question: int
    label: int


def read(tx: Transaction, question: Question, *conditions: ColumnElement[bool]) -> dict[int, Decision]:
    """Return the decisions on a question that meet the SQL `conditions`, by item."""
    query = select(decisions).where(decisions.c.question == question.id, *conditions)
    found: dict[int, Decision] = {}
    for row in tx.execute(query.order_by(decisions.c.item, decisions.c.label)):
        found.setdefault(row.item, Decision([], row.decided_at, row.choice)).ids.append(row.label)
    return found


def read_final(tx: Transaction, question: Question) -> dict[int, Decision]:
    """Return the decisions on a question by item, without those that a change of its classes has left open.

    A decision on an earlier question that fails this one's condition decides this one too.
    """
    found = read(tx, question, FINAL)
    earlier = question.only_if and read_questions(tx)[question.only_if.question]
    if earlier and earlier.gaps:  # with a class that was missing there, this question may no longer apply
        settled, since = read_final(tx, earlier), max(gap.ended_at for gap in earlier.gaps)
        left_open = read(tx, earlier).keys() - settled.keys()
        found = {item: own for item, own in found.items() if own.time >= since or item not in left_open}
    return found | implied(tx, question)


def read_informative(tx: Transaction, question: Question) -> dict[int, Decision]:
    """Return the decisions that a model can learn from, by item. Some are no longer final, but still say something."""
    other = question.number_with(ClassRole.OTHER)
    is_other = decisions.c.label.in_([id_ for id_, number in question.numbers.items() if number == other])
    return read(tx, question, or_(~is_other, FINAL)) | implied(tx, question)


def implied(tx: Transaction, question: Question) -> dict[int, Decision]:
    """Return the decisions that a question does not apply, which follow from those on an earlier question."""
    if question.only_if is None:
        return {}
    earlier = read_questions(tx)[question.only_if.question]
    given = read_final(tx, earlier).items()
    return {
        item: own._replace(ids=question.when_not_asked)
        for item, own in given
        if question.is_ruled_out(earlier, own.ids)
    }


def store(tx: Transaction, question: Question, labels: Mapping[int, Sequence[int]], now: float, choice: Choice) -> None:
    """Store new decisions, given as stored class ids by item. An empty list of ids takes a decision back."""
    put(tx, question, {item: Decision(list(ids), now, choice) for item, ids in labels.items()})


def put(tx: Transaction, question: Question, given: Mapping[int, Decision]) -> None:
    """Replace items' decisions, as an undo does. An item stays an example only of the classes that it is given."""
    project_row.note_edit(tx)
    if question.only_if:
        # That the question does not apply follows from the earlier label, and must not outlast it.
        follows = given.keys() if question.kind.not_applicable else implied(tx, question).keys()
        given = {
            item: NO_DECISION if item in follows and own.ids == question.when_not_asked else own
            for item, own in given.items()
        }
    earlier = delete(decisions).where(decisions.c.question == question.id, decisions.c.item == bindparam("number"))
    execute_each(tx, earlier, [{"number": item} for item in given])
    rows = (
        {"item": item, "label": label, "decided_at": own.time, "choice": int(own.choice)}
        for item, own in given.items()
        for label in own.ids
    )
    execute_each(tx, insert(decisions).values(question=question.id), rows)
    for example in read_examples(tx):
        own = given.get(example.item) if example.question == question.id else None
        if own and question.numbers[example.label] not in map(question.numbers.get, own.ids):
            set_example(tx, example, shown=False)


def read_examples(tx: Transaction, *, also_removed: bool = False) -> list[Example]:
    """Return the examples in the items' order. Those whose items are removed are left out, unless `also_removed`."""
    query = select(examples).join(items).order_by(examples.c.item)
    return [Example._make(row) for row in tx.execute(query if also_removed else query.where(~items.c.removed))]


def set_example(tx: Transaction, example: Example, *, shown: bool) -> None:
    """Add an example, or remove it if `shown` is false. A class that was split or deleted gets none."""
    project_row.advance(tx)
    tx.execute(delete(examples).filter_by(**example._asdict()))
    if shown and example.label in read_questions(tx)[example.question].numbers:
        tx.execute(insert(examples).values(example._asdict()))
