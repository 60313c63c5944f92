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
from crewlabel.store.lease_states import (
    CAST_ELSEWHERE,
    CAST_HERE,
    COUNTED,
    WITH_VOTE,
    LeaseState,
    after_import,
    count_change,
)
from crewlabel.store.schema import history, items, leases, votes

_Lease = Row[*tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class ImportedVote:
    """One labeler's answers on one item, as sorted [question, class] pairs."""

    labeler: int
    item: int
    answers: list[list[int]]
    counted: bool
    cast_at: float


@dataclass(frozen=True)
class Outcome:
    """The result of storing imported votes: how many were stored or already known, and which were refused."""

    stored: int
    known: int
    replaced: int  # of those stored, how many took an earlier import's place
    refused: list[ImportedVote]  # the labeler holds the item, or has answered it in this project
    changes: list[Change]


def store_imported(tx: Transaction, imported: Sequence[ImportedVote], now: float) -> Outcome:
    """Store those of the imported votes that say something new.

    The caller has locked their labelers, and the project row.
    """
    existing, live, times = _read_leases(tx)
    accepted, refused = [], []
    changes: list[Change] = []
    replaced = 0
    for given in imported:
        vote = given
        lease = existing.get((given.labeler, given.item))
        if lease:  # answers to other questions stay
            asked = {question for question, _ in vote.answers}
            others = [pair for pair in live[lease.id] if pair[0] not in asked]
            vote = replace(vote, answers=sorted(vote.answers + others))
        state = LeaseState(lease.state) if lease else None
        is_same = lease is not None and live[lease.id] == vote.answers
        if is_same and (state in CAST_HERE or state == after_import(has_answers=True, counted=vote.counted)):
            continue
        if state == LeaseState.OPEN or state in CAST_HERE:
            refused.append(vote)
            continue
        accepted.append(vote)
        earlier = live[lease.id] if lease else []
        changes += _changes(given, lease, earlier, times.get(lease.id) if lease else None)
        if state in CAST_ELSEWHERE and any(pair not in vote.answers for pair in earlier):
            replaced += 1
    _write_imported(tx, accepted, existing, now)
    return Outcome(len(accepted), len(imported) - len(accepted) - len(refused), replaced, refused, changes)


def revert_imported(tx: Transaction, changes: Sequence[Change], now: float) -> int:
    """Put back what the changes replaced, unless the labeler has answered here since. Return how many votes changed.

    The caller has locked their labelers, and the project row.
    """
    existing, live, times = _read_leases(tx)
    imported, skipped = [], []
    for (labeler, item), own in imports.by_vote(changes).items():
        lease = existing[labeler, item]
        questions = {change.question for change in own}
        if lease.state not in CAST_ELSEWHERE:
            continue
        answers = [pair for pair in live[lease.id] if pair[0] not in questions]
        answers += [[change.question, id_] for change in own if change.before for id_ in change.before["ids"]]
        before = own[0].before or {}
        counted = bool(answers) and before.get("counted", lease.state in COUNTED)
        imported.append(ImportedVote(labeler, item, sorted(answers), counted, before.get("time", times[lease.id])))
        if before.get("skipped") and not answers:
            skipped.append({"number": lease.id})
    _write_imported(tx, imported, existing, now)
    _execute_many(
        tx, update(leases).where(leases.c.id == bindparam("number")).values(state=LeaseState.SKIPPED), skipped
    )
    return len(imported)


def _read_leases(tx: Transaction) -> tuple[dict[tuple[int, int], _Lease], dict[int, list[list[int]]], dict[int, float]]:
    """Return all leases by (labeler, item), the current answers by lease, and those answers' times by lease."""
    live, times = defaultdict(list), {}
    for row in tx.execute(select(votes).order_by(votes.c.question, votes.c.label)):
        live[row.lease].append([row.question, row.label])
        times[row.lease] = row.cast_at
    return {(lease.labeler, lease.item): lease for lease in tx.execute(select(leases))}, live, times


def _changes(
    vote: ImportedVote, lease: _Lease | None, earlier: list[list[int]], time: float | None
) -> Iterator[Change]:
    """Yield for each question of a vote what it replaces, so that the import can be undone."""
    for question in {question for question, _ in vote.answers}:
        before: dict[str, Any] | None = None
        if lease and lease.state == LeaseState.SKIPPED:
            before = {"ids": [], "skipped": True}
        elif lease and lease.state in WITH_VOTE:
            before = {
                "ids": [id_ for q, id_ in earlier if q == question],
                "time": time,
                "counted": lease.state in COUNTED,
            }
        yield Change(vote.labeler, vote.item, question, before, [id_ for q, id_ in vote.answers if q == question])


def _write_imported(
    tx: Transaction, imported: Sequence[ImportedVote], existing: Mapping[tuple[int, int], _Lease], now: float
) -> None:
    """Write the leases and votes of an import, and keep the counts of items and labelers in step."""
    paused = {person.id for person in people.read_all(tx) if person.paused}
    taken, cast = Counter[int](), Counter[int]()
    for vote in imported:
        lease = existing.get((vote.labeler, vote.item))
        more = count_change(before=lease is not None and lease.state in COUNTED, after=vote.counted)
        cast[vote.labeler] += more
        if vote.labeler not in paused:
            taken[vote.item] += more
    fresh = {"state": LeaseState.EXPIRED, "seq": 0, "leased_at": now, "expires_at": 0, "excused": False}
    new = [vote for vote in imported if (vote.labeler, vote.item) not in existing]
    _execute_many(tx, insert(leases), [{"name": new_key(), "labeler": v.labeler, "item": v.item, **fresh} for v in new])
    _write_votes(tx, imported, now)
    adjust = update(items).where(items.c.id == bindparam("number")).values(taken=items.c.taken + bindparam("more"))
    _execute_many(tx, adjust, [{"number": item, "more": more} for item, more in taken.items() if more])
    for labeler, more in cast.items():
        people.advance(tx, labeler, votes=more)


def _write_votes(tx: Transaction, imported: Sequence[ImportedVote], now: float) -> None:
    """Write the votes, their history and their leases' states.

    A vote without answers leaves its lease expired, so that the item can be asked again.
    """
    found = {(row.labeler, row.item): row for row in tx.execute(select(*leases.c["id", "labeler", "item", "seq"]))}
    pairs = [(found[vote.labeler, vote.item], vote) for vote in imported]
    change = update(leases).where(leases.c.id == bindparam("number"))
    states = [
        {"number": lease.id, "after": after_import(has_answers=bool(v.answers), counted=v.counted)}
        for lease, v in pairs
    ]
    _execute_many(tx, change.values(excused=False, check_turn=None, state=bindparam("after")), states)
    _execute_many(
        tx, delete(votes).where(votes.c.lease == bindparam("number")), [{"number": lease.id} for lease, _ in pairs]
    )
    cast = [
        {"lease": lease.id, "question": q, "label": c, "cast_at": v.cast_at} for lease, v in pairs for q, c in v.answers
    ]
    _execute_many(tx, insert(votes), cast)
    sent = [{"lease": lease.id, "seq": lease.seq, "answers": v.answers, "received_at": now} for lease, v in pairs]
    _execute_many(tx, insert(history), sent)


def _execute_many(tx: Transaction, statement: Executable, rows: list[dict[str, Any]]) -> None:
    for start in range(0, len(rows), 10_000):
        tx.execute(statement, rows[start : start + 10_000])
