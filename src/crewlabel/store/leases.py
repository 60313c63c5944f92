"""Claiming items for a labeler: from their ranked list, at random once that is used up, and checks in between."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, exists, func, insert, select, update

from crewlabel.store import people, places, settings
from crewlabel.store.database import Transaction
from crewlabel.store.decisions import UNDECIDED
from crewlabel.store.items import new_key
from crewlabel.store.schema import checks, items, leases, rankings

_WANTED = and_(~items.c.removed, UNDECIDED)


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
    person = people.lock(tx, labeler)
    if not person.present:
        return Claim("paused", [])
    mine = and_(leases.c.labeler == labeler, leases.c.state == "open")
    in_order = (leases.c.leased_at, leases.c.id)
    first = select(leases.c.id).where(mine).order_by(*in_order).limit(count)
    held = tx.execute(update(leases).where(mine, leases.c.id.in_(first)).values(expires_at=until)).rowcount
    allowed = count - held
    if allowed:
        row = settings.read(tx, lock=True)
        places.expire_overdue(tx, now)
        allowed = 0 if row.stopped else places.within_quota(tx, row, person, allowed)
        people.set_turns(tx, labeler, person.turns + _deal(tx, person, allowed, now, until))
    query = select(leases.c.name, *items.c["key", "kind"], *leases.c["seq", "expires_at"]).join(items)
    found = [Lease(*row) for row in tx.execute(query.where(mine).order_by(*in_order).limit(count))]
    if found:
        return Claim("working", found)
    return Claim("wait" if allowed and _may_get_more(tx, labeler) else "done", [])


def count_open(tx: Transaction, now: float) -> int:
    query = select(func.count()).where(leases.c.state == "open", leases.c.expires_at >= now)
    return tx.execute(query).scalar_one()


def _deal(tx: Transaction, person: people.Labeler, count: int, now: float, until: float) -> int:
    """Open up to `count` leases, and return how many. A check comes only while there is real work as well."""
    planned = select(items.c.id).join(checks).where(checks.c.labeler == person.id, ~items.c.removed, _unseen(person.id))
    for dealt in range(count):
        if (ordinary := _next_item(tx, person.id)) is None:
            return dealt
        turn = person.turns + dealt
        check = tx.scalar(planned.where(checks.c.turn == turn))
        item, check_turn = (ordinary, None) if check is None else (check, turn)
        if not places.take(tx, item, capped=check is None):
            return dealt
        _open(tx, person.id, item, check_turn, now, until)
    return count


def _eligible(labeler: int) -> ColumnElement[bool]:
    return and_(items.c.taken < places.CAP, _unseen(labeler), _WANTED)


def _unseen(labeler: int) -> ColumnElement[bool]:
    """Items that this labeler neither holds, nor has voted on, nor has skipped."""
    own = leases.alias()
    return ~exists().where(own.c.labeler == labeler, own.c.item == items.c.id, own.c.state != "expired")


def _next_item(tx: Transaction, labeler: int) -> int | None:
    eligible = _eligible(labeler)
    # The list cannot know what a vote that is newer than itself, or still to come, has settled.
    overtaken = items.c.taken > rankings.c.votes
    listed = select(items.c.id).join(rankings).where(rankings.c.labeler == labeler, eligible)
    found = tx.execute(listed.order_by(overtaken, rankings.c.position).limit(1)).first()
    # Keys are random, so the next key after a fresh one is a random item, found through the index.
    least_taken = select(*items.c["id", "taken"]).where(eligible).order_by(items.c.taken, items.c.key).limit(1)
    if not found and (first := tx.execute(least_taken).first()):
        found = tx.execute(least_taken.where(items.c.taken == first.taken, items.c.key >= new_key())).first() or first
    return found.id if found else None


def _open(tx: Transaction, labeler: int, item: int, check_turn: int | None, now: float, until: float) -> None:
    values = {"state": "open", "holds": True, "check_turn": check_turn, "leased_at": now, "expires_at": until}
    reopen = update(leases).where(leases.c.labeler == labeler, leases.c.item == item).values(values)
    if not tx.execute(reopen).rowcount:
        new = {"name": new_key(), "labeler": labeler, "item": item, "seq": 0, "imported": False, "excused": False}
        tx.execute(insert(leases).values(**new, **values))


def _may_get_more(tx: Transaction, labeler: int) -> bool:
    """Whether someone else's lease, by ending without a vote, would leave something for this labeler."""
    held = select(leases.c.id).join(items).where(leases.c.state == "open")
    if tx.scalar(select(held.where(leases.c.check_turn.is_(None), _unseen(labeler), _WANTED).exists())):
        return True
    lacks_only_budget = exists().where(_eligible(labeler))
    return bool(tx.scalar(select(held.exists())) and tx.scalar(select(lacks_only_budget)))
