"""The calls that ask a language model about one item, and the record that keeps any from being paid for twice."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from crewlabel.engine import both_orders
from crewlabel.engine.question import Question
from crewlabel.errors import NotFound, Unavailable
from crewlabel.items import Rendered
from crewlabel.machines.chat import Caller, Chat, NotAsked, Withdrawn
from crewlabel.machines.completions import FREE, Reply
from crewlabel.machines.prompts import Prompt
from crewlabel.models.arrays import Floats
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.showing import render_item
from crewlabel.project.machines.instructions import version_of
from crewlabel.project.machines.status import calls_per_item
from crewlabel.store import askings, items, machines, predictions, project_row
from crewlabel.store.askings import Asking
from crewlabel.store.engine.database import Result, Transaction
from crewlabel.store.machines import Machine

_RETRY_SECONDS, _MOST_RETRIES = 1, 600  # for the database
_PHOTO_SIZE = 512  # pixels


@dataclass(frozen=True)
class Batch:
    """What the items of one batch are asked with. `examples` are the items that the prompt shows."""

    project: ProjectStorage
    machine: Machine
    chat: Chat
    asked: Sequence[Question]
    prompt: Prompt
    examples: Collection[int]
    draft: bool


def is_current(machine: Machine, now: Machine) -> bool:
    """Return whether a machine, as it is `now`, is still at work with the options that it had."""
    return now.options == machine.options and not now.removed and not now.problem


class ItemCalls:
    """The one call about an item, or the two about a pair.

    The item is marked before the first. If the process dies during a call, the answer is lost, but not paid twice.
    """

    def __init__(self, batch: Batch, item: int) -> None:
        self._batch, self._item, self._machine = batch, item, batch.machine.id
        self._started_at = time.time()  # which tells this asking from any other of the same item
        self._was_due = self._is_new = False
        self._earlier: list[Reply] = []  # the reply in the item's own order, if a stop came between the two calls
        self._replies: list[Reply] = []
        self._n_calls = calls_per_item(batch.asked)

    def make(self) -> Reply | None:
        """Ask, store the outcome, and return the last reply. Return None if the answer is no longer wanted."""
        shown = self._shown()
        with self._batch.project.database.writing() as tx:
            if not self._start(tx):
                return None
        caller = Caller(lambda: self._write(self._is_wanted), self._note_wait, self._note_probe)
        try:
            for each in shown[len(self._earlier) :] if shown else [None]:
                unshown = Reply([], "the item cannot be shown", FREE)
                self._replies.append(self._batch.chat.ask(self._batch.prompt, each, caller) if each else unshown)
                if self._replies[-1].failure:
                    break
        except (Withdrawn, NotAsked) as stop:
            self._write(self._keep_own_order if self._replies else self._give_back)
            if isinstance(stop, NotAsked):
                raise
            return None
        self._write(self._keep)
        return self._replies[-1]

    def _shown(self) -> list[Rendered]:
        """Return the item in each order that it is asked in, or nothing if it cannot be shown."""
        project = self._batch.project
        with project.database.reading() as tx:
            key = items.described(tx, [self._item])[self._item].key
        with suppress(NotFound):
            shown = [render_item(project, None, key, _PHOTO_SIZE, swapped=bool(n)) for n in range(self._n_calls)]
            return shown if shown[0].body else []
        return []

    def _start(self, tx: Transaction) -> bool:
        """Mark the item and count its calls. Return False if it is not to be asked, or no longer."""
        batch = self._batch
        machines.count(tx, self._machine)  # which holds its row
        known = self._asking(tx)
        now = machines.named(tx, batch.machine.name)
        if not (now and is_current(batch.machine, now)) or (known and known.waits_for is not None):
            return False
        self._was_due = bool(known and known.due)
        self._is_new = not (batch.draft or predictions.has_row(tx, self._machine, self._item))
        if self._was_due:
            machines.count(tx, self._machine, calls=int(self._is_new), call_limit=int(self._is_new))
        elif not (self._is_new and machines.take_call(tx, self._machine)):
            return False
        if known and (own := known.own_order) and own["terms"] == self._terms() and self._n_calls > 1:
            scores = [each and np.array(each, dtype=float) for each in own["scores"]]
            self._earlier, self._n_calls = [Reply(scores, reason=own["reason"])], 1
        machines.count(tx, self._machine, started_calls=self._n_calls)
        self._put(tx, started_at=self._started_at, waits_for="")
        if self._is_new:
            self._store(tx, [None] * len(batch.asked))
        return True

    def _is_wanted(self, tx: Transaction) -> bool:
        now, own = machines.named(tx, self._batch.machine.name), self._own_asking(tx)
        if (
            not (now and own and is_current(self._batch.machine, now))
            or items.described(tx, [self._item])[self._item].removed
        ):
            return False
        return own.due if self._was_due else now.calls <= now.call_limit

    def _note_wait(self, cause: str) -> None:
        def note(tx: Transaction) -> None:
            if self._own_asking(tx):
                self._put(tx, waits_for=cause)

        self._write(note)

    def _note_probe(self, read: int, written: int) -> None:
        self._write(lambda tx: machines.count(tx, self._machine, input_tokens=read, output_tokens=written))

    def _give_back(self, tx: Transaction) -> None:
        """Leave everything as it was before the start, since nothing has been paid for."""
        if not (own := self._finish(tx)):
            return
        if self._is_new:
            machines.count(tx, self._machine, calls=-1, call_limit=-int(self._was_due))
            predictions.forget(tx, self._machine, self._item)
        if not own.due and (self._is_new or own.version is None):
            is_own = askings.DRAFT if own.draft else askings.IN_USE
            askings.forget(tx, self._machine, is_own, askings.among([self._item]))

    def _keep_own_order(self, tx: Transaction) -> None:
        """Keep the first call's reply, so that only the second is made when the machine goes on."""
        if own := self._finish(tx):
            (reply,) = self._replies
            scores = [None if each is None else _as_json(each) for each in reply.scores]
            self._fail(tx, own, "it was stopped between the two orders")
            self._put(
                tx,
                due=own.due or not self._was_due,
                own_order={"terms": self._terms(), "scores": scores, "reason": reply.reason},
            )

    def _keep(self, tx: Transaction) -> None:
        project_row.advance(tx)
        if not (own := self._finish(tx)):
            return
        self._put(tx, due=False, own_order=None)
        first, *others = replies = [*self._earlier, *self._replies]
        if failure := replies[-1].failure:
            self._fail(tx, own, failure)
            return
        scores, positions = _joined(self._batch.asked, first, others[0]) if others else (first.scores, None)
        self._store(tx, scores)
        found = {"version": self._version, "failure": None, "reason": first.reason or None, "positions": positions}
        self._put(tx, was_example=self._item in self._batch.examples, **found)

    def _fail(self, tx: Transaction, own: Asking, cause: str) -> None:
        """Note why there is no answer. One from earlier instructions stays."""
        self._put(tx, failure=cause, version=self._version if own.version is None else own.version)

    def _finish(self, tx: Transaction) -> Asking | None:
        """End the asking and count its tokens. Return None if that was done by a try which only seemed to fail."""
        machines.count(tx, self._machine)
        if own := self._own_asking(tx):
            self._put(tx, started_at=None, waits_for=None)
            tokens = [reply.tokens for reply in self._replies]
            counted = [each for each in tokens if each and each != FREE]
            machines.count(
                tx,
                self._machine,
                started_calls=len(tokens) - self._n_calls,
                free_calls=tokens.count(FREE),
                counted_calls=len(counted),
                input_tokens=sum(read for read, _ in counted),
                output_tokens=sum(written for _, written in counted),
            )
        return own

    @property
    def _version(self) -> str:
        return version_of(self._batch.prompt.instructions)

    def _terms(self) -> list[Any]:
        """Return what the two calls about a pair must share."""
        return [self._version, [list(question.classes) for question in self._batch.asked]]

    def _asking(self, tx: Transaction) -> Asking | None:
        return askings.one(tx, self._machine, self._item, draft=self._batch.draft)

    def _own_asking(self, tx: Transaction) -> Asking | None:
        found = self._asking(tx)
        return found if found and found.started_at == self._started_at else None

    def _put(self, tx: Transaction, **values: object) -> None:
        askings.put(tx, self._machine, self._item, draft=self._batch.draft, **values)

    def _store(self, tx: Transaction, scores: Sequence[Floats | None]) -> None:
        for question, own in zip(self._batch.asked, scores, strict=True):
            row = np.full(len(question.classes), np.nan) if own is None else own
            predictions.store(tx, self._machine, question, [self._item], row[None], draft=self._batch.draft)

    def _write(self, work: Callable[[Transaction], Result]) -> Result:
        """Run a transaction, and wait for a database that is down or full. An item that is marked is at stake."""
        for _ in range(_MOST_RETRIES):
            with suppress(Unavailable):
                return self._batch.project.database.write(work)
            time.sleep(_RETRY_SECONDS)
        return self._batch.project.database.write(work)


def _as_json(scores: Floats) -> list[float | None]:
    return [None if np.isnan(each) else each for each in scores.tolist()]


def _joined(asked: Sequence[Question], own: Reply, swapped: Reply) -> tuple[list[Floats | None], dict[str, list[int]]]:
    """Return each question's scores from the replies in both orders, and by question the positions that they picked."""
    scores: list[Floats | None] = [None] * len(asked)
    positions = {}
    for number, (question, first, second) in enumerate(zip(asked, own.scores, swapped.scores, strict=True)):
        if first is not None and second is not None:
            scores[number] = both_orders.joined(question, first, second)
            positions[str(question.id)] = [both_orders.position_picked(question, each) for each in (first, second)]
    return scores, positions
