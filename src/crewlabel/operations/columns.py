"""The operations on the items' other columns, which are those that hold no id, text, file or feature."""

from crewlabel.operations.base import Context, Operation
from crewlabel.operations.fields import Text, Texts
from crewlabel.project.items import columns
from crewlabel.project.items.columns import Columns, ValueScore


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
    """Estimate the labels' accuracy for each value of a column, as of the last refit."""

    column: Text
    question: str | None = None

    def run(self, context: Context) -> list[ValueScore]:
        return columns.scores_by_value(context.storage, self.column, self.question)
