"""Storing and reading written questions, and the answers that people give to them."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select

from crewlabel.engine.question import Condition, Question
from crewlabel.store.engine.bulk import batched
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imports import Change
from crewlabel.store.lease_states import CAST_HERE, in_state
from crewlabel.store.schema import leases, written_answers, written_questions


@dataclass(frozen=True)
class WrittenQuestion:
    """A question that is answered with free text."""

    id: int
    name: str
    required: bool
    only_if: Condition | None
    added_at: float

    def condition(self, asked: Sequence[Question]) -> tuple[str, list[str]] | None:
        """Return the name of the earlier question, and of its classes after which this one is asked, or None."""
        return self.only_if and self.only_if.named(asked)


class Written(NamedTuple):
    """One person's text on one item. The table `written_answers` in schema.py explains the fields."""

    item: int
    labeler: int
    question: int
    text: str
    swapped: bool
    written_at: float


def read_questions(tx: Transaction, asked: Sequence[Question]) -> list[WrittenQuestion]:
    """Return the written questions, in order. `asked` are the others, on which their conditions rest."""
    return [
        WrittenQuestion(id_, name, required, only_if and Condition.stored(asked, *only_if), added_at)
        for id_, name, required, only_if, added_at in tx.execute(select(written_questions).order_by("id"))
    ]


def add_question(tx: Transaction, name: str, only_if: tuple[int, list[int]] | None, *, required: bool) -> None:
    """Add a written question. The caller holds the project row."""
    number = tx.execute(select(func.count()).select_from(written_questions)).scalar_one()
    values = {"id": number, "name": name, "required": required, "only_if": only_if, "added_at": time.time()}
    tx.execute(insert(written_questions).values(values))


def read(tx: Transaction, items: Sequence[int] | None = None, labeler: int | None = None) -> list[Written]:
    """Return the written answers, oldest first: all, or those on a few items, or by one labeler."""
    query = select(written_answers).order_by(*written_answers.c["written_at", "item", "labeler", "question"])
    query = query if labeler is None else query.where(written_answers.c.labeler == labeler)
    return list(
        map(Written._make, tx.execute(query if items is None else query.where(written_answers.c.item.in_(items))))
    )


def put(tx: Transaction, answers: Iterable[Written]) -> None:
    """Store written answers in the place of their writers' earlier ones. An empty text only takes that away."""
    for own in answers:
        tx.execute(
            delete(written_answers).where(*_of(own.item, own.labeler), written_answers.c.question == own.question)
        )
        if own.text:
            tx.execute(insert(written_answers).values(own._asdict()))


def forget(tx: Transaction, item: int, labeler: int) -> None:
    """Delete all that one person has written on an item."""
    tx.execute(delete(written_answers).where(*_of(item, labeler)))


def store_imported(tx: Transaction, answers: Sequence[Written]) -> list[Change]:
    """Store texts from a file, and return what has changed. One that came with a vote in this project stands."""
    changes = []
    for batch in batched(answers):
        items = list({own.item for own in batch})
        known = {own[:3]: own for own in read(tx, items)}
        here = select(*leases.c["item", "labeler"]).where(leases.c.item.in_(items), in_state(*CAST_HERE))
        voted = set(map(tuple, tx.execute(here)))
        for own in batch:
            if (old := known.get(own[:3])) is None or (old.text != own.text and own[:2] not in voted):
                changes.append(change_of(old, own))
                put(tx, [own])
    return changes


def change_of(old: Written | None, new: Written | None) -> Change:
    """Return the change from one text to another, of which either may be missing, in the form that `revert` takes."""
    item, labeler, question = next(filter(None, (old, new)))[:3]
    before = old and {"ids": [old.text], "swapped": old.swapped, "time": old.written_at}
    return Change(labeler, item, -1 - question, before, [new.text] if new else [])


def revert(tx: Transaction, changes: Sequence[Change]) -> int:
    """Take back those of the changes that are to written answers, unless later ones stand. Return how many."""
    reverted = 0
    for labeler, item, code, before, after in (change for change in changes if change.question < 0):
        if [own.text for own in read(tx, [item], labeler) if own.question == -1 - code] == after:
            old: Mapping[str, Any] = before or {"ids": [""], "swapped": False, "time": 0}
            put(tx, [Written(item, labeler, -1 - code, old["ids"][0], old["swapped"], old["time"])])
            reverted += 1
    return reverted


def _of(item: int, labeler: int) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    return written_answers.c.item == item, written_answers.c.labeler == labeler
