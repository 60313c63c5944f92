"""The operations for programs that follow a project. They can name a receiver, but never give an address."""

from dataclasses import dataclass
from typing import Annotated

from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Text, as_texts, converted
from crewlabel.project.pipelines import webhooks
from crewlabel.project.pipelines.changed_labels import ChangedLabels, changed_labels
from crewlabel.project.pipelines.receivers import declared_receivers
from crewlabel.project.pipelines.webhooks import WebhookStatus


@dataclass(frozen=True)
class Secret:
    """The secret with which a receiver verifies a webhook's events."""

    secret: str


class _OnWebhook(Operation):
    receiver: Text


class ReadReceivers(Operation, route="GET webhooks/receivers"):
    """Return the host of each receiver that is declared, by its name."""

    def run(self, context: Context) -> dict[str, str]:
        return {name: receiver.host for name, receiver in declared_receivers().items()}


class ReadWebhooks(Operation, route="GET webhooks"):
    """List the webhooks, each with its last delivery, its failures and the events that wait."""

    def run(self, context: Context) -> list[WebhookStatus]:
        return webhooks.read_webhooks(context.storage)


class AddWebhook(_OnWebhook, route="POST webhooks/add", log="Added a webhook"):
    """Send a declared receiver the coming events of these types, or all, and return the secret that signs them.

    A webhook that is there already gets these types, and keeps its secret.
    """

    events: Annotated[list[str] | None, converted(lambda names: None if names is None else as_texts(names))] = None

    def run(self, context: Context) -> Secret:
        return Secret(webhooks.add_webhook(context.storage, self.receiver, self.events))


class SendTestEvent(_OnWebhook, route="POST webhooks/test", log="Tested a webhook", when_archived=True):
    """Send a test event, and wait for the answer. If it arrives, the events that wait are tried again at once."""

    def run(self, context: Context) -> None:
        webhooks.send_test(context.storage, self.receiver)


class RemoveWebhook(_OnWebhook, route="POST webhooks/remove", log="Removed a webhook", when_archived=True):
    """Remove a webhook, with the events that wait for it."""

    def run(self, context: Context) -> None:
        webhooks.remove_webhook(context.storage, self.receiver)


class FetchChangedLabels(Operation, route="POST changed-labels", log=None, when_archived=True):
    """Return the labels that have changed since a cursor, or without one all labels, and the next cursor."""

    cursor: str | None = None

    def run(self, context: Context) -> ChangedLabels:
        return changed_labels(context.storage, context.worker, self.cursor)
