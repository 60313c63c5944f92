"""Storing the owner's queue, the proof that it builds, and the certificates."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import func, insert, select, update

from crewlabel.engine.question import Question
from crewlabel.formats.archives.archive import Archive
from crewlabel.models.stats.unseen_errors import Limit
from crewlabel.store import events
from crewlabel.store.engine.bulk import batched, execute_each
from crewlabel.store.engine.database import Transaction
from crewlabel.store.schema import audits, batches, certificates, queued_items, rounds
from crewlabel.strategies.finishing.queue import Record
from crewlabel.strategies.finishing.record import Batch, Round

_ARCHIVE, _HEADER = Archive({"batch": Batch}), {"format": 1}


def read_record(tx: Transaction, asked: Sequence[Question]) -> Record:
    """Return the rounds and batches that were made for these questions' present classes, and the audits' count."""
    classes = _digest(asked)
    planned = tx.execute(select(rounds).where(rounds.c.classes == classes).order_by(rounds.c.number))
    found = [
        Round(row.number, **row.plan | {"limits": {key: Limit(**own) for key, own in row.plan["limits"].items()}})
        for row in planned
    ]
    frozen = tx.scalars(select(batches.c.frozen).where(batches.c.classes == classes).order_by(batches.c.id))
    stored = [_ARCHIVE.read(io.BytesIO(each), _HEADER)[1] for each in frozen]
    return Record(found, stored, tx.execute(select(func.count()).select_from(audits)).scalar_one())


def count_rounds(tx: Transaction, asked: Sequence[Question]) -> int:
    """Return how many rounds were made for these questions' present classes."""
    return tx.execute(select(func.count()).where(rounds.c.classes == _digest(asked))).scalar_one()


def extend_record(tx: Transaction, asked: Sequence[Question], record: Record, n_rounds: int, n_batches: int) -> None:
    """Store a record, of which the first rounds and batches are stored already. The caller holds the project row."""
    classes = _digest(asked)
    for each in record.rounds:
        plan = {name: value for name, value in asdict(each).items() if name != "number"}
        if each.number < n_rounds:
            tx.execute(
                update(rounds).where(rounds.c.classes == classes, rounds.c.number == each.number).values(plan=plan)
            )
        else:
            tx.execute(insert(rounds).values(classes=classes, number=each.number, plan=plan))
    for batch in record.batches[n_batches:]:
        _ARCHIVE.write(frozen := io.BytesIO(), _HEADER, batch, compressed=True)
        tx.execute(insert(batches).values(classes=classes, frozen=frozen.getvalue()))
        mark(tx, batch.asked.tolist())


def mark(tx: Transaction, items: Sequence[int], **values: object) -> None:
    """Note that these items are in the queue, and set their columns. The caller holds the project row."""
    for part in batched(items):
        new = set(part) - queued_among(tx, part)
        execute_each(tx, insert(queued_items).values(unclear=False), [{"item": item} for item in new])
        if values:
            tx.execute(update(queued_items).where(queued_items.c.item.in_(part)).values(**values))


def queued_among(tx: Transaction, items: Sequence[int]) -> set[int]:
    """Return those of the items that have been in the queue."""
    query = select(queued_items.c.item)
    return {item for part in batched(items) for item in tx.scalars(query.where(queued_items.c.item.in_(part)))}


def unclear(tx: Transaction) -> list[int]:
    """Return the items that the owner can't tell."""
    return list(tx.scalars(select(queued_items.c.item).where(queued_items.c.unclear)))


def last_certificate(tx: Transaction) -> dict[str, Any] | None:
    """Return the newest certificate's fields, or None if none was issued."""
    return tx.scalars(select(certificates.c.content).order_by(certificates.c.number.desc()).limit(1)).first()


def add_certificate(tx: Transaction, content: dict[str, Any]) -> None:
    """Store a new certificate."""
    tx.execute(insert(certificates).values(number=content["number"], content=content))
    events.record(
        tx, "labels.certified", **{name: content[name] for name in ("number", "digest", "confidence", "claims")}
    )


def _digest(asked: Sequence[Question]) -> str:
    """Return a name for the classes that changes when one is added or merged, but not when one is renamed."""
    return hashlib.sha256(repr([sorted(question.numbers.items()) for question in asked]).encode()).hexdigest()[:32]
