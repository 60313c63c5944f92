"""Checks of what must hold in any project's database, beyond its constraints."""

from collections import defaultdict

from sqlalchemy import func, select

from crewlabel.errors import listing
from crewlabel.store.engine.database import Transaction
from crewlabel.store.lease_states import (
    COUNTED,
    IN_BUDGET,
    WITH_VOTE,
    LeaseState,
    in_state,
)
from crewlabel.store.places import FILLS_CAP
from crewlabel.store.schema import history, items, labelers, leases, project, votes


def problems(tx: Transaction) -> list[str]:
    """Return a sentence for each inconsistency in the database. A sound database has none."""
    return [
        *_file_problems(tx),
        *_numbering_problems(tx),
        *_place_problems(tx),
        *_count_problems(tx),
        *_vote_problems(tx),
    ]


def _file_problems(tx: Transaction) -> list[str]:
    if tx.dialect.name != "sqlite":
        return []
    damage = [line for line in tx.exec_driver_sql("PRAGMA integrity_check").scalars() if line != "ok"]
    orphans = sorted(set(tx.exec_driver_sql("PRAGMA foreign_key_check").scalars()))
    return [f"SQLite reports: {line}." for line in damage] + [
        f"Rows of the table {name} refer to rows that are gone." for name in orphans
    ]


def _numbering_problems(tx: Transaction) -> list[str]:
    found = []
    for table in (items, labelers):
        count, last = tx.execute(select(func.count(), func.coalesce(func.max(table.c.id), -1))).one()
        if count != last + 1:
            found.append(f"{last + 1 - count} {table.name} are missing from the database.")
    return found


def _place_problems(tx: Transaction) -> list[str]:
    found = []
    filling = select(leases.c.item, func.count().label("n")).where(FILLS_CAP)
    held = filling.group_by(leases.c.item).subquery()
    miscounted = select(items.c.name).outerjoin(held).where(items.c.taken != func.coalesce(held.c.n, 0))
    if names := tx.scalars(miscounted).all():
        found.append(f"The items {listing(names)} do not have as many votes and leases as they count.")
    counted = tx.scalar(select(project.c.taken))
    actual = tx.scalar(select(func.count()).where(in_state(*IN_BUDGET)))
    if counted != actual:
        found.append(f"The budget counts {counted} votes and open leases, but there are {actual}.")
    return found


def _count_problems(tx: Transaction) -> list[str]:
    own = select(func.count()).where(leases.c.labeler == labelers.c.id)
    cast = own.where(in_state(*COUNTED)).scalar_subquery()
    spent = own.where(in_state(LeaseState.VOTED)).scalar_subquery()
    names = tx.scalars(select(labelers.c.name).where((labelers.c.votes != cast) | (labelers.c.spent != spent))).all()
    return [f"The labelers {listing(names)} do not have as many votes as they count."] if names else []


def _vote_problems(tx: Transaction) -> list[str]:
    """Report the items on which a current vote is not the last thing that was sent for its lease."""
    sent = select(*history.c["lease", "answers"]).order_by(history.c.seq, history.c.id)
    last_sent = {row.lease: row.answers for row in tx.execute(sent)}
    live = defaultdict(list)
    for vote in tx.execute(select(votes).order_by(votes.c.question, votes.c.label)):
        live[vote.lease].append([vote.question, vote.label])
    wrong = [
        name
        for lease, state, name in tx.execute(select(leases.c.id, leases.c.state, items.c.name).join(items))
        if live[lease] != last_sent.get(lease, []) or bool(live[lease]) != (state in WITH_VOTE)
    ]
    return [f"Votes on the items {listing(wrong)} differ from their history."] if wrong else []
