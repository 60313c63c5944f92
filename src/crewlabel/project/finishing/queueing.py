"""The owner's queue: which items wait for their answer."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crewlabel.errors import InputError, NotReady
from crewlabel.library.certificates import Claim, claims_of
from crewlabel.models.arrays import Floats, Ints
from crewlabel.project.finishing.proofs import chances_by_number, pool_of, targets_of
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.decisions import numbers_by_name
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.labels import Labels
from crewlabel.project.snapshots.results import FreshResults, live_labels
from crewlabel.store import decisions, finishing, items, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.strategies.finishing.proof import Proof
from crewlabel.strategies.finishing.queue import Record

MOST_AT_ONCE = 10_000
_FEWEST_TO_ADD = 10  # items, since every addition waits for a refit
_HOLD_SECONDS = 120


@dataclass(frozen=True)
class Queue:
    """The owner's next `items`, and the bounds that their answers so far prove."""

    items: list[items.Description]
    claims: list[Claim]
    certified: bool
    waiting: int  # the items in the queue, also those that a page holds


def owner_queue(project: ProjectStorage, fresh: FreshResults, count: int, *, hold: bool = False) -> Queue:
    """Return up to `count` items that wait for the owner, and fill the queue first if it has too few.

    With `hold`, these items are passed over for two minutes by the next calls with `hold`.
    """
    if not 0 < count <= MOST_AT_ONCE:
        raise InputError(f"The count must be from 1 to {MOST_AT_ONCE:,}, but it is {count}.")
    results = newest_results(project)
    with project.database.writing(slow=True) as tx:
        _, proof = _read_proof(tx, live_labels(tx, results))
        if proof.is_certified or len(_free(tx, proof, hold)) >= count:
            return _hand_out(tx, proof, count, hold)

    found, chances = fresh.probabilities()
    with project.database.writing(slow=True) as tx:
        asked = questions.read(tx)
        if [labels.classes for labels in found] != [question.classes for question in asked]:
            raise NotReady("The classes have just changed. Try again.")
        record, proof = _read_proof(tx, [_unfrozen(*own) for own in zip(found, chances, strict=True)])
        stored = len(record.rounds), len(record.batches)
        by_number = chances_by_number(found, chances, len(proof.pool.present))
        rng = np.random.default_rng()  # no seed: nobody may foresee the sample
        proof = record.fill(
            proof, by_number, max(count, _FEWEST_TO_ADD), lambda now: len(_free(tx, now, hold)) >= count, rng
        )
        if len(record.batches) > stored[1]:
            finishing.extend_record(tx, asked, record, *stored)
            project_row.advance(tx)
        return _hand_out(tx, proof, count, hold)


def set_unclear(project: ProjectStorage, names: Sequence[str] | None, *, unclear: bool) -> None:
    """Note that the owner can't tell these items, or put them back in the queue. None stands for all that are noted."""
    with project.database.writing(slow=True) as tx:
        project_row.note_edit(tx)
        numbers = finishing.unclear(tx) if names is None else list(numbers_by_name(tx, names).values())
        finishing.mark(tx, numbers, unclear=unclear, held_until=0)


def _read_proof(tx: Transaction, found: Sequence[Labels]) -> tuple[Record, Proof]:
    """Lock the project row, and return the record with what it proves of these labels."""
    settings, asked = Settings(**project_row.read(tx, lock=True).settings), questions.read(tx)
    if not (targets := targets_of(settings, asked)):
        raise InputError("There is nothing to certify.", code="no_target")
    kept = np.isin(np.arange(items.count(tx)), items.removed(tx), invert=True)
    decided = [decisions.read_final(tx, question) for question in asked]
    record = finishing.read_record(tx, asked)
    return record, record.proof(
        pool_of(asked, found, decided, kept, finishing.unclear(tx)), targets, settings.confidence
    )


def _unfrozen(labels: Labels, chances: Floats) -> Labels:
    """Return the labels as the model has them now."""
    label, confidence = labels.question_kind.likeliest(chances)
    return replace(labels, label=label, confidence=np.where(labels.known, confidence, np.nan))


def _free(tx: Transaction, proof: Proof, hold: bool) -> Ints:
    return proof.waiting[~np.isin(proof.waiting, finishing.held(tx, time.time()))] if hold else proof.waiting


def _hand_out(tx: Transaction, proof: Proof, count: int, hold: bool) -> Queue:
    free = _free(tx, proof, hold)
    # At the very end, only items that somebody else holds may be left.
    numbers = (free if len(free) else proof.waiting)[:count].tolist()
    if hold:
        finishing.mark(tx, numbers, held_until=time.time() + _HOLD_SECONDS)
    described, asked = items.described(tx, numbers), questions.read(tx)
    claims = claims_of(proof, [each.name for each in asked], [each.classes for each in asked])
    return Queue([described[number] for number in numbers], claims, proof.is_certified, len(proof.waiting))
