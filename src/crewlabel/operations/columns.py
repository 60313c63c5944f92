"""The operations on the items' other columns, which are those that hold no id, text, file or feature."""

from dataclasses import dataclass

import pandas as pd

from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Text, Texts
from crewlabel.project.answers import question_named
from crewlabel.project.items import columns
from crewlabel.project.items.columns import Columns
from crewlabel.project.snapshots.files import newest_results
from crewlabel.project.snapshots.results import live_labels
from crewlabel.store import items, questions


@dataclass(frozen=True)
class ValueScore:
    """The items with one value in a column. `estimated_accuracy` is the mean confidence of their labels."""

    value: str
    items: int
    votes: int
    estimated_accuracy: float


class ReadColumns(Operation, route="GET columns"):
    """List the items' other columns, and those that labelers see."""

    def run(self, context: Context) -> Columns:
        return columns.read_columns(context.storage)


class ShowColumns(Operation, route="POST columns/show", log="Changed the columns that labelers see"):
    """Let labelers see just these columns, in this order. Texts are encoded again, with the columns."""

    names: Texts

    def run(self, context: Context) -> None:
        columns.show_columns(context.storage, self.names)


class AccuracyBy(Operation, route="GET columns/accuracy"):
    """Estimate the labels' accuracy for each value of a column, the commonest first, as of the last refit."""

    column: Text
    question: str | None = None

    def run(self, context: Context) -> list[ValueScore]:
        results = newest_results(context.storage)
        with context.storage.database.reading() as tx:
            columns.check_known(tx, [self.column])
            labels = live_labels(tx, results, every_item=True)[question_named(questions.read(tx), self.question).id]
            values = pd.Series(items.column(tx, self.column)).to_numpy()[labels.items]
        groups = pd.DataFrame({"votes": labels.votes, "right": labels.chance_right}).groupby(values)
        table = groups.agg(items=("votes", "size"), votes=("votes", "sum"), right=("right", "mean"))
        return [ValueScore(*row) for row in table.sort_values("items", ascending=False, kind="stable").itertuples()]
