"""Asking a language model about the items where its answer helps most, and never twice unless the owner says so."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import groupby, zip_longest

import numpy as np

from crewlabel.errors import CrewlabelError, NotFound
from crewlabel.machines import MOST_TOKENS
from crewlabel.machines.chat import Chat
from crewlabel.machines.completions import Reply
from crewlabel.machines.endpoints import endpoint_named
from crewlabel.machines.prompts import Asked, Example, Prompt
from crewlabel.models.arrays import Ints
from crewlabel.progress import Progress
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.items.showing import render_item
from crewlabel.project.machines.instructions import instructions_of
from crewlabel.project.machines.managing import TRIAL
from crewlabel.project.machines.status import count_waiting, not_asked
from crewlabel.project.review.decisions import ShownExample, read_examples
from crewlabel.project.snapshots.results import Results
from crewlabel.store import askings, decisions, machines
from crewlabel.store.machines import Machine
from crewlabel.worker.calls import Batch, ItemCalls, is_current

_AT_ONCE = 4  # calls; few, since endpoints limit their rate
_MOST_FAILURES = 8  # items in a row without an answer, after which going on would only waste money
_EXAMPLE_SIZE = 256  # pixels
_MOST_EXAMPLES = 12  # each is sent, and paid for, with every call
_LEAST_DOUBT = 0.1  # of an item that the model is sure of, so that some of those are asked about too
_BRIEF_REPLY, _MOST_TOKENS_IF_BRIEF = 150, 2000  # tokens: the mean of a model that does not think first, and its limit


def ask_model(project: ProjectStorage, name: str, results: Callable[[], Results | None], progress: Progress) -> None:
    """Ask about the items that are due, and about others up to the machine's limit. The caller holds its lock.

    The batches grow, and `results` gives the labels before each. The work ends when the machine's options change.
    """
    with project.database.writing() as tx:
        machine = machines.named(tx, name)
        assert machine is not None
        machines.count(tx, machine.id)  # which holds its row
        askings.give_up(tx, machine.id, "crewlabel was stopped during the call")
    endpoint, options = endpoint_named(machine.options["endpoint"]), machine.options
    done = failures = 0
    with closing(Chat(endpoint, options["model"], options.get("effort"), _most_tokens(machine))) as chat:
        while True:
            with project.database.reading() as tx:
                now = machines.named(tx, name)
                if not (now and is_current(machine, now)):
                    return
                total, open_ = done + count_waiting(project, tx, now), not_asked(tx, now)
                due = askings.read(tx, now.id, askings.PENDING, ~askings.UNDER_WAY)
            draft = any(own.draft for own in due)
            chosen = [own.item for own in due if own.draft == draft]
            if not chosen and len(open_) and now.calls < now.call_limit:
                chosen = _next_items(now, open_, results)[: now.call_limit - now.calls].tolist()
            if not chosen:
                return
            for reply in _replies(_batch(project, now, chat, draft=draft), chosen):
                progress(f"Asking {name}", done := done + 1, total)
                failures = failures + 1 if reply.failure else 0
                if failures >= _MOST_FAILURES:
                    raise CrewlabelError(f"{failures} items in a row got no answer. For the last, {reply.failure}")


def _most_tokens(machine: Machine) -> int:
    """Return the limit of a reply. It is high only where needed, since endpoints count it against their rate limits."""
    calls = machine.counted_calls
    is_brief = calls >= TRIAL and machine.output_tokens < _BRIEF_REPLY * calls and not machine.options.get("effort")
    return machine.options.get("max_tokens") or (_MOST_TOKENS_IF_BRIEF if is_brief else MOST_TOKENS)


def _replies(batch: Batch, chosen: list[int]) -> Iterator[Reply]:
    """Yield the replies for these items, until one is no longer wanted.

    Calls that are under way end, and are stored, before any error is raised.
    """
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for start in range(0, len(chosen), _AT_ONCE):
            replies = list(pool.map(lambda item: ItemCalls(batch, item).make(), chosen[start : start + _AT_ONCE]))
            yield from filter(None, replies)
            if not all(replies):
                return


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


def _batch(project: ProjectStorage, machine: Machine, chat: Chat, *, draft: bool) -> Batch:
    asked = project.questions
    with project.database.reading() as tx:
        instructions = machine.options["draft"] if draft else instructions_of(tx, machine)
        shown = {own.item for own in decisions.read_examples(tx)}
    by_class = groupby(sorted(read_examples(project), key=_class_of), _class_of)
    in_turns = [each for turn in zip_longest(*(list(own) for _, own in by_class)) for each in turn if each]
    examples = []
    for each in in_turns[:_MOST_EXAMPLES]:
        with suppress(NotFound):
            examples.append(
                Example(each.question, each.label, render_item(project, None, each.item.key, _EXAMPLE_SIZE))
            )
    questions = [Asked(each.name, each.kind, each.classes, machine.descriptions(each)) for each in asked]
    prompt = Prompt(instructions, questions, examples, bool(machine.options.get("reasons")))
    return Batch(project, machine, chat, asked, prompt, shown, draft)


def _class_of(example: ShownExample) -> tuple[str, str]:
    return example.question, example.label
