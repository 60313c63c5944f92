"""The methods of `Project` for the programs that follow it."""

from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter

import pandas as pd

from crewlabel.client.base import ProjectBase, table_of_rows
from crewlabel.operations import pipelines
from crewlabel.project.pipelines.changed_labels import ChangedLabel
from crewlabel.project.pipelines.webhooks import WebhookStatus


class PipelineMethods(ProjectBase):
    """`receiver` is the name of an address that whoever runs the server has declared."""

    def add_webhook(self, receiver: str, events: str | Iterable[str] | None = None) -> str:
        """Send a receiver the coming events of these types, or all, and return the secret that signs them.

        A webhook that is there already gets these types, and keeps its secret.
        """
        return self.call(pipelines.AddWebhook, receiver=receiver, events=events).secret

    def webhooks(self) -> pd.DataFrame:
        """Return the webhooks: receiver, events, last_delivery, failures, problem, waiting, next_try, given_up."""
        return table_of_rows(self.call(pipelines.ReadWebhooks), WebhookStatus, object).astype(
            dict.fromkeys(("failures", "waiting", "given_up"), int)
        )

    def test_webhook(self, receiver: str) -> None:
        """Send a test event, and raise InputError unless it arrives. The events that wait are then tried at once."""
        self.call(pipelines.SendTestEvent, receiver=receiver)

    def remove_webhook(self, receiver: str) -> None:
        """Remove a webhook, with the events that wait for it."""
        self.call(pipelines.RemoveWebhook, receiver=receiver)

    def changed_labels(self, cursor: str | None = None) -> tuple[pd.DataFrame, str]:
        """Return the labels that have changed since a cursor, or without one all labels, and the next cursor.

        The columns are item, question, label, confidence, votes, source and removed.
        """
        changed = self.call(pipelines.FetchChangedLabels, cursor=cursor)
        columns = [each.name for each in fields(ChangedLabel)]
        table = pd.DataFrame(map(attrgetter(*columns), changed.labels), columns=columns, dtype=object)
        table = table.astype({"item": "str", "question": "str", "source": "str"})
        return table.astype({"confidence": float, "votes": int, "removed": bool}), changed.cursor
