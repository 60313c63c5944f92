"""Storing votes that were cast elsewhere. They count toward an item's cap, but not toward the budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Row, bindparam, delete, exists, select, update

from crewlabel.models.arrays import Ints
from crewlabel.store import imports, people, project_row, questions
from crewlabel.store.engine.bulk import batched, execute_each, ids_of, insert_rows, larger_cache
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imports import Change
from crewlabel.store.lease_states import (
    CAST_ELSEWHERE,
    CAST_HERE,
    COUNTED,
    WITH_VOTE,
    LeaseState,
    after_import,
)
from crewlabel.store.schema import history, labelers, leases, votes
from crewlabel.store.vote_columns import ImportedVote, VoteColumns, add_taken, store_first_votes

_ROWS_IN_MEMORY = 100_000
_CACHE_PER_VOTE = 200  # bytes
_Lease = Row[*tuple[Any, ...]]
# Leases by (labeler, item), their current answers by lease, and those answers' times.
_Stored = tuple[dict[tuple[int, int], _Lease], dict[int, list[list[int]]], dict[int, float]]


@dataclass(frozen=True)
class Outcome:
    """The result of storing imported votes: how many were stored or already known, and which were refused."""

    stored: int
    known: int
    replaced: int  # of those stored, how many took an earlier import's place
    refused: list[ImportedVote]  # the labeler holds the item, or has answered it in this project

    def plus(self, other: "Outcome") -> "Outcome":
        """Return the counts and the refusals of both."""
        counts = (self.stored + other.stored, self.known + other.known, self.replaced + other.replaced)
        return Outcome(*counts, self.refused + other.refused)


def store_imported(tx: Transaction, number: int, imported: VoteColumns, now: float) -> Outcome:
    """Store those of the votes that say something new, and log them as changes of the import `number`."""
    who = np.unique(imported.labeler).tolist()
    paused = people.lock_all(tx, who)
    project_row.read(tx, lock=True)
    with_leases, total, is_new = _with_leases(tx, who), Outcome(0, 0, 0, []), np.ones(len(imported), dtype=bool)
    with larger_cache(tx, len(imported) * _CACHE_PER_VOTE):
        for start in range(0, len(imported), _ROWS_IN_MEMORY):
            rows = start + np.flatnonzero(np.isin(imported.labeler[start : start + _ROWS_IN_MEMORY], with_leases))
            pairs = imported.labeler[rows].tolist(), imported.item[rows].tolist()
            stored = _read_leases(tx, *pairs)
            again: Ints = rows[[pair in stored[0] for pair in zip(*pairs, strict=True)]]
            is_new[again] = False
            total = total.plus(_store_again(tx, number, imported[again], stored, paused, now))
        store_first_votes(tx, number, imported[is_new], paused, now)
    return total.plus(Outcome(int(is_new.sum()), 0, 0, []))


def _with_leases(tx: Transaction, numbers: list[int]) -> list[int]:
    """Return those of these labelers who have had a lease."""
    query = select(labelers.c.id).where(exists().where(leases.c.labeler == labelers.c.id))
    return [number for batch in batched(numbers) for number in tx.scalars(query.where(labelers.c.id.in_(batch)))]


def _store_again(
    tx: Transaction, number: int, imported: VoteColumns, stored: _Stored, paused: set[int], now: float
) -> Outcome:
    """Store votes whose labelers have had a lease on the item, unless they are known or clash with work done here."""
    existing, live, times = stored
    every_question = questions.read(tx)

    def meaning(answers: list[list[int]]) -> set[tuple[int, int | str]]:
        """Return what answers say. A merged class is the one that it was merged into, as in an export."""
        return {(question, every_question[question].numbers.get(id_, f"id {id_}")) for question, id_ in answers}

    accepted, refused = [], []
    changes: list[Change] = []
    replaced = 0
    for given in imported:
        lease = existing[given.labeler, given.item]
        asked = {question for question, _ in given.answers}
        others = [pair for pair in live[lease.id] if pair[0] not in asked]  # answers to other questions stay
        vote = given._replace(answers=sorted(given.answers + others))
        state, is_same = LeaseState(lease.state), meaning(live[lease.id]) == meaning(vote.answers)
        if is_same and (state in CAST_HERE or state == after_import(has_answers=True, counted=vote.counted)):
            continue
        if state == LeaseState.OPEN or state in CAST_HERE:
            refused.append(vote)
            continue
        accepted.append(vote)
        earlier = live[lease.id]
        changes += _changes(given, lease, earlier, times.get(lease.id))
        if state in CAST_ELSEWHERE and any(pair not in vote.answers for pair in earlier):
            replaced += 1
    _write_imported(tx, accepted, existing, paused, now)
    imports.add_changes(tx, number, changes)
    return Outcome(len(accepted), len(imported) - len(accepted) - len(refused), replaced, refused)


def revert_imported(tx: Transaction, changes: Sequence[Change], now: float) -> int:
    """Put back what the changes replaced, unless the labeler has answered here since. Return how many votes changed.

    The caller has locked their labelers, and the project row.
    """
    by_vote = defaultdict(list)
    for change in changes:
        by_vote[change.labeler, change.item].append(change)
    existing, live, times = _read_leases(tx, [who for who, _ in by_vote], [item for _, item in by_vote])
    imported, skipped = [], []
    for (labeler, item), own in by_vote.items():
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
    _write_imported(tx, imported, existing, people.lock_all(tx, (vote.labeler for vote in imported)), now)
    execute_each(tx, update(leases).where(leases.c.id == bindparam("number")).values(state=LeaseState.SKIPPED), skipped)
    return len(imported)


def _read_leases(tx: Transaction, who: list[int], items: list[int]) -> _Stored:
    """Return the lease that each of these labelers has had on the item at the same position, if any."""
    found, live, times = {}, defaultdict(list), {}
    numbers = sorted(ids_of(tx, leases, {"labeler": who, "item": items}))
    query = select(*leases.c["id", "labeler", "item", "state", "seq"], *votes.c["question", "label", "cast_at"])
    query = query.outerjoin_from(leases, votes).order_by(votes.c.question, votes.c.label)
    for batch in batched(numbers):
        for row in tx.execute(query.where(leases.c.id.in_(batch))):
            found[row.labeler, row.item] = row
            if row.question is not None:
                live[row.id].append([row.question, row.label])
                times[row.id] = row.cast_at
    return found, live, times


def _changes(vote: ImportedVote, lease: _Lease, earlier: list[list[int]], time: float | None) -> Iterator[Change]:
    """Yield for each question of a vote what it replaces, so that the import can be undone."""
    for question in {question for question, _ in vote.answers}:
        before: dict[str, Any] | None = None
        if lease.state == LeaseState.SKIPPED:
            before = {"ids": [], "skipped": True}
        elif lease.state in WITH_VOTE:
            before = {
                "ids": [id_ for q, id_ in earlier if q == question],
                "time": time,
                "counted": lease.state in COUNTED,
            }
        yield Change(vote.labeler, vote.item, question, before, [id_ for q, id_ in vote.answers if q == question])


def _write_imported(
    tx: Transaction,
    imported: Sequence[ImportedVote],
    existing: Mapping[tuple[int, int], _Lease],
    paused: set[int],
    now: float,
) -> None:
    """Put votes in the place of these leases' own, and keep the counts of items and labelers in step.

    A vote without answers leaves its lease expired, so that the item can be asked again.
    """
    taken, cast = Counter[int](), Counter[int]()
    every = [(existing[vote.labeler, vote.item], vote) for vote in imported]
    for lease, vote in every:
        more = vote.counted - (lease.state in COUNTED)
        cast[vote.labeler] += more
        if vote.labeler not in paused:
            taken[vote.item] += more
    change = update(leases).where(leases.c.id == bindparam("number"))
    states = [
        {"number": lease.id, "after": after_import(has_answers=bool(vote.answers), counted=vote.counted).value}
        for lease, vote in every
    ]
    execute_each(tx, change.values(excused=False, check_turn=None, state=bindparam("after")), states)
    emptied = [{"number": lease.id} for lease, _ in every]
    execute_each(tx, delete(votes).where(votes.c.lease == bindparam("number")), emptied)
    rows = ((lease.id, question, label, vote.cast_at) for lease, vote in every for question, label in vote.answers)
    insert_rows(tx, votes, ("lease", "question", "label", "cast_at"), rows)
    sent = ((lease.id, lease.seq, str(vote.answers), now) for lease, vote in every)
    insert_rows(tx, history, ("lease", "seq", "answers", "received_at"), sent)
    add_taken(tx, np.fromiter(taken, np.intp), np.fromiter(taken.values(), np.intp))
    people.add_imported(tx, cast)
