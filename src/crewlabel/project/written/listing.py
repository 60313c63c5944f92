"""The written answers of labelers, of the owner and of machines, as one list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crewlabel.errors import InputError, listing
from crewlabel.formats.tables.writing import utc
from crewlabel.store import askings, items, machines, people, questions, written
from crewlabel.store.engine.database import Transaction
from crewlabel.store.imports import OWNER

MACHINE_REASON = "reason"  # the question under which a machine's reasons are listed, unless the project asks for one
_ASKS_WHY = re.compile(r"\b(why|reasons?|rationale|explain|explanation|justify|justification)\b", re.IGNORECASE)


@dataclass(frozen=True)
class WrittenAnswer:
    """One text about an item. Its `source` is `crowd`, `owner` or `machine`, and `labeler` is empty for the owner.

    `swapped` says that its writer saw a pair's side b first, so that their "A" is b. A machine's has no `time`.
    """

    item: str
    labeler: str
    question: str
    text: str
    source: str
    swapped: bool
    time: str | None


def written_answers(
    tx: Transaction, question: str | None = None, among: Sequence[int] | None = None
) -> list[tuple[int, WrittenAnswer]]:
    """Return the written answers with their items' numbers: all, or those to a question, or on a few items."""
    written_questions = written.read_questions(tx, questions.read(tx))
    asked = [own.name for own in written_questions]
    rows, names = written.read(tx, among), {OWNER: ""}
    names |= {person.id: person.name for person in people.read_all(tx)} if rows else {}
    found: list[tuple[int, str, str, str, str, bool, str | None]] = [
        (item, names[who], asked[number], text, "owner" if who == OWNER else "crowd", swapped, utc(time))
        for item, who, number, text, swapped, time in rows
    ]
    why = next(
        (own.name for own in written_questions if not own.only_if and _ASKS_WHY.search(own.name)), MACHINE_REASON
    )
    found += [(item, name, why, text, "machine", False, None) for item, name, text in askings.reasons(tx, among)]
    if question is not None and question not in (known := [*dict.fromkeys([*asked, *[why] * _has_reasons(tx)])]):
        advice = f"Those that are answered in writing are {listing(known)}." if known else "The project has none."
        raise InputError(f"There is no written question {question!r}. {advice}")
    ids = items.names_of(tx, {row[0] for row in found})
    return [(row[0], WrittenAnswer(ids[row[0]], *row[1:])) for row in found if question in (None, row[2])]


def _has_reasons(tx: Transaction) -> bool:
    """Return whether some machine gives reasons, or has done so."""
    return any(own.options.get("reasons") or askings.has_reasons(tx, own.id) for own in machines.read_all(tx))


def matches(answer: WrittenAnswer, search: str) -> bool:
    """Return whether an answer's text or writer has each of the words, in any case."""
    return all(word in items.folded(f"{answer.labeler}\n{answer.text}") for word in items.folded(search).split())


def texts_by_item(tx: Transaction) -> dict[int, list[str]]:
    """Return the texts on each item that has any, by its number."""
    found: dict[int, list[str]] = {}
    for number, answer in written_answers(tx):
        found.setdefault(number, []).append(answer.text)
    return found
