"""Trying a draft of new instructions on the items that the owner has decided, and adopting or dropping it."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slower parts on first use

from crewlabel.engine.question import Decision, Question
from crewlabel.errors import InputError, counted
from crewlabel.machines.endpoints import endpoint_named
from crewlabel.models.arrays import Ints
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.machines.answers import TrialAnswer, answers_on
from crewlabel.project.machines.instructions import checked_instructions, instructions_of, version_of
from crewlabel.project.machines.managing import language_model_named
from crewlabel.questions import Answer
from crewlabel.store import askings, audits, decisions, items, machines, predictions, project_row, questions
from crewlabel.store.engine.database import Transaction
from crewlabel.store.machines import Machine

USUAL_TRIED, MOST_TRIED = 50, 1000  # items
_LEVEL = 0.05  # of the sign test, on both sides


@dataclass(frozen=True)
class DraftScore:
    """How many of the `items` each version answers as the owner does, on one question.

    The draft has `mended` some answers and `broken` others. `is_clear` says that chance is unlikely to explain that.
    """

    question: str
    items: int
    current: int
    draft: int
    mended: int
    broken: int
    is_clear: bool


@dataclass(frozen=True)
class ChangedAnswer:
    """An item that the two versions answer differently, with the owner's `label`."""

    label: Answer
    current: TrialAnswer
    draft: TrialAnswer


@dataclass(frozen=True)
class Versions:
    """A language model's `current` instructions beside any `draft`, with their `scores` and the answers that differ.

    `decided` items could be tried. Of those that are, `failed` got no reply under one version, and count for neither.
    """

    current: str
    draft: str | None
    decided: int
    failed: int
    scores: list[DraftScore]
    changes: list[ChangedAnswer]


def try_draft(project: ProjectStorage, name: str, instructions: str, limit: int) -> list[str]:
    """Have up to `limit` decided items asked under both versions, unless they were. Return what the owner must know."""
    instructions = checked_instructions(instructions)
    if not 1 <= limit <= MOST_TRIED:
        raise InputError(f"Instructions are tried on 1 to {MOST_TRIED:,} items, but the limit is {limit}.")
    with project.database.writing(slow=True) as tx:
        machine = _held(tx, name)
        endpoint_named(machine.options["endpoint"])
        if instructions == (current := instructions_of(tx, machine)):
            raise InputError("These are the instructions that it has. Change them, and try again.")
        decided = {item for own in _decided(tx, machine).values() for item in own}
        if not decided:
            raise InputError(
                "New instructions are tried on the items that you have decided, and there are none apart from "
                "examples. Label some in the queue first."
            )
        if instructions != machine.options.get("draft"):
            _forget_draft(tx, machine)
        # The order is the same for every draft, so that the current version's answers serve again.
        order = np.random.default_rng(project.setup.seed).permutation(items.count(tx)).tolist()
        chosen = [item for item in order if item in decided][:limit]
        usable = askings.read(tx, machine.id, askings.among(chosen), askings.ANSWERED)
        has = {(own.draft, own.item) for own in usable if own.draft or own.version in ("", version_of(current))}
        due = [(draft, item) for draft in (False, True) for item in chosen if (draft, item) not in has]
        for draft, item in due:
            askings.put(tx, machine.id, item, draft=draft, due=True)
        machines.change(tx, machine.id, options=machine.options | {"draft": instructions}, problem=None)
    also = sum(not draft for draft, _ in due)
    return [f"To compare, {counted(also, 'item')} will be asked under the current instructions too."] if also else []


def read_versions(project: ProjectStorage, name: str) -> Versions:
    """Return a language model's instructions, and how its draft compares with them so far."""
    scores, changes, failed = [], [], set()
    with project.database.reading() as tx:
        machine = language_model_named(tx, name)
        current, decided = instructions_of(tx, machine), _decided(tx, machine)
        ever_decided = {item for own in decided.values() for item in own}
        tried = [own.item for own in askings.read(tx, machine.id, askings.DRAFT) if own.item in ever_decided]
        older = askings.read(tx, machine.id, askings.among(tried), askings.outdated(version_of(current)))
        failed = {own.item for own in askings.read(tx, machine.id, askings.among(tried), askings.FAILED)}
        usable = set(tried) - failed - {own.item for own in older}
        for question in questions.read(tx):
            labels = {item: question.answer(own.ids) for item, own in decided[question.id].items() if item in usable}
            old, new = (answers_on(tx, machine, question, list(labels), draft=draft) for draft in (False, True))
            both = [ChangedAnswer(labels[item], old[item], new[item]) for item in old if item in new]
            changes += [own for own in both if own.current.label != own.draft.label]
            scores += [_score(question, both)] if both else []
    return Versions(current, machine.options.get("draft"), len(ever_decided), len(failed), scores, changes)


def adopt_draft(project: ProjectStorage, name: str) -> None:
    """Make the draft a language model's instructions. Its answers take the place of the earlier ones on those items."""
    with project.database.writing(slow=True) as tx:
        machine = _held(tx, name, with_draft=True)
        askings.name_version(tx, machine.id, version_of(instructions_of(tx, machine)))
        answered = [own.item for own in askings.read(tx, machine.id, askings.DRAFT, askings.ANSWERED)]
        n_new = len(set(answered) - set(predictions.items_of(tx, machine.id)))
        predictions.adopt_draft(tx, machine.id, answered)
        askings.forget(tx, machine.id, askings.IN_USE, askings.among(answered))
        askings.change(tx, machine.id, askings.DRAFT, askings.among(answered), draft=False)
        machines.count(tx, machine.id, calls=n_new, call_limit=n_new)
        _end_draft(tx, machine, instructions=machine.options["draft"])


def drop_draft(project: ProjectStorage, name: str) -> None:
    """Delete a language model's draft with its answers. What they have cost stays in its spending."""
    with project.database.writing(slow=True) as tx:
        _end_draft(tx, _held(tx, name, with_draft=True))


def given_away(tx: Transaction, machine: Machine) -> Ints:
    """Return the items whose answers a language model's prompt shows or has shown: the examples, and their copies."""
    shown = [own.item for own in decisions.read_examples(tx)]
    shown += [own.item for own in askings.read(tx, machine.id, askings.WAS_EXAMPLE)]
    copies = items.copies(tx) if shown else {}
    firsts = {copies.get(item, item) for item in shown}
    return np.array(sorted(firsts | {copy for copy, first in copies.items() if first in firsts}), dtype=np.intp)


def _decided(tx: Transaction, machine: Machine) -> dict[int, dict[int, Decision]]:
    """Return by question the owner's decisions that can score a machine."""
    left_out = {*items.removed(tx), *audits.open_sample(tx), *given_away(tx, machine).tolist()}
    found = {}
    for question in questions.read(tx):
        not_scored = left_out | decisions.implied(tx, question).keys()
        found[question.id] = {i: own for i, own in decisions.read_final(tx, question).items() if i not in not_scored}
    return found


def _score(question: Question, both: list[ChangedAnswer]) -> DraftScore:
    right = [(own.current.label == own.label, own.draft.label == own.label) for own in both]
    kept, mended, broken = (right.count(case) for case in ((True, True), (False, True), (True, False)))
    is_clear = mended != broken and bool(scipy.stats.binomtest(mended, mended + broken).pvalue < _LEVEL)
    return DraftScore(question.name, len(both), kept + broken, kept + mended, mended, broken, is_clear)


def _held(tx: Transaction, name: str, *, with_draft: bool = False) -> Machine:
    """Return a language model whose row this transaction holds."""
    project_row.advance(tx)
    machines.count(tx, (machine := language_model_named(tx, name)).id)
    if with_draft and machine.options.get("draft") is None:
        raise InputError(f"The machine {machine.name!r} has no new instructions. Try some first.")
    return machine


def _end_draft(tx: Transaction, machine: Machine, **options: str) -> None:
    _forget_draft(tx, machine)
    askings.call_off(tx, machine.id)
    machines.change(tx, machine.id, options=machine.options | {"draft": None} | options)


def _forget_draft(tx: Transaction, machine: Machine) -> None:
    askings.forget(tx, machine.id, askings.DRAFT)
    predictions.forget_draft(tx, machine.id)
