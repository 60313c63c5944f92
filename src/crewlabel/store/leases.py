"""Claiming items for a labeler: from their ranked list, at random once that is used up, and checks in between."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, and_, bindparam, exists, func, select, update

from crewlabel.store import people, places, project_row, voting
from crewlabel.store.decisions import UNDECIDED
from crewlabel.store.engine.chains import NewRow, given, new
from crewlabel.store.engine.database import Transaction
from crewlabel.store.items import new_key
from crewlabel.store.lease_states import (
    LeaseState,
    in_state,
)
from crewlabel.store.project_row import ProjectRow
from crewlabel.store.questions import Question
from crewlabel.store.schema import items, leases, project, worklists
from crewlabel.store.snapshots import Worklist

_Item = Row[*tuple[Any, ...]]

_own = leases.alias()
# Items that this labeler neither holds, nor has voted on, nor has skipped.
_UNSEEN = ~exists().where(
    _own.c.labeler == bindparam("who"), _own.c.item == items.c.id, _own.c.state != LeaseState.EXPIRED
)
_WANTED = and_(~items.c.removed, UNDECIDED)
_ELIGIBLE = and_(items.c.taken < places.CAP, _UNSEEN, _WANTED)
_MINE = and_(leases.c.labeler == bindparam("who"), places.IS_OPEN)

# What every claim needs, in one round trip.
_ANY_LATE = exists().where(leases.c.labeler == bindparam("who"), in_state(LeaseState.LATE))
_OUTSET = select(exists().where(_MINE), _ANY_LATE, places.ANY_OVERDUE, *worklists.c["ranked", "checks"])
_OUTSET = _OUTSET.add_columns(*project_row.COLUMNS)
_OUTSET = _OUTSET.outerjoin_from(project, worklists, worklists.c.labeler == bindparam("who"))
_HELD = select(*leases.c["id", "name", "seq"], *items.c["key", "kind"]).join(items).where(_MINE)
_HELD = _HELD.order_by(leases.c.leased_at, leases.c.id)
_RENEW = update(leases).where(_MINE, leases.c.id.in_(bindparam("held"))).returning(leases.c.id)
_LAPSED = select(
    *leases.c["id", "name", "seq", "item"], places.IS_CAPPED.label("capped"), *items.c["key", "kind"]
).join(items)
_LAPSED = _LAPSED.where(leases.c.name.in_(bindparam("names")), leases.c.labeler == bindparam("who"), ~items.c.removed)
_LAPSED = _LAPSED.add_columns(leases.c.state).order_by(leases.c.leased_at, leases.c.id)
_RESUME = update(leases).where(leases.c.id == bindparam("expired")).values(given(leases, "state", "expires_at"))
_EXPIRED = select(_own.c.id).where(_own.c.labeler == bindparam("who"), _own.c.item == items.c.id).scalar_subquery()
_ITEM = select(*items.c["id", "taken", "key", "kind"], _EXPIRED.label("expired"))
# As a condition, eligibility would tempt the planner into the index of `taken`.
_LISTED = _ITEM.add_columns(_ELIGIBLE.label("eligible")).where(items.c.id.in_(bindparam("listed")))
_LEAST_TAKEN = _ITEM.where(_ELIGIBLE).order_by(items.c.taken, items.c.key).limit(1)
_NEXT_KEY = _LEAST_TAKEN.where(items.c.taken == bindparam("least"), items.c.key >= bindparam("after"))
_CHECK = _ITEM.where(items.c.id == bindparam("number"), ~items.c.removed, _UNSEEN)
_OPENING = ("state", "check_turn", "leased_at", "expires_at")
_REOPEN = update(leases).where(leases.c.id == bindparam("expired")).values(given(leases, *_OPENING))
_NEW = NewRow(leases, *_OPENING, "name", "labeler", "item", "seq", "excused")
_AT_ONCE = 6  # items of a list that one query looks up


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
    revision: int | None = None  # the project row's
    questions: Sequence[Question] = ()
    instructions: str | None = None
    votes: int = 0  # the labeler's


def claim(tx: Transaction, labeler: int, count: int, now: float, until: float, resume: Sequence[str] = ()) -> Claim:
    """Renew up to `count` of the labeler's open leases, and add more up to that number.

    Free places go first to their late votes, then to the expired leases named in `resume`, and then to new leases.
    """
    person = people.lock(tx, labeler)
    if not person.present:
        return Claim("paused", [], votes=person.votes)
    outset = tx.execute(_OUTSET, {"who": labeler, "now": now}).one()
    holds_any, any_late, any_overdue, ranked, checks, *columns = outset
    row, worklist = ProjectRow(*columns), Worklist(labeler, dict(ranked or ()), dict(checks or ()))
    found = _renewed(tx, labeler, count, until) if holds_any else []
    if len(found) < count:
        if any_overdue:
            places.expire_overdue(tx, now)
        if any_late:
            voting.count_late_votes(tx, person, row := project_row.read(tx, lock=True))
            person = people.lock(tx, labeler)
        if lapsed := set(resume) - {lease.name for lease in found}:
            found += _resumed(tx, person, list(lapsed), count - len(found), until)
        # All claims queue for the project row from their first place until they commit, so a claim chooses before it
        # locks that. If it then comes away short it may have raced, and goes on with the row locked.
        for lock in (False, True):
            row = project_row.read(tx, lock=True) if lock else row
            allowed = 0 if row.stopped else places.within_quota(tx, row, person, count - len(found))
            found += (dealt := _deal(tx, worklist, range(person.turns, person.turns + allowed), row, now, until))
            person = replace(person, turns=person.turns + len(dealt))
            if len(dealt) == allowed:
                break
    if found:
        state = "working"
    elif allowed and _may_get_more(tx, labeler):
        state = "wait"
    else:
        state = "done"
    return Claim(state, found, row.revision, instructions=row.settings["instructions"], votes=person.votes)


def count_open(tx: Transaction, now: float) -> int:
    query = select(func.count()).where(places.IS_OPEN, leases.c.expires_at >= now)
    return tx.execute(query).scalar_one()


def longest_held(tx: Transaction, most: int) -> list[int]:
    """The items of the oldest open leases."""
    return list(tx.scalars(select(leases.c.item).where(places.IS_OPEN).order_by(leases.c.leased_at).limit(most)))


def _renewed(tx: Transaction, labeler: int, count: int, until: float) -> list[Lease]:
    if not (held := tx.execute(_HELD, {"who": labeler}).all()[:count]):
        return []
    renewed = set(tx.scalars(_RENEW, {"who": labeler, "held": [row.id for row in held], "expires_at": until}))
    return [Lease(row.name, row.key, row.kind, row.seq, until) for row in held if row.id in renewed]


def _resumed(tx: Transaction, person: people.Labeler, names: list[str], most: int, until: float) -> list[Lease]:
    """Open again those of the named leases that have expired, as far as there are places for them."""
    named, resumed = tx.execute(_LAPSED, {"who": person.id, "names": names}), list[Lease]()
    expired = [lease for lease in named if lease.state == LeaseState.EXPIRED]
    if not expired or (row := project_row.read(tx, lock=True)).stopped:
        return []
    for lease in expired[: places.within_quota(tx, row, person, most)]:
        values = new(state=LeaseState.OPEN, expires_at=until) | {"expired": lease.id}
        if places.take(tx, lease.item, capped=lease.capped, then=(_RESUME,), parameters=values):
            resumed.append(Lease(lease.name, lease.key, lease.kind, lease.seq, until))
    return resumed


def _deal(tx: Transaction, worklist: Worklist, turns: range, row: ProjectRow, now: float, until: float) -> list[Lease]:
    """A new lease for each turn, while there are any. A check comes only while there is real work as well."""
    labeler, dealt = worklist.labeler, []
    for turn in turns:
        item, planned = _listed_item(tx, worklist) or _random_item(tx, labeler), worklist.checks.get(turn)
        check = None if planned is None else tx.execute(_CHECK, {"who": labeler, "number": planned}).first()
        if not (item and (lease := _open(tx, labeler, check or item, turn if check else None, row, now, until))):
            break
        dealt.append(lease)
    return dealt


def _listed_item(tx: Transaction, worklist: Worklist) -> _Item | None:
    """The list cannot know what a vote that is newer than itself, or still to come, has settled. Such items go last."""
    ranked, overtaken = list(worklist.ranked), []
    for start in range(0, len(ranked), _AT_ONCE):
        some = ranked[start : start + _AT_ONCE]
        rows = {row.id: row for row in tx.execute(_LISTED, {"who": worklist.labeler, "listed": some}) if row.eligible}
        for item in filter(None, map(rows.get, some)):
            if item.taken <= worklist.ranked[item.id]:
                return item
            overtaken.append(item)
    return overtaken[0] if overtaken else None


def _random_item(tx: Transaction, labeler: int) -> _Item | None:
    """Among those with the fewest votes. Keys are random, so the index has one after a fresh key."""
    if (first := tx.execute(_LEAST_TAKEN, {"who": labeler}).first()) is None:
        return None
    return tx.execute(_NEXT_KEY, {"who": labeler, "least": first.taken, "after": new_key()}).first() or first


def _open(
    tx: Transaction, labeler: int, item: _Item, check_turn: int | None, row: ProjectRow, now: float, until: float
) -> Lease | None:
    """None if there is no place for it, or if the project's row has a later revision than `row`."""
    name, seq = new_key(), 0
    values = new(state=LeaseState.OPEN, check_turn=check_turn, leased_at=now, expires_at=until)
    values |= new(name=name, labeler=labeler, item=item.id, seq=seq, excused=False)
    values |= {"who": labeler, "expired": item.expired}
    steps = (_NEW if item.expired is None else _REOPEN, people.NEXT_TURN)
    if not places.take(tx, item.id, capped=check_turn is None, revision=row.revision, then=steps, parameters=values):
        return None
    if item.expired is not None:
        name, seq = tx.execute(select(*leases.c["name", "seq"]).where(leases.c.id == item.expired)).one()
    return Lease(name, item.key, item.kind, seq, until)


def _may_get_more(tx: Transaction, labeler: int) -> bool:
    """Whether someone else's lease, by ending without a vote, would leave something for this labeler."""
    held, own = select(leases.c.id).join(items).where(places.IS_OPEN), {"who": labeler}
    if tx.scalar(select(held.where(~places.IS_CHECK, _UNSEEN, _WANTED).exists()), own):
        return True
    lacks_only_budget = tx.execute(_LEAST_TAKEN, own).first() is not None
    return lacks_only_budget and bool(tx.scalar(select(held.exists())))
