"""Reading the current votes, and counts of votes and leases."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import and_, func, select

from crewlabel.questions import Answer
from crewlabel.store import questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import (
    CAST_ELSEWHERE,
    CAST_HERE,
    COUNTED,
    WITH_VOTE,
    LeaseState,
    in_state,
)
from crewlabel.store.places import FILLS_CAP, IS_CHECK
from crewlabel.store.schema import history, items, labelers, leases, votes


class NamedVote(NamedTuple):
    """A vote with the names of its item, labeler, question and classes."""

    item: str
    labeler: str
    label: Answer
    question: str
    time: float
    counted: bool
    paused: bool


class CountedVote(NamedTuple):
    """One class of a vote that counts, with its item and labeler as numbers."""

    item: int
    labeler: int
    label: int  # a stored id; a multi-label answer has a row for each
    excused: bool
    imported: bool
    time: float


class Work(NamedTuple):
    """The times of a labeler's first and last vote."""

    first: float
    last: float


class LeaseRow(NamedTuple):
    """A lease's labeler, item and state, and whether it fills a place under the item's cap."""

    labeler: int
    item: int
    state: str
    expires_at: float
    fills_cap: bool


_COUNTED = in_state(*COUNTED)
_IMPORTED = in_state(*CAST_ELSEWHERE)


def counted(tx: Transaction, question: int) -> list[CountedVote]:
    """Return the votes on a question that count, oldest first. Paused labelers' votes are among them."""
    query = select(*leases.c["item", "labeler"], votes.c.label, leases.c.excused, _IMPORTED, votes.c.cast_at)
    query = query.join(votes).where(_COUNTED, votes.c.question == question)
    return [CountedVote._make(row) for row in tx.execute(query.order_by(votes.c.cast_at, leases.c.id))]


def named(tx: Transaction, item: int | None = None) -> Iterator[NamedVote]:
    """Yield every current vote, or those on one item, oldest first, whether they count or not."""
    asked = questions.read(tx)
    query = (
        select(items.c.name, labelers.c.name, votes.c.question, votes.c.cast_at, _COUNTED, labelers.c.standing)
        .add_columns(votes.c.label)
        .select_from(votes.join(leases).join(items).join(labelers))
        .order_by(votes.c.cast_at, votes.c.lease, votes.c.question)
    )
    rows = tx.execute(query.execution_options(yield_per=5000) if item is None else query.where(leases.c.item == item))
    for (name, labeler, number, time, counts, standing), own in groupby(rows, lambda row: tuple(row[:-1])):
        question: questions.Question = asked[number]
        answer = question.answer(row.label for row in own)
        yield NamedVote(name, labeler, answer, question.name, time, counts, standing == "paused")


def items_of(tx: Transaction, labeler: int) -> list[int]:
    """Return the items on which a labeler has a vote, whether it counts or not."""
    return list(tx.scalars(select(leases.c.item).where(leases.c.labeler == labeler, in_state(*WITH_VOTE))))


def reported_broken(tx: Transaction) -> list[int]:
    """Return the items that a labeler skipped as broken, and that are not removed."""
    query = select(leases.c.item).distinct().join(history).join(items).order_by(leases.c.item)
    last_called_broken = and_(in_state(LeaseState.SKIPPED), history.c.seq == leases.c.seq, history.c.skip == "broken")
    return list(tx.scalars(query.where(last_called_broken, ~items.c.removed)))


def work_by_labeler(tx: Transaction) -> dict[int, Work]:
    """Return when each labeler cast their first and last vote in this project."""
    first_and_last = (func.min(votes.c.cast_at), func.max(votes.c.cast_at))
    query = select(leases.c.labeler, *first_and_last).join(votes).where(in_state(*CAST_HERE))
    return {row[0]: Work._make(row[1:]) for row in tx.execute(query.group_by(leases.c.labeler))}


def skips_by_labeler(tx: Transaction) -> dict[int, int]:
    """Return how many items each labeler has skipped."""
    query = select(leases.c.labeler, func.count()).where(in_state(LeaseState.SKIPPED)).group_by(leases.c.labeler)
    return {row[0]: row[1] for row in tx.execute(query)}


def late_by_labeler(tx: Transaction) -> dict[int, int]:
    """Return how many of each labeler's votes came after the budget, the cap or the quota was used up."""
    query = select(leases.c.labeler, func.count()).where(in_state(LeaseState.LATE)).group_by(leases.c.labeler)
    return {row[0]: row[1] for row in tx.execute(query)}


def count_spent(tx: Transaction) -> int:
    """Return the number of votes that count toward the budget."""
    return int(tx.scalar(select(func.sum(labelers.c.spent))) or 0)


def count_voted_items(tx: Transaction) -> int:
    """Return how many items, apart from removed ones, have a counted vote by a labeler who is not paused."""
    query = select(func.count(leases.c.item.distinct())).join(labelers).join(items)
    return tx.execute(query.where(_COUNTED, labelers.c.standing != "paused", ~items.c.removed)).scalar_one()


def unexpired_leases(tx: Transaction) -> list[LeaseRow]:
    """Return all leases that are not expired, which tell who holds, has voted on or has skipped which item."""
    query = select(*leases.c["labeler", "item", "state", "expires_at"], FILLS_CAP)
    return [LeaseRow._make(row) for row in tx.execute(query.where(~in_state(LeaseState.EXPIRED)))]


def check_turns(tx: Transaction) -> set[tuple[int, int]]:
    """Return (labeler, turn) for each check item that was given."""
    query = select(*leases.c["labeler", "check_turn"]).where(IS_CHECK)
    return {(labeler, turn) for labeler, turn in tx.execute(query)}
