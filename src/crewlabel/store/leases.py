"""Claiming items for a labeler: from their ranked list, at random once that is used up, and checks in between."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from sqlalchemy import Integer, and_, bindparam, exists, func, or_, select, update

from crewlabel.engine.question import Question
from crewlabel.store import people, places, project_row, voting
from crewlabel.store.decisions import UNDECIDED
from crewlabel.store.engine.chains import NewRow, given, new
from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.items import IS_ADDED, new_key
from crewlabel.store.lease_states import (
    LeaseState,
    in_state,
)
from crewlabel.store.project_row import ProjectRow
from crewlabel.store.schema import items, leases, project, worklists
from crewlabel.store.snapshots import Worklist, shared_worklist
from crewlabel.store.written import WrittenQuestion

_Item = Any  # a row of `_ITEM`
_LOOKUP_BATCH = 6  # items of a worklist that one query looks up

# In these statements, the parameter `who` is the labeler who claims.
_own = leases.alias()
# Items that this labeler neither holds, nor has voted on, nor has skipped.
_UNSEEN = ~exists().where(
    _own.c.labeler == bindparam("who"), _own.c.item == items.c.id, _own.c.state != LeaseState.EXPIRED
)
_original = items.alias()
_IS_ASKED_ITSELF = or_(
    items.c.copy_of.is_(None), exists().where(_original.c.id == items.c.copy_of, _original.c.removed)
)
_NEEDS_LABEL = and_(~items.c.removed, _IS_ASKED_ITSELF, UNDECIDED)
_ELIGIBLE = and_(items.c.taken < places.CAP, IS_ADDED, _UNSEEN, _NEEDS_LABEL)
_OWN_OPEN = and_(leases.c.labeler == bindparam("who"), places.IS_OPEN)
_ANY_LATE = exists().where(leases.c.labeler == bindparam("who"), in_state(LeaseState.LATE))

# What every claim needs, in one round trip: whether the labeler has open leases or late votes, whether anyone's lease
# is overdue, the labeler's worklist, and the project row.
_CLAIM_STATE = Prepared(
    select(exists().where(_OWN_OPEN), _ANY_LATE, places.ANY_OVERDUE, *worklists.c["ranked", "checks"])
    .add_columns(*project_row.COLUMNS)
    .outerjoin_from(project, worklists, worklists.c.labeler == bindparam("who"))
)

# The labeler's open leases, oldest first.
_HELD = Prepared(
    select(*leases.c["id", "name", "seq"], *items.c["key", "kind"])
    .join(items)
    .where(_OWN_OPEN)
    .order_by(leases.c.leased_at, leases.c.id)
)
_RENEW = update(leases).where(_OWN_OPEN, leases.c.id.in_(bindparam("held"))).returning(leases.c.id)

# The labeler's leases with the given names, in any state, oldest first. Those on removed items are left out.
_NAMED_LEASES = (
    select(*leases.c["id", "name", "seq", "item"], places.IS_CAPPED.label("capped"), *items.c["key", "kind"])
    .join(items)
    .where(leases.c.name.in_(bindparam("names")), leases.c.labeler == bindparam("who"), ~items.c.removed)
    .add_columns(leases.c.state)
    .order_by(leases.c.leased_at, leases.c.id)
)
_RESUME = update(leases).where(leases.c.id == bindparam("expired")).values(given(leases, "state", "expires_at"))

# The id of the labeler's earlier lease on an item, if any. On an unseen item, that can only be an expired one.
_EXPIRED = select(_own.c.id).where(_own.c.labeler == bindparam("who"), _own.c.item == items.c.id).scalar_subquery()
_ITEM = select(*items.c["id", "taken", "key", "kind"], _EXPIRED.label("expired"))
# Some items of a worklist. Eligibility is a column, since a condition would make the planner use the index of `taken`.
_LISTED_NAMES = [f"listed_{at}" for at in range(_LOOKUP_BATCH)]
_LISTED = Prepared(
    _ITEM.add_columns(_ELIGIBLE.label("eligible")).where(
        items.c.id.in_([bindparam(name, type_=Integer) for name in _LISTED_NAMES])
    )
)
# An eligible item with the fewest votes and leases, and the first such item from a given key on.
_FIRST_ELIGIBLE = _ITEM.where(_ELIGIBLE).order_by(items.c.taken, items.c.key).limit(1)
_LEAST_TAKEN = Prepared(_FIRST_ELIGIBLE)
_NEXT_KEY = Prepared(_FIRST_ELIGIBLE.where(items.c.taken == bindparam("least"), items.c.key >= bindparam("after")))
# A planned check item, unless it is removed or the labeler has seen it.
_CHECK = Prepared(_ITEM.where(items.c.id == bindparam("number"), ~items.c.removed, _UNSEEN))

_OPENING_COLUMNS = ("state", "check_turn", "leased_at", "expires_at")
_REOPEN = update(leases).where(leases.c.id == bindparam("expired")).values(given(leases, *_OPENING_COLUMNS))
_NEW_LEASE = NewRow(leases, *_OPENING_COLUMNS, "name", "labeler", "item", "seq", "excused")


@dataclass(frozen=True)
class Lease:
    """An open lease, with the key and kind of its item."""

    name: str
    key: str
    kind: str
    seq: int
    expires_at: float


@dataclass(frozen=True)
class Claim:
    """The result of a claim: the labeler's state and open leases, and what their page needs to show them."""

    state: str  # working, wait, done or paused
    leases: list[Lease]
    revision: int | None = None  # the project row's revision
    questions: Sequence[Question] = ()
    written: Sequence[WrittenQuestion] = ()
    instructions: str | None = None
    votes: int = 0  # how many of the labeler's votes count


def claim(tx: Transaction, labeler: int, count: int, now: float, until: float, resume: Sequence[str] = ()) -> Claim:
    """Renew up to `count` of the labeler's open leases, and add more up to that number.

    Free places go first to their late votes, then to the expired leases named in `resume`, and then to new leases.
    """
    person = people.lock(tx, labeler)
    if not person.present:
        return Claim("paused", [], votes=person.votes)
    claim_state = _CLAIM_STATE.first(tx, {"who": labeler, "now": now})
    holds_any, any_late, any_overdue, ranked, checks, *columns = claim_state
    row = ProjectRow(*columns)
    worklist = shared_worklist(tx, labeler) if ranked is None else Worklist(labeler, dict(ranked), dict(checks))
    found = _renewed(tx, labeler, count, until) if holds_any else []
    if len(found) < count:
        if any_overdue:
            places.expire_overdue(tx, now)
        if any_late:
            row = project_row.read(tx, lock=True)
            voting.count_late_votes(tx, person, row)
            person = people.lock(tx, labeler)
        if to_resume := set(resume) - {lease.name for lease in found}:
            found += _resumed(tx, person, list(to_resume), count - len(found), until)
        # All claims queue for the project row from their first place until they commit, so a claim chooses before it
        # locks that. If it then gets too few leases it may have lost a race, and tries again with the row locked.
        for lock in (False, True):
            if lock:
                row = project_row.read(tx, lock=True)
            allowed = 0 if row.stopped else places.within_quota(tx, row, person, count - len(found))
            opened = _open_leases(tx, worklist, range(person.turns, person.turns + allowed), row, now, until)
            found += opened
            person = replace(person, turns=person.turns + len(opened))
            if len(opened) == allowed:
                break
    if found:
        state = "working"
    elif allowed and _may_get_more(tx, labeler):
        state = "wait"
    else:
        state = "done"
    return Claim(state, found, row.revision, instructions=row.settings["instructions"], votes=person.votes)


def count_open(tx: Transaction, now: float) -> int:
    """Return the number of open leases that are not overdue."""
    query = select(func.count()).where(places.IS_OPEN, leases.c.expires_at >= now)
    return tx.execute(query).scalar_one()


def longest_held(tx: Transaction, most: int) -> list[int]:
    """Return the items of the oldest open leases, up to `most` of them."""
    return list(tx.scalars(select(leases.c.item).where(places.IS_OPEN).order_by(leases.c.leased_at).limit(most)))


def _renewed(tx: Transaction, labeler: int, count: int, until: float) -> list[Lease]:
    """Extend up to `count` of the labeler's open leases, oldest first, and return them."""
    held = _HELD.all(tx, {"who": labeler})[:count]
    if not held:
        return []
    renewed = set(tx.scalars(_RENEW, {"who": labeler, "held": [row.id for row in held], "expires_at": until}))
    return [Lease(row.name, row.key, row.kind, row.seq, until) for row in held if row.id in renewed]


def _resumed(tx: Transaction, person: people.Labeler, names: list[str], most: int, until: float) -> list[Lease]:
    """Open again those of the named leases that have expired, as far as there are places for them."""
    named = tx.execute(_NAMED_LEASES, {"who": person.id, "names": names})
    expired = [lease for lease in named if lease.state == LeaseState.EXPIRED]
    if not expired:
        return []
    row = project_row.read(tx, lock=True)
    if row.stopped:
        return []
    resumed = []
    for lease in expired[: places.within_quota(tx, row, person, most)]:
        values = new(state=LeaseState.OPEN, expires_at=until) | {"expired": lease.id}
        if places.take(tx, lease.item, capped=lease.capped, then=(_RESUME,), parameters=values):
            resumed.append(Lease(lease.name, lease.key, lease.kind, lease.seq, until))
    return resumed


def _open_leases(
    tx: Transaction, worklist: Worklist, turns: range, row: ProjectRow, now: float, until: float
) -> list[Lease]:
    """Open a lease for each turn while there are items and places, and return the leases.

    A check item is given only while there is real work as well.
    """
    labeler = worklist.labeler
    opened = []
    for turn in turns:
        item = _listed_item(tx, worklist) or _random_item(tx, labeler)
        planned = worklist.checks.get(turn)
        check = None if planned is None else _CHECK.first(tx, {"who": labeler, "number": planned})
        if not item:
            break
        lease = _open(tx, labeler, check or item, turn if check else None, row, now, until)
        if not lease:
            break
        opened.append(lease)
    return opened


def _listed_item(tx: Transaction, worklist: Worklist) -> _Item | None:
    """Return the best eligible item of a worklist, or None.

    Items that have gained a vote or a lease since the list was made go last, since they may need no further vote.
    """
    ranked = list(worklist.ranked)
    stale = []
    for start in range(0, len(ranked), _LOOKUP_BATCH):
        batch = ranked[start : start + _LOOKUP_BATCH]
        listed = dict(zip(_LISTED_NAMES, cycle(batch)))
        rows = {row.id: row for row in _LISTED.all(tx, {"who": worklist.labeler, **listed}) if row.eligible}
        for item in filter(None, map(rows.get, batch)):
            if item.taken <= worklist.ranked[item.id]:
                return item
            stale.append(item)
    return stale[0] if stale else None


def _random_item(tx: Transaction, labeler: int) -> _Item | None:
    """Return a random eligible item among those with the fewest votes, or None.

    Keys are random, so the item that follows a fresh random key in the index is a random one.
    """
    if (first := _LEAST_TAKEN.first(tx, {"who": labeler})) is None:
        return None
    return _NEXT_KEY.first(tx, {"who": labeler, "least": first.taken, "after": new_key()}) or first


def _open(
    tx: Transaction, labeler: int, item: _Item, check_turn: int | None, row: ProjectRow, now: float, until: float
) -> Lease | None:
    """Open a lease on an item, and return it.

    Return None if there is no place for it, or if the project row has a later revision than `row`.
    """
    name = new_key()
    seq = 0
    values = new(state=LeaseState.OPEN, check_turn=check_turn, leased_at=now, expires_at=until)
    values |= new(name=name, labeler=labeler, item=item.id, seq=seq, excused=False)
    values |= {"who": labeler, "expired": item.expired}
    steps = (_NEW_LEASE if item.expired is None else _REOPEN, people.NEXT_TURN)
    if not places.take(tx, item.id, capped=check_turn is None, revision=row.revision, then=steps, parameters=values):
        return None
    if item.expired is not None:
        name, seq = tx.execute(select(*leases.c["name", "seq"]).where(leases.c.id == item.expired)).one()
    return Lease(name, item.key, item.kind, seq, until)


def _may_get_more(tx: Transaction, labeler: int) -> bool:
    """Return whether someone else's lease, by ending without a vote, would leave something for this labeler."""
    held = select(leases.c.id).join(items).where(places.IS_OPEN)
    parameters = {"who": labeler}
    if tx.scalar(select(held.where(~places.IS_CHECK, _UNSEEN, _NEEDS_LABEL).exists()), parameters):
        return True
    lacks_only_budget = _LEAST_TAKEN.first(tx, parameters) is not None
    return lacks_only_budget and bool(tx.scalar(select(held.exists())))
