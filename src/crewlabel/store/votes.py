"""Reading the live votes."""

from typing import NamedTuple

from sqlalchemy import and_, func, select

from crewlabel.store.database import Transaction
from crewlabel.store.schema import classes, items, labelers, leases, questions, votes


class NamedVote(NamedTuple):
    item: str
    labeler: str
    label: str
    question: str
    time: float
    counted: bool


class Involvement(NamedTuple):
    labeler: int
    item: int
    state: str
    expires_at: float


_COUNTED = and_(leases.c.state == "voted", leases.c.holds)


def counted(tx: Transaction, question: int) -> list[tuple[int, int, int]]:
    """(item, labeler, class) of each vote that counts."""
    query = select(leases.c.item, leases.c.labeler, votes.c.label).join(votes)
    query = query.where(leases.c.holds, votes.c.question == question).order_by(leases.c.id)
    return [(item, labeler, label) for item, labeler, label in tx.execute(query)]


def named(tx: Transaction) -> list[NamedVote]:
    """Every live vote, counted or not, oldest first."""
    query = (
        select(items.c.name, labelers.c.name, classes.c.name, questions.c.name, votes.c.cast_at, leases.c.holds)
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
    return tx.execute(select(func.count(leases.c.item.distinct())).where(_COUNTED)).scalar_one()


def involvements(tx: Transaction) -> list[Involvement]:
    """Who holds, has voted on or has skipped what."""
    query = select(*leases.c["labeler", "item", "state", "expires_at"]).where(leases.c.state != "expired")
    return [Involvement(*row) for row in tx.execute(query)]
