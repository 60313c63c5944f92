"""Storing votes that were cast elsewhere. They count toward an item's cap, but not toward the budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Executable, Row, bindparam, delete, insert, select, update

from crewlabel.store import imports, people
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imports import Change
from crewlabel.store.items import new_key
from crewlabel.store.schema import history, items, leases, votes

_Lease = Row[*tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class Ballot:
    """One labeler's answers on one item, as sorted [question, class] pairs."""

    labeler: int
    item: int
    answers: list[list[int]]
    counted: bool
    cast_at: float


@dataclass(frozen=True)
class Outcome:
    stored: int
    known: int
    replaced: int  # of those stored, how many took an earlier import's place
    refused: list[Ballot]  # the labeler holds the item, or has answered it in this project
    changes: list[Change]


def store_ballots(tx: Transaction, ballots: Sequence[Ballot], now: float) -> Outcome:
    """Store the ballots that say something new. The caller has locked their labelers, and the project row."""
    existing, live, times = _read_leases(tx)
    wanted, refused, changes, replaced = [], [], list[Change](), 0
    for given in ballots:
        ballot, lease = given, existing.get((given.labeler, given.item))
        if lease:  # answers to other questions stay
            asked = {question for question, _ in ballot.answers}
            others = [pair for pair in live[lease.id] if pair[0] not in asked]
            ballot = replace(ballot, answers=sorted(ballot.answers + others))
        if lease and live[lease.id] == ballot.answers and (lease.holds == ballot.counted or not lease.imported):
            continue
        if lease and lease.state in ("open", "voted") and not lease.imported:
            refused.append(ballot)
            continue
        wanted.append(ballot)
        changes += _changes(given, lease, live[lease.id] if lease else [], times.get(lease.id) if lease else None)
        replaced += bool(lease and lease.imported and any(pair not in ballot.answers for pair in live[lease.id]))
    _write_ballots(tx, wanted, existing, now)
    return Outcome(len(wanted), len(ballots) - len(wanted) - len(refused), replaced, refused, changes)


def revert_ballots(tx: Transaction, changes: Sequence[Change], now: float) -> int:
    """Put back what the changes replaced, unless the labeler has answered here since. Return how many votes changed.

    The caller has locked their labelers, and the project row.
    """
    (existing, live, times), ballots, skipped = _read_leases(tx), [], []
    for (labeler, item), own in imports.by_ballot(changes).items():
        lease, questions = existing[labeler, item], {change.question for change in own}
        if not lease.imported:
            continue
        answers = [pair for pair in live[lease.id] if pair[0] not in questions]
        answers += [[change.question, id_] for change in own if change.before for id_ in change.before["ids"]]
        before = own[0].before or {}
        counted = bool(answers) and before.get("counted", lease.holds)
        ballots.append(Ballot(labeler, item, sorted(answers), counted, before.get("time", times[lease.id])))
        if before.get("skipped") and not answers:
            skipped.append({"number": lease.id})
    _write_ballots(tx, ballots, existing, now)
    _many(tx, update(leases).where(leases.c.id == bindparam("number")).values(state="skipped"), skipped)
    return len(ballots)


def _read_leases(tx: Transaction) -> tuple[dict[tuple[int, int], _Lease], dict[int, list[list[int]]], dict[int, float]]:
    """All leases by labeler and item, and by lease the live answers and their time."""
    live, times = defaultdict(list), {}
    for vote in tx.execute(select(votes).order_by(votes.c.question, votes.c.label)):
        live[vote.lease].append([vote.question, vote.label])
        times[vote.lease] = vote.cast_at
    return {(lease.labeler, lease.item): lease for lease in tx.execute(select(leases))}, live, times


def _changes(ballot: Ballot, lease: _Lease | None, earlier: list[list[int]], time: float | None) -> Iterator[Change]:
    for question in {question for question, _ in ballot.answers}:
        before: dict[str, Any] | None = None
        if lease and lease.state == "skipped":
            before = {"ids": [], "skipped": True}
        elif lease and lease.state == "voted":
            before = {"ids": [id_ for q, id_ in earlier if q == question], "time": time, "counted": lease.holds}
        yield Change(ballot.labeler, ballot.item, question, before, [id_ for q, id_ in ballot.answers if q == question])


def _write_ballots(
    tx: Transaction, ballots: Sequence[Ballot], existing: Mapping[tuple[int, int], _Lease], now: float
) -> None:
    """Write the ballots' leases and votes, and keep the counts of items and labelers in step."""
    paused = {person.id for person in people.read_all(tx) if person.paused}
    taken, cast = Counter[int](), Counter[int]()
    for ballot in ballots:
        lease = existing.get((ballot.labeler, ballot.item))
        more = ballot.counted - bool(lease and lease.holds)
        cast[ballot.labeler] += more
        if ballot.labeler not in paused:
            taken[ballot.item] += more
    fresh = {"state": "expired", "seq": 0, "leased_at": now, "expires_at": 0}
    fresh |= dict.fromkeys(("holds", "imported", "excused"), False)
    new = [ballot for ballot in ballots if (ballot.labeler, ballot.item) not in existing]
    _many(tx, insert(leases), [{"name": new_key(), "labeler": b.labeler, "item": b.item, **fresh} for b in new])
    _write_votes(tx, ballots, now)
    adjust = update(items).where(items.c.id == bindparam("number")).values(taken=items.c.taken + bindparam("more"))
    _many(tx, adjust, [{"number": item, "more": more} for item, more in taken.items() if more])
    for labeler, more in cast.items():
        people.advance(tx, labeler, votes=more)


def _write_votes(tx: Transaction, ballots: Sequence[Ballot], now: float) -> None:
    """A ballot without answers leaves its lease expired, so that the item can be asked again."""
    found = {(row.labeler, row.item): row for row in tx.execute(select(*leases.c["id", "labeler", "item", "seq"]))}
    pairs = [(found[ballot.labeler, ballot.item], ballot) for ballot in ballots]
    change = update(leases).where(leases.c.id == bindparam("number"))
    change = change.values(excused=False, check_turn=None, holds=bindparam("counts"))
    for voted in (True, False):
        numbers = [{"number": lease.id, "counts": b.counted} for lease, b in pairs if bool(b.answers) == voted]
        _many(tx, change.values(state="voted" if voted else "expired", imported=voted), numbers)
        _many(tx, delete(votes).where(votes.c.lease == bindparam("number")), numbers)
    cast = [
        {"lease": lease.id, "question": q, "label": c, "cast_at": b.cast_at} for lease, b in pairs for q, c in b.answers
    ]
    _many(tx, insert(votes), cast)
    sent = [{"lease": lease.id, "seq": lease.seq, "answers": b.answers, "received_at": now} for lease, b in pairs]
    _many(tx, insert(history), sent)


def _many(tx: Transaction, statement: Executable, rows: list[dict[str, Any]]) -> None:
    for start in range(0, len(rows), 10_000):
        tx.execute(statement, rows[start : start + 10_000])
