"""Asking a language model about the items where its answer helps most, and never about one item twice."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import groupby, zip_longest

import numpy as np

from crewlabel.engine.question import Question
from crewlabel.errors import CrewlabelError, NotFound, Unavailable
from crewlabel.machines.chat import FREE, Chat, NotAsked, Reply, Withdrawn
from crewlabel.machines.endpoints import endpoint_named
from crewlabel.machines.prompts import Asked, Example, Prompt
from crewlabel.models.arrays import Ints
from crewlabel.progress import Progress
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.showing import render_item
from crewlabel.project.machines.managing import TRIAL
from crewlabel.project.machines.status import count_waiting, not_asked
from crewlabel.project.review.decisions import ShownExample, read_examples
from crewlabel.project.settings.changing import read_settings
from crewlabel.project.snapshots.results import Results
from crewlabel.store import items, machines, predictions, project_row
from crewlabel.store.engine.database import Result, Transaction
from crewlabel.store.machines import Machine

_AT_ONCE = 4  # calls; few, since endpoints limit their rate
_RETRY_SECONDS, _MOST_RETRIES = 1, 600  # for the database
_MOST_FAILURES = 8  # items in a row without an answer, after which going on would only waste money
_PHOTO_SIZE, _EXAMPLE_SIZE = 512, 256  # pixels
_MOST_EXAMPLES = 12  # each is sent, and paid for, with every call
_LEAST_DOUBT = 0.1  # of an item that the model is sure of, so that some of those are asked about too


def ask_model(project: ProjectStorage, name: str, results: Callable[[], Results | None], progress: Progress) -> None:
    """Ask about items up to the machine's limit, in batches that grow. `results` gives the labels before each."""
    with project.database.reading() as tx:
        machine = machines.named(tx, name)
    assert machine is not None
    failures = 0
    with closing(Chat(endpoint_named(machine.options["endpoint"]), machine.options["model"])) as chat:
        while True:
            with project.database.reading() as tx:
                now = machines.named(tx, name)
                if not (now and _is_still_wanted(machine, now) and (waiting := count_waiting(project, tx, now))):
                    return
                open_ = not_asked(tx, now)
            batch = _next_items(now, open_, results)[:waiting]
            asked = project.questions
            ask = partial(_ask_about, project, now, chat, _prompt(project, now, asked), asked)
            for done, reply in enumerate(_replies(ask, batch.tolist()), now.calls + 1):
                progress(f"Asking {name}", done, now.calls + waiting)
                failures = failures + 1 if reply.failure else 0
                if failures >= _MOST_FAILURES:
                    raise CrewlabelError(f"{failures} items in a row got no answer. For the last, {reply.failure}")


def _is_still_wanted(machine: Machine, now: Machine) -> bool:
    """Return whether a machine is still at work, and has not been added anew with another model or endpoint."""
    is_same = all(machine.options[name] == now.options.get(name) for name in ("model", "endpoint"))
    return is_same and not now.removed and not now.problem


def _replies(ask: Callable[[int], Reply | None], batch: list[int]) -> Iterator[Reply]:
    """Yield the replies for these items. Calls that are under way end, and are stored, before any error is raised."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for start in range(0, len(batch), _AT_ONCE):
            yield from filter(None, list(pool.map(ask, batch[start : start + _AT_ONCE])))


def _next_items(machine: Machine, open_: Ints, results: Callable[[], Results | None]) -> Ints:
    """Return what is left of the trial, or else a batch that is drawn by how doubtful the items' labels are."""
    if len(trial := np.intersect1d(open_, machine.options["trial"])):
        return trial
    doubt = np.ones(open_.max() + 1)
    if found := results():
        numbers = found.labels[0].items
        all_right = np.prod([labels.chance_right for labels in found.labels], axis=0)
        doubt[numbers[numbers < len(doubt)]] = 1 - all_right[numbers < len(doubt)]
    weights = np.maximum(doubt[open_], _LEAST_DOUBT) ** 3
    size = min(max(TRIAL, machine.calls // 2), len(open_))
    return np.random.default_rng(machine.calls).choice(open_, size, replace=False, p=weights / weights.sum())


def _prompt(project: ProjectStorage, machine: Machine, asked: list[Question]) -> Prompt:
    by_class = groupby(sorted(read_examples(project), key=_class_of), _class_of)
    in_turns = [each for turn in zip_longest(*(list(own) for _, own in by_class)) for each in turn if each]
    examples = []
    for each in in_turns[:_MOST_EXAMPLES]:
        with suppress(NotFound):
            examples.append(
                Example(each.question, each.label, render_item(project, None, each.item.key, _EXAMPLE_SIZE))
            )
    questions = [Asked(each.name, each.kind, each.classes, machine.descriptions(each)) for each in asked]
    return Prompt(read_settings(project).instructions or "", questions, examples)


def _class_of(example: ShownExample) -> tuple[str, str]:
    return example.question, example.label


def _ask_about(
    project: ProjectStorage, machine: Machine, chat: Chat, prompt: Prompt, asked: list[Question], item: int
) -> Reply | None:
    """Ask about one item and store the reply. Return None if the answer is no longer wanted, or was asked for already.

    The item is marked as asked before the call. If the process dies during it, the answer is lost, but not paid twice.
    """
    with project.database.reading() as tx:
        key = items.described(tx, [item])[item].key
    shown = None
    with suppress(NotFound):
        shown = render_item(project, None, key, _PHOTO_SIZE)
    with project.database.writing() as tx:
        if not machines.take_call(tx, machine.id):
            return None
        if predictions.has_row(tx, machine.id, item):  # a restart of the database has let a second worker in
            machines.count(tx, machine.id, calls=-1)
            return None
        for question in asked:
            predictions.store(tx, machine.id, question, [item], np.full((1, len(question.classes)), np.nan))

    def is_wanted(tx: Transaction) -> bool:
        now = machines.named(tx, machine.name)
        may_call = now is not None and _is_still_wanted(machine, now) and now.calls <= now.call_limit
        return may_call and not items.described(tx, [item])[item].removed

    def give_back(tx: Transaction) -> None:
        if predictions.has_row(tx, machine.id, item):
            machines.count(tx, machine.id, calls=-1)
            predictions.forget(tx, machine.id, item)

    def keep(tx: Transaction) -> None:
        project_row.advance(tx)
        if not all(np.isnan(predictions.read(tx, machine.id, each, [item])[1]).all() for each in asked):
            return  # an earlier try was stored, though it seemed to fail
        if reply.tokens == FREE:
            machines.count(tx, machine.id, free_calls=1)
        else:
            read, written = reply.tokens or (0, 0)
            counted = int(reply.tokens is not None)
            machines.count(tx, machine.id, counted_calls=counted, input_tokens=read, output_tokens=written)
        for question, scores in zip(asked, reply.scores, strict=False):
            if scores is not None:
                predictions.store(tx, machine.id, question, [item], scores[None])

    reply = Reply([], "the item cannot be shown", FREE)
    try:
        if shown and shown.body:
            reply = chat.ask(prompt, shown, lambda: _with_retries(project, is_wanted))
    except Withdrawn:
        _with_retries(project, give_back)
        return None
    except NotAsked:
        _with_retries(project, give_back)
        raise
    _with_retries(project, keep)
    return reply


def _with_retries(project: ProjectStorage, work: Callable[[Transaction], Result]) -> Result:
    """Run a transaction, and wait for a database that is down or full. An item that is marked as asked is at stake."""
    for _ in range(_MOST_RETRIES):
        with suppress(Unavailable):
            return project.database.write(work)
        time.sleep(_RETRY_SECONDS)
    return project.database.write(work)
