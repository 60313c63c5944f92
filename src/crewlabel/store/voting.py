"""Storing what a labeler sent for a lease: a vote, a correction, an undo or a skip."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from crewlabel.errors import NotFound
from crewlabel.store import people, places, project_row, written
from crewlabel.store.engine.chains import Chain, NewRow, given, new
from crewlabel.store.engine.database import Transaction
from crewlabel.store.engine.prepared import Prepared
from crewlabel.store.lease_states import (
    CAST_HERE,
    COUNTED,
    IN_BUDGET,
    WITH_VOTE,
    LeaseState,
    after_submission,
    in_state,
)
from crewlabel.store.schema import history, items, leases, notes, project, votes
from crewlabel.store.written import Written

_REVISION = select(project.c.revision).scalar_subquery().label("revision")
# Selects and locks the labeler's lease with a given name, and reads the project's revision in the same round trip.
_LEASE = Prepared(
    select(*leases.c["id", "item", "state", "seq", "leased_at"], places.IS_CAPPED.label("capped"), _REVISION)
    .where(leases.c.name == bindparam("given"), leases.c.labeler == bindparam("who"))
    .with_for_update(key_share=True)
)
_UPDATE_LEASE = update(leases).where(leases.c.id == bindparam("new_lease"))
_UPDATE_LEASE = _UPDATE_LEASE.values(excused=False, **given(leases, "state", "seq", "expires_at"))
_HISTORY_ROW = NewRow(history, "lease", "seq", "answers", "skip", "written", "received_at")
_RECORD = Chain(_HISTORY_ROW)
_RECORD_AND_UPDATE = Chain(_HISTORY_ROW, _UPDATE_LEASE, people.ADVANCE)
_VOTE_ROW = NewRow(votes, "lease", "question", "label", "cast_at")
_RECORD_WITH_ANSWER = Chain(_HISTORY_ROW, _UPDATE_LEASE, people.ADVANCE, _VOTE_ROW)
_ADD_ANSWER = Chain(_VOTE_ROW)


@dataclass(frozen=True)
class Submission:
    """What a labeler sent for a lease: a vote, an undo or a skip.

    `answers` holds sorted [question, class] pairs. Without any it is an undo, or with `skip` a skip. `written`
    holds [written question, text] pairs.
    """

    seq: int
    answers: list[list[int]]
    skip: str | None = None
    written: list[list[Any]] | None = None
    note: str | None = field(default=None, compare=False)  # it is kept beside the current vote, and not in the history
    swapped: bool = field(default=False, compare=False)  # the texts speak of a pair whose side b was shown first


@dataclass(frozen=True)
class Locked:
    """A labeler and one of their leases, both locked until the transaction ends."""

    person: people.Labeler
    lease: Any  # a row of `_LEASE`, which also has the project row's `revision`


def lock(tx: Transaction, labeler: int, lease_name: str) -> Locked:
    """Lock a labeler and then their named lease, and return both. Raise NotFound if they have no such lease."""
    person = people.lock(tx, labeler)
    if (lease := _LEASE.first(tx, {"given": lease_name, "who": labeler})) is None:
        raise NotFound("You have no lease with this id. Claim one first, and use the id that comes with it.")
    return Locked(person, lease)


def unanswered_item(tx: Transaction, labeler: int, lease_name: str) -> int | None:
    """Return the item of the labeler's named lease, or None if there is no such lease or it has a vote."""
    own = select(leases.c.item).where(leases.c.name == lease_name, leases.c.labeler == labeler)
    return tx.scalars(own.where(~in_state(*WITH_VOTE))).first()


def has_other_vote(tx: Transaction, locked: Locked, sent: Submission) -> bool:
    """Return whether the labeler has voted on this lease already, by a submission other than `sent`."""
    lease = locked.lease
    return lease.state in CAST_HERE and sent not in _received(tx, lease.id, sent.seq)


def count_late_votes(tx: Transaction, person: people.Labeler, row: project_row.ProjectRow) -> None:
    """Give places that have become free to this labeler's late votes. The caller has locked the labeler and `row`."""
    late = select(*leases.c["id", "item"], places.IS_CAPPED.label("capped")).join(items)
    late = late.where(leases.c.labeler == person.id, in_state(LeaseState.LATE))
    late = late.where((items.c.taken < places.CAP) | ~places.IS_CAPPED)
    for lease in tx.execute(late.order_by(leases.c.id)).all():
        if not _take_place(tx, row, person, lease.item, capped=lease.capped):
            return
        tx.execute(update(leases).where(leases.c.id == lease.id).values(state=LeaseState.VOTED))
        people.advance(tx, person.id, votes=1, spent=1)


def submit(tx: Transaction, locked: Locked, sent: Submission, now: float, until: float) -> bool:
    """Store a vote, an undo or a skip with its history, and return whether the lease now has a vote that counts."""
    person, lease = locked.person, locked.lease
    before = LeaseState(lease.state)
    entry = new(lease=lease.id, received_at=now, seq=sent.seq, answers=sent.answers, skip=sent.skip)
    entry |= new(written=sent.written)
    if _is_repeat(tx, locked, sent):
        return before in COUNTED
    if sent.seq < lease.seq:  # a later submission has overtaken it, so it only goes into the history
        _RECORD.run(tx, entry)
        return before in COUNTED

    has_place = _update_place(tx, locked, sent, now)
    after = after_submission(has_answers=bool(sent.answers), is_skip=bool(sent.skip), has_place=has_place)
    counts = {
        "more_votes": (after in COUNTED) - (before in COUNTED),
        "more_spent": (after == LeaseState.VOTED) - (before == LeaseState.VOTED),
    }
    if before in WITH_VOTE:
        tx.execute(delete(votes).where(votes.c.lease == lease.id))
        tx.execute(delete(notes).where(notes.c.lease == lease.id))
        written.forget(tx, lease.item, person.id)
    entry |= new(state=after, expires_at=until, cast_at=now) | counts | {"who": person.id}
    if not sent.answers:
        _RECORD_AND_UPDATE.run(tx, entry)
    for at, (question, label) in enumerate(sent.answers):
        (_ADD_ANSWER if at else _RECORD_WITH_ANSWER).run(tx, entry | new(question=question, label=label))
    if sent.answers and sent.note:
        tx.execute(insert(notes).values(lease=lease.id, text=sent.note))
    written.put(tx, (Written(lease.item, person.id, id_, text, sent.swapped, now) for id_, text in sent.written or ()))
    return after in COUNTED


def _is_repeat(tx: Transaction, locked: Locked, sent: Submission) -> bool:
    """Return whether this submission has been stored before, so that storing it again must change nothing."""
    if sent.seq > locked.lease.seq:
        return False
    earlier = _received(tx, locked.lease.id, sent.seq)
    return sent in (earlier if sent.seq < locked.lease.seq else earlier[-1:])


def _update_place(tx: Transaction, locked: Locked, sent: Submission, now: float) -> bool:
    """Keep, find or free the lease's place, as the submission requires. Return whether it has one afterwards."""
    lease = locked.lease
    under_cap = [lease.item] if lease.capped else []
    if lease.state == LeaseState.IMPORTED:  # an import filled the lease after it had expired; this replaces it
        places.give_back(tx, 0, under_cap)
    is_undo = not (sent.answers or sent.skip)
    if sent.answers or (is_undo and not locked.person.paused):  # someone who is paused holds no open lease
        return lease.state in IN_BUDGET or _regain_place(tx, locked, capped=lease.capped, now=now)
    if lease.state in IN_BUDGET:
        places.give_back(tx, 1, under_cap)
    return False


def _received(tx: Transaction, lease: int, seq: int) -> list[Submission]:
    query = select(*history.c["seq", "answers", "skip", "written"]).where(history.c.lease == lease)
    query = query.where(history.c.seq == seq)
    return [Submission(*row) for row in tx.execute(query.order_by(history.c.id))]


def _regain_place(tx: Transaction, locked: Locked, *, capped: bool, now: float) -> bool:
    """Find a place for a lease that has lost its own, and return whether there was one.

    Where the quota or the budget has none left, the labeler's newest open lease gives way: finished work comes first.
    """
    person, item = locked.person, locked.lease.item
    row = project_row.read(tx, lock=True)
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
