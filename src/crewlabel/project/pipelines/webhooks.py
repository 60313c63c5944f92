"""Adding, listing, testing and removing a project's webhooks."""

import base64
import secrets
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from crewlabel.errors import InputError, NotFound, listing
from crewlabel.formats.tables.writing import utc
from crewlabel.project.folder.storage import ProjectStorage
from crewlabel.project.pipelines.receivers import declared_receivers, receiver_named
from crewlabel.project.pipelines.sending import send
from crewlabel.store import project_row, stops, webhooks
from crewlabel.store.engine.database import Transaction
from crewlabel.store.events import EVENT_TYPES
from crewlabel.store.webhooks import Delivery, StoredWebhook

_UNDECLARED = "It is not declared here. Whoever starts the server can declare it."


@dataclass(frozen=True)
class WebhookStatus:
    """One webhook. `events` is None if it gets all.

    `failures` counts the tries that have failed since the `last_delivery`, and `problem` says why the last one did.
    `waiting` events are yet to be delivered, and those `given_up` never will be.
    """

    receiver: str
    events: list[str] | None
    last_delivery: str | None
    failures: int
    problem: str | None
    waiting: int
    next_try: str | None
    given_up: int


def add_webhook(project: ProjectStorage, receiver: str, types: Sequence[str] | None) -> str:
    """Have a declared receiver get the coming events of these types, or all, and return the secret that signs them.

    If it has a webhook already, that keeps its secret.
    """
    receiver_named(receiver)
    if unknown := [name[:100] for name in types or () if name not in EVENT_TYPES]:
        raise InputError(f"There is no event {listing(unknown)}. Choose from {', '.join(EVENT_TYPES)}.")
    if types is not None and not types:
        raise InputError("A webhook needs an event to tell of. Choose one or more.")
    chosen: list[str] | None = None if types is None else [name for name in EVENT_TYPES if name in types]
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        stops.note(tx)  # so that a stop from before is no news to this webhook
        webhooks.put(tx, receiver, chosen, f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
        return _named(tx, receiver).secret


def remove_webhook(project: ProjectStorage, receiver: str) -> None:
    """Remove a webhook, with the events that wait for it."""
    with project.database.writing() as tx:
        project_row.read(tx, lock=True)
        webhooks.remove(tx, _named(tx, receiver).receiver)


def read_webhooks(project: ProjectStorage) -> list[WebhookStatus]:
    """Return how each webhook's deliveries stand."""
    with project.database.reading() as tx:
        stored, backlogs = webhooks.read_all(tx), webhooks.backlogs(tx)
    undeclared = backlogs.keys() - declared_receivers()
    return [
        WebhookStatus(
            receiver=name,
            events=own.types,
            last_delivery=None if own.delivered_at is None else utc(own.delivered_at),
            failures=own.failures,
            problem=f"{own.problem or ''} {_UNDECLARED}".strip() if name in undeclared else own.problem,
            waiting=backlogs[name].size if name in backlogs else 0,
            next_try=utc(backlogs[name].due_at) if name in backlogs else None,
            given_up=own.given_up,
        )
        for name, own in stored.items()
    ]


def send_test(project: ProjectStorage, receiver: str) -> None:
    """Send a test event from this process, and raise InputError unless it arrives. All that waits is then due."""
    with project.database.reading() as tx:
        webhook = _named(tx, receiver)
    test = Delivery(webhooks.new_key(), "webhook.tested", {}, time.time())
    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop running
        problem = thread.submit(send, project.name, webhook, test).result()
    with project.database.writing() as tx:
        webhooks.note_try(tx, receiver, problem, time.time())
        if not problem:
            webhooks.make_due(tx, receiver, time.time())
    if problem:
        raise InputError(
            f"The receiver {receiver!r} did not take the test event. {problem} "
            "Check that it runs at its declared address, and has the webhook's secret.",
            code="not_delivered",
        )


def _named(tx: Transaction, receiver: str) -> StoredWebhook:
    if receiver not in (stored := webhooks.read_all(tx)):
        others = f"Choose from {listing(stored)}." if stored else "Add one first."
        raise NotFound(f"The project has no webhook to {receiver[:100]!r}. {others}")
    return stored[receiver]
