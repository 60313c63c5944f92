"""Changing many items at once, and undoing that. An action stores each item's state before and after it."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from crewlabel.engine.labels import Labels
from crewlabel.engine.question import Decision, Question
from crewlabel.errors import InputError, NotFound, counted, listing
from crewlabel.models.votes import Choice
from crewlabel.project.answers import question_named, stored_answer, stored_class
from crewlabel.project.exchange.import_log import Undone
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.review.decisions import check_not_removed, numbers_by_name, store_removed
from crewlabel.project.review.gallery import Filter, guesses, matching
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import live_labels
from crewlabel.questions import Answer
from crewlabel.store import audits, decisions, finishing, items, project_row, questions, reviewing, votes
from crewlabel.store.decisions import NO_DECISION, Example
from crewlabel.store.engine.database import Transaction

Action = Literal["label", "add-class", "drop-class", "confirm", "take-back", "example", "dismiss", "remove", "put-back"]
MOST_ITEMS = 100_000
MOST_EXAMPLES = 100  # at once, since labelers are shown them all
ADOPTING = ("confirm", "add-class", "drop-class")  # these turn what the model says into decisions

_SUMMARIES = {
    "label": "Labelled {items} as {label}",
    "add-class": "Added {label} to {items}",
    "drop-class": "Took {label} off {items}",
    "confirm": "Confirmed the labels of {items}",
    "take-back": "Took back your labels of {items}",
    "example": "Made {items} examples of {label}",
    "dismiss": "Dismissed the reports on {items}",
    "remove": "Removed {items}",
    "put-back": "Put back {items}",
}


@dataclass(frozen=True)
class BulkAction:
    """What an action did. `number` undoes it, and is None if nothing was `changed`."""

    number: int | None
    changed: int
    summary: str


class ItemState(NamedTuple):
    """All that an action can change about one item, for one question. It is stored as a JSON list."""

    decision: list[Any] | None  # the fields of a `Decision`
    examples: list[int]  # the stored ids of the classes that it is an example of
    unclear: bool
    removed: bool
    dismissed_at: float | None


def apply_action(
    project: ProjectStorage,
    action: Action,
    which: Sequence[str] | Filter,
    label: Answer | None = None,
    question_name: str | None = None,
    seen: Mapping[str, Answer | None] | int | None = None,
) -> BulkAction:
    """Apply an action to the named items, or to all that match a filter. Some actions need a `label`.

    `seen` is what the caller was shown: the labels by item, or how many items match. It must still be so.
    """
    if action not in get_args(Action):
        raise InputError(f"There is no action {action!r}. Choose from {listing(get_args(Action), 20)}.")
    if ("{label}" in _SUMMARIES[action]) == (label is None):
        raise InputError(f"The action {action!r} {'needs a class. Name one' if label is None else 'takes no class'}.")
    if action in ADOPTING and isinstance(which, Filter):
        raise InputError(
            "This action makes the present labels your own, and a certificate takes yours for the truth. "
            "So choose only items that you have looked at."
        )
    results = newest_results(project)
    with project.database.writing(slow=True) as tx:
        project_row.advance(tx)
        asked = questions.read(tx)
        is_about_labels = action not in ("dismiss", "remove", "put-back")
        question = question_named(asked, question_name) if is_about_labels else asked[0]
        found = live_labels(tx, results, every_item=True)
        if isinstance(which, Filter):
            numbers = matching(project, tx, found, which)[1].tolist()
            if isinstance(seen, int) and seen != len(numbers):
                raise InputError(f"By now {len(numbers):,} items match, not {seen:,}. Reload the page, and look again.")
        else:
            by_name = numbers_by_name(tx, which)
            numbers = list(by_name.values())
            if isinstance(seen, Mapping) and action in ADOPTING:
                _check_unchanged(found[question.id], by_name, seen)
        _check_size(action, len(numbers))
        before, remark = _read_states(tx, question, numbers), ""
        if is_about_labels:
            if isinstance(label, str) and action != "label":
                ids = [stored_class(question, label)]
            else:
                ids = [] if label is None else stored_answer(question, label)
            _check_labelable(tx, action, question, numbers)
            present = _present_labels(found[question.id], numbers)
            after = _relabelled(action, question, ids, present, before, decisions.read_final(tx, question))
            remark = _remark_on_unlabelled(action, present.count(None))
        elif action == "dismiss":
            reported = before.keys() & set(votes.reported_broken(tx))
            after = {item: before[item]._replace(dismissed_at=time.time()) for item in reported}
        else:
            after = {item: state._replace(removed=action == "remove") for item, state in before.items()}
        changed = {item: state for item, state in after.items() if state != before[item]}
        if not changed:
            return BulkAction(None, 0, f"Nothing was changed{remark}" if remark else "Nothing had to change")
        _write_states(tx, question, before, changed)
        shown = label if isinstance(label, str) else ", ".join(label or ["none of the classes"])
        summary = _SUMMARIES[action].format(items=counted(len(changed), "item"), label=shown) + remark
        changes = [[item, before[item], state] for item, state in changed.items()]
        return BulkAction(reviewing.record_action(tx, question.id, summary, changes), len(changed), summary)


def undo_action(project: ProjectStorage, number: int) -> Undone:
    """Put back what an action changed, apart from items that have been changed again since."""
    with project.database.writing(slow=True) as tx:
        project_row.advance(tx)
        action = next((each for each in reviewing.read_actions(tx) if each.number == number), None)
        if action is None:
            raise NotFound(f"There is no action {number}. Only the last {reviewing.KEPT_ACTIONS} can be undone.")
        question, changes = questions.read(tx)[action.question], reviewing.withdraw_action(tx, number)
        present = _read_states(tx, question, [item for item, _, _ in changes])
        restored = {}
        for item, before, after in changes:
            fields = [name for name, old, new in zip(ItemState._fields, before, after, strict=True) if old != new]
            if all(getattr(present[item], name) == getattr(ItemState(*after), name) for name in fields):
                restored[item] = present[item]._replace(**{name: getattr(ItemState(*before), name) for name in fields})
        _write_states(tx, question, present, restored)
        return Undone(len(restored), len(changes) - len(restored))


def _present_labels(labels: Labels, numbers: Sequence[int]) -> list[Answer | None]:
    """Return the items' labels as the pages show them, so with None for a mere guess."""
    rows = np.searchsorted(labels.items, numbers)
    return [None if hidden else own for own, hidden in zip(labels.answers(rows), guesses(labels, rows), strict=True)]


def _remark_on_unlabelled(action: Action, count: int) -> str:
    if not count or action not in ADOPTING:
        return ""
    outcome = "got only that class" if action == "add-class" else "got no label of yours"
    return f". {counted(count, 'item')} had no good guess yet, and {outcome}"


def _check_size(action: Action, count: int) -> None:
    most = MOST_EXAMPLES if action == "example" else MOST_ITEMS
    if count > most:
        raise InputError(f"This action takes {most:,} items at most, but {count:,} are chosen. Choose fewer.")


def _check_unchanged(labels: Labels, numbers: Mapping[str, int], seen: Mapping[str, Answer | None]) -> None:
    classes_in, wanted = labels.question_kind.classes_in, list(numbers.values())
    with_guesses = labels.answers(np.searchsorted(labels.items, wanted))  # as a program gets them
    changed = [
        name
        for name, *now in zip(numbers, _present_labels(labels, wanted), with_guesses, strict=True)
        if name in seen and classes_in(seen[name]) not in map(classes_in, now)
    ]
    if changed:
        raise InputError(f"The labels of {listing(changed)} have changed meanwhile. Reload the page, and look again.")


def _check_labelable(tx: Transaction, action: Action, question: Question, numbers: Sequence[int]) -> None:
    if action in ("add-class", "drop-class") and action not in question.kind.label_actions:
        raise InputError(f"An item has just one class of {question.name!r}. Set its label instead.")
    check_not_removed(tx, numbers)
    if sampled := set(audits.open_sample(tx)).intersection(numbers):
        names = listing(each.name for each in items.described(tx, sampled).values())
        raise InputError(f"The items {names} are in the open audit. Answer them there.")


def _relabelled(
    action: Action,
    question: Question,
    ids: list[int],
    answers: Sequence[Answer | None],
    states: Mapping[int, ItemState],
    final: Mapping[int, object],
) -> dict[int, ItemState]:
    """Return the items' states after an action on their labels.

    `answers` are their present labels, and `final` has the decisions that need no renewal.
    """
    now, named = time.time(), {question.classes[number] for number in question.class_numbers(ids)}
    after = {}
    for (item, state), answer in zip(states.items(), answers, strict=True):
        if action == "take-back":
            after[item] = state._replace(decision=None, examples=[] if state.decision else state.examples)
            continue
        if action == "example":
            shown = question.class_numbers(state.examples)
            state = state._replace(
                examples=sorted(state.examples + [i for i in ids if question.numbers[i] not in shown])
            )
            after[item] = state
            if not question.kind.one_class_decides:
                continue
        if action in ("confirm", "drop-class") and answer is None:
            continue
        present = set(question.kind.classes_in(answer) or [])
        wanted = {"confirm": present, "add-class": present | named, "drop-class": present - named}.get(action, named)
        if item not in final or wanted != present:
            examples = [id_ for id_ in state.examples if question.classes[question.numbers[id_]] in wanted]
            decision = [stored_answer(question, question.kind.answer_of(sorted(wanted))), now, int(Choice.PICKED)]
            after[item] = state._replace(decision=decision, examples=examples, unclear=False)
    return after


def _read_states(tx: Transaction, question: Question, numbers: Sequence[int]) -> dict[int, ItemState]:
    decided, dismissed = decisions.read(tx, question), reviewing.dismissed(tx)
    unclear, removed = set(finishing.unclear(tx)), set(items.removed(tx))
    examples = defaultdict(list)
    for example in sorted(decisions.read_examples(tx, also_removed=True)):
        if example.question == question.id:
            examples[example.item].append(example.label)
    return {
        item: ItemState(
            list(decided[item]) if item in decided else None,
            examples.get(item, []),
            item in unclear,
            item in removed,
            dismissed.get(item),
        )
        for item in numbers
    }


def _write_states(
    tx: Transaction, question: Question, before: Mapping[int, ItemState], after: Mapping[int, ItemState]
) -> None:
    def differing(field: str) -> dict[int, Any]:
        return {
            item: new for item, own in after.items() if (new := getattr(own, field)) != getattr(before[item], field)
        }

    if decided := differing("decision"):
        decisions.put(tx, question, {item: Decision(*own or NO_DECISION) for item, own in decided.items()})
    for item, state in after.items():
        for id_ in {*before[item].examples, *state.examples}:
            decisions.set_example(tx, Example(item, question.id, id_), shown=id_ in state.examples)
    for value in (True, False):
        finishing.mark(tx, [item for item, own in differing("unclear").items() if own == value], unclear=value)
        store_removed(tx, [item for item, own in differing("removed").items() if own == value], removed=value)
    reviewing.set_dismissed(tx, differing("dismissed_at"))
