"""Auditing: the labels are frozen, and the owner answers a random sample of their items blind."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crewlabel.engine.question import Question
from crewlabel.errors import InputError, listing
from crewlabel.models.stats import sampling
from crewlabel.models.stats.risk import RiskBudget
from crewlabel.models.votes import Choice
from crewlabel.project.answers import question_named, stored_answer
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.audit_scores import Audit, auditable, audits_so_far, follow_target, store_scores
from crewlabel.project.review.frozen_labels import freeze, frozen_labels
from crewlabel.project.settings.declarations import Settings
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import FreshResults, live_labels
from crewlabel.store import audits, decisions, finishing, items, people, project_row, questions
from crewlabel.store.engine.database import Transaction

DEFAULT_SIZE = 400


@dataclass(frozen=True)
class Advice:
    """A suggested sample size for an audit, and what other sizes would give.

    `margins` has half the interval's width by sample size. `for_target` is the size that is likely to confirm the
    target, or None if there is none.
    """

    size: int
    most: int
    assumed_accuracy: float
    margins: dict[int, float]
    for_target: int | None


def advise(project: ProjectStorage) -> Advice | None:
    """Suggest a sample size from the newest snapshot. Return None while there is nothing to audit."""
    results = newest_results(project)
    with project.database.reading() as tx:
        so_far = audits_so_far(tx)
        settings = Settings(**project_row.read(tx).settings)
        budget = RiskBudget(settings.confidence, len(so_far), finishing.count_rounds(tx, questions.read(tx)))
        labels_now = live_labels(tx, results)
    undecided = auditable(labels_now)
    most = int(undecided.sum())
    if results is None or not results.informed or not most:
        return None
    # The model's estimate can be far off, so what an audit has measured comes first.
    measured = [
        score.overall.right / score.overall.size
        for audit in so_far[-1:]
        if not audit.outdated
        for score in audit.scores
    ]
    accuracy = min(measured or [float(labels.chance_right[undecided].mean()) for labels in results.labels])
    pool = (most, len(undecided) - most, accuracy)
    target = settings.target
    needed = sampling.required_sample_size(target, *pool, budget.for_audit) if target else None
    margins = {size: sampling.margin(size, *pool) for size in (100, 200, 400, 1000) if size <= most}
    return Advice(min(max(needed or 0, DEFAULT_SIZE), most), most, accuracy, margins, needed)


def start_audit(project: ProjectStorage, fresh: FreshResults, size: int) -> Audit:
    """Freeze the labels as all votes so far give them, and draw a sample of this size."""
    with project.database.reading() as tx:
        scope = project_row.read(tx).scope
    results = fresh.results()
    pool = results.labels[0].items[auditable(results.labels)]
    if not results.informed:
        raise InputError("Nobody has voted yet, so there are no labels to audit. Collect some votes first.")
    if not 0 < size <= len(pool):
        raise InputError(f"The sample must be 1 or more of the {len(pool):,} items without your label, not {size}.")
    frozen = freeze(results.labels)
    sample = np.random.default_rng().choice(pool, size, replace=False)  # no seed: nobody may foresee it
    with project.database.writing() as tx:
        phase = project_row.read(tx, lock=True).phase
        if number := audits.open_number(tx):
            raise InputError(f"Audit {number} is still open. Finish or abandon it first.")
        n_votes = sum(person.votes for person in people.read_all(tx))
        n_rounds = finishing.count_rounds(tx, questions.read(tx))
        row = audits.AuditRow(len(audits.read_all(tx)) + 1, "open", scope, time.time(), n_votes, n_rounds, phase)
        audits.start(tx, row, frozen, sample.tolist())
        return audits_so_far(tx)[-1]


def open_sample(project: ProjectStorage) -> list[tuple[items.Description, bool]]:
    """Return the open audit's items in the order of asking, each with whether it is answered."""
    with project.database.reading() as tx:
        sample = audits.open_sample(tx)
        known = items.described(tx, sample)
    return [(known[item], answers is not None) for item, answers in sample.items()]


def answer_audit(project: ProjectStorage, answers: Mapping[str, Mapping[str, object]], by: str = "") -> Audit:
    """Store answers to the open audit as `store_audit_answers` does, and return the audit."""
    with project.database.writing(slow=True) as tx:
        store_audit_answers(tx, answers, by)
        return audits_so_far(tx)[-1]


def store_audit_answers(tx: Transaction, answers: Mapping[str, Mapping[str, object]], by: str) -> None:
    """Store answers to the open audit, given by item and question. The last answer finishes the audit.

    A question that is left out stands for "can't tell". `by` names somebody on the server, who may change only their
    own earlier answers. Without a name, any answer can be changed.
    """
    number = _lock_open_audit(tx)
    asked, known, sample = questions.read(tx), items.numbers(tx, list(answers)), audits.sample(tx, number)
    if outside := [name for name in answers if known.get(name) not in sample]:
        raise InputError(
            f"The items {listing(outside)} are not in audit {number}'s sample. Leave them out.", code="not_in_sample"
        )
    given = {known[name]: _checked_answers(asked, own) for name, own in answers.items()}
    own_answers = audits.answered_by(tx, by)
    others = {item for item in given if by and sample[item] is not None and (number, item) not in own_answers}
    if late := [name for name in answers if known[name] in others and given[known[name]] != sample[known[name]]]:
        raise InputError(
            f"A colleague has answered {listing(late)} meanwhile, and that stands. Go on with the other items.",
            code="answered_meanwhile",
        )
    audits.answer(tx, number, {item: own for item, own in given.items() if item not in others}, by)
    complete = {item: own for item, own in (sample | given).items() if own is not None}
    if len(complete) == len(sample):
        store_scores(tx, number)
        _store_as_decisions(tx, complete)
        follow_target(tx, may_stop=True)


def withdraw_audit_answers(tx: Transaction, by: str) -> None:
    """Take back the answers that were stored under this name, or raise InputError if their audit has ended."""
    for number, item in audits.answered_by(tx, by):
        if number != audits.open_number(tx):
            raise InputError(
                f"Audit {number} has ended, so its answers stand. To change a label, open its item.",
                code="no_open_audit",
            )
        audits.answer(tx, number, {item: None}, None)


def abandon_audit(project: ProjectStorage) -> None:
    """End the open audit without scores.

    Once it has an answer it still counts as a try, or giving up on bad samples would bias the later audits.
    """
    with project.database.writing() as tx:
        number = _lock_open_audit(tx)
        given = {item: own for item, own in audits.sample(tx, number).items() if own is not None}
        if given:
            audits.close(tx, number, "abandoned")
            _store_as_decisions(tx, given)
        else:
            audits.erase(tx, number)


def note_items_back(tx: Transaction, numbers: Sequence[int]) -> None:
    """Reopen the work for items that were put back. An audit that had frozen their labels stands as it did."""
    before = project_row.read(tx, lock=True)
    project_row.note_new_work(tx)
    for audit in audits.read_all(tx):
        if audit.scope == before.scope and np.isin(numbers, frozen_labels(tx, audit.number)[0].items).all():
            audits.set_scope(tx, audit.number, project_row.read(tx).scope)
    follow_target(tx, may_stop=before.stopped == "target")


def _lock_open_audit(tx: Transaction) -> int:
    """Lock the project row and return the open audit's number, or raise InputError if none is open."""
    project_row.read(tx, lock=True)
    if (number := audits.open_number(tx)) is None:
        raise InputError("No audit is open. Start one first.", code="no_open_audit")
    return number


def _checked_answers(asked: list[Question], answers: Mapping[str, object]) -> dict[str, Any]:
    """Return one item's answers by question name, or refuse any that does not fit its question."""
    given = [(question_named(asked, name), answer) for name, answer in answers.items()]
    ids = {question.id: stored_answer(question, answer) for question, answer in given}
    for question in asked:
        earlier = question.only_if and asked[question.only_if.question]
        if earlier and earlier.id in ids and question.is_ruled_out(earlier, ids[earlier.id]):
            ids[question.id] = question.when_not_asked
    return {asked[number].name: asked[number].answer(own) for number, own in ids.items()}


def _store_as_decisions(tx: Transaction, answers: dict[int, dict[str, Any]]) -> None:
    """Make an audit's answers the owner's labels, unless they have one already.

    The answers reach the model only now, when the audit has ended.
    """
    for question in questions.read(tx):
        own = {
            item: stored_answer(question, given[question.name])
            for item, given in answers.items()
            if question.name in given
        }
        final = decisions.read_final(tx, question)
        new = {item: ids for item, ids in own.items() if item not in final}
        decisions.store(tx, question, new, time.time(), Choice.BLIND)
