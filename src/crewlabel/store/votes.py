"""Reading the live votes."""

from typing import NamedTuple

from sqlalchemy import and_, func, select

from crewlabel.store.database import Transaction
from crewlabel.store.places import FILLS_CAP
from crewlabel.store.schema import classes, items, labelers, leases, questions, votes


class NamedVote(NamedTuple):
    item: str
    labeler: str
    label: str
    question: str
    time: float
    counted: bool
    paused: bool


class CountedVote(NamedTuple):
    item: int
    labeler: int
    label: int
    excused: bool
    imported: bool
    time: float


class Involvement(NamedTuple):
    labeler: int
    item: int
    state: str
    expires_at: float
    fills_cap: bool


_COUNTED = and_(leases.c.state == "voted", leases.c.holds)


def counted(tx: Transaction, question: int) -> list[CountedVote]:
    """The votes that came in time, oldest first. Paused labelers' are among them."""
    query = select(*leases.c["item", "labeler"], votes.c.label, *leases.c["excused", "imported"], votes.c.cast_at)
    query = query.join(votes).where(leases.c.holds, votes.c.question == question)
    return [CountedVote._make(row) for row in tx.execute(query.order_by(votes.c.cast_at, leases.c.id))]


def named(tx: Transaction) -> list[NamedVote]:
    """Every live vote, counted or not, oldest first."""
    query = (
        select(items.c.name, labelers.c.name, classes.c.name, questions.c.name, votes.c.cast_at, leases.c.holds)
        .add_columns(labelers.c.standing == "paused")
        .select_from(votes.join(leases).join(items).join(labelers).join(classes).join(questions))
        .order_by(votes.c.cast_at, votes.c.lease, votes.c.question)
    )
    return [NamedVote(*row) for row in tx.execute(query)]


def count_by_labeler(tx: Transaction) -> dict[int, int]:
    query = select(leases.c.labeler, func.count()).where(_COUNTED).group_by(leases.c.labeler)
    return {row[0]: row[1] for row in tx.execute(query)}


def count_of(tx: Transaction, labeler: int) -> int:
    return tx.execute(select(func.count()).where(_COUNTED, leases.c.labeler == labeler)).scalar_one()


def count_imported(tx: Transaction) -> int:
    return tx.execute(select(func.count()).where(_COUNTED, leases.c.imported)).scalar_one()


def count_voted_items(tx: Transaction) -> int:
    query = select(func.count(leases.c.item.distinct())).join(labelers)
    return tx.execute(query.where(_COUNTED, labelers.c.standing != "paused")).scalar_one()


def involvements(tx: Transaction) -> list[Involvement]:
    """Who holds, has voted on or has skipped what."""
    query = select(*leases.c["labeler", "item", "state", "expires_at"], FILLS_CAP).join(labelers)
    return [Involvement._make(row) for row in tx.execute(query.where(leases.c.state != "expired"))]


def check_turns(tx: Transaction) -> set[tuple[int, int]]:
    """(labeler, turn) of each check item that was given."""
    query = select(*leases.c["labeler", "check_turn"]).where(leases.c.check_turn.is_not(None))
    return {(labeler, turn) for labeler, turn in tx.execute(query)}
