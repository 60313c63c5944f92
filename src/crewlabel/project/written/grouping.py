"""Grouping written answers by likeness, and making a class of a group."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from crewlabel.encoders import load_encoder
from crewlabel.engine.question import ClassRole, Question
from crewlabel.errors import InputError
from crewlabel.models.neighbours import clusters
from crewlabel.models.votes import Choice
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.decisions import check_not_removed, numbers_by_name
from crewlabel.project.settings import classes
from crewlabel.project.settings.names import checked_name
from crewlabel.project.settings.questions import QuestionPlan, add_to_project, checked_question
from crewlabel.project.written.listing import WrittenAnswer, matches, written_answers
from crewlabel.store import audits, decisions, items, people, project_row, questions, written
from crewlabel.store.engine.database import Transaction

MOST_TEXTS = 2000  # different ones that are grouped at once, the newest first
_DISTANCE = 0.55  # the mean cosine distance up to which two groups of sentences say the same
_LONGEST_READ = 500  # characters of a text; a reason says what it is about at its start


@dataclass(frozen=True)
class Group:
    """Written answers that are alike, the most typical first."""

    answers: list[WrittenAnswer]


def written_groups(project: ProjectStorage, question: str | None, search: str = "") -> list[Group]:
    """Return the written answers that have the words in `search`, in groups, the largest first.

    Left out are paused labelers, removed items, and those of an open audit, which must stay blind.
    """
    with project.database.reading() as tx:
        hidden = {*items.removed(tx), *audits.open_sample(tx)}
        paused = {("crowd", person.name) for person in people.read_all(tx) if person.paused}
        found = [own for number, own in written_answers(tx, question) if number not in hidden]
    by_text: dict[str, list[WrittenAnswer]] = {}
    for own in sorted(found, key=lambda own: own.time or "", reverse=True):
        if (own.source, own.labeler) not in paused and matches(own, search):
            by_text.setdefault(" ".join(own.text[:_LONGEST_READ].casefold().split()), []).append(own)
    texts = sorted(list(by_text)[:MOST_TEXTS])
    groups = [Group([own for row in rows for own in by_text[texts[row]]]) for rows in _grouped(tuple(texts))]
    return sorted(groups, key=lambda group: -len(group.answers))


@lru_cache(4)
def _grouped(texts: tuple[str, ...]) -> list[list[int]]:
    from crewlabel.encoders.languages import text_encoder_for

    if len(texts) < 2:
        return [[0]] * len(texts)
    vectors = load_encoder(text_encoder_for(texts), threads=1).encode(texts)
    return [rows.tolist() for rows in clusters(vectors, _DISTANCE)]


def usual_question(written_name: str) -> str:
    """Return the name of the question that gets the classes which are made from a written question's answers."""
    return f"kind of {written_name}"


def make_class(project: ProjectStorage, name: str, ids: Sequence[str], written_name: str, question: str | None) -> str:
    """Give items a class as the owner's label, and return the name of its question. Either may be new.

    A new question is asked whenever the written one is, and offers "none of these" too.
    """
    name, question = checked_name(name, "class"), checked_name(question or usual_question(written_name), "question")
    with project.database.writing(slow=True) as tx:
        project_row.note_edit(tx)
        asked, explained = questions.read(tx), {number for number, _ in written_answers(tx, written_name)}
        labels: dict[int, list[int]] = {}
        if (target := next((own for own in asked if own.name == question), None)) is None:
            source = next((own for own in written.read_questions(tx, asked) if own.name == written_name), None)
            condition = source.condition(asked) if source else None
            plan = QuestionPlan(question, [name, classes.NONE_OF_THESE], only_if=condition, none_of_these=True)
            add_to_project(tx, checked_question(plan)[0])
        elif not target.kind.one_class_decides:
            raise InputError(f"One class is no whole answer to {question!r}. Choose another question, or a new one.")
        elif name not in dict(target.offered()):
            classes.check_no_audit(tx)
            labels = _from_other_groups(tx, target, explained)
            classes.store_class(tx, target, name)
        (target,) = (own for own in questions.read(tx) if own.name == question)
        check_not_removed(tx, numbers := list(numbers_by_name(tx, ids).values()))
        labels |= dict.fromkeys(numbers, target.stored([name]))
        decisions.store(tx, target, labels, time.time(), Choice.PICKED)
    return question


def _from_other_groups(tx: Transaction, question: Question, explained: set[int]) -> dict[int, list[int]]:
    """Return the final labels that the owner has picked for `explained` items, apart from "none of these".

    A new class would reopen them. But their texts stood beside the new group and were left out of it, so they stand.
    """
    other = [question.number_with(ClassRole.OTHER)]
    return {
        item: own.ids
        for item, own in decisions.read_final(tx, question).items()
        if item in explained and own.choice == Choice.PICKED and question.class_numbers(own.ids) != other
    }
