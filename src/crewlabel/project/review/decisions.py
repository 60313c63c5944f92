"""What the owner says about items: their labels, which serve as examples, and which are removed."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from crewlabel.errors import InputError, NotFound, listing
from crewlabel.project.answers import question_named, stored_answer
from crewlabel.project.folder.storage import Project
from crewlabel.project.review.auditing import note_items_back
from crewlabel.store import decisions, items, places, project_row, questions
from crewlabel.store.decisions import Example
from crewlabel.store.engine.database import Transaction


@dataclass(frozen=True)
class ShownExample:
    question: str
    label: str
    item: items.Description


def decide(project: Project, names: Sequence[str], answers: Mapping[str, object]) -> None:
    """Give these items the owner's label, by question. None takes it back."""
    with project.database.writing() as tx:
        numbers, asked = _numbers(tx, names), questions.read(tx)
        for name, answer in answers.items():
            question = question_named(asked, name)
            ids = [] if answer is None else stored_answer(question, answer)
            decisions.store(tx, question, dict.fromkeys(numbers, ids), time.time())


def set_examples(project: Project, names: Sequence[str], question_name: str | None, label: str, *, shown: bool) -> None:
    """An example of a single-choice question's class also gets it as the owner's label."""
    with project.database.writing() as tx:
        numbers, question = _numbers(tx, names), question_named(questions.read(tx), question_name)
        (id_,) = stored_answer(question, label)
        if shown and (removed := items.described(tx, set(numbers) & set(items.removed(tx)))):
            gone = listing(item.name for item in removed.values())
            raise InputError(f"The items {gone} are removed, so nobody would see them. Put them back first.")
        if shown and not question.multiple:
            decisions.store(tx, question, {number: [id_] for number in numbers}, time.time())
        for example in decisions.read_examples(tx):  # it may be stored under a class that was merged since
            same = example.question == question.id and question.numbers[example.label] == question.numbers[id_]
            if same and example.item in numbers:
                decisions.set_example(tx, example, shown=False)
        for number in numbers * shown:
            decisions.set_example(tx, Example(number, question.id, id_), shown=True)


def read_examples(project: Project) -> list[ShownExample]:
    """In the order of the questions and classes."""
    with project.database.reading() as tx:
        asked, examples = questions.read(tx), decisions.read_examples(tx)
        known = items.described(tx, {example.item for example in examples})
    places = sorted({(e.question, asked[e.question].numbers[e.label], e.item) for e in examples})
    return [ShownExample(asked[q].name, asked[q].classes[number], known[item]) for q, number, item in places]


def set_removed(project: Project, names: Sequence[str], *, removed: bool) -> None:
    """A removed item is not asked, fitted or delivered. Its votes stay, so it can be put back."""
    with project.database.writing(slow=True) as tx:
        project_row.advance(tx)
        numbers = _numbers(tx, names)
        if removed:
            places.expire_on(tx, numbers)
        elif back := sorted(set(numbers) & set(items.removed(tx))):
            note_items_back(tx, back)
        items.set_removed(tx, numbers, removed)
        if len(items.removed(tx)) == items.count(tx):
            raise InputError("That would remove every item. Keep one, or make a new project.")


def _numbers(tx: Transaction, names: Sequence[str]) -> list[int]:
    known = items.numbers(tx, names)
    if unknown := [name for name in names if name not in known]:
        raise NotFound(f"There is no item {listing(unknown)}. Use the ids that the exported labels have.")
    return sorted(known.values())
