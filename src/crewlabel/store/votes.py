"""Reading the live votes."""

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
    item: str
    labeler: str
    label: Answer
    question: str
    time: float
    counted: bool
    paused: bool


class CountedVote(NamedTuple):
    item: int
    labeler: int
    label: int  # a stored id; a multi-label answer has a row for each
    excused: bool
    imported: bool
    time: float


class Work(NamedTuple):
    first: float
    last: float


class LeaseRow(NamedTuple):
    labeler: int
    item: int
    state: str
    expires_at: float
    fills_cap: bool


_COUNTED, _IMPORTED = in_state(*COUNTED), in_state(*CAST_ELSEWHERE)


def counted(tx: Transaction, question: int) -> list[CountedVote]:
    """The votes that came in time, oldest first. Paused labelers' are among them."""
    query = select(*leases.c["item", "labeler"], votes.c.label, leases.c.excused, _IMPORTED, votes.c.cast_at)
    query = query.join(votes).where(_COUNTED, votes.c.question == question)
    return [CountedVote._make(row) for row in tx.execute(query.order_by(votes.c.cast_at, leases.c.id))]


def named(tx: Transaction, item: int | None = None) -> Iterator[NamedVote]:
    """Every live vote, or those on one item, counted or not, oldest first."""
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
    return list(tx.scalars(select(leases.c.item).where(leases.c.labeler == labeler, in_state(*WITH_VOTE))))


def reported_broken(tx: Transaction) -> list[int]:
    """Items that are still in the project, and that somebody gave up as broken."""
    query = select(leases.c.item).distinct().join(history).join(items).order_by(leases.c.item)
    last_word = and_(in_state(LeaseState.SKIPPED), history.c.seq == leases.c.seq, history.c.skip == "broken")
    return list(tx.scalars(query.where(last_word, ~items.c.removed)))


def work_by_labeler(tx: Transaction) -> dict[int, Work]:
    """When each labeler cast their first and last vote in this project."""
    done = (func.min(votes.c.cast_at), func.max(votes.c.cast_at))
    query = select(leases.c.labeler, *done).join(votes).where(in_state(*CAST_HERE))
    return {row[0]: Work._make(row[1:]) for row in tx.execute(query.group_by(leases.c.labeler))}


def skips_by_labeler(tx: Transaction) -> dict[int, int]:
    query = select(leases.c.labeler, func.count()).where(in_state(LeaseState.SKIPPED)).group_by(leases.c.labeler)
    return {row[0]: row[1] for row in tx.execute(query)}


def late_by_labeler(tx: Transaction) -> dict[int, int]:
    """How many of each labeler's votes came after the budget, the cap or the quota was used up."""
    query = select(leases.c.labeler, func.count()).where(in_state(LeaseState.LATE)).group_by(leases.c.labeler)
    return {row[0]: row[1] for row in tx.execute(query)}


def count_spent(tx: Transaction) -> int:
    return int(tx.scalar(select(func.sum(labelers.c.spent))) or 0)


def count_voted_items(tx: Transaction) -> int:
    query = select(func.count(leases.c.item.distinct())).join(labelers).join(items)
    return tx.execute(query.where(_COUNTED, labelers.c.standing != "paused", ~items.c.removed)).scalar_one()


def unexpired_leases(tx: Transaction) -> list[LeaseRow]:
    """Who holds, has voted on or has skipped what."""
    query = select(*leases.c["labeler", "item", "state", "expires_at"], FILLS_CAP)
    return [LeaseRow._make(row) for row in tx.execute(query.where(~in_state(LeaseState.EXPIRED)))]


def check_turns(tx: Transaction) -> set[tuple[int, int]]:
    """(labeler, turn) of each check item that was given."""
    query = select(*leases.c["labeler", "check_turn"]).where(IS_CHECK)
    return {(labeler, turn) for labeler, turn in tx.execute(query)}
