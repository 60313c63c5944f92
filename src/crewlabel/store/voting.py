"""Storing what a labeler sent for a lease: a vote, a correction, an undo or a skip."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, bindparam, delete, insert, select, update

from crewlabel.errors import NotFound
from crewlabel.store import people, places, project_row
from crewlabel.store.engine.chains import Chain, NewRow, given, new
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import LATE, history, items, leases, project, votes

_REVISION = select(project.c.revision).scalar_subquery().label("revision")
_LEASE = select(*leases.c["id", "item", "state", "holds", "imported", "check_turn", "seq"], _REVISION)
_LEASE = _LEASE.where(leases.c.name == bindparam("given"), leases.c.labeler == bindparam("who"))
_LEASE = _LEASE.with_for_update(key_share=True)
_CHANGE = update(leases).where(leases.c.id == bindparam("new_lease"))
_CHANGE = _CHANGE.values(imported=False, excused=False, **given(leases, "state", "holds", "seq", "expires_at"))
_ENTRY = NewRow(history, "lease", "seq", "answers", "skip", "received_at")
_NOTE, _NOTE_AND_CHANGE, _CAST = Chain(_ENTRY), Chain(_ENTRY, _CHANGE, people.ADVANCE), insert(votes)


@dataclass(frozen=True)
class Submission:
    """`answers` holds sorted [question, class] pairs. Without any it is an undo, or with `skip` a skip."""

    seq: int
    answers: list[list[int]]
    skip: str | None = None


@dataclass(frozen=True)
class Locked:
    person: people.Labeler
    lease: Row[*tuple[Any, ...]]
    revision: int  # the project row's


def lock(tx: Transaction, labeler: int, lease_name: str) -> Locked:
    person = people.lock(tx, labeler)
    if (lease := tx.execute(_LEASE, {"given": lease_name, "who": labeler}).first()) is None:
        raise NotFound("You have no lease with this id. Ask for one with POST /api/v1/leases.")
    return Locked(person, lease, lease.revision)


def unanswered_item(tx: Transaction, labeler: int, lease_name: str) -> int | None:
    """The item of the labeler's lease, unless there is no such lease or it has a vote."""
    own = select(leases.c.item).where(leases.c.name == lease_name, leases.c.labeler == labeler)
    item: int | None = tx.scalar(own.where(leases.c.state != "voted"))
    return item


def has_other_vote(tx: Transaction, locked: Locked, sent: Submission) -> bool:
    """Whether the labeler has voted on this lease already, by another submission than `sent`."""
    lease = locked.lease
    return lease.state == "voted" and not lease.imported and sent not in _received(tx, lease.id, sent.seq)


def count_late_votes(tx: Transaction, person: people.Labeler, row: project_row.ProjectRow) -> None:
    """Give places that have become free to this labeler's late votes. The caller has locked the labeler and `row`."""
    late = select(*leases.c["id", "item", "check_turn"]).join(items).where(leases.c.labeler == person.id, LATE)
    late = late.where((items.c.taken < places.CAP) | leases.c.check_turn.is_not(None))
    for lease in tx.execute(late.order_by(leases.c.id)).all():
        if not _take_place(tx, row, person, lease.item, capped=lease.check_turn is None):
            return
        tx.execute(update(leases).where(leases.c.id == lease.id).values(holds=True))
        people.advance(tx, person.id, votes=1, spent=1)


def submit(tx: Transaction, locked: Locked, sent: Submission, now: float, until: float) -> bool:
    """Store `sent`, and return whether the lease now has a vote that holds a place."""
    person, lease = locked.person, locked.lease
    stale = sent.seq < lease.seq
    earlier = _received(tx, lease.id, sent.seq) if sent.seq <= lease.seq else []
    repeated = sent in (earlier if stale else earlier[-1:])
    entry = new(lease=lease.id, received_at=now, **vars(sent))
    if stale and not repeated:
        _NOTE.run(tx, entry)
    did_count = bool(lease.state == "voted" and lease.holds)
    if stale or repeated:
        return did_count

    capped = not person.paused and lease.check_turn is None
    if lease.imported and lease.holds:  # an import filled the lease after it had expired; this takes its place
        places.give_back(tx, 0, [lease.item] * capped)
    wanted = bool(sent.answers) or not (sent.skip or person.paused)  # someone who is paused holds no open lease
    holds = lease.holds and not lease.imported
    if holds and not wanted:
        places.give_back(tx, 1, [lease.item] * capped)
        holds = False
    elif wanted and not holds:
        holds = _regain_place(tx, locked, capped=capped, now=now)
    state = "voted" if sent.answers else "skipped" if sent.skip else "open" if holds else "expired"
    counts = bool(sent.answers and holds)
    more = {"more_votes": counts - did_count, "more_spent": counts - (did_count and not lease.imported)}
    _NOTE_AND_CHANGE.run(tx, entry | new(state=state, holds=holds, expires_at=until) | more | {"who": person.id})
    if lease.state == "voted":
        tx.execute(delete(votes).where(votes.c.lease == lease.id))
    if sent.answers:
        tx.execute(_CAST, [{"lease": lease.id, "question": q, "label": c, "cast_at": now} for q, c in sent.answers])
    return counts


def _received(tx: Transaction, lease: int, seq: int) -> list[Submission]:
    query = select(*history.c["seq", "answers", "skip"]).where(history.c.lease == lease, history.c.seq == seq)
    return [Submission(*row) for row in tx.execute(query.order_by(history.c.id))]


def _regain_place(tx: Transaction, locked: Locked, *, capped: bool, now: float) -> bool:
    """Find a place for a lease that has lost its own, and return whether there was one.

    Where the quota or the budget has none left, the labeler's newest open lease gives way: finished work comes first.
    """
    person, item, row = locked.person, locked.lease.item, project_row.read(tx, lock=True)
    places.expire_overdue(tx, now)
    if capped and not places.has_room_under_cap(tx, item):
        return False
    if _take_place(tx, row, person, item, capped=capped):
        return True
    while places.expire_newest(tx, person.id, but=locked.lease.id):  # several, if the quota has been lowered
        if _take_place(tx, row, person, item, capped=capped):
            return True
    return False


def _take_place(
    tx: Transaction, row: project_row.ProjectRow, person: people.Labeler, item: int, *, capped: bool
) -> bool:
    return places.has_room_under_quota(tx, row, person) and places.take(tx, item, capped=capped)
