"""Claiming items for a labeler: from their ranked list, and at random once that is used up."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import ColumnElement, and_, exists, func, insert, select, update

from crewlabel.store import people, places, settings
from crewlabel.store.database import Transaction
from crewlabel.store.items import new_key
from crewlabel.store.schema import items, leases, rankings


@dataclass(frozen=True)
class Lease:
    name: str
    key: str
    kind: str
    seq: int
    expires_at: float


@dataclass(frozen=True)
class Claim:
    state: str  # working, wait, done or paused
    leases: list[Lease]


def claim(tx: Transaction, labeler: int, count: int, now: float, until: float) -> Claim:
    """Renew up to `count` of the labeler's open leases, and add new ones up to that number."""
    if not people.lock(tx, labeler).present:
        return Claim("paused", [])
    mine = and_(leases.c.labeler == labeler, leases.c.state == "open")
    in_order = (leases.c.leased_at, leases.c.id)
    first = select(leases.c.id).where(mine).order_by(*in_order).limit(count)
    held = tx.execute(update(leases).where(mine, leases.c.id.in_(first)).values(expires_at=until)).rowcount
    if held < count:
        settings.read(tx, lock=True)
        places.expire_overdue(tx, now)
        for item in islice(_wanted(tx, labeler, count - held), count - held):
            if not places.take(tx, item):
                break
            _open(tx, labeler, item, now, until)
    query = select(leases.c.name, *items.c["key", "kind"], *leases.c["seq", "expires_at"]).join(items)
    found = [Lease(*row) for row in tx.execute(query.where(mine).order_by(*in_order).limit(count))]
    if found:
        return Claim("working", found)
    return Claim("wait" if _may_get_more(tx, labeler) else "done", [])


def count_open(tx: Transaction, now: float) -> int:
    query = select(func.count()).where(leases.c.state == "open", leases.c.expires_at >= now)
    return tx.execute(query).scalar_one()


def _unseen(labeler: int) -> ColumnElement[bool]:
    """Items that this labeler neither holds, nor has voted on, nor has skipped."""
    own = leases.alias()
    return ~exists().where(own.c.labeler == labeler, own.c.item == items.c.id, own.c.state != "expired")


def _wanted(tx: Transaction, labeler: int, count: int) -> Iterator[int]:
    eligible = and_(items.c.taken < places.CAP, _unseen(labeler))
    # The list cannot know what a vote that is newer than itself, or still to come, has settled.
    overtaken = items.c.taken > rankings.c.votes
    listed = select(items.c.id).join(rankings).where(rankings.c.labeler == labeler, eligible)
    yield from tx.scalars(listed.order_by(overtaken, rankings.c.position).limit(count)).all()
    # Keys are random, so the next key after a fresh one is a random item, found through the index.
    least_taken = select(*items.c["id", "taken"]).where(eligible).order_by(items.c.taken, items.c.key).limit(1)
    while first := tx.execute(least_taken).first():
        drawn = tx.execute(least_taken.where(items.c.taken == first.taken, items.c.key >= new_key())).first()
        yield (drawn or first).id


def _open(tx: Transaction, labeler: int, item: int, now: float, until: float) -> None:
    values = {"state": "open", "holds": True, "leased_at": now, "expires_at": until}
    reopen = update(leases).where(leases.c.labeler == labeler, leases.c.item == item).values(values)
    if not tx.execute(reopen).rowcount:
        tx.execute(insert(leases).values(name=new_key(), labeler=labeler, item=item, seq=0, imported=False, **values))


def _may_get_more(tx: Transaction, labeler: int) -> bool:
    """Whether someone else's lease, by ending without a vote, would leave something for this labeler."""
    held = select(leases.c.id).join(items).where(leases.c.state == "open")
    if tx.scalar(select(held.where(_unseen(labeler)).exists())):
        return True
    lacks_only_budget = exists().where(items.c.taken < places.CAP, _unseen(labeler))
    return bool(tx.scalar(select(held.exists())) and tx.scalar(select(lacks_only_budget)))
